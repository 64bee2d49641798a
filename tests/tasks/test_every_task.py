"""What works for each built-in task."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import benchmark
from benchmark.profiles import load_profile
from benchmark.tasks import get_task, registered_tasks
from benchmark.tasks.audit import audit_splits
from tests.helpers import sample_folder


@pytest.mark.slow
@pytest.mark.parametrize("task", [name for name in registered_tasks() if name != "dialogue"])
def test_a_new_parser_keeps_the_contract_and_learns_something(cli, task):
    reference = cli("parsers", "new", "starter", "--task", task).out.strip()
    outcome = cli("parsers", "check", reference)
    assert outcome.status == 0, outcome.out
    rows = benchmark.run(reference, task=task, profile="sample").rows
    [row] = (row for row in rows if row["parser"] == "Starter")
    assert row["scores"][get_task(task).main_metric] > 20


@pytest.mark.parametrize("task", [name for name in registered_tasks() if name != "dialogue"])
def test_the_audit_finds_a_test_file_that_repeats_train(cli, task):
    shutil.copytree(sample_folder(load_profile("sample").for_task(task).corpora[0]), "mine")
    for path in Path("mine").glob("train.*"):
        shutil.copy(path, path.with_stem("test"))
    found = json.loads(cli("data", "audit", "mine", "--task", task, "--json").out)
    counts = {(finding["split"], finding["kind"]): finding["count"] for finding in found}
    assert counts["test", "repeats of train"] == counts["train", get_task(task).examples] > 0
    assert counts["dev", "repeats of train"] == counts["train", "repeats within the split"] == 0


def test_the_audit_names_repeats_within_a_split_and_new_labels():
    first, second, *_ = benchmark.load_corpus("sample-units", "relations").train
    odd = replace(second, pairs=[replace(pair, label="odd") for pair in second.pairs])
    found = audit_splits(get_task("relations"), {"train": [first, first], "dev": [odd]})
    assert [(finding.split, finding.cases) for finding in found[2:] if finding.cases] == [
        ("train", ["1 = train 0"]),
        ("dev", [f"odd ({len(odd.pairs)})"]),
    ]

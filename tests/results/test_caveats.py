"""What qualifies a number is in its record, and marked in every table that shows it."""

import json
import shutil

import pytest

import benchmark
from benchmark.report.markdown.page import render_page
from benchmark.results.ranking import ranked_groups
from tests.harness.test_folds import Memory
from tests.helpers import own_records, sample_folder, write_json, write_plugin
from tests.report.test_leaderboard import record, store, table_rows

EFFORT = {"wall_seconds": 1, "cpu_seconds": 1, "peak_memory_mb": 1, "hardware": {}, "versions": {}}
SAMPLE = sample_folder("sample-plans")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"leakage": (9, 1)}, "9 repeat one that the model has seen"),
        ({"unmapped_labels": {"Reply": 4}}, "4 answers have unknown labels"),
        ({"prediction": EFFORT | {"notes": {"programs": 10, "fell_back_to_tree": 9}}}, "9 of 10"),
        ({"training": EFFORT | {"notes": {"caveat": "It did not converge."}}}, "did not converge"),
    ],
)
def test_every_format_marks_it(cli, fields, words):
    records = [record("marked", 60, **fields), record("clean", 50)]
    lines = ["".join(line) for line in table_rows(render_page(records))]
    assert [line[0] for line in lines if "(!)" in line] == ["m", "m"]
    store("runs", *records)
    for kind in ("markdown", "latex", "csv", "json", "html"):
        for options in ([], ["--summary"]):
            assert words in cli("leaderboard", "runs", "--format", kind, *options).out


@pytest.mark.slow
def test_a_parser_gains_nothing_from_test_dialogues_that_repeat_training_ones(cli):
    shutil.copytree(SAMPLE, "own")
    train, test = (
        json.loads((SAMPLE / f"{split}.json").read_bytes()) for split in ("train", "test")
    )
    write_json("own/test.json", test[:2] + train[:8])
    results = benchmark.run(Memory, corpora="own", profile="sample")
    [record] = own_records().values()
    assert (record.scores["strict_uas"], record.leakage, record.repeats_left_out) == (0, None, 8)
    assert "Trained on 20 dialogues, scored on 10. Left out of training" in results.leaderboard()
    # A system that ran elsewhere joins that table, but may have learned from the repeats.
    assert cli("submit", "own/test.json", "--name=x", "--test=own", "--profile=sample").status == 0
    assert "of the 10 dialogues scored, 8 repeat" in cli("compare", "runs", "x", "previous").out
    shutil.copy("own/test.json", "own/dev.json")
    assert "Give it other data" in cli("run", "--parser=previous", "--corpus=own").err


def test_a_row_has_one_figure_for_all_its_seeds():
    seeds = [record("few", 60, seed=n, unmapped_labels={"x": 10 * n}) for n in (1, 2)]
    [[row]] = ranked_groups(seeds)
    assert row.caveats == ["15 answers have unknown labels, which the gold data never uses"]


@pytest.mark.slow
def test_unmapped_labels_are_in_the_record_and_verified(cli):
    cell = ["--profile", "sample", "--corpus", "sample-plans", "--set", "Mine.relation=Retort"]
    assert "answers have unknown labels" in cli("run", "--parser", write_plugin(), *cell).out
    [(path, found)] = own_records().items()
    assert list(found.unmapped_labels) == ["Retort"]
    found.model_copy(update={"unmapped_labels": {}}).write(path)
    assert "other values for unmapped_labels" in cli("verify", "runs").out


def test_a_page_claims_only_what_is_known():
    code = {"digest": "0123456789abcdef", "commit": "c" * 40}
    assert "at commit cccccccccc" in render_page([record("ilp", 50, code=code)])
    plugin = render_page([record("Mine", 50, code=code)])
    assert "at commit" not in plugin
    assert "code is not published here (digest 0123456789ab)" in plugin
    submitted = record("llm", 50, origin="submitted")
    assert "rained on 10" not in render_page([submitted])
    assert "rows that ran here trained on 10" in render_page([submitted, record("ilp", 50)])


@pytest.mark.slow
def test_compare_never_swaps_both_rows_for_published_ones(cli):
    store("runs", record("previous", 20), record("maxent-mst", 50, test="msdc", signature="other"))
    outcome = cli("compare", "runs", "previous", "maxent-mst")
    assert (outcome.status, outcome.out, "share no table" in outcome.err) == (2, "", True)
    both = cli("compare", "runs", "ilp", "one-pass", "--profile=cpu", "--train=stac", "--test=stac")
    assert both.out.count("is the published row") == 2

"""`data export` and `submit`: the way in for a system that runs elsewhere."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from benchmark.data.readers import read_dialogues
from benchmark.results.store import find_records
from benchmark.tasks import get_task
from tests.helpers import write_json

ENTRY = ["--name", "elsewhere", "--test", "sample-plans", "--profile", "sample"]


def answer(cli, corpus, label="Comment"):
    """What another program would do with the exported test file."""
    cli("data", "export", corpus, "--to", corpus)
    dialogues = json.loads(Path(corpus, "test.json").read_bytes())
    for dialogue in dialogues:
        assert dialogue["relations"] == []
        dialogue["relations"] = [
            {"x": i - 1, "y": i, "type": label} for i in range(1, len(dialogue["edus"]))
        ]
    return write_json("answers.json", dialogues)


def test_the_export_is_our_splits(cli, sample):
    assert cli("data", "export", "sample-plans", "--to", "data").status == 0
    digest = get_task("dialogue").digest
    for split in ("train", "dev"):
        assert digest(read_dialogues(Path(f"data/{split}.json"))) == digest(sample[split])
    assert cli("data", "export", "sample-plans", "--to", "data").status == 0
    assert "holds something else" in cli("data", "export", "sample-repairs", "--to", "data").err


@pytest.mark.slow
def test_a_submission_joins_the_table_of_a_run(cli, sample):
    cli("run", "--parser", "previous", "--profile", "sample", "--corpus", "sample-plans")
    outcome = cli("submit", answer(cli, "sample-plans"), *ENTRY)
    assert outcome.out.count("#### ") == 1
    assert "elsewhere (submitted)" in outcome.out
    rows = {r["parser"]: r for r in json.loads(cli("leaderboard", "runs", "--format=json").out)}
    assert (rows["elsewhere"]["origin"], rows["previous"]["origin"]) == ("submitted", "run")
    assert rows["elsewhere"]["scores"]["rooted_uas"] == rows["previous"]["scores"]["rooted_uas"]
    [stored] = Path("runs").glob("**/elsewhere*/*.predictions.json")
    assert "edus" not in stored.read_text()
    shutil.copy(stored, ".")
    assert cli(*shlex.split(rows["elsewhere"]["command"])[3:]).status == 0
    assert cli("verify", "runs").status == 0


@pytest.mark.slow
def test_an_earlier_submission_is_not_lost(cli):
    cli("submit", answer(cli, "sample-plans"), *ENTRY)
    other = answer(cli, "sample-plans", "Result")
    assert "--replace" in cli("submit", other, *ENTRY).err
    assert cli("submit", other, *ENTRY, "--seed", 2).status == 0
    rows = json.loads(cli("leaderboard", "runs", "--format=json").out)
    assert {row["origin"]: row["seeds"] for row in rows} == {"submitted": [1, 2], "run": [1]}
    assert cli("submit", other, *ENTRY, "--replace").status == 0


def test_wrong_submissions_leave_nothing(cli):
    file = answer(cli, "sample-plans")
    assert "runs here" in cli("submit", file, *ENTRY, "--name", "one-pass").err
    write_json(file, json.loads(file.read_bytes())[:0:-1])
    assert "no answer for 1 of the dialogues" in cli("submit", file, *ENTRY).err
    assert not Path("runs").exists()


@pytest.mark.slow
@pytest.mark.corpora
def test_whole_splits_never_compete_with_capped_ones(cli):
    file = answer(cli, "stac")
    for train in ("stac", "molweni"):
        assert cli("submit", file, "--name", "x", "--test", "stac", "--train", train).status == 0
    records = find_records(Path("runs")).values()
    assert {(r.profile.name, r.data["train"].size) for r in records} == {
        ("cpu", 917),
        ("paper", 8771),
    }

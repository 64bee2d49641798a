"""Every built-in parser, trained on the sample in fp32, gives the pinned answers.

After a change that is meant to alter them, run these tests with UPDATE_PINS=1.
"""

import json
import os
from pathlib import Path

import pytest

from benchmark.results.store import find_records

pytestmark = pytest.mark.slow

OPTIONS = {
    "dialogue": ["--train", "sample-plans"],
    "disrpt": ["--task", "disrpt"],
}


def answers_in(folder):
    """By task, parser and test corpus, without the confidences."""
    found = {}
    for path, record in find_records(folder).items():
        content = json.loads(path.with_name(record.predictions.file).read_bytes())
        found[f"{record.task} {record.parser} {record.test}"] = (
            [[[x["x"], x["y"], x["type"]] for x in entry["relations"]] for entry in content]
            if record.task == "dialogue"
            else [list(document.values())[-1] for document in content["documents"]]
        )
    return found


def write_pins(path, answers):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in answers.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


@pytest.mark.parametrize("family", OPTIONS)
def test_every_parser_gives_its_pinned_predictions(cli, family):
    outcome = cli("run", "--all", "--profile", "sample", "--precision", "fp32", *OPTIONS[family])
    assert outcome.status == 0, outcome.err
    found, pins = answers_in(Path("runs")), Path(__file__).with_name(f"pinned-{family}.json")
    if os.environ.get("UPDATE_PINS"):
        write_pins(pins, found)
    assert found == json.loads(pins.read_bytes())
    records = find_records(Path("runs")).values()
    assert all(record.scores.get("rooted_uas", 100) > 20 for record in records)
    assert all("fell_back_to_tree" in r.prediction.notes for r in records if r.parser == "ilp")
    assert not any(str(Path.cwd()) in record.model_dump_json() for record in records)

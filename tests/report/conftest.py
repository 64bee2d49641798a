import json
from pathlib import Path

import pytest

from benchmark.data.manifest import DATA_FOLDER
from tests.helpers import write_json


@pytest.fixture
def submit(cli):
    """Enters the sample's gold links, less those that `drop(dialogue, link)` picks."""

    def enter(name, drop=lambda dialogue, link: False, *options):
        gold = json.loads(Path(DATA_FOLDER, "sample/sample-plans/test.json").read_bytes())
        answers = [
            {"relations": [x for j, x in enumerate(one["relations"]) if not drop(i, j)]}
            for i, one in enumerate(gold)
        ]
        file = write_json("answers.json", answers)
        arguments = ["--name", name, "--test", "sample-plans", "--profile", "sample", *options]
        outcome = cli("submit", file, *arguments)
        assert outcome.status == 0, outcome.err

    return enter


@pytest.fixture
def three_rows(submit):
    submit("perfect")
    submit("close", lambda dialogue, link: dialogue == 3 and link < 2)
    submit("poor", lambda dialogue, link: link % 2)

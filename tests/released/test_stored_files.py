"""What release 0.1.0 wrote still opens, and its models answer as they did."""

import json
import shutil
from pathlib import Path

import pytest

from benchmark import BenchmarkError, load_model
from benchmark.plugins.registry import registered_parsers
from benchmark.profiles import load_profile
from benchmark.results.store import find_records
from benchmark.tasks import get_task
from benchmark.tasks.splits import Datasets
from tests.helpers import dialogue

STORED = Path(__file__).parent / "stored"
RECORDS = find_records(STORED / "run")


def test_every_parser_of_the_release_and_a_plugin_have_a_stored_model():
    built_in = {source.name for source in registered_parsers() if source.is_built_in}
    built_in -= {"llm", "linear", "feed-forward", "untangle", "by-direction"}
    built_in -= {"pause", "other-speaker"}
    assert {record.parser for record in RECORDS.values()} == {*built_in, "MyParser"}


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: "-".join(path.parts[-3:-1]))
def test_a_model_answers_as_it_did(path):
    record = RECORDS[path]
    [folder] = STORED.glob(f"run/models/*--{record.keys.model[:12]}")
    task = get_task(record.task)
    examples = Datasets(task, {}).examples(record.test, "test")
    stored = task.read_predictions(path.with_name(record.predictions.file), examples)
    found = load_model(folder, "cpu", trust_code=True).predict(examples)
    assert any(stored)
    assert found == stored
    confidences = [
        [getattr(item, "confidence", None) or 0 for answer in side for item in answer]
        for side in (found, stored)
    ]
    assert confidences[0] == pytest.approx(confidences[1], abs=1e-3)


def test_a_run_folder_verifies_ranks_and_publishes(cli):
    shutil.copytree(STORED / "run", "run", ignore=shutil.ignore_patterns("models"))
    assert f"Verified. Records: {len(RECORDS)}." in cli("verify", "run").out
    rows = json.loads(cli("leaderboard", "run", "--format", "json").out)
    assert {(row["task"], row["parser"]): row["scores"] for row in rows} == {
        (record.task, record.parser): record.scores for record in RECORDS.values()
    }
    assert cli("publish", "run", "--task", "relations", "--to", "board").status == 0
    assert "Verified. Records: 3." in cli("verify", "board").out


def test_a_profile_gives_the_settings_that_it_gave():
    profile = load_profile(str(STORED / "small.toml"))
    for record in RECORDS.values():
        profile_settings = profile.for_task(record.task).parsers.get(record.parser, {})
        assert profile_settings.items() <= record.settings.items()
    assert profile.for_task("relations").parsers["discrel"] == {"trees": 10, "leaf_size": 1}


def test_a_model_refuses_what_is_no_list_of_its_examples():
    model = load_model(next(STORED.glob("run/models/previous-*")))
    for given in (dialogue(2), [[("Ana", "hi")]]):
        with pytest.raises(BenchmarkError, match="takes a list of Dialogue"):
            model.predict(given)

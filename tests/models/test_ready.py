"""The ready parsers of models/, and models by name."""

import json
import shutil
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest

import benchmark
from benchmark import BenchmarkError, Link
from benchmark.models import names
from benchmark.results.rescoring import GoldCache
from benchmark.results.store import find_records
from benchmark.tasks import get_task

PROJECT = Path(__file__).parents[2]
CHAT = PROJECT / "examples/chat.log"
LICENCES = {"stac": "CC-BY-NC-SA-4.0", "molweni": "Apache-2.0"}


def records(name):
    found = find_records(PROJECT / "leaderboard/records/ready/dialogue/one-pass").values()
    return {record.test: record for record in found if record.train == name}


@pytest.mark.parametrize("name", names.READY)
def test_it_is_small_has_its_licence_and_its_card_has_its_scores(name):
    folder = names.model_folder(name)
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 20 * 10**6
    assert LICENCES[name] in metadata.metadata(f"discourse-bench-{name}")["License-Expression"]
    card = (PROJECT / "models" / name / "README.md").read_text(encoding="utf-8")
    assert len(records(name)) == 2
    for record in records(name).values():
        assert "| {rooted_uas:.1f} | {rooted_las:.1f} |".format(**record.scores) in card
    assert "| {rooted_uas:.1f} | {rooted_las:.1f} |".format(**record.dev_scores) in card


@pytest.mark.slow
@pytest.mark.corpora
@pytest.mark.parametrize("name", names.READY)
def test_the_shipped_weights_give_the_recorded_predictions(name):
    record, gold = records(name)[name], GoldCache()
    found = benchmark.load_model(name, precision="fp32").predict(gold.examples(record))
    pairs = zip(
        get_task("dialogue").validate(gold.examples(record), found),
        gold.answers(record),
        strict=True,
    )
    # Another processor rounds differently, and may turn a close call.
    assert sum(ours != recorded for ours, recorded in pairs) <= 1


@pytest.mark.slow
def test_the_commands_take_a_name_even_beside_a_corpus_of_that_name(cli):
    first = cli("parse", "stac", CHAT).out
    Path("stac").mkdir()
    assert "could be a model or an input" in cli("parse", "stac", CHAT).err
    assert "Did you mean 'stac'?" in cli("parse", "--model", "stak", CHAT).err
    assert cli("parse", "--model", "stac", CHAT).out == first != cli("parse", CHAT).out
    links = benchmark.load_model("stac").parse(CHAT).links
    assert [Link(x["x"], x["y"], x["type"]) for x in json.loads(first)[0]["relations"]] == [*links]
    assert links[0].relation in cli("show", CHAT, "--model", "stac", "--format=html").out


def test_a_models_folder_wins_over_a_name():
    shutil.copytree(names.BUNDLED_MODEL, "stac")
    assert benchmark.load_model("stac").description.experiment.parser == "untangle"


@pytest.mark.parametrize(
    ("origin", "command"),
    [
        (None, "pip install ./models/stac"),
        ({"url": "file:///src/bench", "dir_info": {}}, "pip install file:///src/bench/models/stac"),
        (
            {"url": "https://example.org/bench", "vcs_info": {"commit_id": "abc"}},
            "pip install 'git+https://example.org/bench@abc#subdirectory=models/stac'",
        ),
    ],
)
def test_a_name_that_is_not_installed_gives_the_pip_command(monkeypatch, origin, command):
    monkeypatch.setattr(names, "GROUP", "no.such.group")
    installed = SimpleNamespace(read_text=lambda name: origin and json.dumps(origin))
    monkeypatch.setattr(metadata, "distribution", lambda name: installed)
    with pytest.raises(BenchmarkError) as error:
        benchmark.load_model("stac")
    assert command in str(error.value)

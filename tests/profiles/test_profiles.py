"""Settings per corpus, precision, and what runs only once."""

import json
from pathlib import Path

import pytest

from benchmark import load_model
from benchmark.harness.config import RunConfig
from benchmark.harness.planning.plan import plan_run
from benchmark.plugins.registry import find_parsers
from benchmark.profiles import PROFILE_FOLDER, load_profile
from benchmark.results.store import find_records
from tests.helpers import write_plugin

CELL = ["--profile", "sample", "--corpus", "sample-plans"]
PROFILE = """
[tasks.dialogue]
corpora = ["sample-plans", "sample-repairs"]
encoder = "tiny"
parsers.structured = { epochs = 4, window = 3 }
per_corpus.sample-repairs.structured = { epochs = 2 }
"""


def experiments(**options):
    Path("mine.toml").write_text(PROFILE)
    return [job.experiment for job in plan_run(RunConfig(profile="mine.toml", **options)).jobs]


def test_a_corpus_has_its_own_settings_and_they_make_no_variant():
    trains = ["sample-plans", "sample-repairs", "sample-plans+sample-repairs"]
    found = experiments(parsers=["structured"], train=trains)
    assert [
        (record.settings["epochs"], record.settings["window"], record.variant) for record in found
    ] == [(epochs, 3, {}) for epochs in (4, 2, 2)]


def test_a_variant_is_what_differs_for_that_corpus():
    found = experiments(parsers=["structured"], settings={"structured": {"epochs": 2}})
    assert [(record.variant, record.baseline) for record in found] == [
        ({"epochs": 2}, {"epochs": 4}),
        ({}, {}),
    ]


@pytest.mark.parametrize("name", [path.stem for path in PROFILE_FOLDER.glob("*.toml")])
def test_the_built_in_profiles_settings_are_valid(name):
    section = load_profile(name).for_task("dialogue")
    for changes in ({}, *section.per_corpus.values()):
        for parser, settings in section.parsers.items():
            wanted = settings | changes.get(parser, {})
            assert wanted.items() <= dict(find_parsers(parser)[0].load()(**wanted).settings).items()


def test_a_deterministic_parser_runs_once_but_its_subclass_may_not_be():
    Path("heir.py").write_text("from parsers.previous import Previous\nclass Heir(Previous): ...")
    found = experiments(
        parsers=["previous", "heir.py:Heir"], corpora=["sample-plans"], seeds=[2, 3]
    )
    assert [(record.parser, record.seed) for record in found] == [
        ("previous", 2),
        ("Heir", 2),
        ("Heir", 3),
    ]


@pytest.mark.slow
def test_precision_is_recorded_and_stays_with_the_model_but_makes_no_variant(cli):
    note = "self.context.precision_used = self.context.precision"
    arguments = ["run", "--parser", write_plugin(fit=note, predict=note), *CELL]
    assert cli(*arguments, "--precision", "bf16").status == 0
    [record] = [record for record in find_records(Path("runs")).values() if record.parser == "Mine"]
    assert (
        record.training.hardware["precision"] == record.prediction.hardware["precision"] == "bf16"
    )
    assert record.variant == {}
    assert "is reused, but ran in bf16" in cli(*arguments, "--precision", "fp32").err
    assert "Use auto, fp32 or bf16" in cli(*arguments, "--precision", "half").err
    assert "Nothing trains in int8" in cli(*arguments, "--precision", "int8").err

    [model] = Path("runs/sample/models").glob("Mine--*")
    assert load_model(model).parser.context.precision == "bf16"
    assert load_model(model, precision="fp32").parser.context.precision == "fp32"
    in_int8 = load_model(model, precision="int8").parser.context
    assert (in_int8.precision, in_int8.device) == ("int8", "cpu")
    description = json.loads((model / "training.json").read_text())
    del description["precision"]  # as the first release wrote it
    (model / "training.json").write_text(json.dumps(description))
    assert load_model(model).parser.context.precision is None


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--no-speakers"], ["--dev-only"], ["--seed", 7]])
def test_the_floor_joins_a_table_that_lacks_it(cli, options):
    outcome = cli("run", "--parser", write_plugin(), *CELL, *options)
    assert "| previous (baseline) |" in outcome.out
    [floor] = [
        record for record in find_records(Path("runs")).values() if record.parser == "previous"
    ]
    assert (floor.variant, floor.seed) == ({}, 1)
    assert cli("verify", "runs").status == 0

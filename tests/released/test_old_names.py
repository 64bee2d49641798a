"""Programs and plugins that were written against release 0.1.0 find their imports."""

import importlib
import tomllib
from pathlib import Path

import pytest

import benchmark
from benchmark.plugins.code_digest import digest_parser_code
from benchmark.plugins.registry import find_parsers

NAMES = tomllib.loads((Path(__file__).parent / "stored/names.toml").read_text())


@pytest.mark.parametrize("package", ["benchmark", "parsers"])
def test_every_name_is_still_there(package):
    modules = {name: names.split() for name, names in NAMES.items() if name.startswith(package)}
    assert len(modules) > 50
    assert [
        f"{module}.{name}"
        for module, names in modules.items()
        for name in names
        if not hasattr(importlib.import_module(module), name)
    ] == []


def test_an_old_name_is_the_new_thing():
    from benchmark.harness.entrants import Entrant
    from parsers.neural import base

    from benchmark.harness.planning.parsers import ConfiguredParser
    from parsers import toolkit

    assert (Entrant, base.NeuralParser) == (ConfiguredParser, toolkit.NeuralParser)
    with pytest.raises(ImportError):
        from benchmark.harness.entrants import Nothing  # noqa: F401


def test_a_run_is_planned_by_the_old_names():
    from benchmark.harness.plan import plan_run
    from benchmark.harness.request import RunRequest

    plan = plan_run(RunRequest(parsers=["ilp"], overrides=["ilp.window=3"]))
    assert {job.experiment.variant["window"] for job in plan.jobs} == {3}
    assert benchmark.tasks.get_task("dialogue").metrics["rooted_las"] == "Rooted LAS"


def test_a_plugins_digest_covers_the_code_behind_an_old_name(monkeypatch):
    read = []
    monkeypatch.setattr("benchmark.plugins.code_digest._digest", lambda found: read.extend(found))
    Path("old.py").write_text("from parsers.trees.partition import log_partition")
    digest_parser_code(find_parsers("old.py:Mine")[0])
    assert "parsers.common.trees.matrix_tree" in read


def test_setting_an_old_name_sets_the_new_one(monkeypatch):
    from benchmark.data import download as old
    from benchmark.data.corpora import download

    monkeypatch.setattr(download, "UPSTREAM", download.UPSTREAM)
    old.UPSTREAM = "elsewhere"
    assert download.UPSTREAM == "elsewhere"

"""Plugins that come through the entry point, and files that hide our own package."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import own_records, write_plugin

EXAMPLE = Path(__file__).parents[2] / "examples/biaffine"
CELL = ["--profile", "sample", "--corpus", "sample-plans"]


def register(monkeypatch, **entries):
    """What pip leaves behind for a package with these entry points."""
    folder = Path("site/other-1.dist-info").resolve()
    folder.mkdir(parents=True)
    (folder / "METADATA").write_text("Name: other\nVersion: 1\n")
    lines = [f"{name} = {value}" for name, value in entries.items()]
    (folder / "entry_points.txt").write_text("\n".join(["[discourse_bench.parsers]", *lines]))
    for file in Path().glob("*.py"):
        shutil.copy(file, folder.parent)
    monkeypatch.syspath_prepend(folder.parent)


@pytest.mark.slow
def test_the_example_package_installs_and_learns(cli, monkeypatch):
    shutil.copytree(EXAMPLE, "example")
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "./example"], check=True)
    monkeypatch.syspath_prepend(Path("site").resolve())
    settings = ["--set", "biaffine.head_rate=0.01", "--set", "biaffine.epochs=2"]
    outcome = cli("run", "--parser", "biaffine", *CELL, *settings)
    assert outcome.status == 0, outcome.err
    [record] = own_records().values()
    assert record.scores["strict_uas"] > 35
    assert len(record.training.notes["dev_score_by_epoch"]) == 2
    assert list(Path("runs").glob("*/models/biaffine*/parser/weights.safetensors"))


@pytest.mark.slow
def test_broken_packages_fail_alone(cli, monkeypatch):
    write_plugin()
    Path("fatal.py").write_text("import os; os._exit(3)")
    register(monkeypatch, good="mine:Mine", fatal="fatal:X", misnamed="mine:Yours")
    listing = cli("parsers", "list")
    assert listing.status == 0
    assert listing.out.count("cannot be imported") == 2
    outcome = cli("run", *CELL, *(f"--parser={name}" for name in ("fatal", "misnamed", "good")))
    assert outcome.status == 1
    rows = json.loads(cli("leaderboard", "runs", "--format=json").out)
    assert [row["parser"] for row in rows if row["status"] == "ok"] == ["previous", "good"]
    assert [row["plugin_package"] for row in rows if row["status"] == "ok"] == [None, "other==1"]
    assert "after `pip install other==1`" in cli("leaderboard", "runs").out


def test_clashing_names_are_an_error(cli, monkeypatch):
    write_plugin()
    register(monkeypatch, previous="mine:Mine")
    outcome = cli("run", "--parser", "previous", *CELL)
    assert outcome.status == 2
    assert "mine:Mine and parsers.previous:Previous" in outcome.err
    assert "Several parsers are named previous" in cli("parsers", "list").err


@pytest.mark.slow
@pytest.mark.parametrize("file", ["parsers.py", "parsers/__init__.py"])
def test_a_users_own_parsers_module_is_named_with_the_cure(file):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text("raise SystemExit('never run')")
    arguments = ["run", "--parser", "previous", *CELL]
    done = subprocess.run([sys.executable, "-m", "benchmark", *arguments], capture_output=True)
    assert done.returncode == 2
    assert f"{Path(file).parts[0]} shadows".encode() in done.stderr
    assert b"console script `discourse-bench`" in done.stderr
    script = shutil.which("discourse-bench", path=Path(sys.executable).parent)
    plugin = write_plugin(fit="import parsers.toolkit")
    assert subprocess.run([script, *arguments, "--parser", plugin]).returncode == 0

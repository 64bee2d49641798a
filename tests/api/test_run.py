"""`run`, `train`, `load_results` and `compare`, as a notebook calls them."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pydantic import SecretStr

import benchmark
from benchmark import BenchmarkError, Link
from parsers.previous import Previous
from tests.helpers import fit_count, sample_folder, write_plugin

SAMPLE = {"corpora": "sample-plans", "profile": "sample"}


def notebook_class(fits, relation="Comment"):
    class Options(benchmark.Settings):
        distance: int = 1
        note: str | None = None
        key: SecretStr = SecretStr("")

    class Mine(benchmark.Parser):
        uses_encoder = False
        settings = Options()

        def fit(self, train, dev, context):
            fits.append(self.settings)

        def predict(self, dialogues):
            back = self.settings.distance
            return [
                [Link(i - back, i, relation) for i in range(back, len(d.units))] for d in dialogues
            ]

    return Mine


def rows_of(results):
    return {row["parser"]: row for row in results.rows}


@pytest.mark.slow
def test_a_notebooks_class_runs_here_and_is_never_reused(cli):
    fits = []
    results = benchmark.run(notebook_class(fits), seeds=[1, 2], **SAMPLE)
    rows = rows_of(results)
    assert (len(fits), rows["Mine"]["seeds"]) == (2, [1, 2])
    assert rows["Mine"]["scores"]["rooted_uas"] == rows["previous"]["scores"]["rooted_uas"]
    assert results.rows == json.loads(cli("leaderboard", "runs", "--format", "json").out)
    edited = benchmark.run(notebook_class(fits, "Result"), seeds=[1, 2], **SAMPLE)
    assert (len(fits), len(edited.rows)) == (4, 2)
    assert rows_of(edited)["Mine"]["scores"] != rows["Mine"]["scores"]
    later = benchmark.run(notebook_class(fits), seeds=np.arange(3, 4), **SAMPLE)
    assert [row["seeds"] for row in later.rows if row["parser"] == "Mine"] == [[3]]
    assert cli("verify", "runs").status == 0


def test_settings_are_python_values():
    fits = []
    mine = notebook_class(fits)
    given = {"distance": np.int64(2), "note": "twelve", "key": SecretStr("hush")}
    results = benchmark.run([mine], settings={mine: given}, **SAMPLE)
    assert dict(fits[0]) == given
    assert rows_of(results)["Mine"]["variant"] == {"distance": 2, "note": "twelve"}
    assert "hush" not in repr(results.records)


@pytest.mark.parametrize("kind", [ValueError, SystemExit])
def test_a_failing_class_fails_alone(caplog, kind):
    class Broken(notebook_class([])):
        def fit(self, train, dev, context):
            raise kind("no luck")

    results = benchmark.run([Broken, notebook_class([])], **SAMPLE)
    [failure] = results.failures
    assert "in fit" in failure.job.log_file.read_text()
    assert f"{kind.__name__}: no luck" in caplog.text
    assert [rows_of(results)[name]["status"] for name in ("Broken", "Mine")] == ["failed", "ok"]


@pytest.mark.slow
def test_imported_classes_are_reused_like_their_names(monkeypatch):
    reference = write_plugin("Imported")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "imported", raising=False)
    from imported import Imported

    first = benchmark.run([Imported, Previous], out=Path("out"), **SAMPLE)
    again = benchmark.run([reference, "previous"], out="out", **SAMPLE)
    assert (fit_count(), first.rows) == (1, again.rows)
    model = benchmark.train(Imported, "sample-plans", "model", settings={"relation": "Result"})
    assert model.parse([("Ana", "tea?"), ("Bo", "yes")]).links == (Link(0, 1, "Result"),)
    assert "Imported for dialogue" in repr(model)


def test_results_show_as_tables(three_rows):
    results = benchmark.load_results(Path("runs"))
    assert re.search(r"\| perfect \(submitted\) +\| +100.0 / 100.0", repr(results))
    assert "100.0 / **100.0**" in results._repr_markdown_()
    assert r"100.0 / \textbf{100.0}" in results.summary(format="latex")
    frame = results.filter(parser="poor").to_dataframe()
    assert list(frame["parser"]) == ["poor", "previous"]
    assert frame["rooted_las"][0] == pytest.approx(rows_of(results)["poor"]["scores"]["rooted_las"])


def test_compare_gives_what_the_command_prints(cli, three_rows):
    found = benchmark.compare(benchmark.load_results("runs"), "perfect", "poor")
    assert f"{found}\n" == cli("compare", "runs", "perfect", "poor").out
    assert found[0]["metrics"]["rooted_las"]["p_value"] < 0.05


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: benchmark.run("previous"), "Cannot get stac"),
        (lambda: benchmark.run("previus"), "Did you mean 'previous'"),
        (lambda: benchmark.run(Previous()), "argument parsers"),
        (lambda: benchmark.run(dict), "argument parsers"),
        (lambda: benchmark.run("previous", "stac"), "at most 1 argument by position"),
        (lambda: benchmark.agree("a.csv", "b.csv", 5), "argument files"),
        (lambda: benchmark.run("previous", seeds=["a"]), "argument seeds"),
        (lambda: benchmark.run("previous", seeds=-1, **SAMPLE), "A seed must lie"),
        (
            lambda: benchmark.run("previous", corpus="stac"),
            "argument of run 'corpus'. Did you mean 'corpora'",
        ),
        (lambda: benchmark.run("ilp", settings={"window": 2}), "argument settings"),
        (lambda: benchmark.run("ilp", settings={"ilp": {"window": 0}}), "Invalid setting"),
        (lambda: benchmark.run("ilp", settings={"ilp": {"window": len}}), "cannot hold"),
        (lambda: benchmark.run("ilp", settings={"ipl": {"window": 2}}), "Unknown parser"),
        (lambda: benchmark.run("previous", out="/dev/null/x", **SAMPLE), "Cannot use"),
        (lambda: benchmark.run("previous", deadline=0, **SAMPLE), "Stopped at the deadline"),
        (lambda: benchmark.train(notebook_class([]), "sample-plans", "m"), "into a module"),
        (lambda: benchmark.load_results("nowhere"), "is not a folder"),
        (lambda: benchmark.load_model(3), "is not a model"),
        (lambda: benchmark.load_results(), "Name a folder"),
        (lambda: benchmark.compare(None, "a", "b"), "argument results"),
    ],
)
def test_bad_input_raises_our_error(call, message):
    with pytest.raises(BenchmarkError, match=message):
        call()
    assert not list(Path().rglob("*.record.json"))


def test_the_library_comes_without_the_harness_or_torch():
    code = (
        "import sys, benchmark; a = list(sys.modules); benchmark.load_model; print(a, sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "benchmark.models.model" in loaded
    assert not re.search(r"'(torch|benchmark\.(api|harness|report))", loaded)


@pytest.mark.slow
@pytest.mark.corpora
def test_the_notebook_example_ranks_its_parser():
    example = Path(__file__).parents[2] / "examples/notebook.py"
    output = subprocess.check_output([sys.executable, example], encoding="utf-8")
    assert "In Rooted LAS, LastQuestion is better than previous." in output
    lines = re.findall(r"^(?:\\raggedright )?(.+?) & ", output, re.MULTILINE)
    assert lines[:2] + lines[-2:] == ["Parser", "one-pass", "LastQuestion", "previous (baseline)"]


@pytest.mark.slow
def test_the_api_page_works_word_for_word():
    page = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
    names = {"__name__": "__main__"}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert rows_of(names["results"]).keys() == {"Mine", "maxent-mst", "previous"}
    assert names["model"].parser.settings.window == 5


def test_every_public_name_is_documented():
    page = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
    for name in filter(str.islower, benchmark.__all__):
        assert f"`{name}(" in page
        assert all(part in getattr(benchmark, name).__doc__ for part in ("Args:", "Example:"))


@pytest.mark.slow
def test_compare_keeps_to_a_filter():
    board = benchmark.load_results(with_published=True).filter(train="stac", test="stac")
    [found] = benchmark.compare(board.filter(profile="cpu"), "ilp", "self-aware", top=0)
    assert found["table"] == "stac → stac (cpu profile)"
    with pytest.raises(BenchmarkError, match="the filter left"):
        benchmark.compare(board.filter(profile="ready"), "ilp", "self-aware")


def test_a_home_folder_is_understood_everywhere(monkeypatch, three_rows):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    shutil.copytree(sample_folder("sample-plans"), "chats")
    assert benchmark.load_results("~/runs").rows == benchmark.load_results("runs").rows
    assert len(benchmark.load_corpus("~/chats").test) == len(
        benchmark.load_corpus(Path("~/chats")).test
    )

"""`train`, `parse` and `load_model`."""

import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import benchmark
from benchmark import BenchmarkError, Unit
from tests.data.test_readers import CHAT, FORMS
from tests.helpers import fit_count, own_records, sample_folder, write_plugin

SAMPLE = ["--corpus", "sample-plans", "--profile", "sample"]
TEST_FILE = sample_folder("sample-plans") / "test.json"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained") / "model"
    arguments = ["train", "one-pass", *SAMPLE, "--corpus", "sample-repairs", "--out", folder]
    arguments += ["--set", "one-pass.epochs=1", "--device", "cpu"]
    subprocess.run([sys.executable, "-m", "benchmark", *arguments], check=True)
    return folder


@pytest.mark.slow
def test_a_model_says_what_it_is_and_stands_alone(model):
    card = (model / "README.md").read_text(encoding="utf-8")
    assert re.search(r"sample-repairs +\| Apache-2.0 .* 28 .* 6 ", card)
    description = benchmark.load_model(model, "cpu").description
    assert f"{description.dev_scores['rooted_las']:.1f}" in card
    assert [path.name for path in model.parent.iterdir()] == ["model"]
    texts = [path for path in model.rglob("*") if path.suffix in (".json", ".md")]
    assert not any(str(model.parent.parent) in path.read_text(encoding="utf-8") for path in texts)


@pytest.mark.slow
def test_every_form_gives_the_same_links(model):
    loaded = benchmark.load_model(model, "cpu")
    expected = loaded.parse(CHAT).to_dict()["relations"]
    assert expected
    assert all(0 <= link["confidence"] <= 1 for link in expected)
    for name, text in FORMS.items():
        Path(name).write_text(text, encoding="utf-8")
    padded = [Unit(f" {text}\r\n", name) for name, text in CHAT]
    for given in (*FORMS, *FORMS.values(), padded, json.loads(FORMS["request.json"])):
        assert loaded.parse(given).to_dict()["relations"] == expected
    assert [len(parse.units) for parse in loaded.parse_all([CHAT, ["just one"]])] == [5, 1]
    assert [len(parse.units) for parse in loaded.parse_all(["plain.txt", "a: hi\nb: yo"])] == [5, 2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "hint"),
    [
        ([], "is empty"),
        (None, "Give messages, as"),
        ("absent.csv", "Cannot read absent.csv"),
        (TEST_FILE, "Use `parse_all`"),
        ([["ana", "hi"]], "a message or a conversation"),
    ],
)
def test_mistakes_in_python(model, given, hint):
    with pytest.raises(BenchmarkError, match=hint):
        benchmark.load_model(model, "cpu").parse(given)


@pytest.mark.slow
def test_a_runs_model_parses_as_the_run_did_and_score_reads_every_output(cli):
    cli("run", "--parser", "maxent-mst", *SAMPLE)
    [record], [folder] = own_records().values(), Path("runs/sample/models").glob("[!p]*")
    for name in ("out.json", "out.jsonl", "out.csv"):
        assert cli("parse", folder, TEST_FILE, "--out", name).status == 0
        scored = json.loads(cli("score", "sample-plans:test", name, "--json").out)
        assert scored["strict"] == record.counts["strict"]
    assert f"One is {folder}" in cli("parse", "runs", TEST_FILE).err
    assert "would be overwritten" in cli("parse", folder, "out.csv", "--out", "out.csv").err

    # As the first models were stored: without corpora, labels or scores.
    stored = json.loads((folder / "training.json").read_bytes())
    earliest = {key: stored[key] for key in ("format_version", "experiment", "training")}
    (folder / "training.json").write_text(json.dumps(earliest))
    assert cli("parse", folder, TEST_FILE).out == Path("out.json").read_text(encoding="utf-8")
    (folder / "parser/weights.safetensors").write_bytes(b"cut")
    assert "cannot be loaded" in cli("parse", folder, TEST_FILE).err


def test_standard_input_and_an_empty_file(cli, monkeypatch):
    cli("train", "previous", *SAMPLE, "--out", "model")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("a: hi\nb: yo".encode("utf-16"))))
    assert re.match(
        r"0 a: hi\n  1 b: yo  \[← 0 \S+ 0\.\d\d\]",
        cli("parse", "model", "-", "--format=threads").out,
    )
    Path("empty.csv").touch()
    outcome = cli("parse", "model", "empty.csv")
    assert (outcome.status, outcome.out) == (2, "")
    assert "empty.csv is empty" in outcome.err


@pytest.mark.slow
def test_a_plugins_model_brings_its_code_and_asks_strangers_for_trust(cli, monkeypatch):
    Path("words_of_mine.py").write_text("")
    plugin = write_plugin(predict="import words_of_mine; print('noise')")
    assert cli("train", plugin, *SAMPLE, "--out", "model", "--set", "Mine.relation=R").status == 0
    for file in Path().glob("*.py"):
        file.unlink()
    shutil.move("model", "moved")
    for _ in range(2):
        assert json.loads(cli("parse", "moved", TEST_FILE).out)[0]["relations"][0]["type"] == "R"
    monkeypatch.setenv("DISCOURSE_BENCH_CACHE", "someone-elses")
    assert "--trust-code" in cli("parse", "moved", TEST_FILE).err
    assert cli("parse", "moved", TEST_FILE, "--trust-code").status == 0


@pytest.mark.slow
def test_plugins_in_packages_with_workers_keep_their_own_helpers(cli):
    workers = "import joblib; joblib.Parallel(2)([joblib.delayed(Mine.resolve_settings)({})])"
    write_plugin(fit=workers, predict="self.settings = Options(relation=NAME)")
    Path("lab").mkdir()
    Path("lab/__init__.py").touch()
    Path("lab/mine.py").write_text("from .names import NAME\n" + Path("mine.py").read_text())
    for name in ("first", "second one"):
        Path("lab/names.py").write_text(f"NAME = {name!r}")
        assert cli("train", "lab/mine.py:Mine", *SAMPLE, "--out", name).status == 0
    models = {name: benchmark.load_model(name) for name in ("first", "second one")}
    assert all(loaded.parse(CHAT).links[0].relation == name for name, loaded in models.items())


@pytest.mark.slow
def test_training_overwrites_nothing_by_accident_and_resumes(cli):
    fit = "mark = context.checkpoints / 'mark'\nif not mark.exists(): mark.touch(); 1 / 0"
    train = ["train", write_plugin(fit=fit), *SAMPLE, "--out"]
    assert (cli(*train, "model").status, Path("model").exists()) == (1, False)
    assert cli(*train, "model").status == 0
    assert "--replace" in cli(*train, "model").err
    assert "something else" in cli(*train, ".", "--replace").err
    assert fit_count() == 2
    assert cli("train", "previous", *SAMPLE, "--out", "model", "--replace").status == 0
    assert not Path("model/code").exists()
    Path("mine.py").write_text(Path("mine.py").read_text().replace("def save", "def other"))
    assert "cannot be saved" in cli(*train, "new").err


@pytest.mark.slow
def test_a_cap_is_announced_and_can_be_lifted(cli):
    Path("few.toml").write_text(
        '[tasks.dialogue]\ncorpora = ["stac"]\nencoder = "tiny"\ncaps.train = 5'
    )
    train = [
        "train",
        "previous",
        "--corpus",
        "sample-plans",
        "sample-repairs",
        "--profile=few.toml",
    ]
    assert "--all-data lifts that cap" in cli(*train, "--out", "few").err
    assert cli(*train, "--out", "all", "--all-data").status == 0
    assert [corpus.train_size for corpus in benchmark.load_model("all").description.corpora] == [
        28,
        28,
    ]

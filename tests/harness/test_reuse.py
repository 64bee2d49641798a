"""What is reused, and what misses the cache."""

import json
import shutil
from pathlib import Path

import pytest

import benchmark
from benchmark.data.corpora.manifest import SplitSource
from benchmark.harness.config import RunConfig
from benchmark.harness.job import Step
from benchmark.harness.planning.plan import plan_run
from benchmark.plugins import code_digest
from benchmark.plugins.registry import find_parsers
from benchmark.runtime.pretrained import encoder_folder
from benchmark.tasks.catalogue import get_corpus
from benchmark.tasks.dialogue import DialogueTask
from tests.helpers import fit_count, own_records, write_json, write_plugin

PARSER = "mine.py:Mine"
CELL = ["--profile", "sample", "--train", "sample-plans", "--test", "sample-plans"]
RECORDS = Path("runs/sample/records/sample/dialogue/Mine")
RECORD = RECORDS / "sample-plans--sample-plans-test--seed1.record.json"


def plan(**options):
    cell = {"profile": "sample", "train": ["sample-plans"], "test": ["sample-plans"]}
    return plan_run(RunConfig(**{"parsers": [PARSER], **cell, **options})).jobs


def next_step(**options):
    [job] = plan(**options)
    return job.next_step()


@pytest.fixture
def finished(cli):
    Path("words.py").write_text("GREETING = 'hi'\n")
    write_plugin(fit="import words")
    assert cli("run", "--parser", PARSER, *CELL).status == 0
    assert next_step() == Step.NOTHING


@pytest.mark.slow
def test_a_second_run_does_nothing(cli, finished):
    before = RECORD.read_bytes()
    assert "0 to run, 1 reused" in cli("run", "--parser", PARSER, *CELL).err
    assert (fit_count(), RECORD.read_bytes()) == (1, before)


@pytest.mark.slow
def test_a_changed_setting_or_seed_misses(finished):
    assert next_step(settings={"Mine": {"relation": "Result"}}) == Step.TRAIN
    assert next_step(seeds=[2]) == Step.TRAIN
    assert next_step(settings={"Mine": {"relation": "Comment"}}, seeds=[1]) == Step.NOTHING


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new"), [("mine.py", "- 1", "- 2"), ("words.py", "hi", "ho")]
)
def test_a_changed_line_of_code_misses(finished, file, old, new):
    Path("unrelated.py").write_text("x = 1\n")
    assert next_step() == Step.NOTHING
    Path(file).write_text(Path(file).read_text().replace(old, new))
    assert next_step() == Step.TRAIN


@pytest.mark.slow
@pytest.mark.parametrize(
    ("split", "step"), [("train", Step.TRAIN), ("dev", Step.TRAIN), ("test", Step.PREDICT)]
)
def test_a_changed_gold_link_misses(finished, monkeypatch, tmp_path, split, step):
    sources = get_corpus("sample-plans").splits
    file = Path(shutil.copy(sources[split].bundled, tmp_path))
    monkeypatch.setitem(sources, split, SplitSource(bundled=file))
    assert next_step() == Step.NOTHING
    dialogues = json.loads(file.read_bytes())
    dialogues[0]["relations"][0]["type"] = "Sequence"
    write_json(file, dialogues)
    assert next_step() == step


@pytest.mark.slow
def test_a_new_test_corpus_retrains_nothing(cli, finished):
    wider = ["run", "--parser", PARSER, *CELL, "--test", "sample-repairs"]
    assert "predict (model reused)" in cli(*wider, "--dry-run").out
    assert cli(*wider).status == 0
    records = [json.loads(path.read_bytes()) for path in RECORDS.glob("*.record.json")]
    assert (fit_count(), len(records)) == (1, 2)
    assert records[0]["training"] == records[1]["training"]
    assert records[0]["dev_scores"] == records[1]["dev_scores"] != {}


@pytest.mark.slow
def test_a_new_scorer_only_rescores(cli, finished, monkeypatch):
    before = json.loads(RECORD.read_bytes())
    write_json(RECORD, before | {"scores": dict.fromkeys(before["scores"], 0.0)})
    shutil.rmtree("runs/sample/models")
    monkeypatch.setattr(DialogueTask, "scorer_version", 99)
    assert next_step() == Step.SCORE
    assert cli("run", "--parser", PARSER, *CELL).status == 0
    after = json.loads(RECORD.read_bytes())
    assert after["signature"].endswith("scorer:99")
    assert (after["scores"], after["prediction"]) == (before["scores"], before["prediction"])
    assert fit_count() == 1


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["record", "predictions"])
def test_a_damaged_result_is_made_again(finished, kind):
    [path] = RECORDS.glob(f"*.{kind}.json")
    path.write_text(path.read_text()[:-40])
    assert next_step() == Step.PREDICT


def test_changed_encoder_weights_miss(tmp_path):
    shutil.copytree(encoder_folder("tiny", ""), tmp_path / "local")
    options = {"parsers": ["structured", "previous"], "encoder": str(tmp_path / "local")}
    before = plan(**options)
    with (tmp_path / "local/model.safetensors").open("ab") as weights:
        weights.write(b" ")
    same = [a.model_key == b.model_key for a, b in zip(before, plan(**options), strict=True)]
    assert same == [True, False]
    assert [job.experiment.variant for job in before] == [
        {},
        {"encoder": f"local@{before[1].experiment.encoder.revision[:8]}"},
    ]


def test_a_built_in_digest_covers_its_imports_and_not_the_scorer(monkeypatch):
    read = []
    monkeypatch.setattr(code_digest, "_digest", lambda modules: read.extend(modules.values()))
    code_digest.digest_parser_code(find_parsers("structured")[0])
    names = {path.relative_to(Path(benchmark.__file__).parents[1]).as_posix() for path in read}
    shared = {f"parsers/common/{name}.py" for name in ("neural/training", "trees/matrix_tree")}
    assert {"parsers/structured.py", *shared} <= names
    assert {name for name in names if not name.startswith("parsers/")} == {
        f"benchmark/{name}.py"
        for name in (
            *("__init__", "context", "errors", "parser", "secret_settings"),
            *("data/__init__", "data/documents", "data/types"),
        )
    }
    assert "parsers/common/features/parser.py" not in names


def test_a_parser_file_inside_a_package_is_covered(tmp_path):
    Path("pack").mkdir()
    files = {"__init__": "", "model": "x = 1", "parser": "import pack.model, elsewhere"}
    for name, source in files.items():
        Path(f"pack/{name}.py").write_text(source)
    Path("elsewhere.py").write_text("x = 1")
    [source] = find_parsers("pack/parser.py:Mine")
    digests = {code_digest.digest_parser_code(source)}
    for file in ("pack/model.py", "elsewhere.py"):
        Path(file).write_text("x = 2")
        digests.add(code_digest.digest_parser_code(source))
    assert len(digests) == 3


@pytest.mark.slow
def test_a_reused_model_keeps_its_settings_even_if_load_forgets_them(cli):
    write_plugin()
    forgetful = Path("mine.py").read_text().replace("return cls(", "return cls()  # (")
    Path("mine.py").write_text(forgetful)
    for corpus in ("sample-plans", "sample-repairs"):
        cli("run", "--parser", PARSER, *CELL, "--test", corpus, "--set", "Mine.relation=Result")
    [late] = Path("runs").rglob("Mine*/*repairs-test*.predictions.json")
    assert fit_count() == 1
    assert {link["type"] for d in json.loads(late.read_bytes()) for link in d["relations"]} == {
        "Result"
    }


def test_relative_imports_are_followed(tmp_path, monkeypatch):
    (tmp_path / "pack/inner").mkdir(parents=True)
    files = {"__init__": "", "inner/__init__": "", "inner/a": "from .. import b", "b": "x = 1"}
    for name, source in files.items():
        (tmp_path / f"pack/{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    before = code_digest.digest_module("pack.inner.a")
    (tmp_path / "pack/b.py").write_text("x = 2")
    assert code_digest.digest_module("pack.inner.a") != before


@pytest.mark.slow
def test_a_file_setting_counts_by_its_content_and_leaves_no_path(cli, tmp_path):
    plugin = write_plugin(fit='context.notes["read"] = self.settings.table.read_text()')
    source = Path("mine.py").read_text()
    Path("mine.py").write_text(
        source.replace("(Settings):", "(Settings):\n    table: Path = Path('absent')")
    )
    table = tmp_path / "table.txt"
    command = ["run", "--parser", plugin, "--profile", "sample", "--corpus", "sample-plans"]
    command += ["--set", f"Mine.table={table}"]
    refused = cli(*command)
    assert refused.status == 2
    assert f"Mine.table names {table}, which is no file" in refused.err

    for content, fits in (("one", 1), ("one", 1), ("two", 2)):
        table.write_text(content)
        assert (cli(*command).status, fit_count()) == (0, fits)
    records = own_records().values()
    assert sorted(record.training.notes["read"] for record in records) == ["one", "two"]
    for record in records:
        assert str(tmp_path) not in record.model_dump_json()
        assert record.command.endswith("--set Mine.table=table.txt")

"""A result is reused only if all that its job read is unchanged, and says what it read."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from benchmark.plugins.code_digest import digest_code
from tests.helpers import fit_count, own_records, sample_folder, write_json, write_plugin

S = ["--profile", "sample", "--corpus", "sample-plans", "--jobs", 1]
HERE = "Path(__file__).parent"
#: The plugin's place, its lines that get K, and the file that holds K.
SOURCES = {
    "relative import": ("pkg/models/p.py", "from ..utils import K", "pkg/utils.py"),
    "sys.path": (
        "src/p.py",
        "import sys; sys.path.insert(0, {lib!r}); from kk import K",
        "lib/kk.py",
    ),
    "a helper's data": (
        "src/p.py",
        "import sys; sys.path.insert(0, {lib!r}); from reads import K",
        "lib/k.txt",
    ),
    "import_module": ("p.py", "import importlib; K = importlib.import_module('k' * 2).K", "kk.py"),
    "data beside it": ("src/p.py", f"K = int(({HERE} / 'k.txt').read_text()[-1])", "src/k.txt"),
    "run_path": ("src/p.py", f"import runpy; K = runpy.run_path({HERE} / 'c.py')['K']", "src/c.py"),
}


def reach_plugin(place, lines):
    """It links each unit to the one K before it."""
    write_plugin()
    source = Path("mine.py").read_text().replace("class Options", f"{lines}\nclass Options")
    Path("mine.py").unlink()
    write(place, source.replace("i - 1, i", "i - K, i").replace("range(1,", "range(K,"))
    return f"{place}:Mine"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def with_setting(plugin, line):
    source = Path("mine.py").read_text().replace("(Settings):", f"(Settings):\n    {line}")
    Path("mine.py").write_text(f"from pydantic import SecretStr\n{source}")
    return plugin


def uas():
    [record] = own_records().values()
    return round(record.scores["rooted_uas"], 1)


def reach(cli, model):
    Path("chat.txt").write_text("a: one\nb: two\na: three\n")
    outcome = cli("parse", model, "chat.txt", "--format", "json")
    assert outcome.status == 0, outcome.err
    link = json.loads(outcome.out)[0]["relations"][-1]
    return link["y"] - link["x"]


@pytest.fixture(autouse=True)
def forget_plugins():
    yield
    for name in [name for name in sys.modules if name.split(".")[0] in ("pkg", "kk", "reads")]:
        del sys.modules[name]


@pytest.mark.slow
@pytest.mark.parametrize("kind", SOURCES)
def test_an_edit_to_what_it_read_is_noticed_and_its_model_has_its_own_copy(cli, tmp_path, kind):
    place, lines, file = SOURCES[kind]
    plugin = reach_plugin(place, lines.format(lib=str(tmp_path / "lib")))
    for package in ("pkg", "pkg/models"):
        write(f"{package}/__init__.py", "")
    write("lib/reads.py", f"from pathlib import Path; K = int(({HERE} / 'k.txt').read_text()[-1])")
    write(file, "K = 1")
    assert cli("run", "--parser", plugin, *S).status == 0
    assert "0 to run, 1 reused" in cli("run", "--parser", plugin, *S).err
    assert uas() == 67.8
    assert str(tmp_path) not in next(iter(own_records())).read_text()
    shutil.copytree(next(Path("runs/sample/models").glob("Mine*")), "model")

    write(file, "K = 2")
    assert cli("run", "--parser", plugin, *S).status == 0
    assert (uas(), fit_count()) == (26.9, 2)
    assert reach(cli, "model") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fit", "edit"),
    [
        ("open('words.txt').read()", lambda: write("words.txt", "new")),
        ("list(Path('lists').glob('*.txt'))", lambda: write("lists/more.txt", "")),
        ("try: open('extra.txt')\nexcept OSError: pass", lambda: write("extra.txt", "")),
        ("try: import extra\nexcept ImportError: pass", lambda: write("extra.py", "")),
        ("open('blobs/a.txt').read()", lambda: write("blobs/a.txt", "new")),
        ("", lambda: write("lists/a.txt", "new")),
    ],
    ids=[
        "working folder",
        "listed folder",
        "missing file",
        "missing module",
        "blobs",
        "list of paths",
    ],
)
def test_other_files_that_count(cli, fit, edit):
    write("words.txt", "old")
    write("lists/a.txt", "old")
    write("blobs/a.txt", "old")
    files = "" if fit else "Path('lists/a.txt')"
    arguments = [
        "run",
        "--parser",
        with_setting(write_plugin(fit=fit), f"files: list[Path] = [{files}]"),
        *S,
    ]
    assert cli(*arguments).status == 0
    write("unrelated.txt", "")
    assert "reused" in cli(*arguments, "--dry-run").out
    edit()
    assert "reused" not in cli(*arguments, "--dry-run").out


@pytest.mark.slow
def test_an_extra_field_of_a_training_dialogue_counts(cli):
    shutil.copytree(sample_folder("sample-plans"), "own")
    arguments = ["run", "--parser", write_plugin(), "--profile", "sample", "--corpus", "own"]
    assert cli(*arguments).status == 0
    dialogues = json.loads(Path("own/train.json").read_bytes())
    dialogues[0]["edus"][0]["weight"] = 2
    write_json("own/train.json", dialogues)
    assert (cli(*arguments).status, fit_count()) == (0, 2)


def test_comments_and_docstrings_do_not_count_unless_the_code_reads_them():
    plain = digest_code(b"def f(x):\n    return x + 1")
    assert digest_code(b'"Mine."\ndef f(x):\n    "Adds."\n    return (x + 1)  # one') == plain
    assert digest_code(b"def f(x):\n    return x + 2") != plain
    assert digest_code(b'"a"\nprint(__doc__)') != digest_code(b'"b"\nprint(__doc__)')


@pytest.mark.slow
def test_a_model_gets_the_code_that_trained_it(cli):
    plugin = reach_plugin("p.py", "K = 1")
    edit = "Path('p.py').write_text(Path('p.py').read_text().replace('K = ' + '1', 'K = 2'))"
    write("editor.py", f"from pathlib import Path; {edit}")
    starts = "import subprocess, sys; subprocess.run([sys.executable, 'editor.py'])"
    write(
        "p.py",
        Path("p.py")
        .read_text()
        .replace("        with open", f"        {starts}\n        with open"),
    )
    assert cli("train", plugin, *S[:4], "--out", "model").status == 0
    assert ("K = 2" in Path("p.py").read_text(), reach(cli, "model")) == (True, 1)


@pytest.mark.slow
def test_a_settings_file_that_changes_during_the_run_is_refused(cli):
    write("table.txt", "old")
    plugin = with_setting(
        write_plugin(fit="Path('table.txt').write_text('new')"), "table: Path = Path('table.txt')"
    )
    outcome = cli("run", "--parser", plugin, *S, "--seed", 1, "--seed", 2)
    assert (outcome.status, outcome.err.count("Mine.table changed during the run")) == (1, 2)
    assert {record.status for record in own_records().values()} == {"failed"}
    assert not list(Path("runs/sample/models").glob("Mine*"))


@pytest.mark.slow
def test_seeds_that_read_different_versions_are_not_averaged(cli):
    plugin = write_plugin(fit="open('words.txt').read()")
    for seed in (1, 2):
        write("words.txt", str(seed))
        cli("run", "--parser", plugin, *S, "--seed", seed)
    rows = json.loads(cli("leaderboard", "runs", "--format=json").out)
    assert len({row["id"] for row in rows if row["parser"] == "Mine"}) == 2


@pytest.mark.slow
@pytest.mark.parametrize("tidies_up", [True, False])
def test_what_another_process_writes_for_it_is_no_edit(cli, tidies_up):
    write("tool.py", "import time; open('answer.txt', 'w').write(str(time.time()))")
    ask = "import subprocess, sys; subprocess.run([sys.executable, 'tool.py'])\n"
    ask += "Path('answer.txt').read_text()" + "; Path('answer.txt').unlink()" * tidies_up
    arguments = ["run", "--parser", write_plugin(predict=ask), *S, "--seed=1", "--seed=2"]
    assert cli(*arguments).status == 0
    rows = json.loads(cli("leaderboard", "runs", "--format=json").out)
    assert [row["seeds"] for row in rows if row["parser"] == "Mine"] == [[1, 2]]
    assert cli(*arguments, "--dry-run").out.count("train\n") == (not tidies_up)


@pytest.mark.slow
def test_a_checkpoint_from_other_files_is_dropped(cli):
    fit = "word = open('w.txt').read(); assert not list(context.checkpoints.iterdir())\n"
    plugin = write_plugin(
        fit=fit + "(context.checkpoints / word).touch(); import os; word == 'new' or os._exit(9)"
    )
    statuses = []
    for word in ("old", "new"):
        write("w.txt", word)
        statuses.append(cli("run", "--parser", plugin, *S).status)
    assert statuses == [1, 0]


@pytest.mark.slow
def test_a_secret_reaches_the_parser_and_no_file(cli):
    fit = "key = self.settings.api_key.get_secret_value(); assert key[3:] == '4711'\n"
    fit += "context.notes['url'] = f'?key={key}'; assert context.seed == 1, key"
    plugin = with_setting(write_plugin(fit=fit), "api_key: SecretStr = SecretStr('')")
    secret = ["--set", "Mine.api_key=sk-4711", "--seed=1", "--seed=2"]
    outcomes = [cli("run", "--parser", plugin, *S, *secret), cli("publish", "runs")]
    assert {(r.status, str(r.variant)) for r in own_records().values()} == {
        ("ok", "{}"),
        ("failed", "{}"),
    }
    Path("mine.py").write_text("import no_such_library")
    outcomes.append(cli("run", "--parser", plugin, *S, *secret, "--out=broken"))
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert "sk-4711" not in written.decode("latin-1") + "".join(o.out + o.err for o in outcomes)


@pytest.mark.slow
def test_secrets_inside_a_setting_and_in_a_file_stay_out_too(cli):
    write("api_key.txt", "sk-4711")
    fit = f"({HERE} / 'api_key.txt').read_text(); key = self.settings.keys[0].get_secret_value()\n"
    plugin = write_plugin(fit=fit + "assert key[3:] == '4711'; context.notes['key'] = key")
    with_setting(plugin, "keys: list[SecretStr] = []")
    assert cli("run", "--parser", plugin, *S, '--set=Mine.keys=["sk-4711"]').status == 0
    assert not any(b"sk-4711" in p.read_bytes() for p in Path("runs").rglob("*") if p.is_file())


def test_one_setting_takes_one_value(cli):
    twice = ["--set=structured.head_rate=0.1", "--set=structured.head-rate=10"]
    outcome = cli("run", "--parser", "structured", *S, *twice, "--dry-run")
    assert (outcome.status, "structured.head-rate two values" in outcome.err) == (2, True)


@pytest.mark.slow
def test_half_an_emoji_is_just_text(cli):
    label = write_plugin(
        "Label",
        fit="context.notes['a\\udcff'] = 'b\\udcff'",
        predict="return [[Link(0, 1, 'x\\udcff')] for d in dialogues]",
    )
    error = write_plugin("Error", fit="raise ValueError('bad \\udcff')")
    outcome = cli("run", "--parser", label, "--parser", error, *S)
    assert (outcome.status, "ValueError: bad" in outcome.err) == (1, True)
    assert {r.parser: r.status for r in own_records().values()} == {
        "Label": "ok",
        "Error": "failed",
    }
    assert cli("verify", "runs").status == cli("publish", "runs").status == 0
    assert cli("verify", "leaderboard").status == 0

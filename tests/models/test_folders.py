"""No command loses a user's file, and a damaged or tampered model does not load."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmark.files import write_atomically
from parsers.common.neural.encoder_files import store_encoder
from tests.helpers import write_plugin

S = ["--profile", "sample", "--corpus", "sample-plans"]


def contents(folder):
    paths = filter(Path.is_file, Path(folder).rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write(folder, files):
    for name, content in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(content)


def as_the_first_release_wrote_it():
    Path("model/seen.json").unlink()
    description = json.loads(Path("model/training.json").read_bytes())
    del description["files"], description["code_folders"]
    Path("model/training.json").write_text(json.dumps(description))


@pytest.fixture
def model(cli):
    assert cli("train", write_plugin(), *S, "--out", "model").status == 0
    Path("chat.txt").write_text("a: one\nb: two\n")


def test_a_folder_with_a_users_training_json_is_no_model(cli):
    users_files = {"training.json": b'{"epochs": 3}', "annotations.csv": b"a,b"}
    write("mine", users_files)
    assert cli("train", "previous", *S, "--out", "mine", "--replace").status == 2
    assert contents("mine") == users_files


@pytest.mark.slow
@pytest.mark.parametrize("is_older", [False, True])
def test_notes_in_a_model_outlive_it(cli, model, is_older):
    if is_older:
        as_the_first_release_wrote_it()
    card = Path("model/README.md").read_bytes() + b"Works well on Fridays."
    notes = {"notes.md": b"a", "parser/why.txt": b"b", "plots/one.svg": b"c", "README.md": card}
    write("model", notes)
    write("model.training", {"locks/todo.txt": b"d"})
    assert cli("train", "previous", *S, "--out", "model", "--replace").status == 0
    assert notes.items() <= contents("model").items()
    assert not Path("model/code").exists()
    assert contents("model")["README.new.md"].startswith(b"# previous")
    assert contents("model.training") == {"locks/todo.txt": b"d"}
    assert cli("parse", "model", "chat.txt").status == 0


@pytest.mark.slow
def test_a_replaced_model_without_notes_leaves_nothing(cli, model):
    cli("train", "previous", *S, "--out", "fresh")
    assert cli("train", "previous", *S, "--out", "model", "--replace").status == 0
    assert contents("model").keys() == contents("fresh").keys()
    assert contents("model")["README.md"].startswith(b"# previous")


@pytest.mark.parametrize("name", ["LEADERBOARD.md", "corpora.json"])
def test_a_run_overwrites_no_file_of_the_users(cli, name):
    users_files = {name: b'{"stac": "my favourite"}'}
    write("out", users_files)
    outcome = cli("run", "--parser", "previous", *S, "--out", "out")
    assert (outcome.status, name in outcome.err, contents("out")) == (2, True, users_files)


@pytest.mark.slow
def test_an_output_file_is_never_an_input(cli, model):
    os.link("chat.txt", "alias.json")
    before = contents(".")
    for out in ("model/training.json", "model/parser/relation", "alias.json"):
        assert cli("parse", "model", "chat.txt", "--format=json", "--out", out).status == 2
    assert contents(".") == before
    for _ in range(2):
        assert cli("parse", "model", "chat.txt", "--out", "model/result.json").status == 0


@pytest.mark.slow
def test_damaged_weights_are_refused_but_an_older_model_has_no_digests(cli, model):
    Path("model/parser/relation").write_bytes(b"Comm\0\0\0")
    outcome = cli("parse", "model", "chat.txt")
    assert (outcome.status, "relation is damaged" in outcome.err) == (2, True)
    as_the_first_release_wrote_it()
    assert cli("parse", "model", "chat.txt").status == 0


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_linked_folder_in_a_models_code_needs_trust(cli, model):
    write("elsewhere", {"__init__.py": b"x = 1"})
    Path("elsewhere/loop").symlink_to(Path("elsewhere").resolve())
    Path("model/code/helper").symlink_to(Path("elsewhere").resolve())
    assert "--trust-code" in cli("parse", "model", "chat.txt").err
    assert cli("parse", "model", "chat.txt", "--trust-code").status == 0


@pytest.mark.slow
def test_what_a_killed_writer_left_goes_and_a_living_ones_stays(cli):
    script = (
        "import sys, pathlib, benchmark.files as f\n"
        "with f.replacing(pathlib.Path('runs/sample/records/x/y')) as partial:\n"
        "    partial.touch(); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as writer:
        writer.stdout.readline()
        write_atomically(Path("runs/sample/records/x/z"), "")
        assert len(list(Path("runs").rglob("*.partial"))) == 1
        writer.kill()
    write("runs/sample", {f".{'0' * 32}.partial": b"", ".thesis.partial": b"mine"})
    assert cli("run", "--parser", "previous", *S).status == 0
    assert [path.name for path in Path("runs").rglob("*.partial")] == [".thesis.partial"]


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
@pytest.mark.parametrize("blob", ["hub/model/blobs/ab12", "hub/blobs/ab/ab12"])
def test_a_cached_encoder_is_linked_and_not_copied(blob):
    write(".", {blob: bytes(2**21)})
    Path("snapshot").mkdir()
    Path("snapshot/model.safetensors").symlink_to(Path(blob).resolve())
    store_encoder("snapshot", Path("stored"))
    shutil.rmtree("snapshot")
    assert Path("stored/model.safetensors").samefile(blob)

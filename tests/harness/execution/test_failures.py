"""Failing parsers, killed runs and machines that lack something."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from filelock import FileLock

from tests.helpers import fit_count, own_records, write_plugin

CELL = ["--profile", "sample", "--corpus", "sample-plans"]
OUT = Path("runs/sample")
needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")


@pytest.mark.slow
def test_failing_parsers_fail_alone(cli):
    Path("unimportable.py").write_text("import no_such_library\n")
    no_instance = write_plugin("Bare")
    Path("bare.py").write_text(Path("bare.py").read_text().replace("= Options()", "= Options"))
    bad_default = write_plugin("Typo")
    Path("typo.py").write_text(Path("typo.py").read_text().replace('str = "Comment"', "str = 7"))
    failing = {
        bad_default: "a default setting is invalid",
        no_instance: "must be an instance",
        write_plugin("Raises", fit="raise ValueError('a | b in ' + __file__)"): "ValueError: a",
        write_plugin("Dies", fit="import os; os._exit(7)"): "status 7",
        write_plugin("Short", predict="return []"): "has answers for 0 dialogues",
        write_plugin("Wild", predict="return [[Link(0, 99, 'x')] for _ in dialogues]"): "out of",
        "unimportable.py:Absent": "no_such_library",
    }
    chosen = [*failing, write_plugin("Chatty", fit="print('{noise')"), "previous"]
    outcome = cli("run", *CELL, *(word for name in chosen for word in ("--parser", name)))

    assert outcome.status == 1
    assert "Traceback" not in outcome.err
    page = (OUT / "LEADERBOARD.md").read_text(encoding="utf-8")
    rows = {row["parser"]: row for row in json.loads(cli("leaderboard", OUT, "--format=json").out)}
    assert {name for name, row in rows.items() if row["scores"]} == {"Chatty", "previous"}
    for reference, reason in failing.items():
        name = reference.partition(":")[2]
        assert "failed" in next(line for line in page.splitlines() if line.startswith(f"| {name}"))
        assert rows[name]["errors"][0].startswith("it")  # the kind alone
        assert reason not in page
        assert reason in outcome.err
    assert str(Path.cwd()) not in page
    assert "Traceback" in next(OUT.glob("logs/Raises*")).read_text()


@pytest.mark.slow
def test_a_failure_hides_but_keeps_an_earlier_result(cli):
    def run_with(fit):
        status = cli("run", *CELL, "--parser", write_plugin(fit=fit)).status
        return status, [record.status for record in own_records(OUT).values()]

    assert run_with("") == (0, ["ok"])
    assert run_with("1 / 0") == (1, ["failed"])
    assert run_with("") == (0, ["ok"])
    assert fit_count() == 2


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="no SIGKILL")
def test_an_out_of_memory_kill_is_explained(cli):
    helper = "lock = open('helper.lock', 'w'); fcntl.flock(lock, fcntl.LOCK_EX)"
    death = "os.kill(os.getpid(), 9) if os.fork() else time.sleep(600)"
    fit = f"import fcntl, os, time\n{helper}\n{death}"
    assert "lack of memory" in cli("run", *CELL, "--parser", write_plugin(fit=fit)).err
    with FileLock("helper.lock", timeout=30):  # the parser's forked helper has gone too
        pass


@pytest.mark.slow
def test_a_repaired_import_leaves_no_failure_behind(cli):
    arguments = ["run", *CELL, "--parser", "mine.py:Mine", "--set", "Mine.relation=7"]
    Path("mine.py").write_text("import no_such_library")
    assert cli(*arguments).status == 1
    write_plugin()
    assert cli(*arguments).status == 0
    assert [(r.status, r.variant) for r in own_records(OUT).values()] == [("ok", {"relation": "7"})]


def test_an_encoder_that_cannot_be_had_offline(cli):
    outcome = cli("run", *CELL, "--parser", "structured", "--encoder", "nobody/nothing")
    assert outcome.status == 2
    assert "nobody/nothing is not a local folder, and cannot be fetched" in outcome.err
    assert not OUT.exists()


@pytest.mark.slow
def test_an_unreachable_hub(monkeypatch, tmp_path):
    monkeypatch.delenv("DISCOURSE_BENCH_OFFLINE")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    arguments = ["run", "--parser", "structured", "--corpus", "sample-plans"]
    done = subprocess.run([sys.executable, "-m", "benchmark", *arguments], capture_output=True)
    assert done.returncode == 2
    assert b"all-MiniLM-L6-v2 is not a local folder, and cannot be fetched" in done.stderr
    assert b"Traceback" not in done.stderr


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu(cli):
    outcome = cli("run", *CELL, "--all", "--device", "cuda")
    assert outcome.status == 2
    assert "--device cuda is not available" in outcome.err
    assert "--device cpu" in outcome.err


@pytest.mark.slow
@needs_dev_full
def test_a_full_disk_in_a_job(cli):
    outcome = cli("run", *CELL, "--parser", write_plugin(fit="Path('/dev/full').write_text('x')"))
    assert outcome.status == 1
    assert "The disk is full" in outcome.err


@pytest.mark.slow
@needs_dev_full
def test_a_full_disk_leaves_the_old_page_whole(cli, monkeypatch):
    arguments = ["run", *CELL, "--parser", "previous"]
    cli(*arguments)
    page = (OUT / "LEADERBOARD.md").read_bytes()
    write_bytes = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", lambda _, data: write_bytes(Path("/dev/full"), data))
    outcome = cli(*arguments)
    assert outcome.status == 2
    assert "The disk is full at " + str(OUT / "LEADERBOARD.md") in outcome.err
    assert (OUT / "LEADERBOARD.md").read_bytes() == page


def test_an_output_folder_that_is_a_file(cli):
    Path("taken").touch()
    outcome = cli("run", *CELL, "--parser", "previous", "--out", "taken")
    assert outcome.status == 2
    assert "taken" in outcome.err

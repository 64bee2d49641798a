"""A run that is stopped, in whatever way, saves its work and resumes to the same result."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock

from benchmark.harness.config import RunConfig
from benchmark.harness.planning.plan import plan_run
from benchmark.results.store import find_records
from tests.helpers import wait_until, write_plugin

pytestmark = pytest.mark.slow

CELL = ["--profile", "sample", "--corpus", "sample-plans", "--device", "cpu"]
OUT = Path("runs/sample")
#: It waits to be stopped, saves slowly, and is done once it finds what it saved.
SAVES = """import os, time
saved = context.checkpoints / "saved"
context.on_stop.append(lambda: time.sleep(0.3) or saved.touch())
Path("pid").write_text(str(os.getpid()))
time.sleep(0 if saved.exists() else 600)"""
HOLDS = """
import os, time
from pathlib import Path
from parsers.multiple_choice import MultipleChoice

class Holds(MultipleChoice):
    settings = MultipleChoice.resolve_settings({"epochs": 2, "batch_windows": 7})
    passes = 0

    def summed_loss(self, batch):
        self.passes += 1
        if self.passes == 6 and os.environ.get("HOLD"):
            Path("held").touch()
            time.sleep(600)
        return super().summed_loss(batch)
"""
needs_signals = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def start(*arguments, **options):
    return subprocess.Popen(
        [sys.executable, "-m", "benchmark", *arguments],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )


def record_of(parser, folder=OUT):
    return next(record for record in find_records(Path(folder)).values() if record.parser == parser)


@needs_signals
def test_a_run_killed_in_mid_training_resumes_and_loses_no_finished_job(cli):
    Path("holds.py").write_text(HOLDS)
    arguments = ["run", *CELL, "--parser", "previous", "--parser", "holds.py:Holds", "--jobs", "1"]
    with start(*arguments, env=os.environ | {"HOLD": "1"}) as child:
        wait_until(Path("held").exists)
        assert not list(OUT.glob("checkpoints/*/*/*.safetensors"))  # none goes by the epoch
        child.kill()
    for lock in OUT.glob("locks/*.lock"):
        with FileLock(lock, timeout=30):  # the worker has gone with its parent
            pass
    [finished] = find_records(OUT)
    written = finished.stat().st_mtime_ns
    actions = cli(*arguments, "--dry-run").out
    assert "reused" in actions
    assert "resume training" in actions

    assert cli(*arguments).status == cli(*arguments, "--out", "whole").status == 0
    assert finished.stat().st_mtime_ns == written
    resumed, whole = record_of("Holds"), record_of("Holds", "whole")
    assert resumed.training.attempts == 2
    assert resumed.training.notes["resumed_from"] == {"epoch": 1, "step": 1}
    assert resumed.predictions.sha256 == whole.predictions.sha256
    assert not list(OUT.glob("checkpoints/*"))


@needs_signals
@pytest.mark.parametrize(
    ("name", "also_the_job", "status"),
    [("SIGINT", False, 130), ("SIGTERM", False, 143), ("SIGTERM", True, 143)],
)
def test_a_signal_saves_and_marks_nothing_as_failed(cli, name, also_the_job, status):
    arguments = ["run", *CELL, "--parser", write_plugin(fit=SAVES)]
    with start(*arguments) as child:
        job = int(wait_until(lambda: Path("pid").exists() and Path("pid").read_text()))
        for process in [job] * also_the_job + [child.pid]:
            os.kill(process, getattr(signal, name))
        assert child.wait(timeout=60) == status
    assert not find_records(OUT)
    assert cli(*arguments, "--timeout", 60).status == 0
    assert record_of("Mine").training.attempts == 2


@pytest.mark.parametrize("command", ["run", "train"])
def test_a_deadline_saves_and_stops_with_status_3(cli, monkeypatch, command):
    # However slow the machine is, the deadline comes when the training has begun.
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 1000 * Path("pid").exists())
    plugin = write_plugin(fit=SAVES)
    arguments = ["run", "--parser", plugin] if command == "run" else ["train", plugin, "--out", "m"]
    stopped = cli(*arguments, *CELL, "--deadline", 990)
    assert (stopped.status, "Jobs left: 1" in stopped.err) == (3, True)
    assert not list(Path().rglob("*.failed.json"))
    assert list(Path().rglob("saved"))
    assert cli(*arguments, *CELL, "--deadline", 990).status == 0


def test_a_deadline_that_has_passed_starts_nothing_and_spares_a_finished_run(cli):
    arguments = ["run", *CELL, "--parser", "previous"]
    assert [cli(*arguments, *more).status for more in (["--deadline=0"], [], ["--deadline=0"])] == [
        3,
        0,
        0,
    ]


@pytest.mark.corpora
def test_under_a_deadline_the_first_seed_and_stac_come_first():
    parsers = [write_plugin("A"), write_plugin("B")]
    plan = plan_run(RunConfig(parsers=parsers, profile="cpu", seeds=[1, 2], deadline=60))
    assert [(job.experiment.seed, job.experiment.train) for job in plan.jobs] == [
        (seed, corpus) for seed in (1, 2) for corpus in ("stac", "molweni") for _ in parsers
    ]

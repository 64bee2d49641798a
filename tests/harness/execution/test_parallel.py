"""--jobs, --timeout, and several commands on one folder."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

from benchmark.harness.config import RunConfig
from benchmark.harness.execution.local import executors_for, jobs_on_machine, takes
from benchmark.harness.planning.plan import plan_run
from benchmark.profiles import load_profile
from benchmark.results.store import find_records
from tests.helpers import MEET, fit_count, own_records, wait_until, write_plugin

pytestmark = pytest.mark.slow

CELL = ["--profile", "sample", "--corpus", "sample-plans"]
TWO_SEEDS = ["--seed", "1", "--seed", "2"]
NOTE = "import os; context.notes.update(threads=os.environ.get('OMP_NUM_THREADS'))"


def trainings():
    return [record.training for record in own_records().values()]


def machine(monkeypatch, cores, gigabytes=64, gpus=0):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cores), raising=False)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=gigabytes * 2**30))
    names = [f"cuda:{index}" for index in range(gpus)]
    monkeypatch.setattr("benchmark.runtime.devices._faults", lambda: dict.fromkeys(names, ""))
    monkeypatch.setattr("benchmark.harness.execution.local.gpu_memory", lambda _: 4 * 2**30)


def test_jobs_run_side_by_side_and_share_the_threads(cli, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    machine(monkeypatch, cores=7)
    plugin = write_plugin(fit=f"{MEET}\n{NOTE}")
    assert cli("run", "--parser", plugin, *CELL, *TWO_SEEDS, "--jobs", 8).status == 0
    assert [training.notes for training in trainings()] == [{"threads": "3"}] * 2


@pytest.mark.parametrize(("gigabytes", "expected"), [(16, 1), (32, 1), (64, 2)])
def test_jobs_of_sixteen_gigabytes_are_not_started_beyond_the_memory(
    monkeypatch, gigabytes, expected
):
    machine(monkeypatch, cores=8, gigabytes=gigabytes)
    monkeypatch.setattr("benchmark.harness.execution.local.encoder_bytes", lambda *_: 499e6)
    job = SimpleNamespace(
        experiment=SimpleNamespace(encoder=SimpleNamespace(revision="")),
        encoder_source="roberta-base",
        settings=load_profile("paper").for_task("dialogue").parsers["structured"],
    )
    assert jobs_on_machine([job]) == expected


def test_jobs_take_the_gpus_in_turn(cli, monkeypatch):
    machine(monkeypatch, cores=4, gpus=2)
    assert cli("run", "--parser", write_plugin(fit=MEET), *CELL, *TWO_SEEDS).status == 0
    assert {training.hardware["device"] for training in trainings()} == {"cuda:0", "cuda:1"}


@pytest.mark.parametrize(
    "fault",
    [
        "bytes(2**60)",
        "raise RuntimeError('CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate')",
        "raise RuntimeError('CUDA error: all CUDA-capable devices are busy or unavailable')",
    ],
)
def test_a_job_that_lacked_memory_or_its_gpu_beside_others_is_tried_alone(cli, monkeypatch, fault):
    machine(monkeypatch, cores=2)
    starve = f"if context.seed == 2 and Path('fits.txt').read_text().count('2') == 1: {fault}"
    outcome = cli("run", "--parser", write_plugin(fit=starve), *CELL, *TWO_SEEDS)
    assert (outcome.status, fit_count(), len(trainings())) == (0, 3, 2)
    assert "one at a time" in outcome.err


def test_two_commands_do_not_repeat_a_failure_either():
    wait = "import time\nwhile not Path('go').exists(): time.sleep(0.05)\n1 / 0"
    command = [sys.executable, "-m", "benchmark", "run", "--parser", write_plugin(fit=wait), *CELL]
    with subprocess.Popen([*command, "--device=cpu"]) as first:
        wait_until(fit_count)
        with subprocess.Popen([*command, "--device=cpu"], stderr=subprocess.PIPE) as second:
            has_waited = any(b"Waiting" in line for line in second.stderr)
            Path("go").touch()
            assert b"ZeroDivisionError" in second.stderr.read()
    assert (has_waited, first.returncode, second.returncode, fit_count()) == (True, 1, 1, 1)


def test_two_commands_share_the_work_and_repeat_none(cli):
    arguments = ["run", "--parser", write_plugin(fit=MEET), *CELL, *TWO_SEEDS, "--device", "cpu"]
    children = [subprocess.Popen([sys.executable, "-m", "benchmark", *arguments]) for _ in range(2)]
    assert [child.wait(timeout=300) for child in children] == [0, 0]
    assert fit_count() == 2
    assert cli("verify", "runs").status == 0


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_hangs_and_crashes_fail_alone_with_a_traceback(cli):
    Path("stuck.py").write_text("import time\ntime.sleep(600)\n")
    hog = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**34, -1)); bytearray(2**40)"
    failing = {
        "stuck.py:Stuck": ("timeout of 8 s", 'stuck.py", line 2'),
        write_plugin("Hangs", fit="import time; time.sleep(600)"): ("timeout of 8 s", "in fit"),
        write_plugin("Faults", fit="import ctypes; ctypes.string_at(0)"): ("signal 11", "in fit"),
        write_plugin("Hog", fit=hog): ("ran out of memory", "in fit"),
        write_plugin("Quits", fit="raise KeyboardInterrupt"): ("KeyboardInterrupt", "in fit"),
    }
    chosen = [f"--parser={name}" for name in (*failing, "previous")]
    assert cli("run", *CELL, *chosen, "--timeout", 8, "--jobs", 2, "--device", "cpu").status == 1
    records = {record.parser: record for record in find_records(Path("runs")).values()}
    assert records["previous"].status == "ok"
    for reference, (reason, place) in failing.items():
        name = reference.partition(":")[2]
        assert reason in records[name].error
        assert place in next(Path("runs").glob(f"*/logs/{name}--*")).read_text()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_an_interrupt_ends_every_job_and_marks_none_as_failed():
    hold = "import filelock, time; held = filelock.FileLock(f'{context.seed}.lock'); held.acquire()"
    plugin = write_plugin(fit=f"{hold}\nPath(f'{{context.seed}}.up').touch(); time.sleep(600)")
    arguments = ["run", "--parser", plugin, *CELL, *TWO_SEEDS, "--jobs", "2", "--device", "cpu"]
    with subprocess.Popen(
        [sys.executable, "-m", "benchmark", *arguments],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        wait_until(lambda: len(list(Path().glob("*.up"))) == 2)
        child.send_signal(signal.SIGINT)
        assert child.wait(timeout=60) == 130
    for seed in (1, 2):
        with FileLock(f"{seed}.lock", timeout=30):
            pass
    assert not find_records(Path("runs"))


@pytest.mark.parametrize(
    ("hardware", "count", "expected"),
    [
        ({"cores": 1}, None, [("cpu", None)]),
        ({"cores": 4}, None, [("cpu", 1)] * 4),
        ({"cores": 8, "gigabytes": 3}, None, [("cpu", 4)] * 2),
        ({"cores": 40}, None, [("cpu", 4)] * 10),
        ({"cores": 8}, 1, [("cpu", None)]),
        ({"cores": 8, "gpus": 1}, None, [("cuda:0", 2)] * 3 + [("cpu", 2)]),
        ({"cores": 4, "gpus": 2}, None, [("cuda:0", 1), ("cuda:1", 1), ("cuda:0", 1), ("cpu", 1)]),
        ({"cores": 1, "gpus": 1}, None, [("cuda:0", None)]),
        ({"cores": 6, "gpus": 2}, 3, [("cuda:0", 2), ("cuda:1", 2), ("cuda:0", 2)]),
    ],
)
def test_the_jobs_at_a_time_fit_cores_memory_and_gpus(monkeypatch, hardware, count, expected):
    machine(monkeypatch, **hardware)
    parsers = ["previous", "structured"]
    request = RunConfig(parsers=parsers, profile="sample", corpora=["sample-plans"], seeds=range(9))
    jobs = plan_run(request).jobs
    executors = executors_for(jobs, "auto", count)
    assert [(executor.device, executor.threads) for executor in executors] == expected
    assert all(any(takes(executor, job) for executor in executors) for job in jobs)

"""--scheduler, on a real `dask scheduler` and two `dask worker` processes on this machine."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock

from benchmark.results.store import find_records
from benchmark.runtime.pretrained import encoder_folder
from tests.helpers import own_records, sample_folder, wait_until, write_plugin

distributed = pytest.importorskip("distributed")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="needs signals")]
CELL = ["--profile", "sample", "--train", "sample-plans", "--test", "sample-plans"]


@dataclass
class Cluster:
    address: str
    workers: dict[int, subprocess.Popen]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Each process has a folder of its own, an empty cache, no mirror and no network."""
    processes = []

    def start(*arguments):
        folder = tmp_path_factory.mktemp("node")
        environment = os.environ | {
            "DISCOURSE_BENCH_CACHE": str(folder / "cache"),
            "DISCOURSE_BENCH_MIRROR": "",
            "DISCOURSE_BENCH_OFFLINE": "1",
            "DASK_TEMPORARY_DIRECTORY": str(folder),
        }
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *map(str, arguments), *local]
        with (folder / "log").open("w") as log:
            processes.append(subprocess.Popen(command, cwd=folder, env=environment, stderr=log))
        return processes[-1]

    try:
        file = tmp_path_factory.mktemp("scheduler") / "address.json"
        start("scheduler", "--port", 0, "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        options = ["worker", address, "--nthreads", 1, "--no-nanny"]
        workers = [start(*options), start(*options, "--resources", "GPU=2")]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield Cluster(address, {worker.pid: worker for worker in workers})
    finally:
        for process in processes:
            process.kill()
            process.wait()


def results(folder):
    return {
        path.relative_to(folder): (record.predictions.sha256, record.scores, record.keys)
        for path, record in find_records(Path(folder)).items()
    }


def on(cluster, device="cpu"):
    return ["--scheduler", cluster.address, "--device", device]


def test_predictions_equal_a_local_runs(cli, cluster):
    shutil.copytree(encoder_folder("tiny", ""), "encoder")
    arguments = ["run", *CELL, "--parser", "maxent-mst", "--parser", "multiple-choice"]
    arguments += ["--set", "multiple-choice.epochs=1", "--encoder", "encoder"]
    assert cli(*arguments, *on(cluster), "--out", "there").status == 0
    assert cli(*arguments, "--device", "cpu", "--jobs", 2, "--out", "here").status == 0
    assert results("there") == results("here") != {}
    assert cli("verify", "there").status == 0


@pytest.mark.corpora
def test_workers_need_no_corpus_of_their_own(cli, cluster):
    assert cli("run", "--parser", "previous", "--corpus", "stac", *on(cluster)).status == 0


def test_a_users_corpus_travels(cli, cluster):
    shutil.copytree(sample_folder("sample-plans"), "mine", ignore=lambda *_: ["dev.json"])
    arguments = ["run", "--parser", "previous", "--corpus", "mine", *on(cluster)]
    assert cli(*arguments).status == cli("verify", "runs").status == 0


def test_a_file_plugin_travels_with_its_helpers_files_and_model(cli, cluster, tmp_path):
    Path("pack").mkdir()
    Path("pack/__init__.py").touch()
    Path("pack/words.py").write_text("WORD = 'helper'")
    Path("table.txt").write_text("table")
    fit = f"""import pack.words
context.notes["read"] = [pack.words.WORD, self.settings.table.read_text()]
for path in (pack.words.__file__, __file__, self.settings.table, context.checkpoints):
    assert not Path(path).resolve().is_relative_to({str(tmp_path)!r})
print("trained")"""
    plugin, file = write_plugin(fit=fit), Path("mine.py")
    table = "(Settings):\n    table: Path = Path('table.txt')"
    file.write_text(file.read_text().replace("(Settings):", table))
    arguments = ["run", *CELL, "--parser", plugin, *on(cluster)]
    assert cli(*arguments).status == cli(*arguments, "--test", "sample-repairs").status == 0
    notes = [record.training.notes for record in own_records().values()]
    assert notes == [{"read": ["helper", "table"]}] * 2
    assert next(Path("runs").glob("*/logs/Mine*")).read_text() == "trained\n"


def test_a_failure_comes_back_with_its_log_and_checkpoint(cli, cluster):
    fit = "mark = context.checkpoints / 'mark'\nif not mark.exists(): mark.touch(); 1 / 0"
    arguments = ["run", *CELL, "--parser", write_plugin(fit=fit), *on(cluster)]
    assert cli(*arguments).status == 1
    assert "ZeroDivisionError" in next(Path("runs").glob("*/logs/Mine*")).read_text()
    assert cli(*arguments).status == 0
    assert [r.training.attempts for r in own_records().values()] == [2]


def test_gpu_jobs_go_to_the_worker_with_that_resource(cli, cluster):
    plugin = write_plugin(fit="import os; context.notes['worker'] = os.getppid()")
    assert (
        cli("run", *CELL, "--parser", plugin, "--seed=1", "--seed=2", *on(cluster, "auto")).status
        == 0
    )
    trainings = [record.training for record in own_records().values()]
    assert {(training.hardware["device"], training.notes["worker"]) for training in trainings} == {
        ("cuda:0", list(cluster.workers)[1])
    }


def test_a_worker_with_other_code_refuses(cli, cluster, monkeypatch):
    monkeypatch.setattr("benchmark.harness.cluster.client.harness_digest", lambda: "newer")
    assert "another version" in cli("run", *CELL, "--parser", "previous", *on(cluster)).err


def sleeper(folder):
    """Lines for `fit`: the first job to get here tells its worker's id, and then never ends."""
    return f"""import filelock, os, time
held = filelock.FileLock({str(folder / "held.lock")!r})
try:
    os.symlink(str(os.getppid()), {str(folder / "victim")!r})
except FileExistsError:
    return
held.acquire(); Path({str(folder / "asleep")!r}).touch(); time.sleep(600)"""


def start_run(cluster, *arguments):
    command = [sys.executable, "-m", "benchmark", "run", *CELL, *arguments, *on(cluster)]
    return subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )


def test_an_interrupt_ends_the_job_on_its_worker(cluster, tmp_path):
    with start_run(cluster, "--parser", write_plugin(fit=sleeper(tmp_path))) as run:
        wait_until(Path("asleep").exists)
        run.send_signal(signal.SIGINT)
        assert run.wait(timeout=60) == 130
    with FileLock("held.lock", timeout=60):
        pass


def test_no_scheduler_at_the_address(cli, cluster, monkeypatch):
    monkeypatch.setattr("benchmark.harness.cluster.client.CONNECT_SECONDS", 1)
    outcome = cli("run", *CELL, "--parser", "previous", "--scheduler", "nonsense://")
    assert outcome.status == 2
    assert "No Dask scheduler answers" in outcome.err


def test_killing_a_worker_loses_no_job(cluster, tmp_path):
    """The last test, as it leaves the cluster with one worker."""
    seeds = [f"--seed={seed}" for seed in range(4)]
    with start_run(cluster, "--parser", write_plugin(fit=sleeper(tmp_path)), *seeds) as run:
        wait_until(Path("asleep").exists)
        cluster.workers[int(Path("victim").readlink().name)].kill()
        assert run.wait(timeout=300) == 0
    assert [record.status for record in own_records().values()] == ["ok"] * 4
    with FileLock("held.lock", timeout=60):  # the job's own process went with its worker
        pass

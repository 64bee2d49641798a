"""Executors that send their jobs to a Dask cluster."""

import logging
import traceback
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.harness.cluster import archive
from benchmark.harness.cluster.worker import GPU, harness_digest, run_archive
from benchmark.harness.execution.local import Executor
from benchmark.harness.job import Job
from benchmark.runtime.devices import AUTO
from benchmark.runtime.process import STOPPED, Supervision

#: The most jobs that wait on the scheduler, each with its files, unless --jobs says otherwise.
DEFAULT_JOBS = 32
CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2

log = logging.getLogger(__name__)


@contextmanager
def cluster_executors(address: str, device: str, count: int) -> Iterator[list[Executor]]:
    """Yield `count` executors that share one connection to the scheduler."""
    if device not in (AUTO, "cpu", "cuda"):
        raise BenchmarkError("On a cluster, each worker picks its GPU. Use --device cpu or cuda.")
    with _connect(address) as client, warnings.catch_warnings():
        # Files travel as a task's arguments, because scattered data is lost if its worker dies.
        warnings.filterwarnings("ignore", "Sending large graph")
        on_gpu = _uses_gpus(client, device)
        yield [partial(_run_there, client, harness_digest(), on_gpu)] * count


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError as error:
        raise BenchmarkError(
            '--scheduler needs Dask. Run `pip install ".[cluster]"` in discourse-bench\'s folder.'
        ) from error
    # Dask prints tracebacks for errors that we report in one line and keep in the job's log.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise BenchmarkError(
            f"No Dask scheduler answers at {address} ({error}). "
            "Give the address that `dask scheduler` printed, as tcp://HOST:8786."
        ) from error


def _uses_gpus(client: Any, device: str) -> bool:
    workers = client.scheduler_info(n_workers=-1)["workers"].values()
    has_gpus = any(worker["resources"].get(GPU, 0) >= 1 for worker in workers)
    if workers and device == "cuda" and not has_gpus:
        raise BenchmarkError(
            f"No worker offers a GPU. Start them with `--resources {GPU}=1`, or use --device cpu."
        )
    on_gpu = device == "cuda" or (device == AUTO and has_gpus)
    where = "GPUs" if on_gpu else "CPUs"
    waiting = "" if workers else " Jobs wait until one joins."
    log.info("Workers in the cluster: %d. Jobs run on their %s.%s", len(workers), where, waiting)
    return on_gpu


def _run_there(
    client: Any, harness: str, on_gpu: bool, job: Job, supervision: Supervision
) -> str | None:
    """Run a job on the cluster. If a worker dies, the scheduler gives the job to another."""
    key = f"{job.experiment.parser}-{uuid.uuid4().hex}"
    on_gpu = on_gpu and job.uses_gpu
    arguments = (archive.pack_job(job), harness, on_gpu, supervision.timeout, supervision.stop_at)
    future = None
    try:
        client.subscribe_topic(key, lambda event: supervision.on_event(event[1]))
        future = client.submit(
            run_archive, *arguments, key=key, resources={GPU: 1} if on_gpu else None
        )
        del arguments
        while not supervision.should_stop():
            with suppress(TimeoutError):
                future.exception(timeout=_POLL_SECONDS)
                break
        else:
            return STOPPED
        error, results = future.result()
    except Exception as fault:
        job.add_to_log(traceback.format_exc())
        return (
            f"The cluster did not finish the job ({type(fault).__name__}: {fault}). Check that its "
            "scheduler and workers are up and have discourse-bench, then repeat the command."
        )
    finally:
        if future is not None:
            future.release()
    if results is not None:
        archive.unpack_results(results, job)
    return None if error is None else str(error)

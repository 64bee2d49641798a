"""What a Dask worker does with a job."""

import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmark.harness.cluster import archive
from benchmark.harness.execution.local import run_here
from benchmark.plugins.code_digest import digest_module
from benchmark.runtime.process import Supervision

#: The worker resource that counts GPUs, as in `dask worker --resources GPU=1`.
GPU = "GPU"

_jobs_by_gpu: Counter[int] = Counter()
_gpu_mutex = threading.Lock()


def harness_digest() -> str:
    """Return a digest of the harness's code. Machines with the same digest run a job alike."""
    return digest_module(__name__)


def run_archive(
    packed: archive.Archive,
    harness: str,
    on_gpu: bool,
    timeout: float | None,
    stop_at: float | None,
) -> tuple[str | None, archive.Archive | None]:
    """Run a packed job, and return its error or None, and its files.

    Progress is published under the key of the Dask task.
    """
    from distributed import get_worker

    worker: Any = get_worker()
    if harness != harness_digest():
        return (
            f"The worker at {worker.address} has another version of discourse-bench. "
            "Install the same one on every machine, and restart the workers."
        ), None
    key = worker.get_current_task()

    def is_cancelled() -> bool:
        # Dask cannot interrupt a thread, so an abandoned job would train on for hours.
        return getattr(worker.state.tasks.get(key), "state", "cancelled") == "cancelled"

    gpus = int(worker.state.total_resources.get(GPU, 0)) if on_gpu else 0
    with (
        tempfile.TemporaryDirectory(prefix="job-", dir=worker.local_directory) as name,
        _device(gpus) as device,
    ):
        folder = Path(name).resolve()
        job = archive.unpack_job(packed, folder)
        is_new_model = not job.has_model()
        supervision = Supervision(
            on_event=lambda event: worker.log_event(key, event),
            should_stop=is_cancelled,
            timeout=timeout,
            stop_at=stop_at,
            environment={"DISCOURSE_BENCH_CACHE": str(folder / archive.CACHE)},
            folder=folder,
        )
        error = run_here(job, supervision, device, threads=1)
        return error, archive.pack_results(job, with_model=is_new_model)


@contextmanager
def _device(gpus: int) -> Iterator[str]:
    """Yield the least busy GPU, or the CPU. Dask counts GPUs, but does not say which is free."""
    if not gpus:
        yield "cpu"
        return
    with _gpu_mutex:
        index = min(range(gpus), key=_jobs_by_gpu.__getitem__)
        _jobs_by_gpu[index] += 1
    try:
        yield f"cuda:{index}"
    finally:
        with _gpu_mutex:
            _jobs_by_gpu[index] -= 1

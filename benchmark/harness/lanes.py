"""A lane runs one job at a time, somewhere. Here: side by side on this machine."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from benchmark.harness.devices import job_devices
from benchmark.harness.encoders import TINY
from benchmark.harness.jobs import Job
from benchmark.harness.process import Supervision, call_in_process
from benchmark.harness.stages import run_job

#: Returns None if the job finished, and otherwise the reason.
Lane = Callable[[Job, Supervision], str | None]
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")

log = logging.getLogger(__name__)


def default_lane_count(jobs: Sequence[Job]) -> int:
    """Our parsers with the tiny encoder need little memory, and a second thread hardly helps."""
    are_light = all(job.source.is_built_in and job.encoder_source == TINY for job in jobs)
    return min(2, _cores()) if are_light else 1


def local_lanes(device: str, count: int) -> list[Lane]:
    """Up to `count` lanes, which share out the GPUs and the CPU's threads."""
    devices = job_devices(device, count)
    if len(devices) < count:
        log.info("Running %d jobs at a time, one per GPU.", len(devices))
    # A single job keeps the libraries' own choice, which leaves hyper-threads out.
    threads = max(1, _cores() // len(devices)) if len(devices) > 1 else None
    return [partial(run_here, device=one, threads=threads) for one in devices]


def run_here(job: Job, supervision: Supervision, device: str, threads: int | None) -> str | None:
    """Run a job in a process of its own. A user's OMP_NUM_THREADS overrules `threads`."""
    environment = dict(supervision.environment)
    if threads is not None and not os.environ.get("OMP_NUM_THREADS"):
        environment |= dict.fromkeys(_THREAD_VARIABLES, str(threads))
    argument = job.model_copy(update={"device": device}).model_dump(mode="json")
    supervision.on_event({"stage": "starting", "done": 0, "total": 0})
    supervision = replace(supervision, environment=environment)
    return call_in_process(run_job, argument, job.log_file, supervision).error


def _cores() -> int:
    """Those that this process may use, which under Slurm is fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

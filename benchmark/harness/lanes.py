"""A lane runs one job at a time, somewhere. Here: side by side on this machine."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from benchmark.files import as_json
from benchmark.harness.capacity import cores, jobs_on_gpus, jobs_on_machine
from benchmark.harness.devices import job_devices, usable_devices
from benchmark.harness.encoders import TINY
from benchmark.harness.jobs import Job
from benchmark.harness.process import Supervision, call_in_process
from benchmark.harness.stages import run_job

#: Returns None if the job finished, and otherwise the reason.
Lane = Callable[[Job, Supervision], str | None]
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


@dataclass(frozen=True)
class LocalLane:
    """A device, and a share of the CPU."""

    device: str
    #: None keeps the libraries' own choice, which leaves hyper-threads out.
    threads: int | None
    #: If set, it takes only the jobs whose `uses_gpu` is this.
    for_gpu_jobs: bool | None = None

    def __call__(self, job: Job, supervision: Supervision) -> str | None:
        # With the tiny encoder, a second thread hardly helps our parsers.
        is_light = job.source.is_built_in and job.encoder_source == TINY
        return run_here(job, supervision, self.device, 1 if is_light else self.threads)


def takes(lane: Lane, job: Job) -> bool:
    """Whether the job is one for this lane."""
    return not isinstance(lane, LocalLane) or lane.for_gpu_jobs in (None, job.uses_gpu)


def default_lane_count(jobs: Sequence[Job]) -> int:
    """As many as the cores and the memory allow."""
    return jobs_on_machine(jobs)


def local_lanes(device: str, count: int) -> list[Lane]:
    """`count` lanes, which share out the GPUs and the CPU's threads."""
    return [LocalLane(one, _threads(count)) for one in job_devices(device, count)]


def lanes_for(jobs: Sequence[Job], device: str, count: int | None) -> list[Lane]:
    """Without a `count`, what the machine holds: a GPU's jobs, and the others beside them."""
    gpu_jobs = [job for job in jobs if job.uses_gpu]
    devices = usable_devices(device) if gpu_jobs else ["cpu"]
    if count is not None or devices == ["cpu"]:
        count = min(count or default_lane_count(jobs), len(jobs))
        return local_lanes(device if gpu_jobs else "cpu", count)
    room, others = jobs_on_machine(jobs, on_gpu=True), len(jobs) - len(gpu_jobs)
    if room == 1:
        return local_lanes(device, 1)
    on_gpus = min(len(gpu_jobs), jobs_on_gpus(gpu_jobs, devices), room - bool(others))
    beside = min(others, room - on_gpus)
    places = [(one, True) for one in job_devices(device, on_gpus)] + [("cpu", False)] * beside
    return [LocalLane(one, _threads(len(places)), is_gpu) for one, is_gpu in places]


def run_here(job: Job, supervision: Supervision, device: str, threads: int | None) -> str | None:
    """Run a job in a process of its own. A user's OMP_NUM_THREADS overrules `threads`."""
    # PyTorch then asks Linux for huge pages, which saves a large model most of its page faults.
    huge_pages = {"THP_MEM_ALLOC_ENABLE": os.environ.get("THP_MEM_ALLOC_ENABLE", "1")}
    environment = huge_pages | dict(supervision.environment)
    if threads is not None and not os.environ.get("OMP_NUM_THREADS"):
        environment |= dict.fromkeys(_THREAD_VARIABLES, str(threads))
    placed = job.model_copy(update={"device": device if job.uses_gpu else "cpu"})
    supervision.on_event({"stage": "starting", "done": 0, "total": 0})
    supervision = replace(supervision, environment=environment)
    return call_in_process(run_job, as_json(placed), job.log_file, supervision).error


def _threads(lanes: int) -> int | None:
    return max(1, cores() // lanes) if lanes > 1 else None

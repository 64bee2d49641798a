"""Executors run one job at a time each, and share this machine's cores, memory and GPUs."""

import math
import os
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import psutil

from benchmark.files import as_json
from benchmark.harness.execution.run_job import JobRun, run_job
from benchmark.harness.job import Job
from benchmark.runtime.child import explain
from benchmark.runtime.devices import gpu_memory, job_devices, resolve_device, usable_devices
from benchmark.runtime.pretrained import TINY, encoder_bytes
from benchmark.runtime.process import Supervision, call_in_process
from benchmark.secret_settings import without_secrets

#: An executor returns None if the job finished, and otherwise the reason why it did not.
Executor = Callable[[Job, Supervision], str | None]
_REPORT = ("stage", "done", "total")
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
#: The memory of an interpreter with its libraries and a corpus.
PROCESS_BYTES = 2**30
MEMORY_SHARE = 0.75
MAX_JOBS_PER_GPU = 8
_USUAL_PASS_TOKENS = 4096
# The activations of this many tokens take as much memory as the encoder's weights.
# A CPU may compute in fp32, where `structured` of the `paper` profile peaks at 15.6 GB.
_CPU_TOKENS, _GPU_TOKENS = 360, 600


@dataclass(frozen=True)
class LocalExecutor:
    """Runs jobs on one device, with a share of the CPU's threads."""

    device: str
    #: None keeps the libraries' own choice, which leaves hyper-threads out.
    threads: int | None
    #: If set, the executor takes only the jobs whose `uses_gpu` has this value.
    for_gpu_jobs: bool | None = None

    def __call__(self, job: Job, supervision: Supervision) -> str | None:
        # With the tiny encoder, a second thread hardly helps our parsers.
        is_light = job.source.is_built_in and job.encoder_source == TINY
        return run_here(job, supervision, self.device, 1 if is_light else self.threads)


def takes(executor: Executor, job: Job) -> bool:
    """Whether the executor accepts the job."""
    return not isinstance(executor, LocalExecutor) or executor.for_gpu_jobs in (None, job.uses_gpu)


def local_executors(device: str, count: int) -> list[Executor]:
    """Return `count` executors, which divide the GPUs and the CPU's threads among them."""
    return [LocalExecutor(name, _threads(count)) for name in job_devices(device, count)]


def executors_for(jobs: Sequence[Job], device: str, count: int | None) -> list[Executor]:
    """Return the executors for the jobs. Without `count`, there are as many as fit.

    Jobs that need no GPU then run on the CPU, beside those on the GPUs.
    """
    gpu_jobs = [job for job in jobs if job.uses_gpu]
    devices = usable_devices(device) if gpu_jobs else ["cpu"]
    if count is not None or devices == ["cpu"]:
        count = min(count or jobs_on_machine(jobs), len(jobs))
        return local_executors(device if gpu_jobs else "cpu", count)
    room, others = jobs_on_machine(jobs, on_gpu=True), len(jobs) - len(gpu_jobs)
    if room == 1:
        return local_executors(device, 1)
    on_gpus = min(len(gpu_jobs), jobs_on_gpus(gpu_jobs, devices), room - bool(others))
    beside = min(others, room - on_gpus)
    places = [(name, True) for name in job_devices(device, on_gpus)] + [("cpu", False)] * beside
    return [LocalExecutor(name, _threads(len(places)), is_gpu) for name, is_gpu in places]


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


def run_in_this_process(job: Job, supervision: Supervision, device: str) -> str | None:
    """Run a job whose class no other process can import. Only Ctrl-C can stop it."""
    placed = job.model_copy(update={"device": resolve_device(device) if job.uses_gpu else "cpu"})
    run = JobRun(placed, lambda *now: supervision.on_event(dict(zip(_REPORT, now, strict=True))))
    try:
        run.run()
    except (Exception, SystemExit) as error:
        job.add_to_log(without_secrets(traceback.format_exc(), run.calls.secrets))
        return str(without_secrets(explain(error), run.calls.secrets))
    return None


def _threads(executors: int) -> int | None:
    return max(1, cores() // executors) if executors > 1 else None


def cores() -> int:
    """Count the cores that this process may use. Under Slurm, the machine may have more."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def jobs_on_machine(jobs: Sequence[Job], on_gpu: bool = False) -> int:
    """Return how many jobs fit at once. Total memory decides, so resumed runs get equal threads."""
    need = max(job_bytes(job, math.inf if on_gpu else _CPU_TOKENS) for job in jobs)
    return max(1, min(cores(), int(MEMORY_SHARE * psutil.virtual_memory().total / need)))


def jobs_on_gpus(jobs: Sequence[Job], devices: list[str]) -> int:
    """Return how many jobs fit on the GPUs at once.

    One job leaves most of a CUDA device idle. Apple's GPU shares the machine's memory, so it gets
    only one job.
    """
    if not devices[0].startswith("cuda"):
        return 1
    need = max(job_bytes(job, _GPU_TOKENS) for job in jobs)
    fitting = int(MEMORY_SHARE * gpu_memory(devices) / need)
    return len(devices) * max(1, min(fitting, MAX_JOBS_PER_GPU))


def job_bytes(job: Job, tokens_per_copy: float) -> float:
    """A generous estimate of a job's peak memory, from the size of its encoder."""
    weights = 0
    if job.experiment.encoder is not None:
        weights = encoder_bytes(job.encoder_source, job.experiment.encoder.revision)
    tokens = job.settings.get("pass_tokens")
    tokens = tokens if isinstance(tokens, int) else _USUAL_PASS_TOKENS
    # The five copies are the weights, the gradients, Adam's two moments and the best epoch's
    # weights. The other term is the activations that a backward pass keeps.
    return PROCESS_BYTES + weights * (5 + tokens / tokens_per_copy)

"""How many jobs this machine's cores and memory hold at once."""

import math
import os
from collections.abc import Sequence

import psutil

from benchmark.harness.job import Job
from benchmark.runtime.devices import gpu_memory
from benchmark.runtime.pretrained import encoder_bytes

#: An interpreter with its libraries and a corpus.
PROCESS_BYTES = 2**30
MEMORY_SHARE = 0.75
MAX_JOBS_PER_GPU = 8
_USUAL_PASS_TOKENS = 4096
# A backward pass over this many tokens keeps as much as the encoder's weights take.
# A CPU may compute in fp32, where `structured` of the `paper` profile peaks at 15.6 GB.
_CPU_TOKENS, _GPU_TOKENS = 360, 600


def cores() -> int:
    """Those that this process may use, which under Slurm is fewer than the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def jobs_on_machine(jobs: Sequence[Job], on_gpu: bool = False) -> int:
    """By the total memory, not the free: a resumed run must get the same threads."""
    need = max(job_bytes(job, math.inf if on_gpu else _CPU_TOKENS) for job in jobs)
    return max(1, min(cores(), int(MEMORY_SHARE * psutil.virtual_memory().total / need)))


def jobs_on_gpus(jobs: Sequence[Job], devices: list[str]) -> int:
    """One job leaves most of a CUDA device idle. Apple's shares the machine's memory."""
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
    # Weights, gradients, Adam's two moments and the best epoch; then what a backward pass keeps.
    return PROCESS_BYTES + weights * (5 + tokens / tokens_per_copy)

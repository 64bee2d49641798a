"""How many jobs this machine's cores and memory hold at once."""

import math
import os
from collections.abc import Sequence

import psutil

from benchmark.harness.job import Job
from benchmark.runtime.devices import gpu_memory
from benchmark.runtime.pretrained import encoder_bytes

#: The memory of an interpreter with its libraries and a corpus.
PROCESS_BYTES = 2**30
MEMORY_SHARE = 0.75
MAX_JOBS_PER_GPU = 8
_USUAL_PASS_TOKENS = 4096
# The activations of this many tokens take as much memory as the encoder's weights.
# A CPU may compute in fp32, where `structured` of the `paper` profile peaks at 15.6 GB.
_CPU_TOKENS, _GPU_TOKENS = 360, 600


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

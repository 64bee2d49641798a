"""Limits PyTorch to the idle cores, if it was imported too early to stop its threads spinning."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import psutil
import torch

from parsers.common import openmp

_SAMPLE_SECONDS, _VALID_SECONDS = 0.1, 10


@contextmanager
def on_idle_cores() -> Iterator[None]:
    """Use only idle cores in this block. One spinning thread too many slows a network 50-fold."""
    before = torch.get_num_threads()
    if not openmp.THREADS_SPIN or before == 1:
        yield
        return
    torch.set_num_threads(max(1, min(before, _idle_cores(time.monotonic() // _VALID_SECONDS))))
    try:
        yield
    finally:
        torch.set_num_threads(before)


@lru_cache(maxsize=1)
def _idle_cores(period: float) -> int:
    start = time.process_time()
    idle = sum(100 - load for load in psutil.cpu_percent(_SAMPLE_SECONDS, percpu=True)) / 100
    return int(idle + (time.process_time() - start) / _SAMPLE_SECONDS + 0.3)

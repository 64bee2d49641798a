"""Choosing a device. A child process asks torch, which the harness never imports."""

import re
import subprocess
import sys
from functools import cache

from benchmark.errors import BenchmarkError

AUTO = "auto"
_PROBE = """
import torch
print(*[f"cuda:{index}" for index in range(torch.cuda.device_count())], end=" ")
print("mps" if torch.backends.mps.is_available() else "")
"""


def job_devices(requested: str, jobs: int) -> list[str]:
    """A device for each job that runs at a time. Of several GPUs, each takes one job at most."""
    device = resolve_device(requested)
    if requested in (AUTO, "cuda") and device.startswith("cuda") and len(_accelerators()) > 1:
        return _accelerators()[:jobs]
    return [device] * jobs


def resolve_device(requested: str) -> str:
    """A name that torch accepts: the requested device, or for "auto" the best one present."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", requested):
        raise BenchmarkError(f"Unknown device {requested!r}. Use auto, cpu, mps, cuda or cuda:N.")
    if requested == "cpu":
        return requested
    present = _accelerators()
    if requested == AUTO:
        return present[0] if present else "cpu"
    device = "cuda:0" if requested == "cuda" else requested
    if device not in present:
        found = f"only {', '.join(present)}" if present else "no GPU"
        raise BenchmarkError(
            f"--device {requested} is not available: PyTorch finds {found} on this machine. "
            "Use --device cpu, or check the driver and that PyTorch is not the CPU-only build."
        )
    return device


@cache
def _accelerators() -> list[str]:
    command = [sys.executable, "-P", "-c", _PROBE]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()

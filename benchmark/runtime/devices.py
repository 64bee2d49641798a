"""Choosing a device. A child process asks torch, which the harness never imports."""

import re
import subprocess
import sys
from functools import cache
from itertools import cycle, islice

from benchmark.errors import BenchmarkError

AUTO = "auto"
PRECISIONS = (AUTO, "fp32", "bf16")
#: For a trained model only, and only on a CPU.
INT8 = "int8"
_PROBE = """
import torch
print(*[f"cuda:{index}" for index in range(torch.cuda.device_count())], end=" ")
print("mps" if torch.backends.mps.is_available() else "")
"""
_MEMORY_PROBE = """
import sys, torch
print(min(torch.cuda.get_device_properties(name).total_memory for name in sys.argv[1:]))
"""


def check_precision(precision: str, trains: bool = True) -> None:
    """The parser, not the harness, finds out what "auto" means on its device."""
    if precision == INT8 and trains:
        raise BenchmarkError(
            "Nothing trains in int8. Use auto, fp32 or bf16 here, and then give the trained model "
            "to `parse --precision int8`."
        )
    if precision not in (*PRECISIONS, INT8):
        choices = "auto, fp32 or bf16" if trains else "auto, fp32, bf16 or int8"
        raise BenchmarkError(f"Unknown precision {precision!r}. Use {choices}.")


def usable_devices(requested: str) -> list[str]:
    """All GPUs, unless one device is named."""
    device = resolve_device(requested)
    is_any_gpu = requested in (AUTO, "cuda") and device.startswith("cuda")
    return _accelerators() if is_any_gpu else [device]


def job_devices(requested: str, jobs: int) -> list[str]:
    """A device for each job that runs at a time. Several GPUs take them in turn."""
    return list(islice(cycle(usable_devices(requested)), jobs))


def gpu_memory(devices: list[str]) -> int:
    """The bytes of the smallest of these CUDA devices; 0 if they cannot be asked."""
    return int(_ask_torch(_MEMORY_PROBE, *devices) or 0)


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
    return _ask_torch(_PROBE).split()


def _ask_torch(probe: str, *arguments: str) -> str:
    command = [sys.executable, "-P", "-c", probe, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout

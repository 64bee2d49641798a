"""Choosing a device. A child process asks torch, which the harness never imports."""

import json
import logging
import re
import subprocess
import sys
from functools import cache
from itertools import cycle, islice

from benchmark.errors import BenchmarkError

AUTO = "auto"
PRECISIONS = (AUTO, "fp32", "bf16")
#: Only a trained model can run in int8, and only on a CPU.
INT8 = "int8"
#: Prints each GPU with the error of a small operation on it. A count alone does not show that the
#: driver is new enough, or that this build has code for the card.
_PROBE = """
import json, torch
names = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
if torch.backends.mps.is_available():
    names.append("mps")
faults = {}
for name in names:
    try:
        torch.ones(2, device=name).add(1).sum().item()
        faults[name] = ""
    except Exception as error:
        faults[name] = str(error).strip().partition("\\n")[0] or type(error).__name__
print(json.dumps(faults))
"""
_MEMORY_PROBE = """
import sys, torch
print(min(torch.cuda.get_device_properties(name).total_memory for name in sys.argv[1:]))
"""
_BUSY = re.compile(r"(lack|out) of memory|_STATUS_ALLOC_FAILED|busy or unavailable", re.IGNORECASE)

log = logging.getLogger(__name__)


def check_precision(precision: str, trains: bool = True) -> None:
    """Refuse an unknown precision, and int8 for training. The parser itself resolves "auto"."""
    if precision == INT8 and trains:
        raise BenchmarkError(
            "Nothing trains in int8. Use auto, fp32 or bf16 here, and then give the trained model "
            "to `parse --precision int8`."
        )
    if precision not in (*PRECISIONS, INT8):
        choices = "auto, fp32 or bf16" if trains else "auto, fp32, bf16 or int8"
        raise BenchmarkError(f"Unknown precision {precision!r}. Use {choices}.")


def usable_devices(requested: str) -> list[str]:
    """Return all working CUDA devices for "auto" or "cuda", or else the one resolved device."""
    device = resolve_device(requested)
    is_any_gpu = requested in (AUTO, "cuda") and device.startswith("cuda")
    return _accelerators() if is_any_gpu else [device]


def job_devices(requested: str, jobs: int) -> list[str]:
    """A device for each job that runs at a time. Several GPUs take them in turn."""
    return list(islice(cycle(usable_devices(requested)), jobs))


def gpu_memory(devices: list[str]) -> int:
    """Return the bytes of memory of the smallest of these CUDA devices, or 0 if unknown."""
    return int(_ask_torch(_MEMORY_PROBE, *devices) or 0)


def resolve_device(requested: str) -> str:
    """A name that torch accepts: the requested device, or for "auto" the best one present."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", requested):
        raise BenchmarkError(f"Unknown device {requested!r}. Use auto, cpu, mps, cuda or cuda:N.")
    if requested == "cpu":
        return requested
    present = _accelerators()
    device = "cuda:0" if requested == "cuda" else requested
    if requested == "cuda" and present and present[0].startswith("cuda"):
        return present[0]
    if _faults().get(device):
        raise BenchmarkError(f"--device {requested} cannot be used. {_describe_fault(device)}")
    if requested == AUTO:
        _note_faults()
        return present[0] if present else "cpu"
    if device not in present:
        found = f"only {', '.join(present)}" if present else "no GPU"
        raise BenchmarkError(
            f"--device {requested} is not available: PyTorch finds {found} on this machine. "
            "Use --device cpu, or check the driver and that PyTorch is not the CPU-only build."
        )
    return device


def _accelerators() -> list[str]:
    return [device for device, fault in _faults().items() if not fault]


@cache
def _faults() -> dict[str, str]:
    """Map each GPU that PyTorch finds to the reason why it cannot be used, or to "" if it can."""
    return dict(json.loads(_ask_torch(_PROBE).strip().rpartition("\n")[2] or "{}"))


@cache
def _note_faults() -> None:
    instead = "It is left out" if _accelerators() else "The CPU is used instead"
    for device in (device for device, fault in _faults().items() if fault):
        log.warning("%s cannot be used. %s. %s", device, instead, _describe_fault(device))


def _describe_fault(device: str) -> str:
    fault = _faults()[device].rstrip(".")
    if not device.startswith("cuda") or is_busy(fault):
        return f"PyTorch says: {fault}. Check that no other program holds it."
    return (
        f"PyTorch says: {fault}. For an older driver or card, such as a V100, install the build "
        "for CUDA 12.6: pip install --force-reinstall torch --index-url "
        "https://download.pytorch.org/whl/cu126"
    )


def is_busy(error: str) -> bool:
    """Whether an error says that memory or a GPU was taken, as it may be by another job."""
    return bool(_BUSY.search(error))


def _ask_torch(probe: str, *arguments: str) -> str:
    command = [sys.executable, "-P", "-c", probe, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout

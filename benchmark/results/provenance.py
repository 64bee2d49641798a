"""The commit, libraries, hardware and costs that go into a record."""

import json
import os
import platform
import re
import subprocess
import sys
import time
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from benchmark.results.record import Cost

DISTRIBUTION = "discourse-bench"
LIBRARIES = (
    DISTRIBUTION,
    *("highspy", "networkx", "numpy", "pulp", "scikit-learn", "scipy"),
    *("tokenizers", "torch", "transformers"),
)


class Stopwatch:
    """Measures wall and CPU time from its creation, on top of what earlier attempts spent."""

    def __init__(self, wall_seconds: float = 0.0, cpu_seconds: float = 0.0) -> None:
        self._wall_start = time.monotonic() - wall_seconds
        self._cpu_start = time.process_time() - cpu_seconds

    def read(self) -> dict[str, float]:
        """The keyword arguments that let another Stopwatch carry on from here."""
        return {
            "wall_seconds": round(time.monotonic() - self._wall_start, 3),
            "cpu_seconds": round(time.process_time() - self._cpu_start, 3),
        }

    def cost(self, device: str, notes: dict[str, Any], precision: str | None = None) -> Cost:
        """The times, with the machine that they were measured on."""
        return Cost(
            **self.read(),
            peak_memory_mb=_peak_memory_mb(),
            hardware=_hardware(device) | ({"precision": precision} if precision else {}),
            versions=_versions(),
            notes=json.loads(json.dumps(notes, default=_plain)),
        )


def project_commit() -> tuple[str | None, bool]:
    """The commit that this code comes from, if known, and whether it was edited since."""
    checkout = Path(__file__).resolve().parents[2]
    if (checkout / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            changes = _git(checkout, "status", "--porcelain", "--", "benchmark", "parsers")
            return _git(checkout, "rev-parse", "HEAD"), bool(changes)
    with suppress(OSError):  # setup.py leaves it in a wheel that was built from a checkout
        stamp = json.loads((checkout / "benchmark/commit.json").read_bytes())
        return stamp["commit"], stamp["is_edited"]
    return None, False


def _git(checkout: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(checkout), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def _plain(value: Any) -> Any:
    """NumPy and torch values become numbers; anything else that JSON lacks becomes text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return versions


def _hardware(device: str) -> dict[str, Any]:
    hardware: dict[str, Any] = {
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _proc_field("cpuinfo", "model name") or platform.processor(),
        "cores": os.cpu_count(),
        "device": device,
    }
    torch = sys.modules.get("torch")  # only if the parser imported it
    if torch is not None:
        hardware["threads"] = torch.get_num_threads()
        if device.startswith("cuda"):
            hardware["gpu"] = torch.cuda.get_device_name(device)
            hardware["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated(device) // 2**20
    return hardware


def _peak_memory_mb() -> int | None:
    # On Linux, getrusage would include the parent process's peak.
    if peak := _proc_field("self/status", "VmHWM"):
        return int(peak.split()[0]) // 2**10
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 2**20
    return None


def _proc_field(file: str, name: str) -> str | None:
    with suppress(OSError):
        content = Path("/proc", file).read_text(errors="replace")
        if match := re.search(rf"^{name}\s*:\s*(.+)$", content, re.MULTILINE):
            return match[1]
    return None

"""How much more memory this process can take on a device."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil
import torch

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For cgroup versions 2 and 1, the controller's folder maps to its files for limit and usage.
_GROUP_FILES = {
    "": ("memory.max", "memory.current"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes"),
}


def spare_bytes(device: torch.device) -> int:
    """Return how many bytes a training run may use to cache encoder states."""
    return _free_bytes(device) // 3  # Training steps and other jobs need the rest.


def _free_bytes(device: torch.device) -> int:
    """Return the device's free memory. Apple's GPU shares the machine's memory."""
    if device.type == "cuda":
        return int(torch.cuda.mem_get_info(device)[0])
    return min([int(psutil.virtual_memory().available), *_left_in_groups()])


def _left_in_groups() -> Iterator[int]:
    """Yield the bytes left in each cgroup, at whose limit Slurm and containers kill a process."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, name = line.split(":", 2)
        if controller not in _GROUP_FILES:
            continue
        group = PurePosixPath(name.lstrip("/"))
        for folder in (group, *group.parents):
            limit, used = (_GROUPS / controller / folder / f for f in _GROUP_FILES[controller])
            if limit.exists() and limit.read_text().strip().isdigit():
                yield int(limit.read_text()) - int(used.read_text())

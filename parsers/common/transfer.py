"""Sending indices and masks to a GPU without waiting for the work that it has queued."""

from typing import Any

import torch
from torch import Tensor


def send(values: Any, device: torch.device, dtype: torch.dtype | None = None) -> Tensor:
    """A list, an array or a CPU tensor as a tensor on `device`."""
    tensor = torch.as_tensor(values, dtype=dtype)
    if device.type == "cuda":  # a copy from memory that is not pinned may wait all the same
        tensor = tensor.contiguous().pin_memory()
    # MPS may read the source after the call has returned, and the source is gone by then.
    return tensor.to(device, non_blocking=device.type != "mps")


def indices(values: Any, device: torch.device) -> Tensor:
    """Send integers to `device` as a long tensor, even if there are none."""
    return send(values, device, torch.long)

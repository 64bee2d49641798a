"""Choosing fp32, bf16 or int8 for a network's encoders. Weights and scores stay in fp32."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch
from torch import nn

from benchmark import Context
from parsers.common.neural.int8 import in_int8, linear_layers
from parsers.common.neural.threads import on_idle_cores

_CPU_INSTRUCTIONS = ("avx512_bf16", "amx_bf16", "bf16")


def has_bfloat16(device: torch.device) -> bool:
    """Return whether the hardware computes in bf16. Other hardware emulates it, slowly."""
    if device.type == "cuda":
        with _current(device):
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type == "mps":
        return bool(torch.backends.mps.is_macos_or_newer(14, 0))
    capabilities = torch.cpu.get_capabilities()
    # Without oneDNN, as on a Mac, PyTorch has no fast bf16 matrix product for the CPU.
    return torch.backends.mkldnn.is_available() and any(map(capabilities.get, _CPU_INSTRUCTIONS))


class MixedPrecision(nn.Module):
    """A module that runs under autocast when `computing_in` says so."""

    #: None leaves the choice to `prefers_bfloat16`.
    wants_bfloat16: bool | None = None

    def prefers_bfloat16(self, device: torch.device) -> bool:
        """Return whether the module uses bf16 when the context names no precision."""
        return False

    def uses_bfloat16(self, device: torch.device) -> bool:
        """Return whether the module's next call on that device computes in bf16."""
        return self.prefers_bfloat16(device) if self.wants_bfloat16 is None else self.wants_bfloat16

    def autocast(self, device: torch.device) -> torch.autocast:
        """Return an autocast block. Keep it wide, as it converts each trained weight once."""
        kind = "cpu" if device.type == "meta" else device.type
        return torch.autocast(kind, torch.bfloat16, enabled=self.uses_bfloat16(device))


@contextmanager
def computing_in(network: nn.Module, context: Context) -> Iterator[None]:
    """Run the network's encoders in `context.precision`, and set `context.precision_used`."""
    device = torch.device(context.device)
    readers = [module for module in network.modules() if isinstance(module, MixedPrecision)]
    before = [reader.wants_bfloat16 for reader in readers]
    if context.precision is not None:
        wanted = (
            has_bfloat16(device) if context.precision == "auto" else context.precision == "bf16"
        )
        for reader in readers:
            reader.wants_bfloat16 = wanted
    is_bfloat16 = any(reader.uses_bfloat16(device) for reader in readers)
    context.precision_used = "bf16" if is_bfloat16 else "fp32"
    is_int8 = context.precision == "int8" and bool(linear_layers(readers))
    if is_int8:
        context.precision_used = "int8"
    try:
        rounding = in_int8(readers, device) if is_int8 else nullcontext()
        with _current(device), on_idle_cores(), rounding:
            yield
    finally:
        for reader, earlier in zip(readers, before, strict=True):
            reader.wants_bfloat16 = earlier


def _current(device: torch.device) -> AbstractContextManager[object]:
    """Make the device CUDA's current one, which autocast and pinned memory use."""
    return torch.cuda.device(device) if device.type == "cuda" else nullcontext()

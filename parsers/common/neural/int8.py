"""Matrix products in 8-bit integers, for faster prediction on a CPU."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from benchmark import BenchmarkError

# Weights get seven bits. Without VNNI, a CPU adds two products in 16 bits, so eight would overflow.
_WEIGHT_LEVELS = 63
_INPUT_LEVELS, _INPUT_ZERO = 127, 128
_TINY = torch.finfo(torch.float32).tiny


class Quantised(NamedTuple):
    """Vectors in 8 bits, with a scale for each token.

    With one scale for all tokens, a dialogue's parse would depend on the others in its batch.
    """

    levels: Tensor
    scales: Tensor


def quantise(vectors: Tensor) -> Quantised:
    """Round [..., size] vectors, for any number of `Int8Linear` layers to read."""
    vectors = vectors.detach().float()
    scales = _row_scales(vectors, _INPUT_LEVELS)
    # NumPy converts five times as fast. It rounds down, so half a level is added first.
    shifted = (vectors * scales.reciprocal()).add_(_INPUT_ZERO + 0.5)
    return Quantised(torch.from_numpy(shifted.numpy().astype(np.uint8)), scales)


class Int8Linear(nn.Module):
    """A linear layer with int8 weights and a scale for each output."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        weight = linear.weight.detach()
        self._version_seen = weight._version
        self._scales = _row_scales(weight, _WEIGHT_LEVELS)[:, 0]
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        levels = (weight / self._scales[:, None]).round().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(levels, None)

    def is_current(self, linear: nn.Linear) -> bool:
        """Return whether the layer's weight is still the one that was rounded."""
        return linear.weight is self.weight and linear.weight._version == self._version_seen

    def forward(self, inputs: Tensor | Quantised) -> Tensor:
        levels, scales = inputs if isinstance(inputs, Quantised) else quantise(inputs)
        rows = levels.flatten(0, -2)
        weights = self._packed, self._scales, self._zeros
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            rows, 1.0, _INPUT_ZERO, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        ).view(*levels.shape[:-1], len(self.weight))
        bias = torch.zeros(()) if self.bias is None else self.bias.detach()
        return torch.addcmul(bias, outputs, scales, out=outputs)


#: Rounding takes longer than parsing a short chat, so rounded layers are cached between calls.
_rounded: WeakKeyDictionary[nn.Linear, Int8Linear] = WeakKeyDictionary()


def linear_layers(modules: Iterable[nn.Module]) -> list[tuple[nn.Module, str, nn.Linear]]:
    """List the modules' linear layers as (parent module, attribute name, layer)."""
    return [
        (parent, name, child)
        for module in modules
        for parent in module.modules()
        for name, child in parent.named_children()
        if type(child) is nn.Linear
    ]


@contextmanager
def in_int8(modules: Iterable[nn.Module], device: torch.device) -> Iterator[None]:
    """Make the modules' linear layers compute in int8, without gradients, inside this block."""
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        raise BenchmarkError(
            "int8 needs --device cpu and a PyTorch with oneDNN, which a Mac's lacks. "
            "Otherwise use --precision auto."
        )
    places = linear_layers(modules)
    try:
        for parent, name, linear in places:
            if linear not in _rounded or not _rounded[linear].is_current(linear):
                _rounded[linear] = Int8Linear(linear)
            setattr(parent, name, _rounded[linear])
        yield
    finally:
        for parent, name, linear in places:
            setattr(parent, name, linear)


def _row_scales(rows: Tensor, levels: int) -> Tensor:
    largest = torch.maximum(rows.amax(dim=-1, keepdim=True), -rows.amin(dim=-1, keepdim=True))
    return (largest / levels).clamp_(min=_TINY)

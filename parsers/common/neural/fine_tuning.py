"""A saved network's weights in a new network, which may know more labels or words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn


def extended(earlier: Any, new: Any) -> Any:
    """A saved state with the new corpus's names after its own, so that each keeps its number."""
    if isinstance(earlier, dict):
        return {key: extended(earlier[key], new[key]) for key in earlier}
    return list(dict.fromkeys([*earlier, *new])) if isinstance(earlier, list) else earlier


def narrowed(weight: Tensor, grown: torch.Size, count: int, kept: Sequence[int]) -> Tensor:
    """A weight for only these of its `count` labels. `grown` is its shape with one label more."""
    for axis, (size, larger) in enumerate(zip(weight.shape, grown, strict=True)):
        if step := larger - size:
            first = size - step * count
            own = (first + step * label + offset for label in kept for offset in range(step))
            weight = weight.index_select(axis, torch.tensor([*range(first), *own]))
    return weight


def shapes(weights: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    """Equal for two networks if each could load the other's weights."""
    return {name: weight.shape for name, weight in weights.items()}


@torch.no_grad()
def take_over(network: nn.Module, earlier: Iterable[tuple[str, Tensor]]) -> None:
    """Where a weight has grown, its old part comes first, and the rest keeps its initial values."""
    weights = network.state_dict()
    for name, old in earlier:
        weights[name][tuple(map(slice, old.shape))] = old

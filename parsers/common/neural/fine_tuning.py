"""Moving a saved network's weights into a new network, which may have more labels or words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn


def extended(earlier: Any, new: Any) -> Any:
    """Append the new corpus's names to a saved state's, so that the old ones keep their index."""
    if isinstance(earlier, dict):
        return {key: extended(earlier[key], new[key]) for key in earlier}
    return list(dict.fromkeys([*earlier, *new])) if isinstance(earlier, list) else earlier


def narrowed(weight: Tensor, grown: torch.Size, count: int, kept: Sequence[int]) -> Tensor:
    """Keep only the labels `kept`, out of `count`. `grown` is the shape with one label more."""
    for axis, (size, larger) in enumerate(zip(weight.shape, grown, strict=True)):
        if step := larger - size:
            first = size - step * count
            rows = (first + step * label + offset for label in kept for offset in range(step))
            weight = weight.index_select(axis, torch.tensor([*range(first), *rows]))
    return weight


def shapes(weights: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    """Return each weight's shape. Networks with equal shapes can load each other's weights."""
    return {name: weight.shape for name, weight in weights.items()}


@torch.no_grad()
def take_over(network: nn.Module, earlier: Iterable[tuple[str, Tensor]]) -> None:
    """Copy earlier weights into the network. The new part of a grown weight stays as it is."""
    weights = network.state_dict()
    for name, old in earlier:
        weights[name][tuple(map(slice, old.shape))] = old

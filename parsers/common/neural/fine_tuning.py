"""A saved network's weights in a new network, which may know more labels or words."""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor, nn


def extended(earlier: Any, new: Any) -> Any:
    """A saved state with the new corpus's names after its own, so that each keeps its number."""
    if isinstance(earlier, dict):
        return {key: extended(earlier[key], new[key]) for key in earlier}
    return list(dict.fromkeys([*earlier, *new])) if isinstance(earlier, list) else earlier


def shapes(weights: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    """Equal for two networks if each could load the other's weights."""
    return {name: weight.shape for name, weight in weights.items()}


@torch.no_grad()
def take_over(network: nn.Module, earlier: Iterable[tuple[str, Tensor]]) -> None:
    """Where a weight has grown, its old part comes first, and the rest keeps its initial values."""
    weights = network.state_dict()
    for name, old in earlier:
        weights[name][tuple(map(slice, old.shape))] = old

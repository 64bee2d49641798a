"""Dropout that a CPU draws quickly."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """PyTorch draws a CPU's mask number by number, which takes a tenth of a training step.

    This takes 16 bits for each number from one block, seeded from PyTorch's own generator.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and input.device.type == "cpu"):
            return super().forward(input)
        source = np.random.SFC64(int(torch.randint(2**62, ())))
        levels = source.random_raw(input.numel() // 4 + 1).view(np.uint16)[: input.numel()]
        is_kept = torch.from_numpy((levels >= int(self.p * _LEVELS)).view(np.uint8))
        return input * is_kept.view(input.shape).to(input.dtype).mul_(1 / (1 - self.p))


def quicken_dropout(network: nn.Module) -> None:
    """Put `Dropout` in place of each of PyTorch's own."""
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, Dropout(child.p).train(child.training))

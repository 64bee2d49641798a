"""A dropout layer that is faster than PyTorch's on a CPU."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """Draws its mask from one block of random bits, seeded from PyTorch's generator.

    Each value takes 16 bits. On a CPU, PyTorch's dropout draws its mask value by value, which
    takes a tenth of a training step.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and 0 < self.p < 1 and input.device.type == "cpu"):
            return super().forward(input)
        source = np.random.SFC64(int(torch.randint(2**62, ())))
        levels = source.random_raw(input.numel() // 4 + 1).view(np.uint16)[: input.numel()]
        is_kept = torch.from_numpy((levels >= int(self.p * _LEVELS)).view(np.uint8))
        return input * is_kept.view(input.shape).to(input.dtype).mul_(1 / (1 - self.p))


def quicken_dropout(network: nn.Module) -> None:
    """Replace each `nn.Dropout` in the network with `Dropout`."""
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, Dropout(child.p).train(child.training))

"""Layers that several networks use."""

from collections.abc import Hashable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import PackedSequence

from parsers.common.transfer import indices, send

_IGNORED = -1
_DROPOUT_LEVELS = 2**16


def summed_cross_entropy(scores: Tensor, gold: Sequence[int | None]) -> Tensor:
    """Sum the cross-entropy of [decision, class] scores, skipping a gold class of None."""
    wanted = indices([_IGNORED if label is None else label for label in gold], scores.device)
    return cross_entropy(scores, wanted, ignore_index=_IGNORED, reduction="sum")


def segment_means(vectors: Tensor, sizes: Sequence[int]) -> Tensor:
    """Return the mean of each run of consecutive vectors, as [run, size]."""
    owners = indices(np.repeat(np.arange(len(sizes)), sizes), vectors.device)
    sums = vectors.new_zeros(len(sizes), vectors.shape[1]).index_add(0, owners, vectors)
    return sums / send(sizes, vectors.device)[:, None]


def run_along_lines(rnn: nn.RNNBase, vectors: Tensor, lines: Sequence[Hashable]) -> Tensor:
    """Run `rnn` without padding. Vectors with the same key in `lines` form one sequence."""
    numbers = {line: number for number, line in enumerate(dict.fromkeys(lines))}
    owners = np.fromiter(map(numbers.__getitem__, lines), np.int64)
    # This does what `pack_sequence` does, without a tensor for each of the many short lines.
    lengths, steps = np.bincount(owners), np.empty_like(owners)
    starts = np.repeat(lengths.cumsum() - lengths, lengths)
    steps[owners.argsort(kind="stable")] = np.arange(len(owners)) - starts
    order = np.lexsort((owners, -lengths[owners], steps))
    inputs = vectors.index_select(0, indices(order, vectors.device))
    outputs: Tensor = rnn(PackedSequence(inputs, torch.from_numpy(np.bincount(steps))))[0].data
    return outputs.index_select(0, indices(order.argsort(), vectors.device))


class RowColumnLSTM(nn.Module):
    """Lets each pair see its head's other dependents and its dependent's other heads."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.rows = nn.LSTM(input_size, hidden_size, bidirectional=True)
        self.columns = nn.LSTM(input_size, hidden_size, bidirectional=True)

    def forward(self, vectors: Tensor, arcs: Sequence[tuple[int, int, int]]) -> Tensor:
        """Map a vector per (example, head, dependent), sorted by dependent and then by head."""
        rows = [(example, head) for example, head, _ in arcs]
        columns = [(example, dependent) for example, _, dependent in arcs]
        along_rows = run_along_lines(self.rows, vectors, rows)
        return along_rows + run_along_lines(self.columns, vectors, columns)


def pad_squares(tables: Sequence[Tensor]) -> Tensor:
    """Stack [node, node, ...] tables into one tensor, padded with zeros."""
    nodes = max(map(len, tables))
    padded = tables[0].new_zeros(len(tables), nodes, nodes, *tables[0].shape[2:])
    for index, table in enumerate(tables):
        padded[index, : len(table), : len(table)] = table
    return padded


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
        is_kept = torch.from_numpy((levels >= int(self.p * _DROPOUT_LEVELS)).view(np.uint8))
        return input * is_kept.view(input.shape).to(input.dtype).mul_(1 / (1 - self.p))


def quicken_dropout(network: nn.Module) -> None:
    """Replace each `nn.Dropout` in the network with `Dropout`."""
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, Dropout(child.p).train(child.training))

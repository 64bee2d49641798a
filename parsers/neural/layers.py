"""Layers that several networks use."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import zip_longest

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import PackedSequence

_IGNORED = -1


def summed_cross_entropy(scores: Tensor, gold: Sequence[int | None]) -> Tensor:
    """Of [decision, class] scores. A decision whose gold class is None costs nothing."""
    classes = [_IGNORED if one is None else one for one in gold]
    wanted = torch.tensor(classes, dtype=torch.long, device=scores.device)
    return cross_entropy(scores, wanted, ignore_index=_IGNORED, reduction="sum")


def run_along_lines(rnn: nn.RNNBase, vectors: Tensor, lines: Sequence[Hashable]) -> Tensor:
    """Run `rnn` over each group of vectors that share a line, in their order, without padding."""
    members: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index, line in enumerate(lines):
        members[line].append(index)
    # What `pack_sequence` does, without a tensor for each of the many short lines.
    groups = list(members.values())
    by_length = torch.tensor(list(map(len, groups))).argsort(descending=True)
    longest_first = [groups[index] for index in by_length.tolist()]
    steps = [[i for i in step if i is not None] for step in zip_longest(*longest_first)]
    order = torch.tensor([index for step in steps for index in step], device=vectors.device)
    sizes = torch.tensor([len(step) for step in steps])
    outputs: Tensor = rnn(PackedSequence(vectors[order], sizes))[0].data
    return outputs[order.argsort()]


class RowColumnLSTM(nn.Module):
    """Lets each pair see its head's other dependents and its dependent's other heads."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.rows = nn.LSTM(input_size, hidden_size, bidirectional=True)
        self.columns = nn.LSTM(input_size, hidden_size, bidirectional=True)

    def forward(self, vectors: Tensor, arcs: Sequence[tuple[int, int, int]]) -> Tensor:
        """One vector per (example, head, dependent), sorted by dependent and then head."""
        rows = [(example, head) for example, head, _ in arcs]
        columns = [(example, dependent) for example, _, dependent in arcs]
        along_rows = run_along_lines(self.rows, vectors, rows)
        return along_rows + run_along_lines(self.columns, vectors, columns)

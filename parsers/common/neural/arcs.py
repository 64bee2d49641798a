"""Batches of windows with candidate arcs: the indices, padding and masks that networks need.

A window's nodes are its root (node 0) and its units. A table is a padded tensor that is indexed
[example, head, dependent], and may have a last axis for the label.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from parsers.common.neural.window_parser import ROOT_LABEL, WindowExample
from parsers.common.transfer import indices, send
from parsers.common.trees.matrix_tree import FORBIDDEN
from parsers.common.windows import ROOT, Window


@dataclass(frozen=True)
class ArcExample(WindowExample):
    """A window with its candidate arcs."""

    #: The candidates are (head, dependent) nodes, sorted by dependent and then by head.
    arcs: list[tuple[int, int]]


@dataclass(frozen=True)
class SequenceExample(ArcExample):
    """A window whose root and units the encoder reads as one sequence."""

    #: Each candidate arc has one entry or row of categorical features.
    features: Tensor
    #: Each node takes this many tokens of the sequence.
    node_tokens: list[int]


class ArcBatch:
    """The sequences and candidate arcs of several windows, laid end to end."""

    def __init__(self, examples: Sequence[ArcExample], device: torch.device) -> None:
        self.examples, self.windows = examples, [example.window for example in examples]
        self.sequences = [sequence for example in examples for sequence in example.sequences]
        #: The lengths count each window's units, without the root.
        self.lengths = torch.tensor([len(window) for window in self.windows])
        #: An arc is (example, head, dependent). The list is on the CPU, the tensor on the device.
        self.arc_list = [(i, *arc) for i, example in enumerate(examples) for arc in example.arcs]
        self.arcs = indices(self.arc_list, device)
        self._targets = [
            (i, gold) for i, example in enumerate(examples) for gold in example.targets
        ]

    def table(self, scores: Tensor) -> Tensor:
        """Arrange the candidates' scores as a table, in which all other arcs are forbidden."""
        return arc_table(scores, self.arcs.to(scores.device), self.examples)

    def unpadded(self, table: Tensor) -> list[Tensor]:
        """Split a table into one [head, dependent, ...] tensor for each window."""
        return [table[i, :size, :size] for i, size in enumerate((self.lengths + 1).tolist())]

    def gold_mask(self, like: Tensor) -> Tensor:
        """Mark the gold labelled arcs in a table. An unlabelled gold arc allows every relation."""
        gold = np.zeros(like.shape, dtype=bool)
        for index, target in self._targets:
            labels = slice(1, None) if target.label is None else target.label
            gold[index, target.head, target.dependent, labels] = True
        return send(gold, like.device)

    def gold_arcs(self) -> tuple[Tensor, list[int | None]]:
        """Return the positions of the gold arcs among the candidates, and their labels."""
        arcs = [(index, target.head, target.dependent) for index, target in self._targets]
        return self._positions(arcs), [target.label for _, target in self._targets]

    def chosen_arcs(self, heads: Tensor) -> Tensor:
        """Return the position of each unit's arc, given its head in [example, dependent]."""
        rows, lengths = heads.tolist(), enumerate(self.lengths.tolist())
        return self._positions(
            (i, rows[i][n], n) for i, size in lengths for n in range(1, size + 1)
        )

    def for_loss(self, table: Tensor) -> Tensor:
        """Attach the nodes without a gold arc to the root, so that they add nothing to a loss."""
        taught = [[target.dependent for target in example.targets] for example in self.examples]
        return _attach_others_to_root(table, taught)

    def for_decoding(self, table: Tensor) -> Tensor:
        """Attach the overlap and the padding to the root, because they get no parent here."""
        asked = [list(map(window.node, window.dependents)) for window in self.windows]
        return _attach_others_to_root(table, asked)

    def _positions(self, arcs: Iterable[tuple[int, int, int]]) -> Tensor:
        positions = {arc: position for position, arc in enumerate(self.arc_list)}
        return indices([positions[arc] for arc in arcs], self.arcs.device)


class SequenceBatch(ArcBatch):
    """A batch of `SequenceExample`s, whose nodes are numbered through all its windows."""

    def __init__(self, examples: Sequence[SequenceExample], device: torch.device) -> None:
        super().__init__(examples, device)
        self.node_tokens = [size for example in examples for size in example.node_tokens]
        self.node_windows = [i for i, example in enumerate(examples) for _ in example.node_tokens]
        sizes, node_counts = np.array(self.node_tokens), self.lengths + 1
        self.first_tokens = indices(sizes.cumsum() - sizes, device)
        self.token_nodes = indices(np.repeat(np.arange(len(sizes)), sizes), device)
        self.token_ids = indices([id_ for tokens in self.sequences for id_ in tokens.ids], device)
        roots = send(node_counts.cumsum(0) - node_counts, device)[self.arcs[:, 0]]
        #: Each candidate arc has a head node, a dependent node and features.
        self.heads, self.dependents = roots + self.arcs[:, 1], roots + self.arcs[:, 2]
        self.features = send(torch.cat([example.features for example in examples]), device)


def candidate_arcs(window: Window, reachable: Callable[[int, int], bool]) -> list[tuple[int, int]]:
    """List the arcs into the window's dependents, from the root and from each reachable unit."""
    return [
        (window.node(head), window.node(dependent))
        for dependent in window.dependents
        for head in (ROOT, *range(window.start, window.stop))
        if head == ROOT or reachable(head, dependent)
    ]


def reserve_root_label(scores: Tensor, arcs: Tensor) -> Tensor:
    """Mask [arc, label] scores, so that arcs from the root, and no others, have its label."""
    is_root_label = torch.arange(scores.shape[1], device=scores.device) == ROOT_LABEL
    return scores.masked_fill((arcs[:, 1] == 0)[:, None] != is_root_label, FORBIDDEN)


def arc_table(scores: Tensor, arcs: Tensor, batch: Sequence[WindowExample]) -> Tensor:
    """Put each arc's scores at its (example, head, dependent). Other arcs are forbidden."""
    nodes = 1 + max(len(example.window) for example in batch)
    table = scores.new_full((len(batch), nodes, nodes, *scores.shape[1:]), FORBIDDEN)
    return table.index_put(tuple(arcs.T), scores)


def _attach_others_to_root(scores: Tensor, open_nodes: list[list[int]]) -> Tensor:
    """Every node but the open ones gets a single arc, from the root and with a score of 0."""
    settled = np.ones((len(scores), 1, scores.shape[2], 1), dtype=bool)
    for index, nodes in enumerate(open_nodes):
        settled[index, 0, nodes] = False
    free_root_arc = torch.full((1, scores.shape[1], 1, scores.shape[3]), FORBIDDEN)
    free_root_arc[0, 0, 0, ROOT_LABEL] = 0.0
    return torch.where(send(settled, scores.device), send(free_root_arc, scores.device), scores)

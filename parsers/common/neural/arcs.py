"""Scores of labelled arcs as the padded tables [example, head, dependent, label] of tree layers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from parsers.common.neural.window_parser import ROOT_LABEL, WindowExample
from parsers.common.transfer import send
from parsers.common.trees.matrix_tree import FORBIDDEN


def reserve_root_label(scores: Tensor, heads: Tensor) -> Tensor:
    """[arc, label] scores in which arcs from the root have the root's label, and no others do."""
    is_root_label = torch.arange(scores.shape[1], device=scores.device) == ROOT_LABEL
    return scores.masked_fill((heads == 0)[:, None] != is_root_label, FORBIDDEN)


def arc_table(scores: Tensor, arcs: Tensor, batch: Sequence[WindowExample]) -> Tensor:
    """Put each arc's scores at its (example, head, dependent). Other arcs are forbidden."""
    nodes = 1 + max(len(example.window) for example in batch)
    table = scores.new_full((len(batch), nodes, nodes, *scores.shape[1:]), FORBIDDEN)
    return table.index_put(tuple(arcs.T), scores)


def settle_other_nodes(scores: Tensor, open_nodes: list[list[int]]) -> Tensor:
    """Hang all but the open nodes from the root at no cost, so that they decide nothing."""
    settled = np.ones((len(scores), 1, scores.shape[2], 1), dtype=bool)
    for index, nodes in enumerate(open_nodes):
        settled[index, 0, nodes] = False
    free_root_arc = torch.full((1, scores.shape[1], 1, scores.shape[3]), FORBIDDEN)
    free_root_arc[0, 0, 0, ROOT_LABEL] = 0.0
    return torch.where(send(settled, scores.device), send(free_root_arc, scores.device), scores)


def unit_counts(batch: Sequence[WindowExample]) -> Tensor:
    """The `lengths` that the tree layers ask for."""
    return torch.tensor([len(example.window) for example in batch])

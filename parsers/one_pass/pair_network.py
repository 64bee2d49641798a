"""From the vectors of a window's nodes to scores for its candidate links."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from parsers.common.neural.arcs import arc_table, reserve_root_label
from parsers.common.neural.layers import RowColumnLSTM, run_along_lines
from parsers.common.neural.window_parser import WindowExample
from parsers.common.transfer import indices, send
from parsers.one_pass.pair_features import FEATURE_COUNT, FEATURE_VALUES
from parsers.one_pass.settings import OnePassSettings

# Few parents are one of several, so their log-odds start here.
_SHARED_PRIOR = -3.0
_NEARBY_KINDS = 7
# Probabilities are small beside a pair's own vector.
_FEEDBACK_SCALE = 3.0


@dataclass(frozen=True)
class OnePassExample(WindowExample):
    """One sequence that holds the root and every unit, each `node_tokens` long."""

    node_tokens: list[int]
    #: The candidates as (head, dependent), sorted by dependent and then head.
    arcs: list[tuple[int, int]]
    #: [arc, feature].
    features: Tensor


class ArcScores(NamedTuple):
    """Tables in log space, indexed [example, head, dependent]."""

    #: With a last axis for the label.
    labelled: Tensor
    #: The odds that the head is one of several parents.
    shared: Tensor


class ArcScorer(nn.Module):
    """A small MLP on each pair's vector."""

    def __init__(self, labels: int, settings: OnePassSettings) -> None:
        super().__init__()
        size, self.joint_labels = settings.pair_size, settings.joint_labels
        self.layers = nn.Sequential(
            nn.Linear(size, size),
            nn.GELU(),
            nn.Dropout(settings.dropout),
            nn.Linear(size, 2 + labels),
        )

    def forward(self, pairs: Tensor, arcs: Tensor, batch: Sequence[OnePassExample]) -> ArcScores:
        scores = self.layers(pairs)
        link, shared = scores[:, :1], scores[:, 1] + _SHARED_PRIOR
        labels = reserve_root_label(scores[:, 2:], arcs[:, 1])
        labelled = link + (labels if self.joint_labels else labels.log_softmax(dim=1))
        return ArcScores(arc_table(labelled, arcs, batch), arc_table(shared, arcs, batch))


class PairNetwork(nn.Module):
    """From node vectors to the first scores, and with feedback to second ones after them."""

    def __init__(self, width: int, labels: int, settings: OnePassSettings) -> None:
        super().__init__()
        size = settings.pair_size
        self.dropout = nn.Dropout(settings.dropout)
        self.unit_lstm = nn.LSTM(width, size, bidirectional=True) if settings.unit_lstm else None
        self.projections = nn.Linear(width + 2 * size * settings.unit_lstm, 4 * size)
        self.features = nn.Embedding(FEATURE_COUNT * FEATURE_VALUES, size)
        nn.init.normal_(self.features.weight, std=0.2)
        self.norm = nn.LayerNorm(size)
        self.lstms = RowColumnLSTM(size, size // 2) if settings.lstms else None
        self.scorers = nn.ModuleList(
            ArcScorer(labels, settings) for _ in range(1 + settings.feedback)
        )
        self.feedback = nn.Linear(_NEARBY_KINDS * labels, size) if settings.feedback else None

    def forward(self, batch: Sequence[OnePassExample], nodes: Tensor) -> list[ArcScores]:
        nodes = self.dropout(nodes)
        if self.unit_lstm is not None:
            windows = [index for index, example in enumerate(batch) for _ in example.node_tokens]
            in_context = run_along_lines(self.unit_lstm, nodes, windows)
            nodes = torch.cat([nodes, self.dropout(in_context)], dim=1)
        listed = [(index, *arc) for index, example in enumerate(batch) for arc in example.arcs]
        arcs = indices(listed, nodes.device)
        pairs = self._pair_vectors(batch, nodes, arcs)
        if self.lstms is not None:
            pairs = pairs + self.lstms(self.dropout(pairs), listed)
        passes = [self.scorers[0](pairs, arcs, batch)]
        if self.feedback is not None:
            nearby = self.feedback(nearby_links(passes[0].labelled.detach(), arcs))
            passes.append(self.scorers[1](pairs + _FEEDBACK_SCALE * nearby, arcs, batch))
        return passes

    def _pair_vectors(self, batch: Sequence[OnePassExample], nodes: Tensor, arcs: Tensor) -> Tensor:
        counts = torch.tensor([len(example.node_tokens) for example in batch])
        roots = send(counts.cumsum(0) - counts, nodes.device)[arcs[:, 0]]
        as_head, as_dependent = self.projections(nodes).chunk(2, dim=1)
        head, head_factor = as_head.index_select(0, roots + arcs[:, 1]).chunk(2, dim=1)
        dependent, dependent_factor = as_dependent.index_select(0, roots + arcs[:, 2]).chunk(2, 1)
        rows = torch.cat([example.features for example in batch])
        rows = send(rows + FEATURE_VALUES * torch.arange(FEATURE_COUNT), nodes.device)
        features = self.features(rows).sum(dim=1)
        pairs: Tensor = self.norm(head + dependent + head_factor * dependent_factor + features)
        return pairs


def widened_feedback(weight: Tensor, labels: int) -> Tensor:
    """The feedback layer's weight for more labels. It reads a block of them for each kind."""
    blocks = weight.unflatten(1, (_NEARBY_KINDS, -1))
    return nn.functional.pad(blocks, (0, labels - blocks.shape[2])).flatten(1)


def narrowed_feedback(weight: Tensor, kept: list[int]) -> Tensor:
    """The same for only these of its labels."""
    return weight.unflatten(1, (_NEARBY_KINDS, -1))[:, :, kept].flatten(1)


def nearby_links(labelled: Tensor, arcs: Tensor) -> Tensor:
    """For each arc, the probability of every label on the links around it."""
    chances = (labelled - labelled.logsumexp(dim=(1, 3), keepdim=True)).exp().nan_to_num(0.0)
    incoming, outgoing, up_to = chances.sum(dim=1), chances.sum(dim=2), chances.cumsum(dim=2)
    example, head, dependent = arcs.T
    # After the last node comes the root, which no link enters.
    before, after = dependent - 1, (dependent + 1) % chances.shape[2]
    kinds = [
        incoming[example, head],
        incoming[example, before],
        outgoing[example, dependent],
        chances[example, head, before],
        chances[example, head, after],
        up_to[example, head, before],
        outgoing[example, head] - up_to[example, head, dependent],
    ]
    return torch.cat(kinds, dim=1)

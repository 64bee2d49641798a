"""The network that scores a window's candidate links, given the vectors of its nodes."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from parsers.common.neural.arcs import SequenceBatch, reserve_root_label
from parsers.common.neural.layers import RowColumnLSTM, run_along_lines
from parsers.one_pass.pair_features import FEATURE_COUNT, FEATURE_VALUES
from parsers.one_pass.settings import OnePassSettings

# Few units have several parents, so the log-odds of being one of them start low.
_SHARED_PRIOR = -3.0
_NEARBY_KINDS = 7
# The feedback is scaled up, because probabilities are small compared with a pair's vector.
_FEEDBACK_SCALE = 3.0


class ArcScores(NamedTuple):
    """Holds the scores of all arcs in log space, as [example, head, dependent] tables."""

    #: This table has a last axis for the label.
    labelled: Tensor
    #: This table holds the log-odds that the head is one of the dependent's several parents.
    shared: Tensor


class ArcScorer(nn.Module):
    """A small MLP that scores a pair's link, its labels, and whether it shares its dependent."""

    def __init__(self, labels: int, settings: OnePassSettings) -> None:
        super().__init__()
        size, self.joint_labels = settings.pair_size, settings.joint_labels
        self.layers = nn.Sequential(
            nn.Linear(size, size),
            nn.GELU(),
            nn.Dropout(settings.dropout),
            nn.Linear(size, 2 + labels),
        )

    def forward(self, batch: SequenceBatch, pairs: Tensor) -> ArcScores:
        scores = self.layers(pairs)
        link, shared = scores[:, :1], scores[:, 1] + _SHARED_PRIOR
        labels = reserve_root_label(scores[:, 2:], batch.arcs)
        labelled = link + (labels if self.joint_labels else labels.log_softmax(dim=1))
        return ArcScores(batch.table(labelled), batch.table(shared))


class PairNetwork(nn.Module):
    """Scores all pairs of nodes. With feedback, a second pass sees the first pass's scores."""

    def __init__(self, width: int, labels: int, settings: OnePassSettings) -> None:
        super().__init__()
        size = settings.pair_size
        self.dropout = nn.Dropout(settings.dropout)
        self.unit_lstm = nn.LSTM(width, size, bidirectional=True) if settings.unit_lstm else None
        self.projections = nn.Linear(width + 2 * size if settings.unit_lstm else width, 4 * size)
        self.features = nn.Embedding(FEATURE_COUNT * FEATURE_VALUES, size)
        nn.init.normal_(self.features.weight, std=0.2)
        self.norm = nn.LayerNorm(size)
        self.lstms = RowColumnLSTM(size, size // 2) if settings.lstms else None
        self.scorers = nn.ModuleList(
            ArcScorer(labels, settings) for _ in range(2 if settings.feedback else 1)
        )
        self.feedback = nn.Linear(_NEARBY_KINDS * labels, size) if settings.feedback else None

    def forward(self, batch: SequenceBatch, nodes: Tensor) -> list[ArcScores]:
        """Return the scores of each pass, given the [node, width] vectors."""
        nodes = self.dropout(nodes)
        if self.unit_lstm is not None:
            in_context = run_along_lines(self.unit_lstm, nodes, batch.node_windows)
            nodes = torch.cat([nodes, self.dropout(in_context)], dim=1)
        pairs = self._pair_vectors(batch, nodes)
        if self.lstms is not None:
            pairs = pairs + self.lstms(self.dropout(pairs), batch.arc_list)
        passes = [self.scorers[0](batch, pairs)]
        if self.feedback is not None:
            nearby = self.feedback(nearby_links(passes[0].labelled.detach(), batch.arcs))
            passes.append(self.scorers[1](batch, pairs + _FEEDBACK_SCALE * nearby))
        return passes

    def _pair_vectors(self, batch: SequenceBatch, nodes: Tensor) -> Tensor:
        as_head, as_dependent = self.projections(nodes).chunk(2, dim=1)
        head, head_factor = as_head.index_select(0, batch.heads).chunk(2, dim=1)
        dependent, dependent_factor = as_dependent.index_select(0, batch.dependents).chunk(2, dim=1)
        offsets = FEATURE_VALUES * torch.arange(FEATURE_COUNT, device=nodes.device)
        features = self.features(batch.features + offsets).sum(dim=1)
        pairs: Tensor = self.norm(head + dependent + head_factor * dependent_factor + features)
        return pairs


def widened_feedback(weight: Tensor, labels: int) -> Tensor:
    """Pad the feedback layer's weight for more labels, in each kind of nearby link's block."""
    blocks = weight.unflatten(1, (_NEARBY_KINDS, -1))
    return nn.functional.pad(blocks, (0, labels - blocks.shape[2])).flatten(1)


def narrowed_feedback(weight: Tensor, kept: list[int]) -> Tensor:
    """Keep only the labels `kept` in the feedback layer's weight."""
    blocks: Tensor = weight.unflatten(1, (_NEARBY_KINDS, -1))
    return blocks[:, :, kept].flatten(1)


def nearby_links(labelled: Tensor, arcs: Tensor) -> Tensor:
    """Return, for each arc, the probability of every label on each kind of nearby link."""
    probabilities = (labelled - labelled.logsumexp((1, 3), keepdim=True)).exp().nan_to_num(0.0)
    incoming, outgoing = probabilities.sum(dim=1), probabilities.sum(dim=2)
    up_to = probabilities.cumsum(dim=2)
    example, head, dependent = arcs.T
    # After the last node comes the root, which no link enters.
    before, after = dependent - 1, (dependent + 1) % probabilities.shape[2]
    kinds = [
        incoming[example, head],
        incoming[example, before],
        outgoing[example, dependent],
        probabilities[example, head, before],
        probabilities[example, head, after],
        up_to[example, head, before],
        outgoing[example, head] - up_to[example, head, dependent],
    ]
    return torch.cat(kinds, dim=1)

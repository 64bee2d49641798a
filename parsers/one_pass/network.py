"""From one encoded sequence per window to scores for its candidate links."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from parsers.neural.arcs import arc_table, reserve_root_label
from parsers.neural.base import WindowExample
from parsers.neural.calibration import Calibration
from parsers.neural.encoder import Encoder
from parsers.neural.layers import RowColumnLSTM, run_along_lines
from parsers.one_pass.pairs import FEATURE_COUNT, FEATURE_VALUES
from parsers.one_pass.settings import OnePassSettings

#: A speaker's letter and its colon.
SPEAKER_TOKENS = 2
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


class OnePassNetwork(nn.Module):
    """Returns the first scores, and with feedback the second ones after them."""

    def __init__(self, encoder: Encoder, labels: int, settings: OnePassSettings) -> None:
        super().__init__()
        size, width = settings.pair_size, (4 if settings.word_ends else 2) * encoder.size
        self.encoder, self.word_ends = encoder, settings.word_ends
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
        self.calibration = Calibration()

    def forward(self, batch: Sequence[OnePassExample]) -> list[ArcScores]:
        nodes = self._node_vectors(batch)
        listed = [(index, *arc) for index, example in enumerate(batch) for arc in example.arcs]
        arcs = torch.tensor(listed, device=nodes.device)
        pairs = self._pair_vectors(batch, nodes, arcs)
        if self.lstms is not None:
            pairs = pairs + self.lstms(self.dropout(pairs), listed)
        passes = [self.scorers[0](pairs, arcs, batch)]
        if self.feedback is not None:
            nearby = self.feedback(nearby_links(passes[0].labelled.detach(), arcs))
            passes.append(self.scorers[1](pairs + _FEEDBACK_SCALE * nearby, arcs, batch))
        return passes

    def _node_vectors(self, batch: Sequence[OnePassExample]) -> Tensor:
        states = self.encoder.packed_states([example.sequences[0] for example in batch])
        sizes = torch.tensor([size for example in batch for size in example.node_tokens])
        owners, sizes = torch.repeat_interleave(sizes).to(states.device), sizes.to(states.device)
        starts = sizes.cumsum(0) - sizes
        sums = states.new_zeros(len(sizes), states.shape[1]).index_add(0, owners, states)
        parts = [states[starts], sums / sizes[:, None]]
        if self.word_ends:
            first, last = (sizes - 1).clamp(max=SPEAKER_TOKENS), (sizes - 2).clamp(min=0)
            parts += [states[starts + first], states[starts + last]]
        nodes: Tensor = self.dropout(torch.cat(parts, dim=1))
        if self.unit_lstm is None:
            return nodes
        windows = [index for index, example in enumerate(batch) for _ in example.node_tokens]
        in_context = run_along_lines(self.unit_lstm, nodes, windows)
        return torch.cat([nodes, self.dropout(in_context)], dim=1)

    def _pair_vectors(self, batch: Sequence[OnePassExample], nodes: Tensor, arcs: Tensor) -> Tensor:
        counts = torch.tensor([len(example.node_tokens) for example in batch])
        roots = (counts.cumsum(0) - counts).to(nodes.device)[arcs[:, 0]]
        as_head, as_dependent = self.projections(nodes).chunk(2, dim=1)
        head, head_factor = as_head[roots + arcs[:, 1]].chunk(2, dim=1)
        dependent, dependent_factor = as_dependent[roots + arcs[:, 2]].chunk(2, dim=1)
        rows = torch.cat([example.features for example in batch])
        rows = (rows + FEATURE_VALUES * torch.arange(FEATURE_COUNT)).to(nodes.device)
        features = self.features(rows).sum(dim=1)
        pairs: Tensor = self.norm(head + dependent + head_factor * dependent_factor + features)
        return pairs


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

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


@dataclass(frozen=True)
class OnePassExample(WindowExample):
    """One sequence that holds the root and every unit, each `node_tokens` long."""

    node_tokens: list[int]
    #: The candidates as (head, dependent), sorted by dependent and then head.
    arcs: list[tuple[int, int]]
    #: [arc, feature].
    features: Tensor


class ArcScores(NamedTuple):
    """Tables that are indexed [example, head, dependent], in log space."""

    #: With a last axis for the label.
    labelled: Tensor
    #: The odds that the head is one of several parents.
    shared: Tensor


class Head(nn.Module):
    def __init__(self, width, labels, settings):
        super().__init__()
        size = settings.pair_size
        self.settings = settings
        self.dropout = nn.Dropout(settings.dropout)
        self.unit_lstm = nn.LSTM(width, 128, bidirectional=True) if settings.unit_lstm else None
        self.projections = nn.Linear(width + 256 * settings.unit_lstm, 4 * size)
        self.features = nn.Embedding(FEATURE_COUNT * FEATURE_VALUES, size)
        nn.init.normal_(self.features.weight, std=0.2)
        self.norm = nn.LayerNorm(size) if settings.norm else nn.Identity()
        self.lstms = RowColumnLSTM(size, size // 2) if settings.lstms else None
        self.output = nn.Sequential(
            nn.Linear(size, size), nn.GELU(), self.dropout, nn.Linear(size, 2 + labels)
        )
        self.aux = nn.Linear(width, 2 * labels) if settings.aux else None
        if settings.feedback:
            self.back = nn.Linear(7 * labels, size)
            self.output2 = nn.Sequential(
                nn.Linear(size, size), nn.GELU(), self.dropout, nn.Linear(size, 2 + labels)
            )

    def forward(self, nodes, batch, arcs, positions, first_nodes, features):
        nodes = self.dropout(nodes)
        self.aux_scores = self.aux and self.aux(nodes)
        if self.unit_lstm is not None:
            owners = [i for i, e in enumerate(batch) for _ in e.node_tokens]
            nodes = torch.cat(
                [nodes, self.dropout(run_along_lines(self.unit_lstm, nodes, owners))], 1
            )
        as_head, as_dependent = self.projections(nodes).chunk(2, dim=1)
        head, head_factor = as_head[first_nodes + positions[:, 1]].chunk(2, dim=1)
        dependent, dependent_factor = as_dependent[first_nodes + positions[:, 2]].chunk(2, dim=1)
        pairs = head + dependent + head_factor * dependent_factor + self.features(features).sum(1)
        pairs = self.norm(pairs)
        if self.lstms is not None:
            pairs = pairs + self.lstms(self.dropout(pairs), arcs)
        out = [self.tables(self.output(pairs), positions, batch)]
        if self.settings.feedback:
            t = out[0].labelled.detach()
            p = (t - t.logsumexp(dim=(1, 3), keepdim=True)).exp().nan_to_num(0.0)
            e, h, d = positions.T
            incoming, outgoing = p.sum(1), p.sum(2)
            before = p.cumsum(2) - p
            nxt = torch.roll(p, -1, 2)
            f = torch.cat(
                [
                    incoming[e, h],
                    outgoing[e, d],
                    before[e, h, d],
                    p[e, h, d - 1],
                    nxt[e, h, d],
                    incoming[e, d - 1],
                    (outgoing[:, :, None] - p.cumsum(2))[e, h, d],
                ],
                1,
            )
            out.append(self.tables(self.output2(pairs + 3 * self.back(f)), positions, batch))
        return out

    def tables(self, scores, positions, batch):
        link, shared = scores[:, :1], scores[:, 1] - 3
        labelled = reserve_root_label(scores[:, 2:], positions[:, 1])
        if not self.settings.joint_labels:
            labelled = labelled.log_softmax(dim=1)
        return ArcScores(
            arc_table(link + labelled, positions, batch), arc_table(shared, positions, batch)
        )


class OnePassNetwork(nn.Module):
    def __init__(self, encoder: Encoder, labels: int, settings: OnePassSettings) -> None:
        super().__init__()
        self.encoder, self.settings = encoder, settings
        self.heads = nn.ModuleList(
            Head((2 + settings.bag) * encoder.size, labels, settings) for _ in range(settings.heads)
        )
        self.calibration = Calibration()

    def forward(self, batch: Sequence[OnePassExample]) -> list[list[ArcScores]]:
        nodes = self._node_vectors(batch)
        arcs = [(index, *arc) for index, example in enumerate(batch) for arc in example.arcs]
        positions = torch.tensor(arcs, device=nodes.device)
        counts = torch.tensor([len(example.node_tokens) for example in batch])
        first_nodes = (counts.cumsum(0) - counts).to(nodes.device)[positions[:, 0]]
        features = torch.cat([example.features for example in batch])
        features = (features + FEATURE_VALUES * torch.arange(FEATURE_COUNT)).to(nodes.device)
        return [head(nodes, batch, arcs, positions, first_nodes, features) for head in self.heads]

    def _node_vectors(self, batch: Sequence[OnePassExample]) -> Tensor:
        """Each node's first token beside the mean of its tokens."""
        device = self.encoder.transformer.device
        sizes = torch.tensor([size for example in batch for size in example.node_tokens])
        owners = torch.repeat_interleave(sizes).to(device)
        sizes = sizes.to(device)
        states = self.encoder.packed_states([example.sequences[0] for example in batch])
        firsts = states[sizes.cumsum(0) - sizes]
        if self.settings.bag:
            ids = torch.tensor([t for e in batch for t in e.sequences[0].ids]).to(device)
            words = self.encoder.transformer.get_input_embeddings()(ids)
            states = torch.cat([states, words / words.std()], 1)
        sums = states.new_zeros(len(sizes), states.shape[1]).index_add(0, owners, states)
        return torch.cat([firsts, sums / sizes[:, None]], dim=1)

"""From a window's units to edge states, and from those to link and relation scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from parsers.neural.base import WindowExample
from parsers.neural.encoder import Encoder
from parsers.neural.layers import run_along_lines
from parsers.neural.tokenization import Tokens
from parsers.self_aware.graph import EDGE_SIZE, NODE_SIZE, ROUNDS, EdgeGraph
from parsers.trees.partition import FORBIDDEN

#: In a table of gold labels, 0 is "none" and this is a link whose relation is not given.
UNLABELLED = -1


@dataclass(frozen=True)
class GraphExample(WindowExample):
    """One sequence for each unit, and [node, node] tables."""

    same_speaker: Tensor
    same_turn: Tensor
    #: Each linked pair's label, in both directions.
    gold: Tensor
    #: [round, node, node, size].
    teacher_edges: Tensor | None = None


class GraphScores(NamedTuple):
    """For one window."""

    #: [dependent, head]; the root's own row is meaningless.
    links: Tensor
    #: [dependent, head, label].
    relations: Tensor
    #: The edge states after each round.
    edges: list[Tensor]


class FirstToken(nn.Module):
    """A unit's vector is the encoder's first state for that unit alone."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.projection = nn.Linear(encoder.size, NODE_SIZE)

    def forward(self, units: Sequence[Tokens]) -> Tensor:
        states = self.encoder.packed_states(units)
        sizes = torch.tensor([unit.tokens for unit in units], device=states.device)
        vectors: Tensor = self.projection(states[sizes.cumsum(0) - sizes])
        return vectors


class GraphNetwork(nn.Module):
    """The student, or with `sees_gold` its teacher."""

    def __init__(self, reader: nn.Module, labels: int, dropout: float, sees_gold: bool) -> None:
        super().__init__()
        self.reader = reader
        self.dropout = nn.Dropout(dropout)
        self.sequence = nn.GRU(NODE_SIZE, NODE_SIZE // 2, bidirectional=True)
        self.norm = nn.LayerNorm(NODE_SIZE)
        self.graph = EdgeGraph(dropout)
        self.gold = nn.Embedding(labels, EDGE_SIZE) if sees_gold else None
        self.link_output = _mlp(2 * EDGE_SIZE, 1)
        self.relation_output = _mlp(2 * EDGE_SIZE, labels)
        self.recognition = _mlp(EDGE_SIZE, labels)
        self.imitation = nn.ModuleList(nn.Linear(EDGE_SIZE, EDGE_SIZE) for _ in range(ROUNDS))

    def forward(self, batch: Sequence[GraphExample]) -> list[GraphScores]:
        vectors = self.reader([unit for example in batch for unit in example.sequences])
        by_example = vectors.split([len(example.sequences) for example in batch])
        units = self.dropout(torch.cat([pad(one, (0, 0, 1, 0)) for one in by_example]))
        owners = [index for index, one in enumerate(batch) for _ in range(len(one.gold))]
        nodes = self.norm(units + run_along_lines(self.sequence, units, owners))
        return list(map(self._score, batch, nodes.split([len(one.gold) for one in batch])))

    def _score(self, example: GraphExample, nodes: Tensor) -> GraphScores:
        device = nodes.device
        gold = None if self.gold is None else self.gold(example.gold.clamp(min=0).to(device))
        tables = example.same_speaker.to(device), example.same_turn.to(device)
        edges = self.graph(nodes, *tables, gold)
        last = self.dropout(edges[-1])
        pairs = torch.cat([last, last.transpose(0, 1)], dim=2)
        earlier = torch.ones(len(nodes), len(nodes), dtype=torch.bool, device=device).tril(-1)
        links = self.link_output(pairs)[..., 0].masked_fill(~earlier, FORBIDDEN)
        return GraphScores(links, self.relation_output(pairs), edges)


def _mlp(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, EDGE_SIZE), nn.Tanh(), nn.Linear(EDGE_SIZE, outputs))

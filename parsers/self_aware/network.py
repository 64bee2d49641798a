"""From a window's units to edge states, and from those to link and relation scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from parsers.common.neural.batching import length_buckets
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import pad_squares, run_along_lines
from parsers.common.neural.pooling import sequence_vectors
from parsers.common.neural.tokenization import Tokens
from parsers.common.neural.window_parser import WindowExample
from parsers.common.transfer import indices, send
from parsers.common.trees.matrix_tree import FORBIDDEN
from parsers.self_aware.graph import EDGE_SIZE, NODE_SIZE, ROUNDS, EdgeGraph

#: In a table of gold labels, 0 is "none" and this is a link whose relation is not given.
UNLABELLED = -1
# The share of a group's edges that may be padding. A CPU pays for each, and a GPU for each call.
CPU_PADDING, GPU_PADDING = 0.2, 0.8
MAX_GROUP_EDGES = 2**15


@dataclass(frozen=True)
class GraphExample(WindowExample):
    """A window with one sequence for each unit, and [node, node] tables."""

    same_speaker: Tensor
    same_turn: Tensor
    #: Each linked pair's label, in both directions.
    gold: Tensor
    #: The teacher's edge states, as [round, node, node, size].
    teacher_edges: Tensor | None = None


class GraphScores(NamedTuple):
    """The scores of one window. In a `Group`, each tensor has a first dimension for windows."""

    #: The link scores, as [dependent, head]. The root's own row is meaningless.
    links: Tensor
    #: The relation scores, as [dependent, head, label].
    relations: Tensor
    #: The edge states after each round.
    edges: list[Tensor]


class Group(NamedTuple):
    """Windows of similar size, padded to the first one's and scored together."""

    #: The windows' positions in the batch.
    places: list[int]
    examples: list[GraphExample]
    scores: GraphScores


class FirstToken(nn.Module):
    """A unit's vector is the encoder's first state, or the mean, for that unit alone."""

    def __init__(self, encoder: Encoder, mean_pooling: bool) -> None:
        super().__init__()
        self.encoder, self.mean_pooling = encoder, mean_pooling
        self.projection = nn.Linear(encoder.size, NODE_SIZE)

    def forward(self, units: Sequence[Tokens]) -> Tensor:
        vectors: Tensor = self.projection(sequence_vectors(self.encoder, units, self.mean_pooling))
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
        found = {}
        for places, examples, (links, relations, rounds) in self.groups(batch):
            for row, (place, example) in enumerate(zip(places, examples, strict=True)):
                real = (row, slice(len(example.gold)), slice(len(example.gold)))
                found[place] = GraphScores(
                    links[real], relations[real], [edges[real] for edges in rounds]
                )
        return [found[place] for place in range(len(batch))]

    def groups(self, batch: Sequence[GraphExample]) -> list[Group]:
        """The scores that `forward` gives, but in padded groups and not split by window."""
        vectors = self.reader([unit for example in batch for unit in example.sequences])
        device, sizes = vectors.device, np.array([len(example.gold) for example in batch])
        roots, owners = sizes.cumsum() - sizes, np.repeat(np.arange(len(batch)), sizes)
        rows = np.arange(sizes.sum()) - owners
        rows[roots] = 0  # the row of zeros that `pad` adds
        units = self.dropout(pad(vectors, (0, 0, 1, 0)).index_select(0, indices(rows, device)))
        nodes = self.norm(units + run_along_lines(self.sequence, units, owners.tolist()))
        padding = CPU_PADDING if device.type == "cpu" else GPU_PADDING
        groups = []
        for places in length_buckets((sizes**2).tolist(), padding, MAX_GROUP_EDGES):
            steps, ends = np.arange(sizes[places[0]]), sizes[places, None]
            padded = nodes[indices(roots[places, None] + np.minimum(steps, ends - 1), device)]
            examples = [batch[place] for place in places]
            groups.append(Group(places, examples, self._score(examples, padded, steps < ends)))
        return groups

    def _score(self, examples: list[GraphExample], nodes: Tensor, is_real: Any) -> GraphScores:
        device, size = nodes.device, nodes.shape[1]
        tables = pad_squares(
            [
                torch.stack([example.same_speaker, example.same_turn, example.gold], 2)
                for example in examples
            ]
        )
        speakers, turns, labels = send(tables.clamp(min=0), device).unbind(3)
        gold = None if self.gold is None else self.gold(labels)
        edges = self.graph(nodes, speakers, turns, send(is_real, device), gold)
        last = self.dropout(edges[-1])
        pairs = torch.cat([last, last.transpose(1, 2)], dim=3)
        earlier = torch.ones(size, size, dtype=torch.bool, device=device).tril(-1)
        links = self.link_output(pairs)[..., 0].masked_fill(~earlier, FORBIDDEN)
        return GraphScores(links, self.relation_output(pairs), edges)


def _mlp(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, EDGE_SIZE), nn.Tanh(), nn.Linear(EDGE_SIZE, outputs))

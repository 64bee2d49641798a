"""The rounds in which nodes attend over edges, and edges are updated from their nodes."""

import torch
from torch import Tensor, nn

NODE_SIZE = 256
EDGE_SIZE = 128
ROUNDS = 3
_HEADS = 4
_HEAD_SIZE = NODE_SIZE // _HEADS
_MAX_DISTANCE = 5


class EdgeGraph(nn.Module):
    """Works on one window. Edge [i, j] is the one over which node i attends to node j."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.speaker = nn.Embedding(2, EDGE_SIZE // 4)
        self.turn = nn.Embedding(2, EDGE_SIZE // 4)
        self.distance = nn.Embedding(2 * _MAX_DISTANCE + 1, EDGE_SIZE // 2)
        self.edge_norm = nn.LayerNorm(EDGE_SIZE)
        self.node_projection = nn.Linear(NODE_SIZE, 3 * NODE_SIZE)
        self.edge_projection = nn.Linear(EDGE_SIZE, 2 * _HEAD_SIZE)
        self.merge = nn.Linear(NODE_SIZE, NODE_SIZE)
        self.node_norm = nn.LayerNorm(NODE_SIZE)
        # A GRU cell over [node j; node i], whose input half is needed only once per node.
        self.gates_from_nodes = nn.Linear(NODE_SIZE, 6 * EDGE_SIZE)
        self.gates_from_edge = nn.Linear(EDGE_SIZE, 3 * EDGE_SIZE)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, nodes: Tensor, same_speaker: Tensor, same_turn: Tensor, gold: Tensor | None = None
    ) -> list[Tensor]:
        """The edge states [node, node, size] after each round.

        A teacher passes `gold` edge states. Each node then has its own view of the graph, in
        which only its edges to earlier nodes are unknown; each edge is returned from that view.
        """
        numbers = torch.arange(len(nodes), device=nodes.device)
        rows, columns = numbers[:, None], numbers[None, :]
        distance = (rows - columns).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
        parts = [self.speaker(same_speaker), self.turn(same_turn), self.distance(distance)]
        fixed = torch.cat(parts, dim=2)
        views, view_of_edge = nodes[None], torch.zeros_like(distance)
        unknown, known = nodes.new_ones(()), []
        if gold is not None:
            views, view_of_edge = nodes.expand(len(nodes), -1, -1), torch.maximum(rows, columns)
            unknown = (view_of_edge == numbers[:, None, None])[:, None].float()
            known = [(self.edge_projection(self.edge_norm(gold + fixed)), 1 - unknown)]
        edges = torch.zeros_like(fixed)
        rounds = []
        for _ in range(ROUNDS):
            learned = self.edge_projection(self.edge_norm(edges + fixed))
            views = self._update_nodes(views, [(learned, unknown), *known])
            as_row, as_column = self.gates_from_nodes(views).chunk(2, dim=2)
            gates = as_row[view_of_edge, rows] + as_column[view_of_edge, columns]
            edges = self._update_edges(edges, gates)
            rounds.append(edges)
            edges = self.dropout(edges)
        return rounds

    def _update_nodes(self, views: Tensor, sources: list[tuple[Tensor, Tensor]]) -> Tensor:
        """Each source is the edges' keys and values, and a mask of where it holds in each view."""
        projected = self.node_projection(views).unflatten(2, (3, _HEADS, _HEAD_SIZE))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        scores = queries @ keys.mT
        for edges, mask in sources:
            edge_keys = edges[..., :_HEAD_SIZE]
            scores = scores + mask * torch.einsum("vhid,ijd->vhij", queries, edge_keys)
        weights = (scores / _HEAD_SIZE**0.5).softmax(dim=3)
        mixed = weights @ values
        for edges, mask in sources:
            mixed = mixed + torch.einsum("vhij,ijd->vhid", mask * weights, edges[..., _HEAD_SIZE:])
        change = self.merge(mixed.transpose(1, 2).flatten(2)).relu()
        updated: Tensor = self.node_norm(views + self.dropout(change))
        return updated

    def _update_edges(self, edges: Tensor, gates: Tensor) -> Tensor:
        reset, keep, new = gates.chunk(3, dim=2)
        own_reset, own_keep, own_new = self.gates_from_edge(edges).chunk(3, dim=2)
        candidate = (new + (reset + own_reset).sigmoid() * own_new).tanh()
        return torch.lerp(candidate, edges, (keep + own_keep).sigmoid())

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
    """Edge [i, j] is the one over which node i attends to node j."""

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
        self,
        nodes: Tensor,
        same_speaker: Tensor,
        same_turn: Tensor,
        is_real: Tensor,
        gold: Tensor | None = None,
    ) -> list[Tensor]:
        """The edge states [window, node, node, size] after each round.

        A teacher passes `gold` edge states. Each node then has its own view of the graph, in
        which only its edges to earlier nodes are unknown; each edge is returned from that view.
        `is_real` marks the nodes that are not padding.
        """
        numbers = torch.arange(nodes.shape[1], device=nodes.device)
        rows, columns = numbers[:, None], numbers[None, :]
        distance = (rows - columns).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
        distances = self.distance(distance).expand(len(nodes), -1, -1, -1)
        fixed = torch.cat([self.speaker(same_speaker), self.turn(same_turn), distances], dim=3)
        views, view_of_edge = nodes[:, None], torch.maximum(rows, columns)
        unknown, known = nodes.new_ones(()), []
        if gold is not None:
            views = views.expand(-1, len(numbers), -1, -1)
            unknown = (view_of_edge == numbers[:, None, None])[:, None].float()
            known = [(self.edge_projection(self.edge_norm(gold + fixed)), 1 - unknown)]
        edges = torch.zeros_like(fixed)
        rounds = []
        for _ in range(ROUNDS):
            learned = self.edge_projection(self.edge_norm(edges + fixed))
            views = self._update_nodes(views, [(learned, unknown), *known], is_real)
            as_row, as_column = self.gates_from_nodes(views).chunk(2, dim=3)
            if gold is None:
                gates = as_row.transpose(1, 2) + as_column
            else:
                gates = as_row[:, view_of_edge, rows] + as_column[:, view_of_edge, columns]
            edges = self._update_edges(edges, gates)
            rounds.append(edges)
            edges = self.dropout(edges)
        return rounds

    def _update_nodes(
        self, views: Tensor, sources: list[tuple[Tensor, Tensor]], is_real: Tensor
    ) -> Tensor:
        """Each source is the edges' keys and values, and a mask of where it holds in each view."""
        projected = self.node_projection(views).unflatten(3, (3, _HEADS, _HEAD_SIZE))
        queries, keys, values = projected.permute(3, 0, 1, 4, 2, 5)
        scores = queries @ keys.mT
        for edges, mask in sources:
            edge_keys = edges[..., :_HEAD_SIZE]
            scores = scores + mask * torch.einsum("wvhid,wijd->wvhij", queries, edge_keys)
        scores = scores.masked_fill(~is_real[:, None, None, None], -torch.inf)
        weights = (scores / _HEAD_SIZE**0.5).softmax(dim=4)
        mixed = weights @ values
        for edges, mask in sources:
            edge_values = edges[..., _HEAD_SIZE:]
            mixed = mixed + torch.einsum("wvhij,wijd->wvhid", mask * weights, edge_values)
        change = self.merge(mixed.transpose(2, 3).flatten(3)).relu()
        updated: Tensor = self.node_norm(views + self.dropout(change))
        return updated

    def _update_edges(self, edges: Tensor, gates: Tensor) -> Tensor:
        reset, keep, new = gates.chunk(3, dim=3)
        edge_reset, edge_keep, edge_new = self.gates_from_edge(edges).chunk(3, dim=3)
        candidate = (new + (reset + edge_reset).sigmoid() * edge_new).tanh()
        return torch.lerp(candidate, edges, (keep + edge_keep).sigmoid())

"""The best spanning tree of one score matrix."""

import networkx as nx
import numpy as np
from numpy.typing import NDArray


def best_heads(scores: NDArray[np.floating], single_root: bool = False) -> list[int]:
    """The heads of nodes 1..n in the maximum spanning arborescence of [head, dependent] scores.

    With `single_root`, the root has one child, or as few as the allowed arcs leave it.
    """
    arcs = np.array(scores, dtype=np.float64)
    np.fill_diagonal(arcs, -np.inf)
    arcs[:, 0] = -np.inf
    if single_root and (allowed := arcs[np.isfinite(arcs)]).size:
        # A further child of the root now costs more than any two trees differ by.
        arcs[0] -= len(arcs) * np.ptp(allowed) + 1
    greedy = [int(head) for head in arcs.argmax(axis=0)[1:]]
    if np.isfinite(arcs.max(axis=0)[1:]).all() and _is_tree(greedy):
        return greedy
    return _arborescence(arcs)


def best_labelled_tree(
    scores: NDArray[np.floating], single_root: bool = False
) -> list[tuple[int, int]]:
    """(head, label) of nodes 1..n in the best tree of [head, dependent, label] scores."""
    heads = best_heads(scores.max(axis=2), single_root)
    return [(head, int(scores[head, node].argmax())) for node, head in enumerate(heads, 1)]


def _is_tree(heads: list[int]) -> bool:
    rooted = {0}
    for node in range(1, len(heads) + 1):
        path: set[int] = set()
        while node not in rooted:
            if node in path:
                return False
            path.add(node)
            node = heads[node - 1]
        rooted |= path
    return True


def _arborescence(arcs: NDArray[np.float64]) -> list[int]:
    allowed = np.argwhere(np.isfinite(arcs)).tolist()
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(arcs)))
    graph.add_weighted_edges_from((head, node, float(arcs[head, node])) for head, node in allowed)
    try:
        tree = nx.maximum_spanning_arborescence(graph)
    except nx.NetworkXException as error:
        raise ValueError("the allowed arcs form no spanning tree") from error
    return [next(iter(tree.predecessors(node))) for node in range(1, len(arcs))]

"""Gold graphs reduced to the trees and acyclic graphs that parsers train on."""

from collections.abc import Iterable

import networkx as nx

from benchmark import Link


def nearest_parents(links: Iterable[Link], backward: int = 0) -> dict[int, Link]:
    """Each dependent's link from its latest earlier parent. Units left out hang from the root.

    A unit with no earlier parent takes its nearest later one, if that lies within `backward`
    units and closes no cycle.
    """
    parents: dict[int, Link] = {}
    for link in _forward_and_near_first(links):
        reach = link.head - link.dependent
        if link.dependent in parents or reach == 0 or reach > backward:
            continue
        if reach < 0 or not _descends_from(link.head, link.dependent, parents):
            parents[link.dependent] = link
    return parents


def all_parents(links: Iterable[Link], backward: int = 0) -> dict[int, list[Link]]:
    """Each dependent's links, the latest earlier parent's first. Units left out hang from the root.

    A link from a later unit stays if that lies within `backward` units and closes no cycle.
    """
    parents: dict[int, list[Link]] = {}
    graph: nx.DiGraph[int] = nx.DiGraph()
    for link in _forward_and_near_first(links):
        head, dependent = link.head, link.dependent
        if head == dependent or head - dependent > backward:
            continue
        graph.add_nodes_from((head, dependent))
        if head < dependent or not nx.has_path(graph, dependent, head):
            graph.add_edge(head, dependent)
            parents.setdefault(dependent, []).append(link)
    return parents


def _forward_and_near_first(links: Iterable[Link]) -> list[Link]:
    return sorted(
        links, key=lambda link: (link.head > link.dependent, abs(link.head - link.dependent))
    )


def _descends_from(unit: int, ancestor: int, parents: dict[int, Link]) -> bool:
    while unit != ancestor and unit in parents:
        unit = parents[unit].head
    return unit == ancestor

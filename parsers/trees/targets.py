"""Gold graphs reduced to the trees that tree parsers train on."""

from collections.abc import Iterable

from benchmark import Link


def nearest_parents(links: Iterable[Link], backward: int = 0) -> dict[int, Link]:
    """Each dependent's link from its latest earlier parent. Units left out hang from the root.

    A unit with no earlier parent takes its nearest later one, if that lies within `backward`
    units and closes no cycle.
    """
    parents: dict[int, Link] = {}
    ordered = sorted(
        links, key=lambda link: (link.head > link.dependent, abs(link.head - link.dependent))
    )
    for link in ordered:
        reach = link.head - link.dependent
        if link.dependent in parents or reach == 0 or reach > backward:
            continue
        if reach < 0 or not _descends_from(link.head, link.dependent, parents):
            parents[link.dependent] = link
    return parents


def _descends_from(unit: int, ancestor: int, parents: dict[int, Link]) -> bool:
    while unit != ancestor and unit in parents:
        unit = parents[unit].head
    return unit == ancestor

"""UAS and LAS: micro F1 over directed links, against the whole gold graph."""

from collections.abc import Iterable

from benchmark.data.types import Dialogue, Link
from benchmark.scoring.counts import Counts

#: Raise this whenever a score could change. It is part of every signature.
SCORER_VERSION = 1
CONVENTIONS = ("rooted", "strict")
MEASURES = ("uas", "las")

_ROOT = -1
_Arc = tuple[int, int, str | None]


def count_dialogue(example: Dialogue, answer: Iterable[Link]) -> dict[str, Counts]:
    """Return one dialogue's counts by metric, such as rooted_uas."""
    strict = _arcs(example.links), _arcs(answer)
    # Chi and Rudnicky leave out dialogues without a gold link, and `rooted` is their convention.
    rooted = [_with_root(arcs, len(example.units)) if example.links else set() for arcs in strict]
    counts = {}
    for convention, (expected, given) in (("rooted", rooted), ("strict", strict)):
        counts[f"{convention}_uas"] = Counts.compare(_unlabelled(expected), _unlabelled(given))
        counts[f"{convention}_las"] = Counts.compare(expected, given)
    return counts


def best_forward_tree(gold: Dialogue) -> list[Link]:
    """Return the best tree without backward links: one earlier gold parent for each unit."""
    return list(
        {link.dependent: link for link in gold.links if link.head < link.dependent}.values()
    )


def _arcs(links: Iterable[Link]) -> set[_Arc]:
    return {(link.head, link.dependent, link.relation) for link in links}


def _with_root(arcs: set[_Arc], unit_count: int) -> set[_Arc]:
    parentless = set(range(unit_count)) - {dependent for _, dependent, _ in arcs}
    return arcs | {(_ROOT, unit, None) for unit in parentless}


def _unlabelled(arcs: set[_Arc]) -> set[tuple[int, int]]:
    return {(head, dependent) for head, dependent, _ in arcs}

"""UAS and LAS as other papers count them. These scores rank nothing, and are in no signature."""

from collections.abc import Sequence

from benchmark.data.types import Dialogue, Link
from benchmark.scoring.counts import Counts
from benchmark.tasks.dialogue.attachment import MEASURES, count_dialogue

METRICS = {
    "first_root_uas": "First-root UAS",
    "first_root_las": "First-root LAS",
    "one_parent_uas": "One-parent UAS",
    "one_parent_las": "One-parent LAS",
}
#: Liu and Chen's code leaves out dialogues with more units than this.
_LONGEST = 28

#: A head and a relation.
_Parent = tuple[int, str | None]


def count(gold: Dialogue, links: Sequence[Link]) -> dict[str, Counts]:
    """One dialogue's counts for each of the METRICS."""
    return _first_root(gold, links) | _one_parent(gold, links)


def _first_root(gold: Dialogue, links: Sequence[Link]) -> dict[str, Counts]:
    """Li et al. (2024): the strict links, and one root link that is always right."""
    counts = count_dialogue(gold, links)
    root = Counts(1, 1, 1) if len(gold.units) > 1 else Counts()
    return {f"first_root_{measure}": counts[f"strict_{measure}"] + root for measure in MEASURES}


def _one_parent(gold: Dialogue, links: Sequence[Link]) -> dict[str, Counts]:
    """Liu and Chen (2021): the share of units whose one parent, or the root, is right."""
    size = len(gold.units) if len(gold.units) <= _LONGEST else 0
    root = (-1, None)
    expected, given = _gold_parents(gold.links), _predicted_parents(links)
    pairs = [(expected.get(unit, root), given.get(unit, root)) for unit in range(size)]
    right_heads = sum(gold_parent[0] == parent[0] for gold_parent, parent in pairs)
    right_links = sum(gold_parent == parent for gold_parent, parent in pairs)
    return {
        "one_parent_uas": Counts(right_heads, size, size),
        "one_parent_las": Counts(right_links, size, size),
    }


def _gold_parents(links: Sequence[Link]) -> dict[int, _Parent]:
    """Choose each unit's last gold parent, in the order of (dependent, head).

    A backward link between neighbours is reversed, and other backward links are left out.
    """
    relations = {(link.dependent, link.head): link.relation for link in reversed(links)}
    return {
        max(dependent, head): (min(dependent, head), relations[dependent, head])
        for dependent, head in sorted(relations)
        if head <= dependent + 1
    }


def _predicted_parents(links: Sequence[Link]) -> dict[int, _Parent]:
    """Choose each unit's most confident earlier parent, and among equals the nearest."""
    forward = [link for link in links if link.head < link.dependent]
    forward.sort(key=lambda link: (link.confidence or 0, link.head))
    return {link.dependent: (link.head, link.relation) for link in forward}

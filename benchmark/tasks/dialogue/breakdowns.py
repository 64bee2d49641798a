"""Where a dialogue parser is right: by length, relation, distance and kind of link."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple
from itertools import pairwise
from typing import Any

from benchmark.data.types import Dialogue, Link
from benchmark.scoring.analysis import Analysis, Breakdown
from benchmark.scoring.counts import Counts
from benchmark.scoring.metric import Tallies
from benchmark.tasks.dialogue.attachment import MEASURES

UNLABELLED, MISSED = "(no label)", "(link missed)"
_ONLY, _NEAREST, _SECOND, _BACKWARD = KINDS = (
    "only parent",
    "nearest of several",
    "second parent",
    "backward link",
)
_KINDS_LEGEND = (
    "A link from a later unit is backward. Of a unit's earlier parents, all but the nearest are "
    "second parents."
)
BREAKDOWNS = {
    "length_uas": Breakdown(
        "UAS by dialogue length", "Rooted UAS.", "Units", "Gold links", is_scale=True
    ),
    "length_las": Breakdown(
        "LAS by dialogue length", "Rooted LAS.", "Units", "Gold links", is_scale=True
    ),
    "relation": Breakdown(
        "F1 by relation",
        "Head, dependent and relation must all be right.",
        "Relation",
        "Gold links",
    ),
    "distance": Breakdown(
        "F1 by link distance",
        "Unlabelled links between units, in either direction.",
        "Distance",
        "Gold links",
        is_scale=True,
    ),
    "kind_recall": Breakdown(
        "Recall of second parents and backward links",
        f"The share of the gold links of each kind that were predicted. {_KINDS_LEGEND}",
        "Kind",
        "Gold links",
        measure="recall",
    ),
    "kind_precision": Breakdown(
        "Precision of second parents and backward links",
        "The share of the predicted links of each kind that are gold links; empty without any.",
        "Kind",
        "Gold links",
        measure="precision",
    ),
}

_Pair = tuple[int, int]


class _Scale:
    """Buckets of whole numbers, each from one of `starts` up to the next."""

    def __init__(self, *starts: int) -> None:
        self._starts = starts
        closed = [f"{a}" if b == a + 1 else f"{a}-{b - 1}" for a, b in pairwise(starts)]
        self.names = [*closed, f"{starts[-1]}+"]

    def bucket(self, value: int) -> str:
        return self.names[max(bisect_right(self._starts, value) - 1, 0)]


_LENGTHS = _Scale(1, 5, 9, 13, 17, 25, 41, 81)
_DISTANCES = _Scale(1, 2, 3, 4, 6, 10)


def analyse(
    gold: Sequence[Dialogue], answers: Sequence[Sequence[Link]], tallies: dict[str, Tallies]
) -> Analysis:
    """Every count that the reports show for these answers."""
    buckets: dict[str, defaultdict[str, Counts]] = {
        name: defaultdict(Counts) for name in BREAKDOWNS
    }
    confusion: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for position, (dialogue, links) in enumerate(zip(gold, answers, strict=True)):
        length = _LENGTHS.bucket(len(dialogue.units))
        for measure in MEASURES:
            columns = tallies[f"rooted_{measure}"].columns.values()
            buckets[f"length_{measure}"][length] += Counts(*(int(one[position]) for one in columns))
        expected, given = _labels_by_pair(dialogue.links), _labels_by_pair(links)
        _add(buckets["relation"], _triples(expected), _triples(given), lambda link: link[2])
        _add(buckets["distance"], set(expected), set(given), _distance)
        for pair, kind in _kinds(expected).items():
            buckets["kind_recall"][kind] += Counts(int(pair in given), 1, 0)
            buckets["kind_precision"][kind] += Counts(0, 1, 0)
        for pair, kind in _kinds(given).items():
            buckets["kind_recall"][kind] += Counts(0, 0, 1)
            buckets["kind_precision"][kind] += Counts(int(pair in expected), 0, 1)
        for head, dependent, label in _triples(expected):
            offered = given.get((head, dependent), {MISSED})
            confusion[label][label if label in offered else min(offered)] += 1

    relations = sorted(buckets["relation"], key=lambda one: (-buckets["relation"][one].gold, one))
    orders = {"length": _LENGTHS.names, "relation": relations, "distance": _DISTANCES.names}
    return Analysis(
        by_example=tallies,
        breakdowns={
            name: {one: astuple(found[one]) for one in orders.get(name.split("_")[0], KINDS)}
            for name, found in buckets.items()
        },
        confusion={
            label: dict(sorted(confusion[label].items()))
            for label in relations
            if label in confusion
        },
    )


def _labels_by_pair(links: Iterable[Link]) -> dict[_Pair, set[str]]:
    labels: dict[_Pair, set[str]] = {}
    for link in links:
        labels.setdefault((link.head, link.dependent), set()).add(link.relation or UNLABELLED)
    return labels


def _triples(labels: dict[_Pair, set[str]]) -> set[tuple[int, int, str]]:
    return {(*pair, label) for pair, names in labels.items() for label in names}


def _distance(pair: _Pair) -> str:
    return _DISTANCES.bucket(abs(pair[0] - pair[1]))


def _add(
    buckets: dict[str, Counts], expected: set[Any], given: set[Any], bucket: Callable[[Any], str]
) -> None:
    for item in expected | given:
        is_gold, is_given = item in expected, item in given
        buckets[bucket(item)] += Counts(int(is_gold and is_given), int(is_gold), int(is_given))


def _kinds(pairs: Iterable[_Pair]) -> dict[_Pair, str]:
    kinds, earlier = {}, defaultdict(list)
    for head, dependent in pairs:
        if head > dependent:
            kinds[head, dependent] = _BACKWARD
        else:
            earlier[dependent].append(head)
    for dependent, heads in earlier.items():
        *further, nearest = sorted(heads)
        kinds[nearest, dependent] = _NEAREST if further else _ONLY
        kinds.update({(head, dependent): _SECOND for head in further})
    return kinds

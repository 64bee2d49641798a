"""Where a dialogue parser is right: by length, relation, distance, turn and kind of link."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from benchmark.data.types import Dialogue, Link
from benchmark.scoring.analysis import Analysis, Breakdown, count_buckets
from benchmark.scoring.metric import Tallies
from benchmark.tasks.dialogue.attachment import MEASURES

UNLABELLED, MISSED = "(no label)", "(link missed)"
_ONLY, _NEAREST, _SECOND, _BACKWARD = KINDS = (
    "only parent",
    "nearest of several",
    "second parent",
    "backward link",
)
_TURN_PLACES = ("turn start", "same speaker")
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
    "turn": Breakdown(
        "Recall at turn starts and within turns",
        "The share of the gold links that were predicted, without their relations, by whether the "
        "unit that responds has the same speaker as the one before. Corpora attach those units by "
        "different conventions.",
        "Unit",
        "Gold links",
        measure="recall",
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


#: A dialogue's position, a head and a dependent.
_Arc = tuple[int, int, int]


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
    expected, given = _labels([dialogue.links for dialogue in gold]), _labels(answers)
    labelled = [{(arc, label) for arc in side for label in side[arc]} for side in (expected, given)]
    sizes = Counter({label: 0 for _, label in labelled[1]})
    sizes.update(label for _, label in labelled[0])
    relations = sorted(sizes, key=lambda label: (-sizes[label], label))
    confusion = {label: Counter[str]() for label in relations if sizes[label]}
    for arc, label in labelled[0]:
        offered = given.get(arc, {MISSED})
        confusion[label][label if label in offered else min(offered)] += 1
    lengths = [_LENGTHS.bucket(len(dialogue.units)) for dialogue in gold]
    kinds = _kinds(expected), _kinds(given)
    breakdowns: dict[str, Any] = {
        **{
            f"length_{measure}": _by_length(tallies[f"rooted_{measure}"], lengths)
            for measure in MEASURES
        },
        "relation": count_buckets(labelled[0], labelled[1], lambda link: link[1], relations),
        "distance": count_buckets(set(expected), set(given), _distance, _DISTANCES.names),
        "turn": count_buckets(set(expected), set(given), partial(_turn_place, gold), _TURN_PLACES),
    }
    for name, kind_of in zip(("kind_recall", "kind_precision"), kinds, strict=True):
        hits = Counter(kind_of[arc] for arc in expected.keys() & given.keys())
        counts = [hits, *(Counter(side.values()) for side in kinds)]
        breakdowns[name] = {kind: [counter[kind] for counter in counts] for kind in KINDS}
    rows = {label: dict(sorted(row.items())) for label, row in confusion.items()}
    return Analysis(by_example=tallies, breakdowns=breakdowns, confusion=rows)


def _labels(graphs: Iterable[Iterable[Link]]) -> dict[_Arc, set[str]]:
    labels: defaultdict[_Arc, set[str]] = defaultdict(set)
    for position, links in enumerate(graphs):
        for link in links:
            labels[position, link.head, link.dependent].add(link.relation or UNLABELLED)
    return dict(labels)


def _by_length(tallies: Tallies, lengths: list[str]) -> dict[str, list[int]]:
    counts, buckets = np.array(list(tallies.columns.values())), np.array(lengths)
    return {name: counts[:, buckets == name].sum(axis=1).tolist() for name in _LENGTHS.names}


def _distance(arc: _Arc) -> str:
    return _DISTANCES.bucket(abs(arc[1] - arc[2]))


def _turn_place(gold: Sequence[Dialogue], arc: _Arc) -> str:
    units, index = gold[arc[0]].units, arc[2]
    speaker = units[index].speaker
    return _TURN_PLACES[bool(index and speaker) and speaker == units[index - 1].speaker]


def _kinds(arcs: Iterable[_Arc]) -> dict[_Arc, str]:
    kinds = {arc: _BACKWARD for arc in arcs if arc[1] > arc[2]}
    earlier: defaultdict[tuple[int, int], list[_Arc]] = defaultdict(list)
    for arc in sorted(set(arcs) - kinds.keys()):
        earlier[arc[0], arc[2]].append(arc)
    for *further, nearest in earlier.values():
        kinds |= {nearest: _NEAREST if further else _ONLY, **dict.fromkeys(further, _SECOND)}
    return kinds

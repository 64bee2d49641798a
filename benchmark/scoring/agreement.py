"""How far two annotations of the same dialogues agree: F1, Cohen's kappa, and where they differ."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from benchmark.data.threads import by_dependent
from benchmark.data.types import Dialogue
from benchmark.scoring import significance
from benchmark.scoring.metric import Array, f1

MEASURES = {
    "link_f1": "Link F1",
    "labelled_f1": "Labelled F1",
    "parent_kappa": "Kappa, parents",
    "relation_kappa": "Kappa, relations",
}
_CONFUSIONS = 5

#: One dialogue, as each of two annotators has it.
Annotated = tuple[Dialogue, Dialogue]
#: What each of the two annotators chose for one unit or link.
_Choices = tuple[str, str]


def agreement(dialogues: Sequence[Annotated]) -> dict[str, Any]:
    """Each of the MEASURES, their 95% intervals over dialogues, and the commonest confusions."""
    relations = [list(_relations(*pair)) for pair in dialogues]
    found: dict[str, tuple[float | None, significance.Interval | None]] = {
        "link_f1": _f1([tuple(set(_labels(side)) for side in pair) for pair in dialogues]),
        "labelled_f1": _f1([tuple(set(side.links) for side in pair) for pair in dialogues]),
        "parent_kappa": _kappa([list(_parents(*pair)) for pair in dialogues]),
        "relation_kappa": _kappa(relations),
    }
    annotations = zip(*dialogues, strict=True)
    if not all(any(link.relation for side in file for link in side.links) for file in annotations):
        found["labelled_f1"] = None, None
    confused = Counter(
        tuple(sorted(pair)) for choices in relations for pair in choices if pair[0] != pair[1]
    )
    return {
        **{measure: value for measure, (value, _) in found.items()},
        "intervals": {measure: interval for measure, (_, interval) in found.items()},
        "shared_links": sum(map(len, relations)),
        "confusions": [
            {"relations": list(names), "links": count}
            for names, count in confused.most_common(_CONFUSIONS)
        ],
    }


def disagreements(first: Dialogue, second: Dialogue) -> Iterator[dict[str, Any]]:
    """An entry for each unit whose links differ."""
    sides = [by_dependent(first.links), by_dependent(second.links)]
    for index, unit in enumerate(first.units):
        a, b = (sorted(side.get(index, ()), key=lambda link: link.head) for side in sides)
        if set(a) == set(b):
            continue
        is_same_parent = {link.head for link in a} == {link.head for link in b}
        entry = {"unit": index, "message_id": unit.id, "speaker": unit.speaker, "text": unit.text}
        entry["differs_in"] = "relation" if is_same_parent else "parent"
        for name, links in (("a", a), ("b", b)):
            entry[f"{name}_parent"] = "; ".join(str(link.head) for link in links)
            entry[f"{name}_relation"] = "; ".join(link.relation or "" for link in links)
            entry[f"{name}_parent_text"] = "; ".join(first.units[link.head].text for link in links)
        yield entry


def _labels(dialogue: Dialogue) -> dict[tuple[int, int], str]:
    """Each link's relation; empty if it has none."""
    names: dict[tuple[int, int], set[str]] = {}
    for link in dialogue.links:
        names.setdefault((link.head, link.dependent), set()).add(link.relation or "")
    return {ends: " + ".join(sorted(relations - {""})) for ends, relations in names.items()}


def _parents(first: Dialogue, second: Dialogue) -> Iterator[_Choices]:
    """Each unit's parents as distances, so that chance covers always choosing the unit before."""
    sides = [by_dependent(first.links), by_dependent(second.links)]
    for unit in range(len(first.units)):
        a, b = (sorted({unit - link.head for link in side.get(unit, ())}) for side in sides)
        if unit or a or b:  # the first unit has no earlier one to choose
            yield str(a), str(b)


def _relations(first: Dialogue, second: Dialogue) -> Iterator[_Choices]:
    theirs = _labels(second)
    for ends, label in _labels(first).items():
        if label and theirs.get(ends):
            yield label, theirs[ends]


def _f1(sides: Sequence[tuple[set[Any], ...]]) -> tuple[float, significance.Interval | None]:
    counts = np.array([[[len(a & b), len(a), len(b)] for a, b in sides]], dtype=np.float64)
    return float(f1(counts.sum(axis=1))[0]), significance.interval(counts)


def _kappa(choices: list[list[_Choices]]) -> tuple[float | None, significance.Interval | None]:
    """Cohen's kappa and its interval. Both are None with fewer than two categories."""
    from sklearn.metrics import cohen_kappa_score

    pooled = [pair for dialogue in choices for pair in dialogue]
    names = sorted({name for pair in pooled for name in pair})
    if len(names) < 2:
        return None, None
    with warnings.catch_warnings(action="ignore"):
        kappa = float(cohen_kappa_score(*zip(*pooled, strict=True)))
    place = {name: number for number, name in enumerate(names)}
    counts = np.zeros((1, len(choices), 1 + 2 * len(names)))
    for row, dialogue in zip(counts[0], choices, strict=True):
        for a, b in dialogue:
            row[0] += a == b
            row[[1 + place[a], 1 + len(names) + place[b]]] += 1
    interval = significance.interval(counts, formula=kappa_of_sums)
    return (None, None) if math.isnan(kappa) else (kappa, interval)


def kappa_of_sums(sums: Array) -> Array:
    """Kappa for many resamples at once, from the agreements and each side's count by category."""
    first, second = np.split(sums[..., 1:], 2, axis=-1)
    size, chance = first.sum(axis=-1), (first * second).sum(axis=-1)
    room = size**2 - chance
    return np.where(room > 0, (size * sums[..., 0] - chance) / np.maximum(room, 1), 1.0)

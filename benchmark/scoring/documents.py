"""The counts of the DISRPT tasks: unit starts, exact connectives, and relation labels."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple
from typing import Any

from benchmark.data.documents import Document, Pair
from benchmark.scoring.analysis import Analysis, Breakdown, Tallies, Triple
from benchmark.scoring.counts import Counts

SCORER_VERSION = 1

_PLACES = ("start of a sentence", "after punctuation", "after a word")
_LENGTHS = ("1", "2", "3 or more")
_DISTANCES = ("0", "1 to 20", "over 20")

START_BREAKDOWNS = {
    "place": Breakdown(
        "By place",
        "F1 by what precedes the unit. In the plain task, only a document's first token is known "
        "to start a sentence.",
        "Place",
        "Units",
    )
}
CONNECTIVE_BREAKDOWNS = {
    "length": Breakdown(
        "By length", "F1 by the connective's tokens.", "Tokens", "Connectives", is_scale=True
    )
}
RELATION_BREAKDOWNS = {
    "relation": Breakdown("By relation", "F1 of each label.", "Relation", "Pairs"),
    "distance": Breakdown(
        "By distance",
        "Accuracy by the tokens between the two units.",
        "Tokens between",
        "Pairs",
        measure="recall",
        is_scale=True,
    ),
}


def analyse_starts(documents: Sequence[Document], answers: Sequence[Iterable[int]]) -> Analysis:
    """A document's first token counts like any other."""

    def placed(document: Document, starts: Iterable[int]) -> set[tuple[str, Any]]:
        initial = {0, *(sentence.start for sentence in document.sentences)}

        def place(index: int) -> str:
            follows_word = any(map(str.isalnum, document.tokens[index - 1].form))
            return _PLACES[0 if index in initial else 1 + follows_word]

        return {(place(index), index) for index in starts}

    gold = [placed(document, document.starts) for document in documents]
    return _analyse_sets(gold, list(map(placed, documents, answers)), "place", _PLACES)


def analyse_connectives(
    documents: Sequence[Document], answers: Sequence[Iterable[tuple[int, int]]]
) -> Analysis:
    """Only a span with the right first and last token is a hit."""

    def measured(spans: Iterable[tuple[int, int]]) -> set[tuple[str, Any]]:
        return {(_LENGTHS[min(stop - start, 3) - 1], (start, stop)) for start, stop in spans}

    gold = [measured(document.connectives) for document in documents]
    return _analyse_sets(gold, list(map(measured, answers)), "length", _LENGTHS)


def analyse_relations(documents: Sequence[Document], answers: Sequence[Sequence[str]]) -> Analysis:
    """Each pair has one gold and one given label, so the F1 of these counts is the accuracy."""
    pairs = [pair for document in documents for pair in document.pairs]
    gold, given = [str(pair.label) for pair in pairs], [one for row in answers for one in row]

    def by(bucket: Callable[[int, str], str], order: Sequence[str]) -> dict[str, Triple]:
        sides = [{(bucket(i, x), (i, x)) for i, x in enumerate(side)} for side in (gold, given)]
        return _buckets([sides[0]], [sides[1]], order)

    sizes = Counter(gold)
    commonest = sorted(sizes, key=lambda label: (-sizes[label], label))
    confusion = {label: Counter[str]() for label in commonest}
    for label, guess in zip(gold, given, strict=True):
        confusion[label][guess] += 1
    counts = [
        Counts.compare(set(enumerate(pair.label for pair in document.pairs)), set(enumerate(row)))
        for document, row in zip(documents, answers, strict=True)
    ]
    return Analysis(
        by_example={"accuracy": Tallies.of(counts)},
        breakdowns={
            "relation": by(lambda _, label: label, commonest),
            "distance": by(lambda index, _: _distance(pairs[index]), _DISTANCES),
        },
        confusion={label: dict(sorted(row.items())) for label, row in confusion.items()},
    )


_Items = Sequence[set[tuple[str, Any]]]


def _analyse_sets(gold: _Items, given: _Items, breakdown: str, order: Sequence[str]) -> Analysis:
    return Analysis(
        by_example={"f1": Tallies.of(list(map(Counts.compare, gold, given)))},
        breakdowns={breakdown: _buckets(gold, given, order)},
    )


def _buckets(gold: _Items, given: _Items, order: Sequence[str]) -> dict[str, Triple]:
    """Each item is (bucket, identity)."""
    hits = [ours & theirs for ours, theirs in zip(gold, given, strict=True)]
    sizes = [Counter(name for one in side for name, _ in one) for side in (hits, gold, given)]
    return {name: astuple(Counts(*(size[name] for size in sizes))) for name in order}


def _distance(pair: Pair) -> str:
    first, second = pair.first.tokens, pair.second.tokens
    between = max(second[0] - first[-1], first[0] - second[-1]) - 1 if first and second else 0
    return _DISTANCES[(between > 0) + (between > 20)]

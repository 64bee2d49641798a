"""Where a DISRPT system is right: by place, length, relation and distance."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from benchmark.data.documents import Document, Pair
from benchmark.scoring.analysis import Analysis, Breakdown, Triple, count_buckets
from benchmark.scoring.metric import Tallies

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


def by_place(documents: Sequence[Document], answers: Sequence[Any]) -> dict[str, Triple]:
    """The counts of unit starts, by what precedes them."""
    initial = _items(
        [0, *(sentence.start for sentence in document.sentences)] for document in documents
    )

    def place(item: tuple[int, int]) -> str:
        follows_word = any(map(str.isalnum, documents[item[0]].tokens[item[1] - 1].form))
        return _PLACES[0 if item in initial else 1 + follows_word]

    return count_buckets(
        _items(document.starts for document in documents), _items(answers), place, _PLACES
    )


def by_length(documents: Sequence[Document], answers: Sequence[Any]) -> dict[str, Triple]:
    """The counts of connectives, by their tokens."""
    gold, given = _items(document.connectives for document in documents), _items(answers)
    return count_buckets(
        gold, given, lambda item: _LENGTHS[min(item[1][1] - item[1][0], 3) - 1], _LENGTHS
    )


COUNTERS = {"place": by_place, "length": by_length}


def analyse_relations(
    documents: Sequence[Document], answers: Sequence[Sequence[str]], tallies: dict[str, Tallies]
) -> Analysis:
    """Return the breakdowns by label and by distance, and the confusion matrix."""
    pairs = [pair for document in documents for pair in document.pairs]
    gold, given = [str(pair.label) for pair in pairs], [label for row in answers for label in row]
    by = partial(count_buckets, set(enumerate(gold)), set(enumerate(given)))
    sizes = Counter(gold)
    commonest = sorted(sizes, key=lambda label: (-sizes[label], label))
    confusion = {label: Counter[str]() for label in commonest}
    for label, guess in zip(gold, given, strict=True):
        confusion[label][guess] += 1
    return Analysis(
        by_example=tallies,
        breakdowns={
            "relation": by(lambda item: item[1], commonest),
            "distance": by(lambda item: _distance(pairs[item[0]]), _DISTANCES),
        },
        confusion={label: dict(sorted(row.items())) for label, row in confusion.items()},
    )


def _items(answers: Iterable[Iterable[Any]]) -> set[tuple[int, Any]]:
    return {(position, item) for position, answer in enumerate(answers) for item in answer}


def _distance(pair: Pair) -> str:
    first, second = pair.first.tokens, pair.second.tokens
    between = max(second[0] - first[-1], first[0] - second[-1]) - 1 if first and second else 0
    return _DISTANCES[(between > 0) + (between > 20)]

"""Hand-made features of each pair of units in a document."""

from bisect import bisect_right
from collections import Counter

from benchmark import Argument, Document, Pair, Sentence
from parsers.common.documents.syntax_features import bucket, relation

_CONTENT_LETTERS = 4
_OPENING_WORDS = 4


def pair_features(document: Document) -> list[list[str]]:
    """Each pair's features. They use the other pairs and their directions, but no label."""
    layout = _Layout(document)
    return [_also_by_direction(pair, layout.features(pair)) for pair in document.pairs]


def edge_words(pair: Pair) -> list[str]:
    """The words with which each unit opens and closes. That is where connectives stand."""
    row = []
    for side, unit in (("first", pair.first), ("second", pair.second)):
        words = unit.text.lower().split() or [""]
        row += [f"{side} opens={words[0]}", f"{side} opens with={' '.join(words[:2])}"]
        row += [f"{side} early={word}" for word in words[:_OPENING_WORDS]]
        row.append(f"{side} closes={words[-1]}")
    return _also_by_direction(pair, row)


def _also_by_direction(pair: Pair, row: list[str]) -> list[str]:
    """Add a copy of each feature joined with the direction, which changes what most mean."""
    return [*row, *(f"{pair.direction} {name}" for name in row)]


class _Layout:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.sentence_starts = [sentence.start for sentence in document.sentences]
        ends = list(map(_head_and_dependent, document.pairs))
        self.children = Counter(head for head, _ in ends)
        self.parents = Counter(dependent for _, dependent in ends)
        self.ranks = {start: i for i, start in enumerate(sorted(self.children | self.parents))}

    def features(self, pair: Pair) -> list[str]:
        first, second = pair.first, pair.second
        distance = self.ranks[_start(second)] - self.ranks[_start(first)]
        ratio = bucket(len(first.tokens)) - bucket(len(second.tokens))
        row = [
            f"direction={pair.direction}",
            f"distance={distance if abs(distance) < 4 else f'about {bucket(distance)}'}",
            f"length ratio={ratio}",
            f"overlap={bucket(len(_content_words(first) & _content_words(second)))}",
        ]
        first_sentence, second_sentence = self._sentence(first), self._sentence(second)
        if first_sentence and second_sentence:
            row.append(f"same sentence={first_sentence == second_sentence}")
            if first_sentence.speaker:
                row.append(f"same speaker={first_sentence.speaker == second_sentence.speaker}")
        for side, unit, partner in (("first", first, second), ("second", second, first)):
            row += [f"{side} {name}" for name in self._unit_features(unit, partner)]
        return row

    def _unit_features(self, unit: Argument, partner: Argument) -> list[str]:
        if not unit.tokens:
            return ["missing"]
        start, rank = _start(unit), self.ranks[_start(unit)]
        row = [
            f"length={bucket(len(unit.tokens))}",
            f"has gap={unit.tokens[-1] - start >= len(unit.tokens)}",
            f"place={5 * rank // len(self.ranks) if rank else 'first'}",
            f"children={min(self.children[start], 4)}",
            f"parents={min(self.parents[start], 3)}",
        ]
        if sentence := self._sentence(unit):
            tokens, inside = self.document.tokens, set(unit.tokens)
            tops = [tokens[i] for i in unit.tokens if tokens[i].head not in inside]
            row.append(f"sentence={start == sentence.start} {unit.tokens[-1] == sentence.stop - 1}")
            for top in [token for token in tops if token.upos != "PUNCT"][:1]:
                row += [f"function={relation(top)}", f"head={top.upos}"]
                row.append(f"hangs from partner={top.head in partner.tokens}")
        return row

    def _sentence(self, unit: Argument) -> Sentence | None:
        if not (unit.tokens and self.sentence_starts):
            return None
        return self.document.sentences[bisect_right(self.sentence_starts, unit.tokens[0]) - 1]


def _start(unit: Argument) -> int:
    return unit.tokens[0] if unit.tokens else -1


def _head_and_dependent(pair: Pair) -> tuple[int, int]:
    first, second = _start(pair.first), _start(pair.second)
    return (second, first) if pair.direction == "1>2" else (first, second)


def _content_words(unit: Argument) -> set[str]:
    """The unit's words. Short ones count as stop words, except in Chinese and Japanese."""
    words = filter(str.isalpha, unit.text.lower().split())
    return {word for word in words if len(word) >= _CONTENT_LETTERS or word[1:] > "\u2e80"}

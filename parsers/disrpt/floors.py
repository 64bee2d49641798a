"""The trivial baselines of the DISRPT tasks."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from benchmark import Card, Context, Document
from parsers.common.documents.tags import CONNECTIVES, RELATIONS
from parsers.common.saving import SavedParser

# The marks that end a sentence in Latin, Arabic, Devanagari and full-width text.
_FINAL_MARKS = frozenset(".!?\u2026\u061f\u06d4\u0964\u3002\uff01\uff1f")
#: This key holds the label for a direction that training never saw.
_ANY = "any"


class Floor(SavedParser):
    """A baseline that learns at most a few values, which fit in JSON."""

    uses_encoder: ClassVar[bool | None] = False
    holds_words = False
    state_names = ("learned",)
    learned: Any = None

    def fit(self, train: Sequence[Document], dev: Sequence[Document], context: Context) -> None:
        """Learn nothing. A subclass may override this."""


class SentenceStarts(Floor):
    """Each sentence is one unit."""

    tasks = ("segmentation-treebanked",)
    deterministic = True
    uses_gpu = False
    card = Card(encoding="none", decoding="a unit at each sentence start", floor=True)

    def predict(self, dialogues: Sequence[Document]) -> list[list[int]]:
        return [[sentence.start for sentence in document.sentences] for document in dialogues]


class Punctuation(Floor):
    """A unit begins at the start, and after each full stop, question or exclamation mark."""

    tasks = ("segmentation-plain",)
    deterministic = True
    uses_gpu = False
    card = Card(encoding="none", decoding="a unit after each final punctuation mark", floor=True)

    def predict(self, dialogues: Sequence[Document]) -> list[list[int]]:
        return [list(_after_final_marks(document.words)) for document in dialogues]


class Lexicon(Floor):
    """Marks each phrase that was a connective at least half of the times that train has it."""

    tasks = CONNECTIVES
    holds_words = True
    deterministic = True
    uses_gpu = False
    card = Card(encoding="none", decoding="longest match in a lexicon from train", floor=True)

    def fit(self, train: Sequence[Document], dev: Sequence[Document], context: Context) -> None:
        texts = list(map(_lowered, train))
        marked = Counter(
            words[start:stop]
            for words, document in zip(texts, train, strict=True)
            for start, stop in document.connectives
        )
        seen = Counter(
            phrase
            for length in set(map(len, marked))
            for words in texts
            for start in range(len(words) - length + 1)
            if (phrase := words[start : start + length]) in marked
        )
        self.learned = sorted(
            phrase for phrase, count in marked.items() if 2 * count >= seen[phrase]
        )

    def predict(self, dialogues: Sequence[Document]) -> list[list[tuple[int, int]]]:
        phrases = set(map(tuple, self.learned))
        return [list(_longest_matches(_lowered(document), phrases)) for document in dialogues]


class Commonest(Floor):
    """Gives every pair the commonest training label."""

    tasks = (RELATIONS,)
    deterministic = True
    uses_gpu = False
    card = Card(encoding="none", labels="commonest", floor=True)

    def fit(self, train: Sequence[Document], dev: Sequence[Document], context: Context) -> None:
        counts = Counter(str(pair.label) for document in train for pair in document.pairs)
        self.learned = max(sorted(counts), key=counts.__getitem__)

    def predict(self, dialogues: Sequence[Document]) -> list[list[str]]:
        return [[self.learned] * len(document.pairs) for document in dialogues]


class ByDirection(Floor):
    """Gives every pair the commonest training label of its direction."""

    tasks = (RELATIONS,)
    deterministic = True
    uses_gpu = False
    card = Card(encoding="none", labels="commonest for the direction", floor=True)

    def fit(self, train: Sequence[Document], dev: Sequence[Document], context: Context) -> None:
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for pair in (pair for document in train for pair in document.pairs):
            for key in (pair.direction, _ANY):
                counts[key][str(pair.label)] += 1
        self.learned = {
            key: max(sorted(labels), key=labels.__getitem__) for key, labels in counts.items()
        }

    def predict(self, dialogues: Sequence[Document]) -> list[list[str]]:
        usual = self.learned[_ANY]
        return [
            [self.learned.get(pair.direction, usual) for pair in document.pairs]
            for document in dialogues
        ]


def _after_final_marks(words: Sequence[str]) -> Iterator[int]:
    is_due = True
    for index, word in enumerate(words):
        is_final = set(word) <= _FINAL_MARKS
        closes = all(unicodedata.category(character) in ("Pe", "Pf") for character in word)
        if not index or (is_due and not (is_final or closes)):
            yield index
            is_due = False
        is_due |= is_final


def _lowered(document: Document) -> tuple[str, ...]:
    return tuple(word.lower() for word in document.words)


def _longest_matches(
    words: tuple[str, ...], phrases: set[tuple[str, ...]]
) -> Iterator[tuple[int, int]]:
    lengths, start = sorted(set(map(len, phrases)), reverse=True), 0
    while start < len(words):
        matches = (phrase for n in lengths if (phrase := words[start : start + n]) in phrases)
        if length := len(next(matches, ())):
            yield start, start + length
        start += length or 1

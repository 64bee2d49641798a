"""Counts that add up over examples, and the percentages that follow from them."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Counts:
    """How many items were right, expected and given."""

    hits: int = 0
    gold: int = 0
    predicted: int = 0

    @classmethod
    def compare(cls, gold: Set[object], predicted: Set[object]) -> Self:
        """Count two sets against each other."""
        return cls(len(gold & predicted), len(gold), len(predicted))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.hits + other.hits, self.gold + other.gold, self.predicted + other.predicted
        )

    @property
    def f1(self) -> float:
        """F1 in percent; 0 where there is nothing to count."""
        return _percent(2 * self.hits, self.gold + self.predicted)

    def as_json(self) -> dict[str, float]:
        """The counts, with precision, recall and F1 in percent."""
        precision, recall = _percent(self.hits, self.predicted), _percent(self.hits, self.gold)
        return {**vars(self), "precision": precision, "recall": recall, "f1": self.f1}


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0

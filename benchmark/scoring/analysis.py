"""The counts behind a score: by example, by kind of item, and by label given."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt, PositiveInt

from benchmark.scoring.metric import Tallies

#: The numbers of hits, gold items and predicted items.
Triple = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]


class Analysis(BaseModel):
    """The counts that intervals, tests and breakdowns need, so that reports need no corpus."""

    by_example: dict[str, Tallies]
    #: Each example's statistics for the task's `other_metrics`.
    other_scorers: dict[str, Tallies] = {}
    #: The counts by breakdown, then by bucket in the order of display.
    breakdowns: dict[str, dict[str, Triple]] = {}
    #: The counts by gold label, then by the label given.
    confusion: dict[str, dict[str, NonNegativeInt]] = {}
    #: In a fold, or a corpus with near repeats: each example's group, which is resampled as one.
    groups: list[NonNegativeInt] | None = None
    #: If the examples are few and long: into how many parts `by_example` cuts each of them.
    parts: list[PositiveInt] | None = None

    def for_each_part(self, values: Sequence[int]) -> list[int]:
        """A value for each entry of `by_example`, from one for each whole example."""
        parts = self.parts or [1] * len(values)
        return [value for value, count in zip(values, parts, strict=True) for _ in range(count)]


@dataclass(frozen=True)
class Breakdown:
    """How to read and show one entry of `Analysis.breakdowns`."""

    title: str
    legend: str
    #: What the buckets are, and what is counted in them.
    axis: str
    items: str
    measure: Literal["f1", "recall", "precision"] = "f1"
    #: Whether the buckets lie on a scale, so that a plot may join them with lines.
    is_scale: bool = False


def count_buckets(
    gold: Set[Any], given: Set[Any], bucket: Callable[[Any], str], order: Iterable[str]
) -> dict[str, Triple]:
    """One breakdown's counts, from the gold items and the predicted ones of all examples."""
    hits, expected, found = (Counter(map(bucket, items)) for items in (gold & given, gold, given))
    return {name: (hits[name], expected[name], found[name]) for name in order}

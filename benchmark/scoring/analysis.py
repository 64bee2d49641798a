"""The counts behind a score: by example, by kind of item, and by label given."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import BaseModel, NonNegativeInt, model_validator

from benchmark.scoring.counts import Counts

#: Hits, gold and predicted.
Triple = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]


class Tallies(BaseModel):
    """One metric's counts, with an entry for each example."""

    hits: list[NonNegativeInt]
    gold: list[NonNegativeInt]
    predicted: list[NonNegativeInt]

    @classmethod
    def of(cls, counts: list[Counts]) -> Self:
        """From each example's counts."""
        return cls(
            hits=[one.hits for one in counts],
            gold=[one.gold for one in counts],
            predicted=[one.predicted for one in counts],
        )

    @model_validator(mode="after")
    def _has_equal_lengths(self) -> Self:
        if not len(self.hits) == len(self.gold) == len(self.predicted):
            raise ValueError("hits, gold and predicted differ in length")
        return self


class Analysis(BaseModel):
    """All that intervals, tests and breakdowns need, so that reports need no corpus."""

    by_example: dict[str, Tallies]
    #: By breakdown, then by bucket in the order of display.
    breakdowns: dict[str, dict[str, Triple]] = {}
    #: By gold label, then by the label given.
    confusion: dict[str, dict[str, NonNegativeInt]] = {}
    #: For a corpus with near repeats: each example's group, which is resampled as one.
    groups: list[NonNegativeInt] | None = None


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

"""A metric is some statistics for each example, and a function of their sums.

Intervals and tests resample the examples and apply the function again, so they fit any metric.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from benchmark.scoring.counts import Counts

Array = NDArray[np.float64]
#: A function from sums of statistics, on the last axis, to scores.
Formula = Callable[[Array], Array]


class Tallies(BaseModel):
    """One metric's statistics. Each, such as `hits`, is a list with an entry for each example."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, list[int | FiniteFloat]] = Field(init=False)

    @classmethod
    def of(cls, counts: Sequence[Counts | Mapping[str, float]]) -> Self:
        """Build the tallies from each example's statistics."""
        rows = [vars(entry) if isinstance(entry, Counts) else entry for entry in counts]
        names = rows[0] if rows else ()
        return cls(**{name: np.array([row[name] for row in rows]).tolist() for name in names})

    @classmethod
    def joined(cls, parts: Sequence["Tallies"]) -> Self:
        """Join the examples of all parts, in order. A statistic that a part lacks is 0 there."""
        columns: dict[str, list[float]] = {name: [] for part in parts for name in part.columns}
        for part in parts:
            zeros = [0] * max(map(len, part.columns.values()))
            for name, column in columns.items():
                column += part.columns.get(name, zeros)
        return cls(**columns)

    @property
    def columns(self) -> dict[str, list[float]]:
        """The statistics by name."""
        return self.__pydantic_extra__

    @property
    def totals(self) -> dict[str, Any]:
        """The sum of each statistic over the examples."""
        return {name: sum(column) for name, column in self.columns.items()}

    def formula(self, compute: Callable[[Mapping[str, Array]], Any]) -> Formula:
        """`compute` as a function of arrays of these statistics. Dividing by zero gives 0."""

        def formula(sums: Array) -> Array:
            totals = zip(self.columns, np.moveaxis(sums, -1, 0), strict=True)
            with np.errstate(divide="ignore", invalid="ignore"):
                scores = compute(defaultdict(lambda: np.zeros(()), totals))
            return np.nan_to_num(np.asarray(scores, np.float64), posinf=0, neginf=0)

        return formula


def f1(sums: Array) -> Array:
    """Micro F1 in percent, from a last axis of (hits, gold, predicted)."""
    hits, sizes = sums[..., 0], sums[..., 1:].sum(axis=-1)
    return 200 * hits / np.where(sizes > 1e-9, sizes, 1)

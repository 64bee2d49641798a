"""A system's mean over corpora. Only means over the same corpora share a table."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmark.results.rows import Row
from benchmark.scoring import significance
from benchmark.tasks import is_sample


@dataclass(frozen=True)
class Mean:
    """One system's rows, one for each corpus of its table."""

    rows: list[Row]

    @property
    def scores(self) -> list[float]:
        return [row.main_score for row in self.rows]

    @property
    def score(self) -> float:
        """The mean of the scores, in which every corpus weighs the same."""
        return statistics.fmean(self.scores)

    @property
    def interval(self) -> significance.Interval | None:
        metric = self.rows[0].main_metric
        if not all(metric in row.systems for row in self.rows):
            return None
        systems = [row.resampled(metric, row.groups) for row in self.rows]
        return significance.mean_interval(systems, formula=self.rows[0].formula(metric))

    @property
    def training_seconds(self) -> float | None:
        """The total time of the system's trainings; None if any of them is unknown."""
        models = {row.first.train: row.training_seconds for row in self.rows}
        return None if None in models.values() else sum(filter(None, models.values()))


def mean_tables(groups: Sequence[Sequence[Row]]) -> list[list[Mean]]:
    """A table for each set of corpora that a system finished, best first.

    A table holds every system that finished all of its corpora.
    """
    systems: dict[str, dict[int, Row]] = {}
    for place, rows in enumerate(groups):
        for row in rows:
            if row.is_complete:
                systems.setdefault(row.identifier, {})[place] = row
    sets = {places for rows in systems.values() for places in _sets(rows) if len(places) > 1}
    tables = []
    for places in sorted(sets, key=lambda places: (-len(places), places)):
        covering = (rows for rows in systems.values() if rows.keys() >= set(places))
        means = [Mean([rows[place] for place in places]) for rows in covering]
        tables.append(sorted(means, key=lambda mean: (-mean.score, mean.rows[0].name)))
    return tables


def _sets(rows: dict[int, Row]) -> Iterator[tuple[int, ...]]:
    """Three sets of corpora: the sample's, the real ones, and those with official results."""
    versions = Counter(row.first.test for row in rows.values())
    # A corpus that was edited between two runs must not count twice.
    names = {place: row.first.test for place, row in rows.items() if versions[row.first.test] == 1}
    official = next(iter(rows.values())).task.references.corpora
    yield tuple(place for place, name in names.items() if is_sample(name))
    yield tuple(place for place, name in names.items() if not is_sample(name))
    yield tuple(place for place, name in names.items() if name in official)

"""The settings of a sweep, ranked by their scores on dev."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from benchmark.report.table import Cell, Table
from benchmark.report.titles import corpus_title, seeds_remark, table_label
from benchmark.results.rows import Row, caveat_notes


@dataclass(frozen=True)
class Tried:
    """One combination of settings, with a row for each corpus; none if a job of it failed."""

    settings: dict[str, Any]
    rows: list[Row]

    @property
    def scores(self) -> dict[str, float]:
        """Each metric's mean over corpora and seeds."""
        first = self.rows[0].scores if self.rows else {}
        metrics = [metric for metric in first if all(metric in row.scores for row in self.rows)]
        return {metric: fmean(row.scores[metric] for row in self.rows) for metric in metrics}

    @property
    def main_score(self) -> float:
        return fmean(row.main_score for row in self.rows) if self.rows else -math.inf

    def cell(self, metric: str, is_best: bool) -> Cell:
        """The mean, and its deviation over seeds."""
        if not self.rows:
            return Cell("failed")
        seeds = zip(*(row.finished for row in self.rows), strict=True)
        means = [fmean(record.scores[metric] for record in records) for records in seeds]
        spread = f"± {stdev(means):.1f}" if any(row.spread for row in self.rows) else ""
        is_bold = is_best and metric == self.rows[0].main_metric
        return Cell(f"{self.scores[metric]:.1f}", is_bold=is_bold, after=spread)


def sweep_table(ranked: Sequence[Tried]) -> Table:
    """The sweep as a table. The first of `ranked` must be the best, and must have finished."""
    best, rows = ranked[0], [row for tried in ranked for row in tried.rows]
    first, task = best.rows[0].first, best.rows[0].task
    lines = [
        [
            *(Cell(_text(value)) for value in tried.settings.values()),
            *(tried.cell(metric, tried is best) for metric in best.scores),
        ]
        for tried in ranked
    ]
    corpora = " and ".join(dict.fromkeys(corpus_title(row.first.test) for row in best.rows))
    ranking = " or ".join(dict.fromkeys(task.metrics[row.main_metric] for row in best.rows))
    return Table(
        [*best.settings, *(task.metrics[metric] for metric in best.scores)],
        lines,
        text_columns=len(best.settings),
        title=f"Settings of {first.parser}, {first.profile.name} profile",
        caption=(
            f"Ranked by {ranking} on the dev split of {corpora}"
            f"{seeds_remark(rows)}. Of equal scores, the earlier in the grid wins."
        ),
        footnotes=caveat_notes(rows),
        label=table_label(f"sweep-{first.parser}", first),
    )


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)

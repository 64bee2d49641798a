"""Learning curves: a parser's score against the number of labelled examples that it got."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.report import plots
from benchmark.report.plots import Plot
from benchmark.report.ranked_table import named_rows
from benchmark.report.table import DASH, Cell, Table
from benchmark.report.titles import corpus_title, seeds_remark, setting_title, table_label
from benchmark.results.rows import Groups, Row, caveat_notes
from benchmark.results.store import safe_name, short_name

#: The name of a curve's plot begins with this prefix.
PLOT_PREFIX = "curve--"
#: The numbers of training and of dev examples.
_Size = tuple[int, int]


@dataclass(frozen=True)
class Curves:
    """One group's learning curves. Each is named by parser and start, and has a row per size."""

    series: dict[str, dict[_Size, Row]]

    @property
    def rows(self) -> list[Row]:
        return [row for points in self.series.values() for row in points.values()]

    @property
    def sizes(self) -> list[_Size]:
        return sorted({size for points in self.series.values() for size in points})

    @property
    def title(self) -> str:
        first = self.rows[0].first
        task = f"{first.task}, " if self.rows[0].task.suite else ""
        split = " dev" if first.split != "test" else ""
        return f"Learning curve, {setting_title(first)}{split} ({task}{first.profile.name} profile)"

    def table(self) -> Table:
        """The curves as a table, with a line for each size."""
        first, task = self.rows[0].first, self.rows[0].task
        main = self.rows[0].main_metric
        metrics = [
            metric for metric in task.summary_metrics or [main] if metric in self.rows[0].metrics
        ]

        def cell(row: Row | None) -> Cell:
            if row is None:
                return Cell(DASH)
            spread = f"± {row.spread[main]:.1f}" if row.spread else ""
            scores = " / ".join(f"{row.scores[metric]:.1f}" for metric in metrics)
            return Cell(scores, after=f"{spread} {row.mark}".strip())

        lines = [
            [
                *(Cell(f"{n:,}") for n in size),
                *(cell(points.get(size)) for points in self.series.values()),
            ]
            for size in self.sizes
        ]
        caption = (
            f"{' / '.join(task.metrics[metric] for metric in metrics)} on {first.split}"
            f"{seeds_remark(self.rows)}. Train and Dev count the labelled {task.examples} that a "
            f"model got, as the seed chose them."
        )
        if any(row.spread for row in self.rows):
            caption += f" ±: standard deviation of {task.metrics[main]} over seeds."
        return Table(
            ["Train", "Dev", *self.series],
            lines,
            text_columns=0,
            title=self.title,
            caption=caption,
            footnotes=caveat_notes(self.rows),
            label=table_label(f"curve-{task.name}-{setting_title(first)}", first),
        )

    def plot(self) -> Plot:
        """A plot of the main metric, with the sizes evenly spaced."""
        first, task = self.rows[0].first, self.rows[0].task
        data = {
            "buckets": [f"{train:,} + {dev:,}" for train, dev in self.sizes],
            "series": {
                name: [points[size].main_score if size in points else None for size in self.sizes]
                for name, points in self.series.items()
            },
            "axis": f"Labelled {task.examples} of {corpus_title(first.train)} (train + dev)",
            "measure": task.metrics[self.rows[0].main_metric],
        }
        parts = [first.task, first.profile.name, short_name(first.train), first.test, first.split]
        return Plot(safe_name(PLOT_PREFIX + "--".join(parts)), self.title, plots.lines, data)


def learning_curves(groups: Groups) -> list[Curves]:
    """The curves of each group with results of --shots. A run on all the data ends a curve."""
    found = (_series([row for row in rows if row.finished]) for rows in groups)
    return [Curves(series) for series in found if series]


def curves_beside_tables(groups: Groups) -> list[Curves]:
    """The curves with several points. Lone points would only repeat the ranked table's rows."""
    return [curves for curves in learning_curves(groups) if len(curves.rows) > len(curves.series)]


def _series(rows: Sequence[Row]) -> dict[str, dict[_Size, Row]]:
    starts = {(row.first.init.train, row.first.init.name) for row in rows if row.first.init}
    is_ambiguous = len({train for train, _ in starts}) < len(starts)

    def name(row: Row) -> str:
        init = row.first.init
        start = init and (init.name if is_ambiguous else corpus_title(init.train))
        others = [
            change for change in row.differences if not change.startswith(("init=", "shots="))
        ]
        return f"{', '.join([row.first.parser, *others])} from {start or 'scratch'}"

    series: dict[str, dict[_Size, Row]] = {}
    for shown, row in sorted(named_rows(rows), key=lambda named: named[0]):
        size = (row.first.data["train"].size, row.first.data["dev"].size)
        # A second row with the same name and size has other code, so it gets its own curve.
        key = shown if size in series.get(name(row), {}) and row.first.shots else name(row)
        series.setdefault(key, {}).setdefault(size, row)
    curves = (
        key for key, points in series.items() if any(point.first.shots for point in points.values())
    )
    return {key: series[key] for key in curves}

"""The Markdown tables that span corpora: means, and the matrix across corpora."""

from collections.abc import Sequence

from benchmark.report.means import Mean
from benchmark.report.ranking import row_names
from benchmark.report.rows import Row
from benchmark.report.text import duration, escape, paragraphs, span, table
from benchmark.tasks import get_task


def corpora_of(means: Sequence[Mean]) -> list[str]:
    """The columns of a table of means."""
    return [row.first.test for row in means[0].rows]


def means_table(means: Sequence[Mean]) -> str:
    """The best of each column is in bold."""
    columns = [[mean.score, *mean.scores] for mean in means]
    best = [round(max(column), 1) for column in zip(*columns, strict=True)]
    lines = []
    for name, mean, scores in zip(
        row_names([mean.rows[0] for mean in means]), means, columns, strict=True
    ):
        first, *cells = (
            f"**{score:.1f}**" if round(score, 1) == top else f"{score:.1f}"
            for score, top in zip(scores, best, strict=True)
        )
        first += f" {span(mean.interval)}" if mean.interval else ""
        lines.append([escape(name), first, *cells, duration(mean.cpu_seconds)])
    return table(["System", "Mean", *map(escape, corpora_of(means)), "CPU time"], lines)


def matrices(groups: Sequence[Sequence[Row]]) -> str:
    """For each system that was tested across corpora: training corpus by test corpus."""
    systems: dict[str, list[Row]] = {}
    for row in (row for rows in groups for row in rows):
        systems.setdefault(row.identifier, []).append(row)
    crossed = [rows for rows in systems.values() if not all(row.first.in_domain for row in rows)]
    names = row_names([rows[0] for rows in crossed])
    return paragraphs(*map(_matrix, names, crossed))


def _matrix(name: str, rows: list[Row]) -> str:
    metric = get_task(rows[0].first.task).main_metric
    cells: dict[tuple[str, str], list[str]] = {}
    for row in rows:  # a cell has several only if a corpus was edited between runs
        text = f"{row.scores[metric]:.1f}" if row.finished else "failed"
        shown = f"*{text}*" if row.first.in_domain else text
        cells.setdefault((row.first.train, row.first.test), []).append(shown)
    trains, tests = (sorted(set(side)) for side in zip(*cells, strict=True))
    lines = [
        [escape(train), *(" / ".join(cells.get((train, test), [])) for test in tests)]
        for train in trains
    ]
    title = f"{escape(name)}, trained on the line's corpus and tested on the column's:"
    return paragraphs(title, table(["Trained on", *map(escape, tests)], lines))

"""The Markdown tables that span corpora: means, and the matrix across corpora."""

from collections.abc import Sequence
from dataclasses import replace

from benchmark.output.text import duration, escape, paragraphs, span
from benchmark.report.ranked_table import row_names
from benchmark.report.table import Cell, Table
from benchmark.results.means import Mean
from benchmark.results.rows import Row, caveat_notes
from benchmark.tasks import is_in_domain


def corpora_of(means: Sequence[Mean]) -> list[str]:
    """The corpora that are the columns of a table of means."""
    return [row.first.test for row in means[0].rows]


def means_table(means: Sequence[Mean]) -> str:
    """A table of means, with each column's best system in bold. Variants get a second table."""
    systems = [[mean.score, *mean.scores] for mean in means if not mean.rows[0].is_variant]
    best = [round(max(column), 1) for column in zip(*systems, strict=True)]
    lines: dict[str, list[list[Cell | str]]] = {"System": [], "Variant": []}
    for name, mean in zip(row_names([mean.rows[0] for mean in means]), means, strict=True):
        is_variant, marks = mean.rows[0].is_variant, [row.mark for row in mean.rows]
        marks.insert(0, max(marks))
        first, *cells = (
            Cell(
                f"{score:.1f}",
                not is_variant and round(score, 1) == best[column],
                after=marks[column],
            )
            for column, score in enumerate([mean.score, *mean.scores])
        )
        first = replace(first, interval=span(mean.interval))
        line: list[Cell | str] = [name, first, *cells, duration(mean.training_seconds)]
        lines["Variant" if is_variant else "System"].append(line)
    headers = ["Mean", *corpora_of(means), "Training"]
    grids = [Table([kind, *headers], body).markdown() for kind, body in lines.items() if body]
    notes = caveat_notes((row for mean in means for row in mean.rows), with_setting=True)
    return paragraphs(*grids, *map(escape, notes))


def matrices(groups: Sequence[Sequence[Row]]) -> str:
    """A matrix of training corpus by test corpus for each system tested across corpora."""
    systems: dict[str, list[Row]] = {}
    for row in (row for rows in groups for row in rows):
        systems.setdefault(row.identifier, []).append(row)
    crossed = [rows for rows in systems.values() if not all(row.first.in_domain for row in rows)]
    names = row_names([rows[0] for rows in crossed])
    return paragraphs(*map(_matrix, names, crossed))


def _matrix(name: str, rows: list[Row]) -> str:
    metric = rows[0].task.main_metric
    scores: dict[tuple[str, str], list[str]] = {}
    for row in rows:  # a cell has several scores only if a corpus was edited between runs
        text = f"{row.scores[metric]:.1f} {row.mark}".strip() if row.finished else "failed"
        scores.setdefault((row.first.train, row.first.test), []).append(text)
    cells = {
        key: Cell(" / ".join(texts), is_italic=is_in_domain(*key)) for key, texts in scores.items()
    }
    trains, tests = (sorted(set(side)) for side in zip(*cells, strict=True))
    lines = [[Cell(train), *(cells.get((train, t), Cell("")) for t in tests)] for train in trains]
    title = f"{escape(name)}, trained on the line's corpus and tested on the column's:"
    return paragraphs(
        title, Table(["Trained on", *tests], lines, footnotes=caveat_notes(rows, True)).markdown()
    )

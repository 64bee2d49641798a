"""The breakdowns of one table's scores, as Markdown tables and plots."""

import math
from collections.abc import Callable, Sequence

from benchmark.output.text import count, escape, folded, paragraphs, span
from benchmark.report import plots
from benchmark.report.figures import cost_plot
from benchmark.report.plots import Plot
from benchmark.report.ranked_table import marked_names, training_time
from benchmark.report.table import Cell, Table
from benchmark.results.rows import Row, caveat_notes
from benchmark.scoring.analysis import Breakdown
from benchmark.scoring.counts import Counts

#: A function that stores a plot and returns its address, or returns None to leave the plot out.
Place = Callable[[Plot], str | None]


def render_breakdowns(rows: Sequence[Row], place: Place, level: int) -> str:
    """Every breakdown under a heading of that level; empty if no row has any."""
    if not (shown := _shown(rows)):
        return ""
    sections = {
        kind.title: _breakdown(name, kind, shown, place) for name, kind in _kinds(shown).items()
    }
    sections["Confusion matrix"] = _confusions(shown, place)
    sections["Accuracy against training cost"] = _costs(shown, place)
    return paragraphs(
        *map(escape, caveat_notes(shown.values())),
        *(f"{'#' * level} {title}\n\n{text}" for title, text in sections.items() if text),
    )


def picture(plot: Plot | None, place: Place) -> str:
    """The Markdown that shows a plot."""
    address = plot and place(plot)
    return f"![{escape(plot.title)}]({address})" if plot and address else ""


def _shown(rows: Sequence[Row]) -> dict[str, Row]:
    """The rows to break down. A variant is shown only if its parser has no ranked row."""
    plain = {row.first.parser for row in rows if row.systems and row.is_ranked}
    return {
        name: row
        for name, row in zip(marked_names(rows), rows, strict=True)
        if row.systems and row.is_complete and (row.is_ranked or row.first.parser not in plain)
    }


def breakdown_tables(rows: Sequence[Row]) -> list[Table]:
    """A table for each breakdown that all of the shown systems have."""
    shown = _shown(rows)
    tables = (breakdown_table(name, kind, shown) for name, kind in _kinds(shown).items())
    return [table for table in tables if table.lines]


def confusion_tables(rows: Sequence[Row]) -> list[Table]:
    """A table for each system that has a confusion matrix, titled with the system's name."""
    return [_confusion_table(name, row) for name, row in _shown(rows).items() if row.confusion]


def _kinds(shown: dict[str, Row]) -> dict[str, Breakdown]:
    kinds = {name: kind for row in shown.values() for name, kind in row.task.breakdowns.items()}
    return {
        name: kinds[name] for name in kinds if all(name in row.breakdowns for row in shown.values())
    }


def breakdown_table(name: str, kind: Breakdown, columns: dict[str, Row]) -> Table:
    """Each row's score in each bucket, with the number of links or units that it rests on."""
    scored = {
        bucket: [_score(row, name, bucket, kind) for row in columns.values()]
        for bucket in dict.fromkeys(
            bucket for row in columns.values() for bucket in row.breakdowns[name]
        )
    }
    scored = {bucket: line for bucket, line in scored.items() if any(size for _, size in line)}
    # Rows that share their data share their counts, except those of their own predictions.
    is_shared = all(len({size for _, size in line}) == 1 for line in scored.values())
    lines: list[list[Cell | str]] = []
    for bucket, line in scored.items():
        cells = [
            Cell(f"{score:.1f}", interval="" if is_shared else f"({size:,})") if size else Cell("")
            for score, size in line
        ]
        lines.append([bucket, f"{line[0][1]:,}", *cells] if is_shared else [bucket, *cells])
    headers = [kind.axis, kind.items, *columns] if is_shared else [kind.axis, *columns]
    counted = "predictions" if kind.measure == "precision" else kind.items.lower()
    caption = "" if is_shared else f"In brackets: the number of {counted}."
    return Table(headers, lines, title=kind.title, caption=f"{kind.legend} {caption}".strip())


def _score(row: Row, name: str, bucket: str, kind: Breakdown) -> tuple[float, int]:
    """A bucket's score, and its size in one pass over the data."""
    counts = row.breakdowns[name].get(bucket, Counts())
    size = counts.predicted if kind.measure == "precision" else counts.gold
    return counts.as_json()[kind.measure], math.ceil(size / len(row.results))


def _breakdown(name: str, kind: Breakdown, shown: dict[str, Row], place: Place) -> str:
    table = breakdown_table(name, kind, shown)
    if not (buckets := [line[0].text for line in table.cells]):
        return ""
    series = {}
    for parser, row in shown.items():
        scores = (_score(row, name, bucket, kind) for bucket in buckets)
        series[parser] = [score if size else None for score, size in scores]
    data = {"buckets": buckets, "series": series}
    data |= {"axis": kind.axis, "measure": kind.measure.capitalize()}
    plot = Plot(name, kind.title, plots.lines if kind.is_scale else plots.dots, data)
    return paragraphs(picture(plot, place), table.markdown())


def _confusions(shown: dict[str, Row], place: Place) -> str:
    best_name, best = next(iter(shown.items()))
    if not best.confusion:
        return ""
    columns, shares = _shares(best)
    data = {"rows": list(best.confusion), "columns": columns, "shares": shares}
    plot = Plot("confusion", f"Confusion matrix of {best_name}", plots.matrix, data)
    tables = [folded(name, _confusion_table(name, row).markdown()) for name, row in shown.items()]
    return paragraphs(picture(plot, place), *tables)


def _shares(row: Row) -> tuple[list[str], list[list[float]]]:
    others = {label for given in row.confusion.values() for label in given} - set(row.confusion)
    columns = [*row.confusion, *sorted(others, reverse=True)]
    return columns, [
        [100 * given[label] / max(given.total(), 1) for label in columns]
        for given in row.confusion.values()
    ]


def _confusion_table(name: str, row: Row) -> Table:
    columns, shares = _shares(row)
    # Numbers stand for the gold labels, whose names would make the table too wide to read.
    headers = [*map(str, range(1, len(shares) + 1)), *columns[len(shares) :]]
    lines = [
        [
            f"{number} {label}",
            f"{given.total() // len(row.results):,}",
            *(f"{share:.0f}" if share else "" for share in line),
        ]
        for number, ((label, given), line) in enumerate(
            zip(row.confusion.items(), shares, strict=True), 1
        )
    ]
    legend = f"{row.task.confusion_legend} Cells are in percent of their line."
    return Table(["Gold", "Count", *headers], lines, title=name, caption=legend)


def _timed(shown: dict[str, Row]) -> dict[str, Row]:
    """The rows that were trained here on a CPU, cheapest first."""
    seconds = {
        name: time
        for name, row in shown.items()
        if (time := row.training("cpu_seconds")) is not None and not row.is_trained_on_gpu
    }
    return {name: shown[name] for name in sorted(seconds, key=seconds.__getitem__)}


def _costs(shown: dict[str, Row], place: Place) -> str:
    first = next(iter(shown.values()))
    task, metric, lines, best_so_far = first.task, first.main_metric, [], -math.inf
    for name, row in _timed(shown).items():
        score = row.scores[metric]
        lines.append(
            [
                name,
                training_time(row),
                count(row.training("parameters")),
                f"{score:.1f} {span(row.intervals[metric])}".strip(),
                "yes" if score > best_so_far else "",
            ]
        )
        best_so_far = max(best_so_far, score)
    if not lines:
        return ""
    headers = ["Parser", "Training", "Parameters", task.metrics[metric], "Above all cheaper ones"]
    legend = (
        "Rows trained on a GPU or elsewhere are left out, and the plot leaves out the baseline."
    )
    plotted = [(name, row) for name, row in _timed(shown).items() if not row.first.card.floor]
    plot = cost_plot("Accuracy against training cost", plotted) if len(plotted) > 1 else None
    return paragraphs(legend, picture(plot, place), Table(headers, lines).markdown())

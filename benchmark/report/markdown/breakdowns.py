"""One table's scores taken apart, as Markdown tables and plots."""

import math
from collections.abc import Callable, Sequence

from benchmark.output.text import count, duration, escape, folded, paragraphs, span
from benchmark.report import plots
from benchmark.report.overview import cost_plot
from benchmark.report.plots import Plot
from benchmark.report.ranked_table import marked_names
from benchmark.report.table import Table
from benchmark.results.rows import Row, caveat_notes
from benchmark.scoring.analysis import Breakdown
from benchmark.scoring.counts import Counts

#: Puts a plot somewhere, and returns its address; or None to leave it out.
Place = Callable[[Plot], str | None]


def render_breakdowns(rows: Sequence[Row], place: Place, level: int) -> str:
    """Every breakdown under a heading of that level; empty if no row has any."""
    shown, task = _shown(rows), rows[0].task
    if not shown:
        return ""
    sections = {
        kind.title: _breakdown(name, kind, shown, place)
        for name, kind in task.breakdowns.items()
        if all(name in row.breakdowns for row in shown.values())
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
    """Variants would crowd the plots, so they appear only for a parser that has no other row."""
    plain = {row.first.parser for row in rows if row.systems and row.is_ranked}
    return {
        name: row
        for name, row in zip(marked_names(rows), rows, strict=True)
        if row.systems and row.is_complete and not (row.is_variant and row.first.parser in plain)
    }


def _breakdown(name: str, kind: Breakdown, shown: dict[str, Row], place: Place) -> str:
    first = next(iter(shown.values()))
    sizes = {
        bucket: counts.gold // len(first.results)
        for bucket, counts in first.breakdowns[name].items()
        if counts.gold or kind.measure == "precision"
    }
    series = {
        parser: [bucket_score(row.breakdowns[name].get(bucket, Counts()), kind) for bucket in sizes]
        for parser, row in shown.items()
    }
    lines = [
        [bucket, f"{size:,}", *("" if one is None else f"{one:.1f}" for one in values)]
        for (bucket, size), *values in zip(sizes.items(), *series.values(), strict=True)
    ]
    if not lines:
        return ""
    data = {"buckets": [f"{bucket} ({size:,})" for bucket, size in sizes.items()], "series": series}
    data |= {"axis": f"{kind.axis} ({kind.items.lower()})", "measure": kind.measure.capitalize()}
    plot = Plot(name, kind.title, plots.lines if kind.is_scale else plots.dots, data)
    headers = [kind.axis, kind.items, *shown]
    return paragraphs(kind.legend, picture(plot, place), Table(headers, lines).markdown())


def bucket_score(counts: Counts, kind: Breakdown) -> float | None:
    """None where there is nothing to measure."""
    is_defined = counts.predicted if kind.measure == "precision" else counts.gold
    return counts.as_json()[kind.measure] if is_defined else None


def _confusions(shown: dict[str, Row], place: Place) -> str:
    best_name, best = next(iter(shown.items()))
    if not best.confusion:
        return ""
    columns, shares = _shares(best)
    data = {"rows": list(best.confusion), "columns": columns, "shares": shares}
    plot = Plot("confusion", f"Confusion matrix of {best_name}", plots.matrix, data)
    legend = f"{best.task.confusion_legend} Cells are in percent of their line."
    tables = [folded(name, _confusion_table(row)) for name, row in shown.items()]
    return paragraphs(legend, picture(plot, place), *tables)


def _shares(row: Row) -> tuple[list[str], list[list[float]]]:
    others = {label for given in row.confusion.values() for label in given} - set(row.confusion)
    columns = [*row.confusion, *sorted(others, reverse=True)]
    return columns, [
        [100 * given[label] / max(given.total(), 1) for label in columns]
        for given in row.confusion.values()
    ]


def _confusion_table(row: Row) -> str:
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
    return Table(["Gold", "Count", *headers], lines).markdown()


def _timed(shown: dict[str, Row]) -> dict[str, Row]:
    """Those trained here on a CPU, cheapest first."""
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
                duration(row.training("cpu_seconds")),
                count(row.training("parameters")),
                f"{score:.1f} {span(row.intervals[metric])}".strip(),
                "yes" if score > best_so_far else "",
            ]
        )
        best_so_far = max(best_so_far, score)
    if not lines:
        return ""
    headers = ["Parser", "CPU time", "Parameters", task.metrics[metric], "Above all cheaper ones"]
    legend = (
        "Rows trained on a GPU or elsewhere are left out, and the plot leaves out the baseline."
    )
    plotted = {name: row for name, row in _timed(shown).items() if not row.first.card.floor}
    plot = cost_plot("Accuracy against training cost", plotted) if len(plotted) > 1 else None
    return paragraphs(legend, picture(plot, place), Table(headers, lines).markdown())

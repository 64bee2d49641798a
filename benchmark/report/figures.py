"""The figures of whole tables: scores with their intervals, and scores against cost."""

from collections.abc import Iterable

from benchmark.report import plots
from benchmark.report.plots import Plot
from benchmark.report.ranked_table import marked_names
from benchmark.report.summary import Summary, summaries
from benchmark.results.rows import Groups, Row, group_title
from benchmark.tasks import JOIN


def scores_plot(summary: Summary) -> Plot | None:
    """A plot with a panel for each setting. It omits baselines, which would squeeze the scale."""
    lines = {
        name: {place: row for place, row in line.items() if row.is_complete}
        for name, line in summary.shown.items()
        if not any(row.first.card.floor for row in line.values())
    }
    panels = {
        header: {name: _with_interval(line[place]) for name, line in lines.items() if place in line}
        for place, header in enumerate(summary.headers)
    }
    if sum(map(bool, lines.values())) < 2:
        return None
    title = f"{summary.metric_name}, with its 95% interval"
    shown = {header: points for header, points in panels.items() if points}
    return Plot("scores", title, plots.intervals, {"names": list(lines), "panels": shown})


def score_against_cost(groups: Groups) -> Plot | None:
    """A plot for the setting with the most training times; None if no system has a time."""
    ordered = [rows for summary in summaries(groups) for rows in summary.columns]
    timed = [
        [
            row
            for row in rows
            if row.is_ranked and row.is_complete and row.training_seconds is not None
        ]
        for rows in ordered or [rows for rows in groups if JOIN not in rows[0].first.train]
    ]
    if not (rows := max(timed, key=len, default=[])):
        return None
    title = f"Score against training cost: {group_title(rows[0].first)}"
    return cost_plot(title, zip(marked_names(rows), rows, strict=True))


def cost_plot(title: str, named: Iterable[tuple[str, Row]]) -> Plot:
    """A plot of each row's main metric against its training time."""
    points = {}
    for name, row in named:
        label = f"{name} (GPU)" if row.is_trained_on_gpu else name
        points[label] = [max(row.training_seconds or 0, 0.1), *_with_interval(row)]
        y_label = f"{row.metrics[row.main_metric]}, with its 95% interval"
    data = {"points": points, "x_label": "Training time", "y_label": y_label}
    return Plot("cost", title, plots.costs, data)


def _with_interval(row: Row) -> list[float]:
    return [row.main_score, *(row.intervals.get(row.main_metric) or [row.main_score] * 2)]

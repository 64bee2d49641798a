"""What a leaderboard opens with: the summaries, a suite's overview, and the plot of costs."""

import math
from collections.abc import Iterable, Mapping
from statistics import fmean

from benchmark.report import plots
from benchmark.report.plots import Plot
from benchmark.report.ranked_table import marked_names, row_names
from benchmark.report.stand_ins import is_tuned
from benchmark.report.summary import sections, summaries
from benchmark.report.summary_table import systems_table
from benchmark.report.table import DASH, Cell, Table
from benchmark.report.titles import profile_title, scored_on, seeds_remark, table_label
from benchmark.results.rows import Groups, Row, caveat_notes, group_title
from benchmark.tasks import JOIN, registered_tasks

_INCOMPLETE = "incomplete"


def suite_groups(groups: Groups) -> Groups:
    """The rows that a suite's overview shows: systems, tested on the corpus that they learned."""
    own = (
        rows for rows in groups if rows[0].task.suite and rows[0].first.train == rows[0].first.test
    )
    return list(filter(None, ([row for row in rows if not row.is_variant] for rows in own)))


def suite_overviews(groups: Groups) -> list[Table]:
    """One for each suite, profile and split that has results in domain."""
    return list(map(_overview, sections(suite_groups(groups))))


def summary_tables(groups: Groups) -> list[Table]:
    """Every summary that has a system in it, then the overviews."""
    return [systems_table(one) for one in summaries(groups) if one.systems] + suite_overviews(
        groups
    )


def score_against_cost(groups: Groups) -> Plot | None:
    """For the setting in which the most systems have a training time; None if none has."""
    ordered = [rows for summary in summaries(groups) for rows in summary.columns]
    timed = [
        [
            row
            for row in rows
            if (is_tuned(row) or not row.is_variant)
            and row.is_complete
            and row.training("wall_seconds") is not None
        ]
        for rows in ordered or [rows for rows in groups if JOIN not in rows[0].first.train]
    ]
    if not (rows := max(timed, key=len, default=[])):
        return None
    title = f"Score against training cost: {group_title(rows[0].first)}"
    return cost_plot(title, dict(zip(marked_names(rows), rows, strict=True)))


def cost_plot(title: str, rows: Mapping[str, Row]) -> Plot:
    """Each named row's main metric against its CPU time, or wall time if any ran on a GPU."""
    best, is_wall = next(iter(rows.values())), any(r.is_trained_on_gpu for r in rows.values())
    points = {
        name + " (GPU)" * row.is_trained_on_gpu: [
            max(row.training("wall_seconds" if is_wall else "cpu_seconds") or 0, 0.1),
            row.main_score,
            *(row.intervals.get(row.main_metric) or [row.main_score] * 2),
        ]
        for name, row in rows.items()
    }
    data = {"points": points, "x_label": f"{'Wall' if is_wall else 'CPU'} time of training"}
    data["y_label"] = f"{best.metrics[best.main_metric]}, with its 95% interval"
    return Plot("cost", title, plots.costs, data)


def _overview(groups: Groups) -> Table:
    first, suite = groups[0][0].first, groups[0][0].task.suite
    tasks = {task: [r for r in groups if r[0].task is task] for task in registered_tasks().values()}
    columns = {task: _means(own) for task, own in tasks.items() if own}
    names = {name for _, means in columns.values() for name in means}

    def cell(means: dict[str, float | str], name: str) -> Cell:
        if isinstance(mean := means.get(name, DASH), str):
            return Cell(mean)
        scores = [round(one, 1) for one in means.values() if not isinstance(one, str)]
        return Cell(f"{mean:.1f}", is_bold=len(scores) > 1 and round(mean, 1) == max(scores))

    def rank(name: str) -> tuple[bool, list[float], str]:
        scores = [means.get(name, DASH) for _, means in columns.values()]
        return (
            "(baseline" in name,
            [math.inf if isinstance(one, str) else -one for one in scores],
            name,
        )

    marks = {
        n: r.mark for rows in groups for n, r in zip(row_names(rows), rows, strict=True) if r.mark
    }
    metrics = dict.fromkeys(task.metrics[task.main_metric] for task in columns)
    caption = (
        f"Mean {' or '.join(metrics)} {scored_on(first)}, in domain, over the number of corpora in "
        f"brackets{seeds_remark(row for rows in groups for row in rows)}. {first.profile.note}"
    )
    if any(_INCOMPLETE in means.values() for _, means in columns.values()):
        caption = f"{caption.strip()} An incomplete system has run on only some of them."
    return Table(
        ["System", *(f"{task.title} ({size})" for task, (size, _) in columns.items())],
        [
            [Cell(name, after=marks.get(name, "")), *(cell(m, name) for _, m in columns.values())]
            for name in sorted(names, key=rank)
        ],
        title=profile_title(suite.upper(), first),
        caption=caption.strip(),
        footnotes=caveat_notes((row for rows in groups for row in rows), with_setting=True),
        label=table_label(suite, first),
    )


def _means(groups: Groups) -> tuple[int, dict[str, float | str]]:
    """Over the set of corpora that gives the most scores. Who lacks one of them has no mean."""
    systems: dict[str, dict[int, float]] = {}
    begun = set[str]()
    for place, rows in enumerate(groups):
        for name, row in zip(row_names(rows), rows, strict=True):
            scores = systems.setdefault(name, {})
            begun |= {name} if row.finished else set()
            scores |= {place: row.main_score} if row.is_complete else {}

    def yielded(places: Iterable[int]) -> int:
        return sum(len(set(places)) for one in systems.values() if one.keys() >= set(places))

    chosen = max((list(scores) for scores in systems.values()), key=yielded)
    return len(chosen), {
        name: fmean(scores[place] for place in chosen)
        if scores and scores.keys() >= set(chosen)
        else (_INCOMPLETE if name in begun else "failed")
        for name, scores in systems.items()
    }

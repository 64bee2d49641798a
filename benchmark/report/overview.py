"""What a leaderboard opens with: the summaries, a suite's overview, and the plot of costs."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from benchmark.data.catalogue import JOIN
from benchmark.harness.records import Record
from benchmark.report import plots
from benchmark.report.plots import Plot
from benchmark.report.published import PAPER_PROFILE
from benchmark.report.ranking import marked_names, row_names
from benchmark.report.rows import Row, caveat_notes, group_title, profile_key
from benchmark.report.summary import Summary, profile_title, seeds_remark, table_label
from benchmark.report.table import DASH, Cell, Table
from benchmark.tasks import TASKS, get_task

Groups = Sequence[list[Row]]
_INCOMPLETE = "incomplete"


def summaries(groups: Groups) -> list[Summary]:
    """One for each task outside a suite, profile and split. The paper's profile leads."""
    own = [rows for rows in groups if not get_task(rows[0].first.task).suite]
    return list(map(Summary, _sections(own, with_task=True)))


def suite_overviews(groups: Groups) -> list[Table]:
    """One for each suite, profile and split that has results in domain."""
    own = [
        ranked
        for rows in groups
        if get_task((first := rows[0].first).task).suite and first.train == first.test
        if (ranked := [row for row in rows if not row.is_variant])
    ]
    return list(map(_overview, _sections(own, with_task=False)))


def summary_tables(groups: Groups, with_unrun: bool = False) -> list[Table]:
    """Every summary that has a system in it, then the overviews."""
    return [one.table(with_unrun) for one in summaries(groups) if one.systems] + suite_overviews(
        groups
    )


def score_against_cost(groups: Groups) -> Plot | None:
    """For the setting in which the most systems have a training time; None if none has."""
    ordered = [rows for summary in summaries(groups) for rows in summary.columns]
    timed = [
        [row for row in rows if not row.is_variant and row.training("wall_seconds") is not None]
        for rows in ordered or [rows for rows in groups if JOIN not in rows[0].first.train]
    ]
    if not (rows := max(timed, key=len, default=[])):
        return None
    task = get_task(rows[0].first.task)
    metric, is_wall = task.main_metric, any(row.is_trained_on_gpu for row in rows)
    points = {
        name + " (GPU)" * row.is_trained_on_gpu: [
            max(row.training("wall_seconds" if is_wall else "cpu_seconds") or 0, 0.1),
            row.scores[metric],
            *row.intervals.get(metric, [row.scores[metric]] * 2),
        ]
        for name, row in zip(marked_names(rows), rows, strict=True)
    }
    data = {
        "points": points,
        "y_label": f"{task.metrics[metric]}, with its 95% interval",
        "x_label": f"{'Wall' if is_wall else 'CPU'} time of training",
    }
    title = f"Score against training cost: {group_title(rows[0].first)}"
    return Plot("cost", title, plots.costs, data)


def _sections(groups: Groups, with_task: bool) -> list[list[list[Row]]]:
    def key(record: Record) -> tuple[Any, ...]:
        task, name, *set_up = profile_key(record)
        subject = task if with_task else get_task(task).suite
        return record.split != "test", name != PAPER_PROFILE, name, subject, *set_up

    sections: dict[tuple[Any, ...], list[list[Row]]] = {}
    for rows in groups:
        sections.setdefault(key(rows[0].first), []).append(rows)
    return [sections[one] for one in sorted(sections)]


def _overview(groups: Groups) -> Table:
    first = groups[0][0].first
    by_task = {name: [rows for rows in groups if rows[0].first.task == name] for name in TASKS}
    columns = {get_task(name): _means(own) for name, own in by_task.items() if own}
    names = {name for _, means in columns.values() for name in means}

    def cell(means: dict[str, float | str], name: str) -> Cell:
        if isinstance(mean := means.get(name, DASH), str):
            return Cell(mean)
        scores = [round(one, 1) for one in means.values() if not isinstance(one, str)]
        return Cell(f"{mean:.1f}", is_bold=len(scores) > 1 and round(mean, 1) == max(scores))

    def rank(name: str) -> tuple[bool, list[float], str]:
        scores = [means.get(name, DASH) for _, means in columns.values()]
        return "(floor" in name, [1 if isinstance(one, str) else -one for one in scores], name

    marks = {
        n: r.mark for rows in groups for n, r in zip(row_names(rows), rows, strict=True) if r.mark
    }
    suite = get_task(first.task).suite
    metrics = dict.fromkeys(task.metrics[task.main_metric] for task in columns)
    caption = (
        f"Mean {' or '.join(metrics)} on {first.split}, in domain, over the number of corpora in "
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
    metric = get_task(groups[0][0].first.task).main_metric
    systems: dict[str, dict[int, float]] = {}
    for place, rows in enumerate(groups):
        for name, row in zip(row_names(rows), rows, strict=True):
            scores = systems.setdefault(name, {})
            scores |= {place: row.scores[metric]} if row.finished else {}

    def yielded(places: Iterable[int]) -> int:
        return sum(len(set(places)) for one in systems.values() if one.keys() >= set(places))

    chosen = max((list(scores) for scores in systems.values()), key=yielded)
    return len(chosen), {
        name: fmean(scores[place] for place in chosen)
        if scores and scores.keys() >= set(chosen)
        else (_INCOMPLETE if scores else "failed")
        for name, scores in systems.items()
    }

"""The tables that a leaderboard opens with: each task's summaries, and a suite's means."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from benchmark.report.bibtex import sources
from benchmark.report.ranked_table import named_rows
from benchmark.report.summary import Summary, View, sections, summaries
from benchmark.report.summary_table import systems_table
from benchmark.report.table import DASH, Cell, Table
from benchmark.report.titles import profile_title, scored_on, seeds_remark, table_label
from benchmark.results.loading import is_packaged
from benchmark.results.rows import Groups, caveat_notes
from benchmark.tasks import registered_tasks

_INCOMPLETE = "incomplete"


class Overview(NamedTuple):
    """An opening table, with the rows behind it. A suite's overview has no `summary`."""

    table: Table
    groups: Groups
    summary: Summary | None = None


def overviews(groups: Groups, view: View = View()) -> list[Overview]:  # noqa: B008
    """Every summary that has a system in it, then the tables of the suites."""
    shown = (summary for summary in summaries(groups, view) if summary.systems)
    found = [Overview(systems_table(summary), summary.groups, summary) for summary in shown]
    return found if view.columns and found else found + suite_overviews(groups)


def suite_overviews(groups: Groups) -> list[Overview]:
    """A table of means for each suite, profile and split."""
    return [Overview(_suite_table(section), section) for section in sections(suite_groups(groups))]


def leading(found: list[Overview]) -> Overview:
    """The first overview in which the user has a result of their own, or else the first of all."""
    for overview in found:
        if any(not is_packaged(row.first) for rows in overview.groups for row in rows):
            return overview
    return found[0]


def suite_groups(groups: Groups) -> Groups:
    """The rows that a suite's overview shows: systems, tested on the corpus that they learned."""
    in_domain = (
        rows for rows in groups if rows[0].task.suite and rows[0].first.train == rows[0].first.test
    )
    return list(filter(None, ([row for row in rows if not row.is_variant] for rows in in_domain)))


def _suite_table(groups: Groups) -> Table:
    first, suite = groups[0][0].first, groups[0][0].task.suite
    tasks = {task: [r for r in groups if r[0].task is task] for task in registered_tasks().values()}
    columns = {task: _means(task_groups) for task, task_groups in tasks.items() if task_groups}
    all_rows = [row for rows in groups for row in rows]
    names = {name for _, means in columns.values() for name in means}

    def cell(means: dict[str, float | str], name: str) -> Cell:
        if isinstance(mean := means.get(name, DASH), str):
            return Cell(mean)
        scores = [round(score, 1) for score in means.values() if not isinstance(score, str)]
        return Cell(f"{mean:.1f}", is_bold=len(scores) > 1 and round(mean, 1) == max(scores))

    def rank(name: str) -> tuple[bool, list[float], str]:
        scores = [means.get(name, DASH) for _, means in columns.values()]
        return (
            "(baseline" in name,
            [math.inf if isinstance(score, str) else -score for score in scores],
            name,
        )

    marks = {name: row.mark for rows in groups for name, row in named_rows(rows) if row.mark}
    metrics = dict.fromkeys(task.metrics[task.main_metric] for task in columns)
    caption = (
        f"Mean {' or '.join(metrics)} {scored_on(first)}, in domain, over the number of corpora in "
        f"brackets{seeds_remark(all_rows)}. {first.profile.note}"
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
        footnotes=caveat_notes(all_rows, with_setting=True),
        label=table_label(suite, first),
        sources=list(sources(all_rows)),
    )


def _means(groups: Groups) -> tuple[int, dict[str, float | str]]:
    """The number of corpora averaged, and each system's mean over them.

    The corpora are the set that gives the most scores. A system that lacks one has no mean.
    """
    systems: dict[str, dict[int, float]] = {}
    begun = set[str]()
    for place, rows in enumerate(groups):
        for name, row in named_rows(rows):
            scores = systems.setdefault(name, {})
            begun |= {name} if row.finished else set()
            scores |= {place: row.main_score} if row.is_complete else {}

    def yielded(places: Iterable[int]) -> int:
        return sum(
            len(set(places)) for by_corpus in systems.values() if by_corpus.keys() >= set(places)
        )

    chosen = max((list(scores) for scores in systems.values()), key=yielded)
    return len(chosen), {
        name: fmean(scores[place] for place in chosen)
        if scores and scores.keys() >= set(chosen)
        else (_INCOMPLETE if name in begun else "failed")
        for name, scores in systems.items()
    }

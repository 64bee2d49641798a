"""Results as a terminal shows them: the summaries, and the one screen with which a run ends."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from benchmark.errors import BenchmarkError
from benchmark.output.text import paragraphs
from benchmark.profiles import DEFAULT_PROFILE, SAMPLE_PROFILE
from benchmark.report.curves import learning_curves
from benchmark.report.markdown.page import render_rankings
from benchmark.report.overview import overviews, suite_overviews
from benchmark.report.summary import summaries
from benchmark.report.summary_table import systems_table, variants_table
from benchmark.report.table import Table
from benchmark.results.loading import packaged_records
from benchmark.results.output_folder import RUN_PAGE
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import Record
from benchmark.tasks import get_task, task_names
from benchmark.tasks.registry import unless_default

#: More footnotes would push the run's own results off the screen.
_MAX_FOOTNOTES = 2


def render_tables(records: Sequence[Record]) -> str:
    """The summaries and the learning curves, and before them whatever those leave out."""
    groups = ranked_groups(records)
    found = summaries(groups)
    tables = [systems_table(summary) for summary in found if summary.systems]
    tables += [overview.table for overview in suite_overviews(groups)]
    tables += [variants_table(summary) for summary in found]
    # An overview has no place for variants, or for scores across corpora.
    in_suites = (record for record in records if get_task(record.task).suite and not record.shots)
    others = [record for record in in_suites if record.is_variant or record.train != record.test]
    tables += [curves.table() for curves in learning_curves(groups)]
    shown = (table.terminal() for table in tables if table.lines)
    return paragraphs(render_rankings(others).strip() if others else "", *shown)


def render_screen(records: Sequence[Record], out: Path) -> str:
    """A run's tables and the next command. A trial run also gets the published summary."""
    task = get_task(records[0].task)
    subject = task.suite or task.name
    is_trial = records[0].profile.name in (DEFAULT_PROFILE, SAMPLE_PROFILE)
    step = ["run", "--all", *unless_default(subject, "--task"), "--profile", "cpu"]
    if not is_trial:
        step = ["leaderboard", str(out), "--with-published", "--summary"]
    return paragraphs(
        render_tables(records),
        *(
            table.terminal(with_caption=False)
            for table in (_published(subject) if is_trial else ())
        ),
        f"Intervals and details: {out / RUN_PAGE}\nNext: python -m benchmark {shlex.join(step)}",
    )


def _published(subject: str) -> list[Table]:
    """The table that this release's leaderboard leads with."""
    with suppress(BenchmarkError):  # a run must not fail if the published records are missing
        tasks = task_names(subject)
        records = packaged_records("folds", tasks) or packaged_records(tasks=tasks)
        return [
            _brief(overview.table, subject) for overview in overviews(ranked_groups(records))[:1]
        ]
    return []


def _brief(table: Table, subject: str) -> Table:
    notes = table.footnotes
    if len(notes) > _MAX_FOOTNOTES:
        command = ["leaderboard", "--with-published", "--summary", "--task", subject]
        notes = [f"All footnotes: python -m benchmark {shlex.join(command)}"]
    return replace(table, title=f"From our leaderboard: {table.title}", footnotes=notes)

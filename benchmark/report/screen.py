"""The one screen with which a run ends."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from benchmark.errors import BenchmarkError
from benchmark.harness.profile import DEFAULT_PROFILE, SAMPLE_PROFILE
from benchmark.harness.records import Record
from benchmark.report.loading import packaged_records
from benchmark.report.overview import suite_overviews, summaries, summary_tables
from benchmark.report.page import render_rankings
from benchmark.report.rendering import render
from benchmark.report.rows import ranked_groups
from benchmark.report.site import RUN_PAGE
from benchmark.report.table import Table
from benchmark.report.text import paragraphs
from benchmark.tasks import get_task


def render_screen(records: Sequence[Record], out: Path) -> str:
    """The summary of these records, under a trial's the published one, and what to do next."""
    groups = ranked_groups(records)
    tables = [
        t for one in summaries(groups) for t in (one.table(), one.variants_table()) if t.lines
    ]
    # An overview has no place for variants, or for scores across corpora.
    others = [
        record
        for record in records
        if get_task(record.task).suite and (record.variant or record.train != record.test)
    ]
    first = records[0]
    suite = get_task(first.task).suite
    is_trial = first.profile.name in (DEFAULT_PROFILE, SAMPLE_PROFILE)
    step = ["run", "--all", *(["--task", suite] if suite else []), "--profile", "cpu"]
    if not is_trial:
        step = ["leaderboard", str(out), "--with-published", "--summary"]
    screen = render(
        "screen.txt",
        own=tables + suite_overviews(groups),
        published=_full_size(suite) if is_trial else [],
        page=out / RUN_PAGE,
        next_command=shlex.join(["python", "-m", "benchmark", *step]),
    )
    return paragraphs(render_rankings(others).strip() if others else "", screen)


def _full_size(suite: str) -> list[Table]:
    """Those of this release's leaderboard that no cap has shrunk."""
    with suppress(BenchmarkError):  # a run must not fail for a copy that lacks them
        own = [one for one in packaged_records() if get_task(one.task).suite == suite]
        groups = ranked_groups(record for record in own if not record.profile.caps)
        return [
            replace(table, title=f"At full size, from our leaderboard: {table.title}")
            for table in summary_tables(groups)
        ]
    return []

"""The summary tables alone, in any format."""

import json
import logging
from collections.abc import Sequence

from benchmark.errors import BenchmarkError
from benchmark.harness.records import Record
from benchmark.report.formats.latex import latex_floats
from benchmark.report.loading import is_packaged
from benchmark.report.overview import summaries, summary_tables
from benchmark.report.page import render_opening
from benchmark.report.rows import ranked_groups
from benchmark.report.table import Table
from benchmark.tasks import get_task

log = logging.getLogger(__name__)


def render_summaries(records: Sequence[Record], kind: str) -> str:
    """`kind` is one of `leaderboard --format`. LaTeX and CSV hold one table."""
    groups = ranked_groups(records)
    if not (tables := summary_tables(groups)):
        raise BenchmarkError(
            "These results have no summary, which leaves out variants, and DISRPT scores across "
            "corpora. Leave out --summary to see them."
        )
    match kind:
        case "latex":
            return latex_floats([_one_of(tables, records)])
        case "csv":
            return _one_of(tables, records).csv()
        case "json":
            lines = [line for one in summaries(groups) for line in one.systems.values()]
            rows = [line[place] for line in lines for place in sorted(line)]
            rows += [
                row
                for group in groups
                for row in group
                if get_task(row.first.task).suite and row.first.train == row.first.test
                if not row.is_variant
            ]
            return json.dumps([row.as_json() for row in rows], indent=1) + "\n"
        case "html":
            from benchmark.report.formats.web_page import render_summary_html

            return render_summary_html(groups)
    return render_opening(groups) + "\n"


def _one_of(tables: list[Table], records: Sequence[Record]) -> Table:
    """The first in which the user has a result of their own."""
    own = summary_tables(ranked_groups(record for record in records if not is_packaged(record)))
    chosen = next((table for table in tables if own and table.label == own[0].label), tables[0])
    if others := [table.title for table in tables if table is not chosen]:
        log.info("This is: %s. --profile and --task choose: %s.", chosen.title, "; ".join(others))
    return chosen

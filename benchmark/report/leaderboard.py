"""A leaderboard, or its summary alone, in any format."""

import json
import logging
from collections.abc import Iterable, Sequence
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.output.formats import choose_format
from benchmark.output.text import escape, paragraphs
from benchmark.report import published_figures
from benchmark.report.bibtex import render_bibtex
from benchmark.report.csv import render_csv
from benchmark.report.html.page import render_html, render_summary_html
from benchmark.report.latex import all_tables, latex_floats
from benchmark.report.markdown.breakdowns import render_breakdowns
from benchmark.report.markdown.page import render_overviews, render_page
from benchmark.report.overview import Overview, leading, overviews, suite_groups
from benchmark.report.summary import View, summaries
from benchmark.report.table import Table
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import Record

FORMATS = ("markdown", "json", "csv", "latex", "html", "bibtex")
#: The formats for tables that are not rankings.
TABLE_FORMATS = ("markdown", "latex", "csv")

log = logging.getLogger(__name__)


def render_leaderboard(
    records: Sequence[Record], kind: str, with_breakdowns: bool, with_viewer: bool | None
) -> str:
    """Every table, in one of the FORMATS."""
    if with_breakdowns and kind not in ("markdown", "html", "json"):
        raise BenchmarkError(f"The format {kind} has no breakdowns. Choose markdown, html or json.")
    if with_viewer and kind != "html":
        raise BenchmarkError("Only the web page has a viewer. Add --format html.")
    match kind:
        case "json":
            return _as_json(row.as_json() for rows in ranked_groups(records) for row in rows)
        case "csv":
            return render_csv(records)
        case "latex":
            return latex_floats(all_tables(records))
        case "html":
            return render_html(records, with_viewer)
        case "bibtex":
            return render_bibtex(all_tables(records))
    if not with_breakdowns:
        return render_page(records)
    return render_page(records, lambda rows: render_breakdowns(rows, lambda plot: None, 5))


def render_summaries(records: Sequence[Record], kind: str, view: View) -> str:
    """The summaries, in one of the FORMATS. LaTeX and CSV hold one table."""
    groups = ranked_groups(records)
    if not (found := overviews(groups, view)):
        raise BenchmarkError(
            "These results have no summary, which leaves out most variants, and a suite's scores "
            "across corpora. Leave out --summary to see them."
        )
    match kind:
        case "latex":
            return latex_floats([_one_of(found)])
        case "csv":
            return _one_of(found).csv()
        case "json":
            if view.with_literature:
                raise BenchmarkError("JSON has no lines for --literature. Choose --format csv.")
            cells = [
                row.as_json() | {"published": published_figures.as_json(summary, place)}
                for summary in summaries(groups, view)
                for line in summary.shown.values()
                for place, row in sorted(line.items())
            ]
            return _as_json(
                [*cells, *(row.as_json() for rows in suite_groups(groups) for row in rows)]
            )
        case "html":
            return render_summary_html(found)
        case "bibtex":
            return render_bibtex([_one_of(found)])
    return render_overviews(found) + "\n"


def render_as(tables: Sequence[Table], kind: str) -> str:
    """The tables in one of the TABLE_FORMATS. CSV holds only the first table."""
    match choose_format(str(kind), None, TABLE_FORMATS, ""):
        case "latex":
            return latex_floats(tables)
        case "csv":
            if len(tables) > 1:
                log.info("Showing: %s. Use the filters to choose another table.", tables[0].title)
            return tables[0].csv()
    return (
        paragraphs(*(f"### {escape(table.title)}\n\n{table.markdown()}" for table in tables)) + "\n"
    )


def _as_json(rows: Iterable[dict[str, Any]]) -> str:
    return json.dumps(list(rows), indent=1) + "\n"


def _one_of(found: list[Overview]) -> Table:
    chosen = leading(found).table
    if others := [overview.table.title for overview in found if overview.table is not chosen]:
        log.info("Showing: %s. Filters choose another: %s.", chosen.title, "; ".join(others))
    return chosen

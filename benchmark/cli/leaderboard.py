"""`leaderboard`: tables from result records."""

import json
import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmark.errors import BenchmarkError
from benchmark.harness.records import Record
from benchmark.report.breakdowns import render_breakdowns
from benchmark.report.formats.latex import render_latex
from benchmark.report.formats.spreadsheet import render_csv
from benchmark.report.loading import packaged_records, require_records
from benchmark.report.page import render_page
from benchmark.report.rows import Row, group_key, ranked_groups

log = logging.getLogger(__name__)


class Format(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"
    CSV = "csv"
    LATEX = "latex"
    HTML = "html"


def leaderboard(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="DIR...", help="Folders of results.")
    ] = None,
    output_format: Annotated[Format, typer.Option("--format")] = Format.MARKDOWN,
    with_published: Annotated[
        bool, typer.Option("--with-published", help="Add the rows of our own leaderboard.")
    ] = False,
    breakdowns: Annotated[
        bool, typer.Option("--breakdowns", help="Add them to the Markdown; HTML always has them.")
    ] = False,
    no_viewer: Annotated[
        bool, typer.Option("--no-viewer", help="HTML without the viewer, so without corpus text.")
    ] = False,
) -> None:
    """Print the tables of every record below the folders."""
    if not folders and not with_published:
        raise BenchmarkError("Name a folder that `run` wrote, or pass --with-published.")
    records = require_records(folders) if folders else []
    if with_published:
        records += _published_beside(records)
    match output_format:
        case Format.JSON:
            rows = [row.as_json() for group in ranked_groups(records) for row in group]
            text = json.dumps(rows, indent=1) + "\n"
        case Format.CSV:
            text = render_csv(records)
        case Format.LATEX:
            text = render_latex(records)
        case Format.HTML:
            from benchmark.report.formats.web_page import render_html

            text = render_html(records, with_viewer=not no_viewer)
        case Format.MARKDOWN:
            text = render_page(records, supplement=_tables) if breakdowns else render_page(records)
    print(text, end="")


def _published_beside(records: list[Record]) -> list[Record]:
    published = packaged_records()
    if records and not set(map(group_key, records)) & set(map(group_key, published)):
        log.warning(
            "No published table has the profile and data of these results, so they are ranked "
            "apart. To join one, run with --profile cpu on a published corpus."
        )
    return published


def _tables(rows: list[Row]) -> str:
    return render_breakdowns(rows, lambda plot: None, level=5)

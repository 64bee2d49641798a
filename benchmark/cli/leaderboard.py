"""`leaderboard`: tables from result records."""

import json
import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmark.errors import BenchmarkError
from benchmark.files import write_atomically
from benchmark.harness.records import Record
from benchmark.report.breakdowns import render_breakdowns
from benchmark.report.formats.latex import render_latex
from benchmark.report.formats.spreadsheet import render_csv
from benchmark.report.formats.summaries import render_summaries
from benchmark.report.loading import packaged_records, require_records, with_floors
from benchmark.report.overview import score_against_cost
from benchmark.report.page import render_page
from benchmark.report.plots import KINDS
from benchmark.report.rows import Row, group_key, ranked_groups
from benchmark.report.selection import filtered

log = logging.getLogger(__name__)


class Format(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"
    CSV = "csv"
    LATEX = "latex"
    HTML = "html"


def _only(metavar: str, what: str) -> Any:
    return typer.Option(metavar=metavar, help=f"Only this {what}. Repeatable.")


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
    summary: Annotated[bool, typer.Option("--summary", help="Only the summary tables.")] = False,
    task: Annotated[list[str] | None, _only("T", "task")] = None,
    profile: Annotated[list[str] | None, _only("P", "profile")] = None,
    parser: Annotated[list[str] | None, _only("P", "parser, and the floor")] = None,
    train: Annotated[list[str] | None, _only("C", "training corpus")] = None,
    test: Annotated[list[str] | None, _only("C", "test corpus")] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also draw score against cost: .pdf, .svg or .png."),
    ] = None,
) -> None:
    """Print the tables of every record below the folders."""
    if not folders and not with_published:
        raise BenchmarkError("Name a folder that `run` wrote, or pass --with-published.")
    if plot and plot.suffix[1:].lower() not in KINDS:
        raise BenchmarkError(f"--plot cannot write {plot}. End the name in .pdf, .svg or .png.")
    records = require_records(folders) if folders else []
    if with_published:
        records += _published_beside(records)
    filters = (values or () for values in (task, profile, parser, train, test))
    records = filtered(with_floors(records), *filters)
    if plot:
        _write_plot(records, plot)
    if summary:
        print(render_summaries(records, output_format), end="")
        return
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


def _write_plot(records: list[Record], path: Path) -> None:
    plot = score_against_cost(ranked_groups(records))
    if plot is None:
        raise BenchmarkError(
            "There is nothing to plot: variants and submitted rows are left out. Add a folder "
            "with a system that ran here, or --with-published."
        )
    write_atomically(path, plot.picture(path.suffix[1:].lower()))
    log.info("Wrote %s. %s. The filters choose another table.", path, plot.title)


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

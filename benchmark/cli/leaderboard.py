"""`leaderboard` and `publish`: tables from result records."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmark.errors import BenchmarkError
from benchmark.harness.store import find_records
from benchmark.report import publishing
from benchmark.report.page import render_page
from benchmark.report.rows import ranked_groups


class Format(StrEnum):
    MARKDOWN = "markdown"
    JSON = "json"


def leaderboard(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Folders of results.")],
    output_format: Annotated[Format, typer.Option("--format")] = Format.MARKDOWN,
) -> None:
    """Print the tables of every record below the folders."""
    records = [record for folder in folders for record in find_records(folder).values()]
    if not records:
        names = ", ".join(map(str, folders))
        raise BenchmarkError(f"There is no record below {names}. Name a folder that `run` wrote.")
    if output_format is Format.JSON:
        rows = [row.as_json() for group in ranked_groups(records) for row in group]
        print(json.dumps(rows, indent=1))
    else:
        print(render_page(records), end="")


def publish(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` wrote.")],
    to: Annotated[Path, typer.Option(help="The published leaderboard.")] = Path("leaderboard"),
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite published results that differ.")
    ] = False,
) -> None:
    """Add a run's test records and predictions to a leaderboard, and rewrite its README.md."""
    print(publishing.publish(folder, to, replace))

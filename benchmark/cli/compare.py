"""`compare`: whether two parsers differ by more than chance, and where."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmark.api import compare as api
from benchmark.cli.options import AsJson, OnlyProfile, OnlyTask, OnlyTest, OnlyTrain, flag, option
from benchmark.cli.output import write_result
from benchmark.errors import BenchmarkError
from benchmark.scoring.significance import DEFAULT_SEED

_ROW = "NAME, NAME:KEY=VALUE for a variant, or published:NAME."


def compare(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of results.")],
    a: Annotated[str, typer.Argument(metavar="A", help=_ROW)],
    b: Annotated[
        str | None,
        typer.Argument(
            metavar="[B]", help="A name that DIR lacks is a published row. Default: all."
        ),
    ] = None,
    task: OnlyTask = None,
    profile: OnlyProfile = None,
    train: OnlyTrain = None,
    test: OnlyTest = None,
    top: Annotated[int, option("N", "Examples to list.", min=0)] = 5,
    seed: Annotated[int, option("N", "The seed of the resampling.")] = DEFAULT_SEED,
    group_repeats: Annotated[
        bool | None,
        flag(
            "--group-repeats/--no-group-repeats",
            "Resample near repeats together, as one. Default: on Molweni.",
        ),
    ] = None,
    by: Annotated[
        str | None, option("relation|distance|length", "Test each bucket of that breakdown.")
    ] = None,
    output_format: Annotated[
        str | None, option("markdown|latex|csv", "Print a table alone.", "--format")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Test one row against another, or against all others, in every table that holds them."""
    tables: dict[str, Any] = {"task": task, "profile": profile, "train": train, "test": test}
    if output_format and (as_json or b is None):
        raise BenchmarkError("--format prints the table of two rows. Name both, without --json.")
    options: dict[str, Any] = {"top": top, "seed": seed, "group_repeats": group_repeats, "by": by}
    found = api.compare(folder, a, b, **tables, **options)
    if output_format:
        write_result(found.table(output_format), None)
    else:
        print(json.dumps(found, indent=1) if as_json else found)

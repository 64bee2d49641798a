"""`publish` and `verify`: a leaderboard for others, and their check of it."""

from pathlib import Path
from typing import Annotated

import typer

from benchmark.cli import options
from benchmark.errors import without_controls
from benchmark.report.site import publish as publishing
from benchmark.report.site import verify as verification
from benchmark.results.selection import Scope
from benchmark.tasks import Catalogue


def publish(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="What `run` wrote. Without it, nothing is added."),
    ] = None,
    to: Annotated[Path, typer.Option(help="The published leaderboard.")] = Path("leaderboard"),
    replace: Annotated[
        bool, options.flag("--replace", "Overwrite published results that differ.")
    ] = False,
    withdraw: Annotated[
        options.Many, options.option("ROW", "Remove a row, named as for `compare`. Repeatable.")
    ] = None,
    task: options.OnlyTask = None,
    profile: options.OnlyProfile = None,
    train: options.OnlyTrain = None,
    test: options.OnlyTest = None,
) -> None:
    """Add a run's test records and predictions to a leaderboard, and rewrite its pages."""
    scope = Scope(task, profile, train, test)
    print(publishing.publish(folder, to, replace, withdraw or (), scope))


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="What `publish` or `run` wrote.")],
    corpus: Annotated[
        options.Many, options.option("FOLDER", "Where a user's corpus lies now.")
    ] = None,
) -> None:
    """Rescore every prediction, and check the records, tables and plots against the result."""
    catalogue = Catalogue()
    for reference in corpus or ():
        catalogue.name(reference)
    verdict = verification.verify(folder, catalogue)
    for line in (*verdict.remarks, *verdict.problems):
        print(without_controls(line))
    if verdict.problems:
        print(f"Not verified. Problems: {len(verdict.problems)}.")
        raise typer.Exit(options.FAILED)
    print(f"Verified. Records: {verdict.records}. Pages and plots: {verdict.pages}.")

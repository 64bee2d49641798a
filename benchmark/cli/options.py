"""Options and exit statuses that several commands share."""

from typing import Annotated

import typer

#: A job, a check or a verification failed.
FAILED = 1

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
OnlyTask = Annotated[str | None, typer.Option(metavar="T", help="Only this task's tables.")]
OnlyProfile = Annotated[str | None, typer.Option(metavar="P", help="Only this profile's tables.")]
OnlyTrain = Annotated[str | None, typer.Option(metavar="C", help="Only tables trained on it.")]
OnlyTest = Annotated[str | None, typer.Option(metavar="C", help="Only tables tested on it.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PARSER.KEY=VALUE", help="Change a setting. Repeatable."),
]

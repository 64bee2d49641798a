"""`parsers`: what is registered."""

import json
from typing import Annotated

import typer
from tabulate import tabulate

from benchmark.harness.registry import registered_parsers

app = typer.Typer(help="Show the registered parsers.", no_args_is_help=True)


@app.command("list")
def list_parsers(
    settings: Annotated[
        bool, typer.Option("--settings", help="Show what --set can change, with the defaults.")
    ] = False,
) -> None:
    """Show every registered parser."""
    rows = []
    for source in registered_parsers():
        try:
            parser = source.load()
        except (Exception, SystemExit) as error:
            rows.append([source.name, "", f"cannot be imported: {error}"])
            continue
        if not settings:
            rows.append([source.name, ", ".join(parser.tasks), parser.card.paper])
            continue
        fields = type(parser.settings).model_fields
        for key, value in parser.settings.model_dump(mode="json").items():
            rows.append([f"{source.name}.{key}", json.dumps(value), fields[key].description or ""])
    headers = ["setting", "default", "meaning"] if settings else ["parser", "tasks", "paper"]
    print(tabulate(rows, headers, disable_numparse=True))

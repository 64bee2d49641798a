"""`parsers`: list the registered ones, begin a new one, and check one."""

import json
import logging
import shlex
import tempfile
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from tabulate import tabulate

from benchmark.api.parsers import check_parser
from benchmark.cli.options import FAILED, Overrides, ParserArgument, flag, option, parse_settings
from benchmark.errors import without_controls
from benchmark.harness.config import RunConfig
from benchmark.plugins.checks import child
from benchmark.plugins.checks.runner import Result
from benchmark.plugins.inspection import ImportFailure, InspectionRequest, inspect_parser
from benchmark.plugins.registry import check_not_shadowed, registered_parsers
from benchmark.plugins.scaffold import write_plugin
from benchmark.tasks import DEFAULT_TASK
from benchmark.tasks.registry import unless_default

DEFAULT_TIMEOUT = 120.0
Timeout = Annotated[float, option("S", "Seconds until it counts as hung.", min=0.1)]

app = typer.Typer(help="List the parsers, begin a new one, or check one.", no_args_is_help=True)
log = logging.getLogger(__name__)


@app.command("list")
def list_parsers(
    settings: Annotated[
        bool, flag("--settings", "Show what --set can change, with the defaults.")
    ] = False,
    timeout: Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Show every registered parser."""
    check_not_shadowed(is_needed=True)
    rows, uses = [], Counter[tuple[str, str]]()
    for source in registered_parsers():
        found = inspect_parser(InspectionRequest(source=source), timeout)
        if isinstance(found, ImportFailure):
            rows.append([source.name, "", f"cannot be imported: {found.message}"])
            continue
        uses.update((source.name, task) for task in found.tasks)
        if not settings:
            rows.append([source.name, ", ".join(found.tasks), found.card.paper])
            continue
        defaults = found.settings | found.unrecorded
        for key, value in defaults.items():
            rows.append([f"{source.name}.{key}", json.dumps(value), found.meanings.get(key, "")])
    headers = ["setting", "default", "meaning"] if settings else ["parser", "tasks", "paper"]
    widths = None if settings else [None, 48, None]
    print(tabulate(rows, headers, disable_numparse=True, maxcolwidths=widths))
    for name in sorted({name for (name, _), count in uses.items() if count > 1}):
        log.warning("Several parsers are named %s, so none of them can run. Uninstall one.", name)


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="As my-parser, or folder/my-parser.")],
    task: Annotated[str, option("T", "What it is to predict.")] = DEFAULT_TASK,
) -> None:
    """Write a small working parser to build on, and print what --parser takes."""
    reference = write_plugin(name, task)
    print(reference)
    log.info(
        "Next:\n  discourse-bench parsers check %s\n  discourse-bench run --parser %s",
        shlex.quote(reference),
        shlex.join([reference, *unless_default(task, "--task")]),
    )


@app.command()
def check(
    parser: ParserArgument,
    overrides: Overrides = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    task: Annotated[str | None, option("T", "Default: its first.")] = None,
) -> None:
    """Test that a parser keeps the contract, on a few sample examples with a tiny encoder."""
    with tempfile.NamedTemporaryFile(prefix="parsers-check-", suffix=".log", delete=False) as file:
        log_file = Path(file.name)
    failures = 0
    try:
        config = RunConfig(parsers=[parser], settings=parse_settings(overrides), timeout=timeout)
        results = check_parser(config, task, log_file, _print)
        failures = sum(result.status == child.FAILED for result in results)
    finally:
        if not failures:
            log_file.unlink()
    if failures:
        print(f"\nFailed checks: {failures}. The tracebacks are in {log_file}")
        raise typer.Exit(FAILED)
    print(f"\n{parser} keeps the contract.")


def _print(result: Result) -> None:
    lines = [result.reason, result.advice]
    details = "".join(f"\n{'':10}{line}" for line in lines if line)
    print(without_controls(f"{result.status:8}{result.check}{details}"), flush=True)

"""`sweep`: choose settings on dev."""

import json
import logging
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmark.api.arguments import run_config
from benchmark.api.sweep import Sweep, plan_sweep, run_sweep
from benchmark.cli import options
from benchmark.cli.dry_run import describe_plan
from benchmark.cli.options import FAILED, Many, flag, option, parse_settings
from benchmark.cli.stopping import resumable
from benchmark.errors import BenchmarkError
from benchmark.profiles import DEFAULT_PROFILE
from benchmark.runtime.devices import AUTO
from benchmark.tasks import DEFAULT_TASK

log = logging.getLogger(__name__)


def sweep(
    parser: options.ParserArgument,
    grid: Annotated[list[str], option("KEY=V1,V2", "The values to try for a setting. Repeatable.")],
    more_grid: Annotated[Many, typer.Argument(hidden=True, metavar="[KEY=V1,V2]...")] = None,
    corpora: options.Corpora = None,
    profile: Annotated[
        str, option("P", "quick, cpu, folds, paper, or a .toml file.")
    ] = DEFAULT_PROFILE,
    seeds: Annotated[list[int] | None, option("N", "Repeatable.", "--seed")] = None,
    out: options.OutFolder = None,
    then_test: Annotated[bool, flag("--then-test", "Score the best settings on test.")] = False,
    test: Annotated[Many, option("C", "With --then-test: on this corpus. Repeatable.")] = None,
    overrides: options.Overrides = None,
    task: Annotated[str, option("T", "What the parser predicts.")] = DEFAULT_TASK,
    encoder: options.Encoder = None,
    device: options.Device = AUTO,
    precision: options.Precision = AUTO,
    jobs: options.Jobs = None,
    scheduler: Annotated[str | None, option("ADDRESS", "A Dask cluster to run on.")] = None,
    timeout: Annotated[float | None, option("S", "Fail a job after this.", min=0.1)] = None,
    deadline: options.Deadline = None,
    init: options.Init = None,
    label_map: options.LabelMap = None,
    resegment: options.Resegment = None,
    dry_run: Annotated[
        bool, flag("--dry-run", "List the jobs on dev, and which are reused.")
    ] = False,
) -> None:
    """Score every combination of some settings on dev, and print them ranked."""
    config = run_config(locals(), parsers=parser, settings=parse_settings(overrides))
    values = _parse_grid([*grid, *(more_grid or ())])
    if dry_run:
        print(describe_plan(plan_sweep(config, values, then_test)[0]))
        return

    def show(found: Sweep) -> None:
        print(f"\n{found!r}", flush=True)

    with resumable():
        found = run_sweep(config, values, then_test, device, jobs, scheduler, show)
    if found.test is None:
        log.info("To score only the best on test, repeat the command with --then-test.")
    else:
        print(f"\n{found.test!r}")
        folder = str(out or Path("runs", found.tried[0].rows[0].first.profile.name))
        words = ["compare", folder, found.name, found.tried[0].rows[0].task.baseline or "OTHER"]
        log.info("Next: python -m benchmark %s", shlex.join(words))
    if found.dev.failures or (found.test and found.test.failures):
        raise typer.Exit(FAILED)


def _parse_grid(texts: Sequence[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for text in texts:
        name, _, listed = text.partition("=")
        values = [value.strip() for value in listed.split(",")]
        if listed.lstrip().startswith(("[", "{", '"')):  # a JSON value may itself hold commas
            with suppress(ValueError):
                values = json.loads(f"[{listed}]")
        if not name.strip() or "" in values:
            raise BenchmarkError(f"Cannot read --grid {text}. Write KEY=V1,V2, as window=2,4.")
        # The key may begin with the parser's name, as in --set.
        grid.setdefault(name.strip().rpartition(".")[2].replace("-", "_"), []).extend(values)
    return grid

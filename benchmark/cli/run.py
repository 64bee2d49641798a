"""`run`: train, test and write the tables."""

from typing import Annotated

import typer

from benchmark.api.arguments import run_config
from benchmark.api.results import Results
from benchmark.api.run import plan_for, run_plan
from benchmark.cli import options
from benchmark.cli.dry_run import describe_plan
from benchmark.cli.options import FAILED, Many, flag, option, parse_settings
from benchmark.cli.stopping import resumable
from benchmark.report.terminal import render_screen
from benchmark.runtime.devices import AUTO
from benchmark.tasks import DEFAULT_TASK, registered_tasks
from benchmark.tasks.registry import task_groups

_TASKS = ", ".join([*registered_tasks(), *task_groups()])


def run(
    all_parsers: Annotated[bool, flag("--all", "Every registered parser.")] = False,
    parsers: Annotated[
        Many, option("P", "A name, or file.py:Class. Repeatable.", "--parser")
    ] = None,
    corpora: options.Corpora = None,
    profile: Annotated[
        str | None, option("P", "quick (the default), cpu, folds, paper, sample, or a .toml file.")
    ] = None,
    seeds: Annotated[
        list[int] | None, option("N", "Repeatable. With folds: only fold N.", "--seed")
    ] = None,
    folds: options.Folds = None,
    overrides: options.Overrides = None,
    train: Annotated[
        Many, option("C[+C]", "Train on this only; a+b is both at once. Repeatable.")
    ] = None,
    test: Annotated[Many, option("C", "Test on this only. Repeatable.")] = None,
    dev_only: Annotated[
        bool, flag("--dev-only", "Score the training corpus's dev; never read test.")
    ] = False,
    task: Annotated[str, option("T", f"One of {_TASKS}.")] = DEFAULT_TASK,
    encoder: options.Encoder = None,
    no_speakers: options.NoSpeakers = False,
    device: options.Device = AUTO,
    out: options.OutFolder = None,
    jobs: options.Jobs = None,
    scheduler: Annotated[
        str | None, option("ADDRESS", "Run the jobs on this Dask cluster.")
    ] = None,
    timeout: Annotated[
        float | None, option("S", "Fail a job after so many seconds.", min=0.1)
    ] = None,
    dry_run: Annotated[bool, flag("--dry-run", "List the jobs, and which are reused.")] = False,
    precision: options.Precision = AUTO,
    deadline: options.Deadline = None,
    init: options.Init = None,
    shots: Annotated[
        list[int] | None, option("N", "Train on only N examples. Repeat it for a learning curve.")
    ] = None,
    label_map: options.LabelMap = None,
    resegment: options.Resegment = None,
) -> None:
    """Train parsers, test them in and across domains, and write the leaderboard.

    Corpora and seeds default to the profile's.
    """
    config = run_config(locals(), settings=parse_settings(overrides), may_fall_back=profile is None)
    plan = plan_for(config, device, scheduler)
    if dry_run:
        print(describe_plan(plan))
        return

    def show(results: Results) -> None:
        if results.records:
            print(f"\n{render_screen(results.records, plan.out)}")

    with resumable():
        results = run_plan(plan, device, jobs, scheduler, show)
    if results.failures:
        raise typer.Exit(FAILED)

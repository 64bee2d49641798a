"""`run`: train, test and write the tables."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from tabulate import tabulate

from benchmark.cli.options import (
    FAILED,
    Deadline,
    Device,
    Encoder,
    NoSpeakers,
    Overrides,
    Precision,
)
from benchmark.cli.stopping import resumable
from benchmark.harness.devices import AUTO, resolve_device
from benchmark.harness.execution import DeadlineReached, Failure, execute
from benchmark.harness.floors import add_floors
from benchmark.harness.jobs import Step
from benchmark.harness.plan import Plan, plan_run
from benchmark.harness.profile import DEFAULT_PROFILE
from benchmark.harness.request import RunRequest
from benchmark.report.screen import render_screen
from benchmark.report.site import write_run_page
from benchmark.tasks import DEFAULT_TASK, TASKS

_ACTIONS = {
    Step.NOTHING: "reused",
    Step.SCORE: "score (predictions reused)",
    Step.PREDICT: "predict (model reused)",
    Step.TRAIN: "train",
}

log = logging.getLogger(__name__)


def run(
    all_parsers: Annotated[bool, typer.Option("--all", help="Every registered parser.")] = False,
    parser: Annotated[
        list[str] | None,
        typer.Option(metavar="P", help="A registered name, or path/to/file.py:Class. Repeatable."),
    ] = None,
    corpus: Annotated[
        list[str] | None,
        typer.Option(metavar="C", help="A name or a folder. Repeatable; default: the profile's."),
    ] = None,
    profile: Annotated[
        str | None,
        typer.Option(metavar="P", help="quick (the default), cpu, paper, sample, or a .toml file."),
    ] = None,
    seed: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Repeatable; default: the profile's.")
    ] = None,
    overrides: Overrides = None,
    train: Annotated[
        list[str] | None,
        typer.Option(metavar="C[+C]", help="Train on this only; a+b is both at once. Repeatable."),
    ] = None,
    test: Annotated[
        list[str] | None, typer.Option(metavar="C", help="Test on this only. Repeatable.")
    ] = None,
    dev_only: Annotated[
        bool, typer.Option("--dev-only", help="Score the training corpus's dev; never read test.")
    ] = False,
    task: Annotated[
        str, typer.Option(metavar="T", help=f"One of {', '.join(TASKS)}; disrpt for the last five.")
    ] = DEFAULT_TASK,
    encoder: Encoder = None,
    no_speakers: NoSpeakers = False,
    device: Device = AUTO,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: runs/PROFILE.")] = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Jobs at a time. Default: what fits.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(metavar="S", min=0.1, help="Fail a job after so many seconds.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the jobs, and which are reused.")
    ] = False,
    precision: Precision = AUTO,
    deadline: Deadline = None,
) -> None:
    """Train parsers, test them in and across domains, and write the leaderboard."""
    if device != AUTO and scheduler is None:
        resolve_device(device)  # refuse before any download
    request = RunRequest(
        all_parsers=all_parsers,
        parsers=parser or (),
        corpora=corpus or (),
        train=train or (),
        test=test or (),
        task=task,
        profile=profile or DEFAULT_PROFILE,
        may_fall_back=profile is None,
        seeds=seed or (),
        overrides=overrides or (),
        encoder=encoder,
        no_speakers=no_speakers,
        dev_only=dev_only,
        out=out,
        timeout=timeout,
        adds_floor=True,
        precision=precision,
        deadline=deadline,
    )
    plan = plan_run(request)
    if dry_run:
        print(_describe(plan))
        return
    with resumable():
        try:
            failures = execute(plan, device, jobs, scheduler)
        except DeadlineReached as stop:
            _finish(plan, stop.failures)
            raise
        add_floors(plan.floors)
    _finish(plan, failures)
    if failures:
        raise typer.Exit(FAILED)


def _finish(plan: Plan, failures: list[Failure]) -> None:
    try:
        if (plan.out / "records").is_dir():
            _report(plan)
    finally:
        for failure in failures:
            job = failure.job
            log.error("Failed: %s. %s\n  Log: %s", job.title, failure.message, job.log_file)


def _describe(plan: Plan) -> str:
    rows = [
        [
            job.experiment.task,
            job.experiment.parser,
            job.experiment.train,
            job.experiment.seed,
            ", ".join(f"{one.corpus}:{one.split}" for one in job.evaluations),
            "resume training" if job.is_half_trained() else _ACTIONS[job.next_step()],
        ]
        for job in plan.jobs
    ]
    headers = ["task", "parser", "train", "seed", "score on", "action"]
    first = int(all(job.experiment.task == DEFAULT_TASK for job in plan.jobs))
    return f"{tabulate([row[first:] for row in rows], headers[first:])}\n\nIn {plan.out}"


def _report(plan: Plan) -> None:
    """The page covers the whole folder; the terminal shows the tables that this run is in."""
    records = write_run_page(plan.out)
    cells = {
        (job.experiment.profile.name, job.experiment.train, evaluation.signature)
        for job in plan.jobs
        for evaluation in job.evaluations
    }
    if shown := [r for r in records if (r.profile.name, r.train, r.signature) in cells]:
        print(f"\n{render_screen(shown, plan.out)}")

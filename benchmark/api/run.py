"""`run`: train parsers, test them, and write the records and the tables."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import PositiveInt

from benchmark.api.arguments import Name, Names, as_list, as_settings, library_call, run_config
from benchmark.api.results import Results
from benchmark.harness.config import ParserReference, RunConfig
from benchmark.harness.planning.plan import Plan, plan_run
from benchmark.harness.runner import DeadlineReached, Failure, add_baselines, execute
from benchmark.harness.sweep_notes import note_sweep
from benchmark.profiles import DEFAULT_PROFILE
from benchmark.report.site.pages import write_run_page
from benchmark.runtime.devices import AUTO, resolve_device
from benchmark.tasks import DEFAULT_TASK

log = logging.getLogger(__name__)


@library_call
def run(
    parsers: ParserReference | Sequence[ParserReference],
    *,
    corpora: Names = (),
    train: Names = (),
    test: Names = (),
    task: str = DEFAULT_TASK,
    profile: Name = DEFAULT_PROFILE,
    seeds: int | list[int] | None = None,
    settings: Mapping[ParserReference, Mapping[str, Any]] | None = None,
    out: Name | None = None,
    dev_only: bool = False,
    encoder: Name | None = None,
    no_speakers: bool = False,
    device: str = AUTO,
    precision: str = AUTO,
    jobs: PositiveInt | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
    deadline: float | None = None,
    init: Name | None = None,
    shots: int | list[int] | None = None,
    label_map: Name | dict[str, str] | None = None,
    folds: int | None = None,
    resegment: bool | None = None,
) -> Results:
    """Train each parser on each corpus with each seed, and score it. Finished work is reused.

    Args:
        parsers: Registered names, "file.py:Class", classes, or "all". A class from a notebook or
            a script runs in this process, and is trained again by every call.
        corpora: Names or folders to train and test on. By default, the profile's.
        train: Train on these corpora only. "stac+molweni" is one model for both.
        test: Test on these corpora only.
        task: A task's name, or that of a group such as "disrpt".
        profile: "quick", "cpu", "folds", "paper", "ready", "sample", or a .toml file.
        seeds: By default, the profile's. With folds, seed k chooses fold k.
        settings: Changes to the profile's settings, by parser: `{"one-pass": {"epochs": 2}}`.
        out: The folder for records, models and logs. By default, runs/PROFILE.
        dev_only: Score each training corpus's dev split, and never read test. Tune with this.
        encoder: A Hugging Face name or a folder, in place of the profile's.
        no_speakers: Hide who speaks.
        device: "auto", "cpu", "mps", "cuda" or "cuda:N".
        precision: "auto", "fp32" or "bf16".
        jobs: How many jobs run at a time. By default, as many as fit.
        scheduler: The address of a Dask cluster to run them on.
        timeout: Seconds after which a job fails.
        deadline: Seconds after which the run saves its work and raises a BenchmarkError. The
            same call resumes it.
        init: The name or folder of a model to fine-tune. It brings its encoder and its settings.
        shots: Train on only so many examples, which the seed chooses. Several make a curve.
        label_map: A dict or a JSON file with our names for the labels of your own corpora, and
            for those that a parser answers with.
        folds: Cross-validate over train and test together, with so many folds. A row pools them.
        resegment: Also train on copies of the dialogues in which messages are split into clauses,
            or clauses merged into turns. That helps in another domain. By default, as the profile.

    Returns:
        The tables that this run is in. A job that fails is logged and listed in `failures`; the
        others finish.

    Example:
        >>> results = benchmark.run(["maxent-mst", Mine], train="stac", profile="cpu", seeds=1)
        >>> results.rows[0]["scores"]["rooted_las"]
    """
    config = run_config(
        locals(),
        all_parsers="all" in as_list(parsers),
        parsers=[parser for parser in as_list(parsers) if parser != "all"],
        settings=as_settings(settings),
    )
    return run_plan(plan_for(config, device, scheduler), device, jobs, scheduler)


def plan_for(config: RunConfig, device: str, scheduler: str | None = None) -> Plan:
    """Plan a run, but first refuse a missing device, before anything is downloaded."""
    check_device(device, scheduler)
    return plan_run(config)


def check_device(device: str, scheduler: str | None) -> None:
    """Refuse a device that this machine lacks. A cluster's devices cannot be checked."""
    if device != AUTO and scheduler is None:
        resolve_device(device)


def run_plan(
    plan: Plan,
    device: str,
    jobs: int | None,
    scheduler: str | None,
    show: Callable[[Results], None] = lambda results: None,
) -> Results:
    """Execute a plan and rewrite its folder's page. `show` gets results even at the deadline."""
    try:
        failures = execute(plan, device, jobs, scheduler)
    except DeadlineReached as stop:
        _finish(plan, stop.failures, show)
        raise
    add_baselines(plan.baselines)
    note_sweep(plan)
    return _finish(plan, failures, show)


def _finish(plan: Plan, failures: list[Failure], show: Callable[[Results], None]) -> Results:
    """Write the page for the whole folder, and return only the tables that this run is in."""
    tables = {
        (job.experiment.profile.name, job.experiment.train, evaluation.signature)
        for job in plan.jobs
        for evaluation in job.evaluations
    }
    try:
        records = write_run_page(plan.out) if (plan.out / "records").is_dir() else []
        run_records = [
            record
            for record in records
            if (record.profile.name, record.train, record.signature) in tables
        ]
        # Earlier calls may have left rows of the same name, with other seeds.
        now = {job.source.name: job.experiment.code for job in plan.jobs if job.source.local_class}
        run_records = [
            record
            for record in run_records
            if record.code.digest == now.get(record.parser, record.code).digest
        ]
        show(results := Results(run_records, failures=failures))
        return results
    finally:
        for failure in failures:
            job = failure.job
            log.error("Failed: %s. %s\n  Log: %s", job.title, failure.message, job.log_file)

"""Runs a plan's jobs, each in its own process, so that a crash costs that job alone."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass

from benchmark.errors import BenchmarkError
from benchmark.files import explain_disk_error
from benchmark.harness.devices import AUTO, resolve_device
from benchmark.harness.encoders import encoder_folder
from benchmark.harness.jobs import Job, Step
from benchmark.harness.plan import Plan
from benchmark.harness.process import run_in_process
from benchmark.harness.progress import RunProgress
from benchmark.harness.records import read_record
from benchmark.harness.store import FAILURE_SUFFIX

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    """A job that did not finish, and why."""

    job: Job
    message: str


def execute(plan: Plan, device: str = AUTO) -> list[Failure]:
    """Run what cannot be reused. Every job is tried, whatever happened to the others."""
    steps = [job.next_step() for job in plan.jobs]
    pending = [job for job, step in zip(plan.jobs, steps, strict=True) if step != Step.NOTHING]
    if pending:
        device = resolve_device(device)
    for job, step in zip(plan.jobs, steps, strict=True):
        encoder = job.experiment.encoder
        if step == Step.TRAIN and encoder and job.experiment.parser in plan.encoder_users:
            encoder_folder(job.encoder_source, encoder.revision)
        for evaluation in job.evaluations:
            slot, needed = job.slot(evaluation), job.step_for(evaluation)
            if needed == Step.NOTHING:
                slot.failure.unlink(missing_ok=True)
            elif needed != Step.SCORE and slot.intact_record():
                log.info(
                    "%s came from other code, settings or data; it will be replaced.", slot.record
                )
    _forget_outdated_failures(plan)
    log.info("Jobs: %d to run, %d reused.", len(pending), len(plan.jobs) - len(pending))

    failures = []
    with RunProgress(len(pending)) as progress:
        for job in pending:
            progress.start_job(job.title)
            job.device = device
            message = run_in_process(job, progress)
            if message is not None:
                failures.append(Failure(job, message))
                _record_failure(job, message)
            progress.finish_job(failed=message is not None)
    return failures


def _forget_outdated_failures(plan: Plan) -> None:
    """A failure says nothing about code that has since changed, whichever variant it was."""
    current = {(job.experiment.task, job.experiment.parser): job.experiment for job in plan.jobs}
    for path in plan.out.glob(f"records/**/*{FAILURE_SUFFIX}"):
        with suppress(BenchmarkError):
            failure = read_record(path)
            now = current.get((failure.task, failure.parser))
            # A parser that could not be imported has no settings in its record.
            if now and (
                now.code.digest != failure.code.digest or (now.settings and not failure.settings)
            ):
                path.unlink(missing_ok=True)


def _record_failure(job: Job, message: str) -> None:
    """Mark the job's missing results as failed; those that it did finish stay."""
    without_paths = re.sub(r"(?<![\w.:/])(?:[A-Za-z]:\\|/)(?:[^\s/\\]+[/\\])+", "", message)
    for evaluation in job.evaluations:
        if job.step_for(evaluation) != Step.NOTHING:
            record = job.blank_record(evaluation)
            record.status, record.error = "failed", without_paths
            try:
                record.write(job.slot(evaluation).failure)
            except OSError as error:
                if explain_disk_error(error) is None:
                    raise

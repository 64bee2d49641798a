"""Runs a plan's jobs, each in its own process, so that a crash costs that job alone."""

import logging
import re
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass

from benchmark.errors import BenchmarkError
from benchmark.files import explain_disk_error
from benchmark.harness import cluster
from benchmark.harness.claims import JobQueue
from benchmark.harness.devices import AUTO
from benchmark.harness.encoders import encoder_folder
from benchmark.harness.folders import note_folders
from benchmark.harness.jobs import Job, Step
from benchmark.harness.lanes import Lane, default_lane_count, local_lanes
from benchmark.harness.plan import Plan
from benchmark.harness.process import Supervision
from benchmark.harness.progress import RunProgress
from benchmark.harness.records import read_record
from benchmark.harness.store import FAILURE_SUFFIX
from benchmark.models.bundled_code import remember_code

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    """A job that did not finish, and why."""

    job: Job
    message: str


def execute(
    plan: Plan, device: str = AUTO, jobs: int | None = None, scheduler: str | None = None
) -> list[Failure]:
    """Run what cannot be reused. Every job is tried, whatever happened to the others."""
    pending = [job for job in plan.jobs if job.next_step() != Step.NOTHING]
    with _lanes(device, jobs, scheduler, pending) as lanes:
        _prepare(plan)
        log.info("Jobs: %d to run, %d reused.", len(pending), len(plan.jobs) - len(pending))
        queue = JobQueue(pending)
        with RunProgress(len(pending)) as progress, ThreadPoolExecutor(len(lanes) or 1) as pool:
            try:
                running = [pool.submit(_work, lane, queue, plan, progress) for lane in lanes]
                wait(running, return_when=FIRST_EXCEPTION)
            finally:
                queue.stopped.set()
    failures = [failure for lane in running for failure in lane.result()]
    return sorted(failures, key=lambda failure: pending.index(failure.job))


def _lanes(
    device: str, jobs: int | None, scheduler: str | None, pending: list[Job]
) -> AbstractContextManager[list[Lane]]:
    if not pending:
        return nullcontext([])
    if scheduler is not None:
        count = min(jobs or cluster.DEFAULT_JOBS, len(pending))
        return cluster.cluster_lanes(scheduler, device, count)
    return nullcontext(local_lanes(device, min(jobs or default_lane_count(pending), len(pending))))


def _prepare(plan: Plan) -> None:
    for source in {job.source.origin: job.source for job in plan.jobs if job.source.file}.values():
        remember_code(source)
    note_folders(plan.out, {name: path for job in plan.jobs for name, path in job.folders.items()})
    for job in plan.jobs:
        encoder = job.experiment.encoder
        is_user = job.experiment.parser in plan.encoder_users
        if encoder and is_user and job.next_step() == Step.TRAIN:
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


def _work(lane: Lane, queue: JobQueue, plan: Plan, progress: RunProgress) -> list[Failure]:
    failures = []
    with closing(queue.claims()) as claims:
        for job in claims:
            display = progress.follow(job.title)
            if job.next_step() == Step.NOTHING:
                display.finish("done by another run")
                continue
            supervision = Supervision(
                on_event=display.report, should_stop=queue.stopped.is_set, timeout=plan.timeout
            )
            message = _fresh_failure(job, queue.since) or _log_import_failure(job)
            message = message or lane(job, supervision)
            if queue.stopped.is_set():
                break
            if message is not None:
                failures.append(Failure(job, message))
                _record_failure(job, message)
            display.finish("done in {time}" if message is None else "FAILED after {time}")
    return failures


def _fresh_failure(job: Job, since: float) -> str | None:
    """Why this very job failed in another command, while this one was under way."""
    for evaluation in job.evaluations:
        path = job.slot(evaluation).failure
        with suppress(OSError, BenchmarkError):
            failure = read_record(path) if path.stat().st_mtime > since else None
            if failure and failure.keys == job.keys(evaluation):
                return failure.error
    return None


def _log_import_failure(job: Job) -> str | None:
    """Its settings are unknown, so the job must not run even if the import would work now."""
    if job.import_failure is None:
        return None
    job.add_to_log(job.import_failure.log)
    return f"It cannot be imported. {job.import_failure.message}"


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

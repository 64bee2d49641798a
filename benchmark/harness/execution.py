"""Runs a plan's jobs, each in its own process, so that a crash costs that job alone."""

import logging
import re
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial

from benchmark.errors import BenchmarkError
from benchmark.files import explain_disk_error, remove_partial_files
from benchmark.harness import cluster
from benchmark.harness.claims import JobQueue
from benchmark.harness.devices import AUTO, resolve_device
from benchmark.harness.encoders import encoder_folder
from benchmark.harness.folders import check_output_folder, note_folders
from benchmark.harness.jobs import Job, Step
from benchmark.harness.lanes import Lane, lanes_for, takes
from benchmark.harness.plan import Plan
from benchmark.harness.process import SAVING_SECONDS, STOPPED, TERMINATED, Supervision
from benchmark.harness.progress import RunProgress
from benchmark.harness.records import read_record
from benchmark.harness.store import FAILURE_SUFFIX, Slot
from benchmark.models.bundled_code import remember_bundle, remember_code
from benchmark.models.description import CODE_FOLDER, DESCRIPTION_FILE

_SIGNAL_SECONDS = 2

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    """A job that did not finish, and why."""

    job: Job
    message: str


class DeadlineReached(Exception):
    """The run has saved its work and stopped."""

    def __init__(self, unfinished: list[Job], failures: list[Failure]) -> None:
        super().__init__(f"The deadline came with {len(unfinished)} jobs to go.")
        self.unfinished, self.failures = unfinished, failures


def execute(
    plan: Plan, device: str = AUTO, jobs: int | None = None, scheduler: str | None = None
) -> list[Failure]:
    """Run what cannot be reused. Every job is tried, whatever happened to the others."""
    pending = [job for job in plan.jobs if job.next_step() != Step.NOTHING]
    with ExitStack() as stack:
        lanes: list[Lane] = []
        if pending and scheduler is not None:
            count = min(jobs or cluster.DEFAULT_JOBS, len(pending))
            lanes = stack.enter_context(cluster.cluster_lanes(scheduler, device, count))
        elif pending and device != AUTO:
            resolve_device(device)  # refuse before the output is touched
        _prepare(plan)
        if pending and scheduler is None:
            # From all the jobs: threads change the rounding, and a resumed run must not differ.
            lanes = lanes_for(plan.jobs, device, jobs)
        log.info("Jobs: %d to run, %d reused.", len(pending), len(plan.jobs) - len(pending))
        failures = _run(pending, lanes, plan)
    if jobs is None and scheduler is None and min(len(lanes), len(pending)) > 1:
        failures = _retry_alone(failures, lanes[0], plan)
    failed = [failure.job for failure in failures]
    if plan.stop_at is not None and time.time() >= plan.stop_at:
        left = [job for job in pending if job not in failed and job.next_step() != Step.NOTHING]
        if left:
            raise DeadlineReached(left, failures)
    return sorted(failures, key=lambda failure: pending.index(failure.job))


def _run(jobs: list[Job], lanes: list[Lane], plan: Plan) -> list[Failure]:
    queue = JobQueue(jobs, plan.stop_at)
    patience = None if plan.stop_at is None else plan.stop_at + SAVING_SECONDS - time.time()
    with RunProgress(len(jobs)) as progress, ThreadPoolExecutor(len(lanes) or 1) as pool:
        try:
            running = [pool.submit(_work, lane, queue, plan, progress) for lane in lanes]
            wait(running, patience, return_when=FIRST_EXCEPTION)
        finally:
            queue.stopped.set()
    return [failure for lane in running for failure in lane.result()]


def _retry_alone(failures: list[Failure], lane: Lane, plan: Plan) -> list[Failure]:
    """The number of jobs at a time was our guess, so a job must not fail for it."""
    starved = [one.job for one in failures if re.search("(lack|out) of memory", one.message)]
    if not starved:
        return failures
    log.info("Memory ran short. Trying those jobs again, one at a time.")
    for job in starved:
        for evaluation in job.evaluations:
            job.slot(evaluation).failure.unlink(missing_ok=True)
    others = [failure for failure in failures if failure.job not in starved]
    return others + _run(starved, [lambda job, supervision: lane(job, supervision)], plan)


def _prepare(plan: Plan) -> None:
    check_output_folder(plan.out)
    remove_partial_files(plan.out)
    for name in ("records", "checkpoints"):
        remove_partial_files(plan.out / name, below="**/")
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
                if job.precision != AUTO:
                    _note_other_precision(slot, job.precision)
            elif needed != Step.SCORE and slot.intact_record():
                log.info(
                    "%s came from other code, files, settings or data; it will be replaced.",
                    slot.record,
                )
    _forget_outdated_failures(plan)


def _note_other_precision(slot: Slot, wanted: str) -> None:
    record = slot.intact_record()
    used = record and record.training and record.training.hardware.get("precision")
    if used and used != wanted:
        log.info("%s is reused, but ran in %s. For %s, change --out.", slot.record, used, wanted)


def _work(lane: Lane, queue: JobQueue, plan: Plan, progress: RunProgress) -> list[Failure]:
    failures = []
    with closing(queue.claims(partial(takes, lane))) as claims:
        for job in claims:
            display = progress.follow(job.title)
            if job.next_step() == Step.NOTHING:
                display.finish("done by another run")
                continue
            supervision = Supervision(
                on_event=display.report,
                should_stop=queue.stopped.is_set,
                timeout=plan.timeout,
                stop_at=plan.stop_at,
            )
            message = _fresh_failure(job, queue.since) or _log_import_failure(job)
            earlier_model = _model_stamp(job)
            message = message or lane(job, supervision)
            if job.source.file and _model_stamp(job) not in (None, earlier_model):
                remember_bundle(job.model_folder / CODE_FOLDER)
            if message == TERMINATED:  # a batch system signals every process, in any order
                queue.stopped.wait(_SIGNAL_SECONDS)
            if queue.stopped.is_set() or message == STOPPED:
                break
            if message is not None:
                failures.append(Failure(job, message))
                _record_failure(job, message)
            display.finish("done in {time}" if message is None else "FAILED after {time}")
    return failures


def _model_stamp(job: Job) -> int | None:
    description = job.model_folder / DESCRIPTION_FILE
    return description.stat().st_mtime_ns if description.exists() else None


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

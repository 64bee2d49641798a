"""Runs a plan's jobs, each in its own process, so that a crash costs that job alone."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial

from benchmark.errors import BenchmarkError
from benchmark.harness.bookkeeping import fresh_failure, prepare, record_failure
from benchmark.harness.cluster.client import DEFAULT_JOBS, cluster_executors
from benchmark.harness.execution import local
from benchmark.harness.execution.local import Executor, run_here
from benchmark.harness.execution.progress import RunProgress
from benchmark.harness.execution.queue import JobQueue
from benchmark.harness.job import Job, Step
from benchmark.harness.planning.plan import Plan
from benchmark.models.description import CODE_FOLDER, DESCRIPTION_FILE
from benchmark.plugins.bundled_code import remember_bundle
from benchmark.runtime.devices import AUTO, is_busy, resolve_device
from benchmark.runtime.process import SAVING_SECONDS, STOPPED, TERMINATED, Supervision, is_past

RESUME = "The work so far is saved; the same command resumes the rest."
_SIGNAL_SECONDS = 2

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    """A job that did not finish, and why."""

    job: Job = field(repr=False)
    message: str


class DeadlineReached(BenchmarkError):
    """The run has saved its work and stopped."""

    def __init__(self, jobs_left: int, failures: list[Failure]) -> None:
        super().__init__(f"Stopped at the deadline. Jobs left: {jobs_left}. {RESUME}")
        self.failures = failures


def execute(
    plan: Plan, device: str, jobs: int | None = None, scheduler: str | None = None
) -> list[Failure]:
    """Run what cannot be reused. Every job is tried, whatever happened to the others."""
    pending = [job for job in plan.jobs if job.next_step() != Step.NOTHING]
    in_processes = [job for job in pending if not job.source.local_class]
    with ExitStack() as stack:
        executors: list[Executor] = []
        if in_processes and scheduler is not None:
            count = min(jobs or DEFAULT_JOBS, len(in_processes))
            executors = stack.enter_context(cluster_executors(scheduler, device, count))
        elif pending and device != AUTO:
            resolve_device(device)  # refuse before the output is touched
        prepare(plan)
        if in_processes and scheduler is None:
            # Count reused jobs too: threads change the rounding, and a resumed run must not differ.
            executors = local.executors_for(plan.jobs, device, jobs)
        log.info("Jobs: %d to run, %d reused.", len(pending), len(plan.jobs) - len(pending))
        with RunProgress(len(pending)) as progress:
            failures = _run(in_processes, executors, plan, progress)
            queue = JobQueue([job for job in pending if job.source.local_class], plan.stop_at)
            here = partial(local.run_in_this_process, device=device)
            failures += _work(here, queue, plan, progress)
    if jobs is None and scheduler is None and min(len(executors), len(in_processes)) > 1:
        failures = _retry_alone(failures, executors[0], plan)
    failed = [failure.job for failure in failures]
    left = (job for job in pending if job not in failed and job.next_step() != Step.NOTHING)
    if is_past(plan.stop_at) and (unfinished := list(left)):
        raise DeadlineReached(len(unfinished), failures)
    return sorted(failures, key=lambda failure: pending.index(failure.job))


def add_baselines(jobs: Sequence[Job]) -> None:
    """Run the baselines' jobs, which are quick. Nobody asked for them, so a failure only warns."""
    for job in jobs:
        if job.next_step() != Step.NOTHING and (error := run_here(job, Supervision(), "cpu", 1)):
            log.warning("The baseline, %s, is left out. %s", job.title, error)


def _run(
    jobs: list[Job], executors: list[Executor], plan: Plan, progress: RunProgress
) -> list[Failure]:
    queue = JobQueue(jobs, plan.stop_at)
    patience = None if plan.stop_at is None else plan.stop_at + SAVING_SECONDS - time.time()
    with ThreadPoolExecutor(len(executors) or 1) as pool:
        try:
            running = [
                pool.submit(_work, executor, queue, plan, progress) for executor in executors
            ]
            wait(running, patience, return_when=FIRST_EXCEPTION)
        finally:
            queue.stopped.set()
    return [failure for future in running for failure in future.result()]


def _retry_alone(failures: list[Failure], executor: Executor, plan: Plan) -> list[Failure]:
    """Retry, one at a time, jobs that lacked memory or a GPU. We guessed how many would fit."""
    starved = [failure.job for failure in failures if is_busy(failure.message)]
    starved = [job for job in starved if not job.source.local_class]
    if not starved:
        return failures
    log.info("Memory or a GPU ran short. Trying those jobs again, one at a time.")
    for job in starved:
        for evaluation in job.evaluations:
            job.result_files(evaluation).failure.unlink(missing_ok=True)
    others = [failure for failure in failures if failure.job not in starved]
    with RunProgress(len(starved)) as progress:
        # Wrapped in `partial`, the executor takes every job, and not only those for its device.
        return others + _run(starved, [partial(executor)], plan, progress)


def _work(executor: Executor, queue: JobQueue, plan: Plan, progress: RunProgress) -> list[Failure]:
    failures = []
    with closing(queue.claims(partial(local.takes, executor))) as claims:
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
            message = fresh_failure(job, queue.since) or _log_import_failure(job)
            earlier_model = _model_stamp(job)
            message = message or executor(job, supervision)
            if job.source.file and _model_stamp(job) not in (None, earlier_model):
                remember_bundle(job.model_folder / CODE_FOLDER)
            if message == TERMINATED:  # a batch system signals every process, in any order
                queue.stopped.wait(_SIGNAL_SECONDS)
            if queue.stopped.is_set() or message == STOPPED:
                break
            if message is not None:
                failures.append(Failure(job, message))
                record_failure(job, message)
            display.finish("done in {time}" if message is None else "FAILED after {time}")
    return failures


def _model_stamp(job: Job) -> int | None:
    description = job.model_folder / DESCRIPTION_FILE
    return description.stat().st_mtime_ns if description.exists() else None


def _log_import_failure(job: Job) -> str | None:
    """Log and return a job's import error. Without settings, it must not run even if it could."""
    if job.import_failure is None:
        return None
    job.add_to_log(job.import_failure.log)
    return f"It cannot be imported. {job.import_failure.message}"

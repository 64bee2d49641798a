"""Runs a plan's jobs, each in its own process, so that a crash costs that job alone."""

import json
import logging
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmark.files import explain_disk_error
from benchmark.harness.devices import AUTO, resolve_device
from benchmark.harness.encoders import encoder_folder
from benchmark.harness.jobs import Job, Step
from benchmark.harness.plan import Plan
from benchmark.harness.progress import RunProgress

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
    if device != AUTO or any(job.experiment.encoder for job in pending):
        device = resolve_device(device)
    for job, step in zip(plan.jobs, steps, strict=True):
        encoder = job.experiment.encoder
        if step == Step.TRAIN and encoder and job.experiment.parser in plan.encoder_users:
            encoder_folder(job.encoder_source, encoder.revision)
        for evaluation in job.evaluations:
            if job.step_for(evaluation) == Step.NOTHING:
                job.slot(evaluation).failure.unlink(missing_ok=True)
    log.info("Jobs: %d to run, %d reused.", len(pending), len(plan.jobs) - len(pending))

    failures = []
    with RunProgress(len(pending)) as progress:
        for job in pending:
            progress.start_job(job.title)
            job.device = "cpu" if device == AUTO else device
            message = _run_in_process(job, progress)
            if message is not None:
                failures.append(Failure(job, message))
                _record_failure(job, message)
            progress.finish_job(failed=message is not None)
    return failures


def _run_in_process(job: Job, progress: RunProgress) -> str | None:
    """None if the job finished, and otherwise the reason."""
    job.log_file.parent.mkdir(parents=True, exist_ok=True)
    # The same search path as here, so that the worker runs the code that the plan digested.
    search_path = os.pathsep.join(entry or str(Path.cwd()) for entry in sys.path)
    environment = {**os.environ, "PYTHONPATH": search_path, "PYTHONHASHSEED": "0"}
    command = [sys.executable, "-P", "-u", "-m", "benchmark.harness.worker"]
    pipe = subprocess.PIPE
    with (
        job.log_file.open("ab") as log_file,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log_file, env=environment
        ) as child,
    ):
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            with suppress(BrokenPipeError):
                os.write(child.stdin.fileno(), job.model_dump_json().encode() + b"\n")
            for line in child.stdout:
                event = json.loads(line) if line.startswith(b"{") else {}
                if "stage" in event:
                    progress.update(event["stage"], event["done"], event["total"])
                elif "error" in event or "finished" in event:
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(timeout=30)
                    return str(event["error"]) if "error" in event else None
            return _explain_exit(child.wait())
        finally:
            child.kill()


def _explain_exit(status: int) -> str:
    if status == -9:
        return (
            "The job's process was killed, most likely for lack of memory. Close other programs or "
            "lower the parser's memory settings, then repeat the command to resume."
        )
    cause = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"status {status}"
    return f"The job's process ended early ({cause})."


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

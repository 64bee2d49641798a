"""What a job would cost, as `--dry-run` shows it. A plugin's code gets a process of its own."""

import logging
import tempfile
from pathlib import Path
from typing import Any

from benchmark.files import as_json
from benchmark.harness.execution.run_job import JobRun
from benchmark.harness.job import Job, Step
from benchmark.runtime.child import Channel
from benchmark.runtime.process import Supervision, call_in_process

log = logging.getLogger(__name__)


def estimate(job: Job, timeout: float | None = None) -> dict[str, int]:
    """Return a job's estimated cost: empty if its parser has no `estimate` or nothing to do."""
    if not job.can_estimate or job.next_step() < Step.PREDICT:
        return {}
    with tempfile.TemporaryDirectory() as folder:
        supervision = Supervision(timeout=timeout)
        outcome = call_in_process(_estimate, as_json(job), Path(folder, "log"), supervision)
    if outcome.error is not None:
        log.warning("There is no estimate for %s. %s", job.title, outcome.error)
    return dict(outcome.result or {})


def _estimate(job: Any, channel: Channel) -> dict[str, int]:
    run = JobRun(Job.model_validate(job), channel.progress)
    channel.secrets = run.calls.secrets
    return run.estimate()

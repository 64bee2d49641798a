"""Puts a task's floor into the tables that lack it, so that every score has a scale."""

import logging
from collections.abc import Sequence

from benchmark.harness.jobs import Job, Step
from benchmark.harness.lanes import run_here
from benchmark.harness.process import Supervision

log = logging.getLogger(__name__)


def add_floors(jobs: Sequence[Job]) -> None:
    """Each takes a moment. Nobody asked for them, so a failure is only a notice."""
    for job in jobs:
        if job.next_step() != Step.NOTHING and (error := run_here(job, Supervision(), "cpu", 1)):
            log.warning("The floor, %s, is left out. %s", job.title, error)

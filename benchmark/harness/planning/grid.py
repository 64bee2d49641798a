"""The plan of a sweep: one parser with every combination of some settings."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.harness.config import RunConfig
from benchmark.harness.job import Job
from benchmark.harness.planning.plan import Plan, plan_run

#: The values to try, by setting.
Grid = Mapping[str, Sequence[Any]]
MAX_SETTINGS = 1000


@dataclass(frozen=True)
class Trial:
    """One combination of the grid, and the jobs that score it on dev."""

    config: RunConfig
    jobs: list[Job]


def plan_grid(config: RunConfig, name: str, grid: Grid) -> tuple[Plan, list[Trial]]:
    """Plan all trials of the parser `name` together, so that their jobs run side by side."""
    fixed = config.settings.get(name, {})
    _check(grid, fixed)
    trials: dict[str, Trial] = {}
    plans = []
    with _each_notice_once():
        for values in product(*grid.values()):
            settings = {**fixed, **dict(zip(grid, values, strict=True))}
            trial_config = replace(config, settings={**config.settings, name: settings})
            plans.append(plan_run(replace(trial_config, dev_only=True, test=())))
            jobs = plans[-1].jobs
            if failure := jobs[0].import_failure:
                raise BenchmarkError(f"{name} cannot be imported. {failure.message}")
            for key in grid.keys() - jobs[0].experiment.settings.keys():
                raise BenchmarkError(
                    f"{name}.{key} is a secret, or changes no result, so no record holds it. "
                    "Take it out of the grid."
                )
            share_code(jobs, plans[0].jobs[0])
            # Two spellings of a value, such as 2 and 2.0, are one trial.
            trials.setdefault(
                str([job.experiment.settings for job in jobs]), Trial(trial_config, jobs)
            )
    seeds = list(dict.fromkeys(job.experiment.seed for job in plans[0].jobs))
    jobs = [job for trial in trials.values() for job in trial.jobs]
    jobs.sort(key=lambda job: seeds.index(job.experiment.seed))
    return replace(plans[0], jobs=jobs, settings_tried=len(trials)), list(trials.values())


def share_code(jobs: Sequence[Job], first: Job) -> None:
    """Give the jobs the code digest of `first`. A class without a file gets a new one per plan."""
    for job in jobs if first.source.local_class else ():
        job.experiment.code = first.experiment.code


def _check(grid: Grid, fixed: Mapping[str, Any]) -> None:
    if not grid or not all(grid.values()):
        raise BenchmarkError("A sweep needs values for each setting, as in --grid window=2,4.")
    for key in grid.keys() & fixed.keys():
        raise BenchmarkError(f"{key} is both in the grid and among the fixed settings. Keep one.")
    if (size := math.prod(map(len, grid.values()))) > MAX_SETTINGS:
        raise BenchmarkError(
            f"The grid has {size:,} combinations, over the limit of {MAX_SETTINGS:,}. Try fewer."
        )


@contextmanager
def _each_notice_once() -> Iterator[None]:
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        count = len(said)
        said.add(record.getMessage())
        return len(said) > count

    names = [name for name in logging.root.manager.loggerDict if name.startswith("benchmark.")]
    for name in names:
        logging.getLogger(name).addFilter(is_new)
    try:
        yield
    finally:
        for name in names:
            logging.getLogger(name).removeFilter(is_new)

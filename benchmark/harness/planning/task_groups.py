"""Splits a run for several tasks, such as `--task disrpt`, into a config for each task."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.harness.config import RunConfig
from benchmark.tasks import JOIN, Catalogue
from benchmark.tasks.splits import tasks_of

_CORPUS_FIELDS = ("corpora", "train", "test")


def split_by_task(config: RunConfig, tasks: Iterable[str]) -> list[RunConfig]:
    """Return a config for each task that has some of the named corpora. Refuse an unused one."""
    parts = []
    for task in tasks:
        named = {key: names for key in _CORPUS_FIELDS if (names := getattr(config, key))}
        kept: Any = {
            key: [name for name in names if task in _tasks_of(name)] for key, names in named.items()
        }
        if all(kept.values()):
            parts.append(replace(config, task=task, **kept))
    used = {name for part in parts for key in _CORPUS_FIELDS for name in getattr(part, key)}
    for reference in (*config.corpora, *config.train, *config.test):
        if reference not in used:
            raise BenchmarkError(
                f"No task of {config.task} fits {reference} together with the run's parsers and "
                f"other corpora. It has gold data for: {', '.join(_tasks_of(reference)) or 'none'}."
            )
    return parts


def _tasks_of(reference: str) -> list[str]:
    catalogue = Catalogue()
    first, *others = (
        tasks_of(catalogue.get(name)) for name in catalogue.name(reference).split(JOIN)
    )
    return [task for task in first if all(task in other for other in others)]

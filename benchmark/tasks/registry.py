"""The tasks by name: our own families, and those of installed plugins."""

import logging
import pkgutil
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from benchmark.data.corpora.manifest import Corpus
from benchmark.errors import BenchmarkError
from benchmark.suggestions import unknown_name
from benchmark.tasks.base import Task

ENTRY_POINT_GROUP = "discourse_bench.tasks"
DEFAULT_TASK = "dialogue"
_BUILT_IN = [f"benchmark.tasks.{family}:TASKS" for family in ("dialogue", "threads", "disrpt")]

log = logging.getLogger(__name__)


@cache
def registered_tasks() -> dict[str, Task[Any, Any]]:
    """Return every task, in the order of the leaderboard's pages. Skip a broken plugin."""
    tasks = {task.name: task for place in _BUILT_IN for task in pkgutil.resolve_name(place)}
    for place in sorted({point.value for point in entry_points(group=ENTRY_POINT_GROUP)}):
        try:
            added = {task.name: task for task in pkgutil.resolve_name(place)}
            if taken := sorted(added.keys() & tasks.keys()):
                raise ValueError(f"another task is named {taken[0]}")
            for task in added.values():  # a fault in its files must not stop every command
                task.corpora(), task.references, task.metrics[task.main_metric]
            tasks |= added
        except Exception as error:
            log.warning("The tasks of %s are left out (%r). Mend or uninstall it.", place, error)
    return tasks


def task_groups() -> dict[str, list[str]]:
    """Return the tasks of each suite and group, with a suite before its groups."""
    groups: dict[str, list[str]] = {}
    for task in registered_tasks().values():
        for group in filter(None, (task.suite, task.group)):
            groups.setdefault(group, []).append(task.name)
    return groups


def get_task(name: str) -> Task[Any, Any]:
    """Return the task of that name, or raise an error that lists the names.

    Example:
        >>> get_task("dialogue").main_metric
        'rooted_las'
    """
    if name not in registered_tasks():
        raise BenchmarkError(f"Here --task takes one of: {', '.join(task_names(name))}.")
    return registered_tasks()[name]


def task_names(name: str) -> list[str]:
    """Return the names of a group's tasks, or just `name` if it names a task."""
    names = {task: [task] for task in registered_tasks()} | task_groups()
    if name not in names:
        raise unknown_name("task", name, names)
    return names[name]


def unless_default(task: str, *before: str) -> list[str]:
    """Return the words `before` and the task's name, or nothing for the default task."""
    return [] if task == DEFAULT_TASK else [*before, task]


def detect_task(gold: Corpus | Path, predictions: Path) -> str:
    """Choose a task without --task: one that recognises these files, or else the default."""
    others = (task for name, task in registered_tasks().items() if name != DEFAULT_TASK)
    return next(filter(None, (task.detect(gold, predictions) for task in others)), DEFAULT_TASK)

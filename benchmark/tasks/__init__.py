"""Tasks: all that the harness knows about what is being predicted."""

from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.messages import unknown_name
from benchmark.tasks.base import Task
from benchmark.tasks.dialogue import DialogueTask
from benchmark.tasks.documents import SUITE
from benchmark.tasks.relations import RelationTask
from benchmark.tasks.tagging import ConnectiveTask, SegmentationTask

DEFAULT_TASK = DialogueTask.name
TASKS: dict[str, Task[Any, Any]] = {
    task.name: task
    for task in (
        DialogueTask(),
        SegmentationTask(is_treebanked=True),
        SegmentationTask(is_treebanked=False),
        ConnectiveTask(is_treebanked=True),
        ConnectiveTask(is_treebanked=False),
        RelationTask(),
    )
}
#: Names for several tasks at once, the widest first.
TASK_GROUPS = {SUITE: [name for name, task in TASKS.items() if task.suite == SUITE]} | {
    family: [name for name in TASKS if name.startswith(f"{family}-")]
    for family in (SegmentationTask.family, ConnectiveTask.family)
}


def get_task(name: str) -> Task[Any, Any]:
    """A task by name, or an error that lists them."""
    if name in TASK_GROUPS:
        raise BenchmarkError(f"Here --task takes one of: {', '.join(TASK_GROUPS[name])}.")
    if name not in TASKS:
        raise unknown_name("task", name, TASKS)
    return TASKS[name]


def task_names(name: str) -> list[str]:
    """The tasks of a group, or the one task."""
    if name not in TASKS | TASK_GROUPS:
        raise unknown_name("task", name, [*TASKS, *TASK_GROUPS])
    return TASK_GROUPS.get(name, [name])

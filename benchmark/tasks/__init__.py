"""Tasks: all that the harness knows about what is being predicted."""

from typing import Any

from benchmark.messages import unknown_name
from benchmark.tasks.base import Task
from benchmark.tasks.dialogue import DialogueTask

DEFAULT_TASK = DialogueTask.name
TASKS: dict[str, Task[Any, Any]] = {task.name: task for task in (DialogueTask(),)}


def get_task(name: str) -> Task[Any, Any]:
    """A task by name, or an error that lists them."""
    if name not in TASKS:
        raise unknown_name("task", name, TASKS)
    return TASKS[name]

"""Tasks: all that the rest of the package knows about what is being predicted.

Each family of tasks is a folder here, or a plugin. docs/tasks.md says how to add one.
"""

from benchmark.data.reading import read_text
from benchmark.tasks.base import MaskedTextError, ParseOptions, Task
from benchmark.tasks.catalogue import JOIN, Catalogue, is_in_domain, is_sample, registered_corpora
from benchmark.tasks.checks import Check
from benchmark.tasks.registry import DEFAULT_TASK, get_task, registered_tasks, task_names
from benchmark.tasks.splits import Datasets

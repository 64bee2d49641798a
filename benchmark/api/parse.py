"""What `parse` and `show` do with a saved model."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from benchmark.harness.execution.progress import task_bar
from benchmark.models.description import read_description
from benchmark.models.model import load_model
from benchmark.tasks import ParseOptions, get_task


def parse_file(
    model: Path, file: Path | Sequence[Path], options: ParseOptions, **loading: Any
) -> str:
    """The output for one input or several. The model is loaded only once they have been read."""
    task = get_task(read_description(model.expanduser()).experiment.task)
    files = [file] if isinstance(file, Path) else file
    return task.parse_files(files, partial(parse_with, model, **loading), options)


def parse_with(model: Path, examples: list[Any], **loading: Any) -> list[Any]:
    """`loading` is for `load_model`. Whatever the parser prints stays out of the result."""
    with redirect_stdout(sys.stderr), task_bar() as progress:
        loaded = load_model(model, **loading)
        loaded.seed()
        return loaded.parse_all(examples, progress)

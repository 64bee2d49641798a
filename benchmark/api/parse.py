"""What `parse` and `show` do with a saved model."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from benchmark.data.reading import STANDARD_INPUT
from benchmark.errors import BenchmarkError
from benchmark.harness.execution.progress import task_bar
from benchmark.models.description import DESCRIPTION_FILE, PARSER_FOLDER, read_description
from benchmark.models.model import BUNDLED_MODEL, load_model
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


def model_and_inputs(first: Path, others: Sequence[Path]) -> tuple[Path, list[Path]]:
    """The first argument of `parse` is the model if it is a model's folder."""
    folder = first.expanduser()
    if (folder / DESCRIPTION_FILE).is_file() and not others:
        raise BenchmarkError(f"{first} is a model. Name what to parse after it, or - for stdin.")
    if others and not folder.exists() and first != STANDARD_INPUT:
        raise BenchmarkError(
            f"{first} is not a model or an input: it is not there. Check the path."
        )
    # A damaged model, or a folder of models, must not be read as a chat.
    marks = (DESCRIPTION_FILE, f"{PARSER_FOLDER}/parser.json", f"models/*/{DESCRIPTION_FILE}")
    if folder.is_dir() and any(any(folder.glob(f"{up}{m}")) for m in marks for up in ("", "*/")):
        return first, list(others)
    return BUNDLED_MODEL, [first, *others]

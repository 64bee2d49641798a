"""What `parse` and `show` do with a saved model."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark.data.reading import STANDARD_INPUT
from benchmark.errors import BenchmarkError
from benchmark.models.description import DESCRIPTION_FILE, PARSER_FOLDER, read_description
from benchmark.models.model import load_model
from benchmark.models.names import BUNDLED_MODEL, model_folder, model_names
from benchmark.runtime.devices import AUTO
from benchmark.runtime.progress_bar import task_bar
from benchmark.suggestions import suggestion
from benchmark.tasks import ParseOptions, get_task


@dataclass(frozen=True)
class SavedModel:
    """The arguments of `load_model`. Loading takes seconds, so it waits until the input is read."""

    folder: Path
    device: str = AUTO
    trust_code: bool = False
    segmenter: Path | None = None
    precision: str | None = None

    def parse_files(self, files: Sequence[Path], options: ParseOptions) -> str:
        """The output of the command `parse`."""
        task = get_task(read_description(self.folder).experiment.task)
        return task.parse_files(files, self.parse_all, options)

    def parse_all(self, examples: list[Any]) -> list[Any]:
        """Load the model and parse the examples. What the parser prints goes to standard error."""
        with redirect_stdout(sys.stderr), task_bar() as progress:
            model = load_model(
                self.folder, self.device, self.trust_code, self.segmenter, self.precision
            )
            model.seed()
            return list(model.parse_all(examples, progress))


def model_and_inputs(paths: Sequence[Path], model: Path | None) -> tuple[Path, list[Path]]:
    """Split the arguments of `parse` into the model and the inputs.

    Without `--model`, the first argument is the model if it cannot be anything else.
    """
    if model is not None:
        return model_folder(model), list(paths)
    first, *others = paths
    folder = first.expanduser()
    if not folder.exists() and str(first) in model_names():
        folder = model_folder(first)
    if (folder / DESCRIPTION_FILE).is_file() and not others:
        raise BenchmarkError(f"{first} is a model. Name what to parse after it, or - for stdin.")
    if others and not folder.exists() and first != STANDARD_INPUT:
        raise BenchmarkError(
            f"{first} is not a model or an input: it is not there. Check the path."
            + suggestion(str(first), model_names())
        )
    # A damaged model, or a folder of models, must not be read as a chat.
    marks = (DESCRIPTION_FILE, f"{PARSER_FOLDER}/parser.json", f"models/*/{DESCRIPTION_FILE}")
    if folder.is_dir() and any(any(folder.glob(f"{up}{m}")) for m in marks for up in ("", "*/")):
        return folder, others
    if others and str(first) in model_names():
        raise BenchmarkError(
            f"{first} could be a model or an input. Pass --model {first}, or --model bundled."
        )
    return BUNDLED_MODEL, list(paths)

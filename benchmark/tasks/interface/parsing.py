"""Parsing: how a user's input reaches a trained model, and what comes back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmark.data.readers import ReadOptions
from benchmark.errors import BenchmarkError
from benchmark.tasks.interface.answers import Answer, Answers
from benchmark.tasks.interface.examples import Example

#: A model's `parse_all`. The model is loaded when it is called.
Parse = Callable[[list[Any]], list[Any]]


@dataclass(frozen=True)
class ParseOptions:
    """How the command `parse` is to read its files and write its result."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    output_format: str | None = None
    out: Path | None = None
    is_terminal: bool = False


class Parsing(Answers[Example, Answer]):
    """This part of a task serves `parse`. By default, a model returns the bare answers."""

    #: The command that a model's card recommends.
    usage = "parse THIS_FOLDER FILE"

    def read_input(self, path: Path) -> list[Example]:
        """The examples of a file that need not have gold answers."""
        return self.read_gold(path)

    def as_examples_with(self, given: Any, is_one: bool, options: ReadOptions) -> list[Example]:
        """Turn the argument of `Model.parse` (if `is_one`) or `Model.parse_all` into examples."""
        if options:
            raise BenchmarkError(f"The task {self.name} takes no reading options. Leave them out.")
        if isinstance(given, (str, Path)):
            return self.read_input(Path(given))
        return self.check_examples([given] if is_one else given)

    def as_input(self, example: Example) -> Example:
        """Return a user's example in the form that the model gets."""
        return example

    def with_answers(
        self, examples: list[Example], answers: list[Answer], labels: tuple[str, ...]
    ) -> list[Any]:
        """Build a model's return value from its answers. `labels` are the model's labels."""
        return answers

    def parse_files(self, files: Sequence[Path], parse: Parse, options: ParseOptions) -> str:
        """The output of the command `parse`. Override it to take several inputs."""
        if len(files) != 1:
            raise BenchmarkError(f"A model of {self.name} takes one file at a time. Name one.")
        return self.parse_file(files[0], parse, options)

    def parse_file(self, file: Path, parse: Parse, options: ParseOptions) -> str:
        """The output for a single input. Override it for an output format of your own."""
        if options.reading or options.output_format:
            raise BenchmarkError(
                f"A model of {self.name} takes no format, no encoding and no columns."
            )
        examples = self.read_input(file)
        return self.format_predictions(examples, parse(examples))

    def check_segmenter(self, folder: Path, task: str) -> None:
        """Refuse the model in `folder`, which does `task`, unless it can segment for this one."""
        raise BenchmarkError(
            f"The model does {self.name}, and takes no segmenter. Leave out --segmenter."
        )

    def segmented(self, examples: list[Example], segment: Parse) -> list[Example]:
        """Return the examples cut into the units that a segmenter finds, if the task takes one."""
        return examples

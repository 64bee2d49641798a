"""A trained model, ready to parse."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from benchmark.context import Context, Progress
from benchmark.data.corpora.download import cache_folder
from benchmark.data.readers import ReadOptions
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError
from benchmark.models.description import CODE_FOLDER, PARSER_FOLDER, Description, read_description
from benchmark.models.names import BUNDLED_MODEL, model_folder
from benchmark.models.stream import Stream
from benchmark.output.graphs import with_parse_columns
from benchmark.parser import Parser
from benchmark.plugins.bundled_code import code_files, importable_copy, is_remembered
from benchmark.plugins.registry import ParserSource, check_not_shadowed, registered_parsers
from benchmark.runtime.devices import AUTO, INT8, check_precision, resolve_device
from benchmark.runtime.pretrained import encoder_folder
from benchmark.runtime.progress_bar import task_bar
from benchmark.runtime.seeds import seed_globally
from benchmark.tasks import JOIN, get_task, registered_corpora
from benchmark.tasks.chats.inputs import as_frame

#: Up to this many examples are parsed without a progress bar, as nobody would have time to read it.
_MANY_EXAMPLES = 100

log = logging.getLogger(__name__)


class Model:
    """A trained parser, as `load_model` and `train` return it.

    Attributes:
        description: What the model was trained on and how it scored, as in its `training.json`.
        relations: The relation names, in the order in which `Parse.edge_index` numbers them.
        segmenter: If set, a model that splits messages into units before they are linked.
    """

    def __init__(self, parser: Parser, description: Description) -> None:
        self.parser, self.description = parser, description
        self.task = get_task(description.experiment.task)
        self.relations = tuple(description.labels)
        self.segmenter: Model | None = None

    def __repr__(self) -> str:
        experiment = self.description.experiment
        return f"<Model: {experiment.parser} for {experiment.task}, trained on {experiment.train}>"

    def parse(self, conversation: Any, reading: ReadOptions | None = None) -> Any:
        """Parse one conversation.

        Args:
            conversation: A list of (speaker, text) tuples, texts, dicts or Units; a transcript;
                a Dialogue; or a file's path. A model of another task takes one of its examples.
            reading: How to read a file, as `ReadOptions(columns="speaker,text")`.

        Returns:
            A `Parse`: the dialogue with its predicted `links`. For another task, the answer.

        Example:
            >>> model.parse([("Ana", "who has the key?"), ("Bo", "I do")]).links
        """
        return self._parse(conversation, reading, None, is_one=True)[0]

    def parse_all(
        self,
        conversations: Any,
        progress: Progress | None = None,
        reading: ReadOptions | None = None,
    ) -> Any:
        """Parse a list of conversations, or a file of them.

        Replies that the input states are kept, and are `known`. Its other links are replaced.

        Args:
            conversations: A list of what `parse` takes; a data frame or any other rows; or the path
                of a file, a folder or a zip.
            progress: Called with a stage's name, how much of it is done, and its total. By
                default, a terminal or a notebook shows a bar.
            reading: As for `parse`.
        """
        return self._parse(conversations, reading, progress, is_one=False)

    def parse_frame(self, frame: Any, reading: ReadOptions | None = None) -> Any:
        """Return a copy of a data frame, with each row's parse in new columns.

        They are `unit`, `parent`, `relation`, `confidence` and `thread`, each after `predicted_` if
        the frame has one of those names. Where a row holds a whole dialogue, each is a list.

        Args:
            frame: A pandas or polars frame, or an Arrow table. Its order and its index stay.
            reading: As for `parse`.

        Example:
            >>> model.parse_frame(pandas.DataFrame({"speaker": ["Ana"], "text": ["tea?"]}))
        """
        self.task.check_examples([Dialogue(None, ())])  # refuse a task that takes no dialogues
        frame = as_frame(frame)
        return with_parse_columns(frame, self.parse_all(frame, reading=reading))

    def predict(self, examples: Sequence[Any], progress: Progress | None = None) -> list[Any]:
        """Return the bare answer for each Dialogue or Document, as `benchmark.score` takes it."""
        inputs = self.description.experiment.inputs
        shown = self.task.for_prediction(self.task.check_examples(examples), inputs)
        if self.description.experiment.variant.get("no_speakers"):
            shown = list(map(self.task.hide_speakers, shown))
        self.parser.context.progress = progress or Context.progress
        return self.task.validate(shown, self.parser.predict(shown))

    def stream(self) -> Stream:
        """Return an object that takes a channel's messages one at a time, as a bot gets them.

        Example:
            >>> stream = model.stream()
            >>> stream.add("Ana", "who has the key?")
            >>> stream.add("Bo", "I do", time=time.time()).thread
        """
        self.task.check_examples([Dialogue(None, ())])  # refuse a task that takes no dialogues
        return Stream(self.predict)

    def seed(self) -> None:
        """Seed the global generators as a run does, for a parser that draws from them."""
        seed_globally(self.description.experiment.seed)

    def _parse(
        self, given: Any, reading: ReadOptions | None, progress: Progress | None, is_one: bool
    ) -> list[Any]:
        """Read the input, predict, and join the answers to it. The command also does this."""
        task = self.task
        if not isinstance(reading, ReadOptions | None):
            raise BenchmarkError(f"The argument reading cannot be {reading!r}. Give ReadOptions.")
        examples = task.as_examples_with(given, is_one, reading or ReadOptions())
        if is_one and len(examples) > 1:
            raise BenchmarkError(f"That is {len(examples)} {task.examples}. Use `parse_all`.")
        wants_bar = progress is None and len(examples) > _MANY_EXAMPLES
        with task_bar() if wants_bar else nullcontext(progress) as report:
            if self.segmenter:
                examples = task.segmented(
                    examples, partial(self.segmenter.predict, progress=report)
                )
            shown = list(map(task.as_input, examples))
            if inputs := self.description.experiment.inputs:
                shown = [
                    task.with_inputs(*pair, inputs) for pair in zip(shown, examples, strict=True)
                ]
            answers = self.predict(shown, report)
        return task.with_answers(examples, answers, self.relations)


def load_model(
    path: str | os.PathLike[str] | None = None,
    device: str = AUTO,
    trust_code: bool = False,
    segmenter: str | os.PathLike[str] | None = None,
    precision: str | None = None,
) -> Model:
    """Load a trained model.

    Args:
        path: A ready parser's name, "stac" or "molweni"; a folder that `train` wrote; or one below
            a run's `models/`. By default, the bundled model, which finds threads.
        device: "auto", "cpu", "mps", "cuda" or "cuda:N".
        trust_code: Run the plugin code inside a model that somebody else trained.
        segmenter: The folder of a model that first splits messages into units.
        precision: "auto", "fp32", "bf16", or "int8" on a CPU. By default, the one that training
            was given.

    Example:
        >>> print(benchmark.load_model().parse("chat.log").threads())
    """
    path = BUNDLED_MODEL if path is None else path
    folder = model_folder(path if isinstance(path, os.PathLike) else str(path))
    if precision is not None:
        check_precision(precision, trains=False)
    if precision == INT8 and device == AUTO:
        device = "cpu"
    description = read_description(folder)
    if segmenter is not None:
        _check_segmenter(description, model_folder(segmenter))
    model = Model(_load(description, folder, device, trust_code), description)
    model.parser.context.precision = precision or description.precision
    if segmenter is not None:
        model.segmenter = load_model(segmenter, device, trust_code, precision=precision)
    return model


def restore_parser(parser_class: type[Parser], folder: Path, settings: Mapping[str, Any]) -> Parser:
    """Load the parser in a model's folder and set its settings, which its `load` need not do."""
    parser = parser_class.load(folder / PARSER_FOLDER)
    # In a record, a file setting is only a name.
    files = {key: value for key, value in parser.settings if isinstance(value, Path)}
    given = {key: value for key, value in settings.items() if isinstance(value, Path)}
    parser.settings = parser_class.resolve_settings({**settings, **files, **given})
    return parser


def _check_segmenter(description: Description, folder: Path) -> None:
    segmenter = read_description(folder).experiment
    get_task(description.experiment.task).check_segmenter(folder, segmenter.task)
    corpora = map(registered_corpora().get, segmenter.train.split(JOIN))
    for caveat in filter(None, (corpus and corpus.caveat for corpus in corpora)):
        log.info("On the segmenter: %s", caveat)


def _load(description: Description, folder: Path, device: str, trust_code: bool) -> Parser:
    experiment, encoder = description.experiment, description.experiment.encoder
    description.check_files(folder)
    source = _source(description, folder, trust_code)
    check_not_shadowed(is_needed=source.is_built_in)
    # Looking for a GPU takes seconds, which a parser without an encoder need not spend.
    device = "cpu" if device == AUTO and encoder is None else resolve_device(device)
    try:
        parser_class = source.load()
        parser = restore_parser(parser_class, folder, experiment.settings)
    except BenchmarkError:
        raise
    except Exception as error:
        raise BenchmarkError(
            f"The model in {folder} cannot be loaded ({type(error).__name__}: {error}). "
            "Copy the whole folder again, and install what its parser needs."
        ) from error
    labels = tuple(description.labels)
    parser.context = Context(experiment.seed, device, labels, task=experiment.task)
    parser.context.cache = cache_folder()
    if encoder is not None:
        parser.context.locate_encoder = lambda: encoder_folder(encoder.name, encoder.revision)
    return parser


def _source(description: Description, folder: Path, trust_code: bool) -> ParserSource:
    name, code = description.experiment.parser, folder / CODE_FOLDER
    if description.code_file is not None:
        if description.code_file not in code_files(code):
            raise BenchmarkError(f"{code} lacks {description.code_file}. Copy the model again.")
        if not (trust_code or is_remembered(code)):
            raise BenchmarkError(
                f"{code} holds the Python code of {name}, which you have not run before. If you "
                "trust it, pass --trust-code, or trust_code=True in Python."
            )
        file = importable_copy(code, description.code_folders) / description.code_file
        return ParserSource(name=name, attribute=name, file=file)
    namesakes = [source for source in registered_parsers() if source.name == name]
    for source in namesakes:
        if len(namesakes) == 1 or description.experiment.task in source.load().tasks:
            return source
    raise BenchmarkError(f"{folder} needs the parser {name}. Install the package that has it.")

"""A trained model, ready to parse."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmark.context import Context
from benchmark.data.catalogue import JOIN
from benchmark.data.manifest import registered_corpora
from benchmark.data.types import Dialogue, Unit
from benchmark.errors import BenchmarkError
from benchmark.harness.devices import AUTO, check_precision, resolve_device
from benchmark.harness.encoders import encoder_folder
from benchmark.harness.registry import ParserSource, registered_parsers
from benchmark.harness.secrets import without_masked
from benchmark.harness.shadowing import check_not_shadowed
from benchmark.harness.stages import seed_globally
from benchmark.models.bundled_code import code_files, importable_copy, is_remembered
from benchmark.models.conversations import as_dialogues, as_many_dialogues
from benchmark.models.description import (
    CODE_FOLDER,
    PARSER_FOLDER,
    SEGMENTER_TASK,
    Description,
    read_description,
)
from benchmark.models.segmenting import split_messages
from benchmark.output.parse import Parse
from benchmark.parser import Parser
from benchmark.tasks import DEFAULT_TASK, get_task

log = logging.getLogger(__name__)


class Model:
    """What `load_model` returns. `description` says what it was trained on."""

    def __init__(self, parser: Parser, description: Description) -> None:
        self.parser, self.description = parser, description
        self.task = get_task(description.experiment.task)
        #: If set, it splits messages into units before they are linked.
        self.segmenter: Model | None = None

    def parse(self, conversation: Any) -> Parse:
        """One conversation: a list of messages, a transcript, a Dialogue, a dict or a file."""
        dialogues = as_dialogues(conversation)
        if len(dialogues) > 1:
            raise BenchmarkError(f"That is {len(dialogues)} conversations. Use `parse_all`.")
        return self.parse_all(dialogues)[0]

    def parse_all(
        self, conversations: Any, progress: Callable[[str, float, float], None] | None = None
    ) -> list[Parse]:
        """A list of conversations, or a file of them. Links in the input are replaced."""
        if self.task.name != DEFAULT_TASK:
            raise BenchmarkError(
                f"This model does {self.task.name}, and links no chat. Take a dialogue parser's."
            )
        dialogues = as_many_dialogues(conversations)
        if self.segmenter is not None:
            dialogues = split_messages(
                dialogues, partial(self.segmenter.predict, progress=progress)
            )
        answers = self.predict(list(map(_with_plain_spaces, dialogues)), progress)
        return [
            Parse(dialogue.id, dialogue.units, tuple(links), dialogue.extra)
            for dialogue, links in zip(dialogues, answers, strict=True)
        ]

    def predict(
        self, examples: Sequence[Any], progress: Callable[[str, float, float], None] | None = None
    ) -> list[Any]:
        """The checked answer of the model's task for each Dialogue or Document."""
        shown = list(map(self.task.hide_gold, examples))
        if self.description.experiment.variant.get("no_speakers"):
            shown = list(map(self.task.hide_speakers, shown))
        self.parser.context.progress = progress or Context.progress
        return self.task.validate(shown, self.parser.predict(shown))

    def seed(self) -> None:
        """Seed the global generators as a run does, for a parser that draws from them."""
        seed_globally(self.description.experiment.seed)


def load_model(
    path: str | os.PathLike[str],
    device: str = AUTO,
    trust_code: bool = False,
    segmenter: str | os.PathLike[str] | None = None,
    precision: str | None = None,
) -> Model:
    """A folder that `train` or `run` wrote. `trust_code` lets a stranger's plugin in it run.

    `precision` is "auto", "fp32" or "bf16". By default, it is the one that training was given.
    """
    folder = Path(path).expanduser()
    if precision is not None:
        check_precision(precision)
    if segmenter is not None:
        _check_pair(folder, Path(segmenter).expanduser())
    model = _load(folder, device, trust_code)
    model.parser.context.precision = precision or model.description.precision
    if segmenter is not None:
        model.segmenter = load_model(segmenter, device, trust_code, precision=precision)
    return model


def _with_plain_spaces(dialogue: Dialogue) -> Dialogue:
    """Formats differ in line breaks and padding, which must not change the links."""
    units = (Unit(" ".join(one.text.split()), one.speaker, one.id) for one in dialogue.units)
    return Dialogue(dialogue.id, tuple(units))


def _check_pair(linker: Path, segmenter: Path) -> None:
    first, second = (read_description(folder).experiment for folder in (linker, segmenter))
    if first.task != DEFAULT_TASK:
        raise BenchmarkError(f"{linker} does {first.task}. Name a dialogue parser's model first.")
    if second.task != SEGMENTER_TASK:
        raise BenchmarkError(
            f"{segmenter} does {second.task}, so it cannot split raw messages. Make a segmenter "
            f"with `train discodisco --task {SEGMENTER_TASK} --corpus eng.sdrt.stac`."
        )
    corpora = map(registered_corpora().get, second.train.split(JOIN))
    for caveat in filter(None, (corpus and corpus.caveat for corpus in corpora)):
        log.info("On the segmenter: %s", caveat)


def _load(folder: Path, device: str, trust_code: bool) -> Model:
    description = read_description(folder)
    experiment, encoder = description.experiment, description.experiment.encoder
    description.check_files(folder)
    source = _source(description, folder, trust_code)
    check_not_shadowed(is_needed=source.is_built_in)
    # Looking for a GPU takes seconds, which a parser without an encoder need not spend.
    device = "cpu" if device == AUTO and encoder is None else resolve_device(device)
    try:
        parser = source.load().load(folder / PARSER_FOLDER)
        # A plugin's `load` need not restore them. A file setting is only a name by now.
        files = {key: value for key, value in parser.settings if isinstance(value, Path)}
        parser.settings = type(parser).resolve_settings(
            without_masked(experiment.settings, parser.settings) | files
        )
    except BenchmarkError:
        raise
    except Exception as error:
        raise BenchmarkError(
            f"The model in {folder} cannot be loaded ({type(error).__name__}: {error}). "
            "Copy the whole folder again, and install what its parser needs."
        ) from error
    labels = tuple(description.labels)
    context = Context(seed=experiment.seed, device=device, labels=labels, task=experiment.task)
    if encoder is not None:
        context.locate_encoder = lambda: encoder_folder(encoder.name, encoder.revision)
    parser.context = context
    return Model(parser, description)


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

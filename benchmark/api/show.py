"""`show`: the drawings of a file's dialogues, with gold or predicted links."""

import logging
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmark.api.data import load_corpus, split_reference
from benchmark.api.parse import SavedModel
from benchmark.data.matching import shared_dialogues
from benchmark.data.readers import ReadOptions, read_dialogues
from benchmark.data.threads import CONTEXT
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError
from benchmark.models.names import BUNDLED_MODEL
from benchmark.output.drawing import Drawing
from benchmark.output.labels import dialogue_title
from benchmark.output.text import printable
from benchmark.tasks import DEFAULT_TASK, Catalogue, get_task
from benchmark.tasks.predictions import ImportOptions
from benchmark.tasks.registry import detect_task

log = logging.getLogger(__name__)


def read_for_drawing(file: str, options: ReadOptions) -> list[Dialogue]:
    """The dialogues of a file, a folder, a zip, or of CORPUS:SPLIT."""
    parts = split_reference(file)
    if parts is None:
        return read_dialogues(Path(file), options=options)
    if options:
        raise BenchmarkError(f"{file} is a corpus. Put its reading options in its corpus.toml.")
    return get_task(DEFAULT_TASK).check_examples(load_corpus(parts[0]).split(parts[1]))


def drawings(
    file: str,
    dialogues: list[Dialogue],
    which: str | None,
    wants_all: bool,
    units: str | None,
    predictions: Path | None,
    parse: Callable[[list[Dialogue]], list[Dialogue]] | None,
    importing: ImportOptions,
) -> list[Drawing]:
    """Draw one dialogue or all, with the links of `predictions` or `parse` beside the gold ones."""
    part, positions = _part(units), _positions(dialogues, which, file, wants_all)
    answers: dict[int, list[Link]] = {}
    # A chat's stated replies are a part of its parse, unless there is something to compare.
    has_gold = any(
        predictions or not link.known for dialogue in dialogues for link in dialogue.links
    )
    if not (has_gold or predictions or parse):
        log.info("%s has no predicted or gold links, so the bundled model parses it.", file)
        parse = SavedModel(BUNDLED_MODEL).parse_all
    if predictions:
        parts = split_reference(file)
        task = detect_task(Catalogue().find(parts[0]) if parts else Path(file), predictions)
        imported = get_task(task).import_with(predictions, dialogues, importing)
        answers = dict(enumerate(imported.answers))
    elif parse:
        parsed = parse(
            [replace(dialogues[i], links=()) if has_gold else dialogues[i] for i in positions]
        )
        answers = {i: list(dialogue.links) for i, dialogue in zip(positions, parsed, strict=True)}
    found = [
        Drawing(
            dialogue_title(i, dialogues[i]),
            dialogues[i].units,
            dialogues[i].links if has_gold else answers.get(i, ()),
            answers.get(i) if has_gold else None,
            part,
            dialogues[i].extra.get(CONTEXT, 0),
        )
        for i in positions
    ]
    if part and not any(drawing.indices for drawing in found):
        raise BenchmarkError(f"--units {units} lies past the dialogue's end. Units count from 0.")
    return found


def side_by_side(
    files: tuple[str, str],
    options: ReadOptions,
    which: str | None,
    wants_all: bool,
    units: str | None,
) -> list[Drawing]:
    """Draw two annotations side by side, for the dialogues that both files have."""
    first, second = (read_for_drawing(file, options) for file in files)
    shared = shared_dialogues(first, second)
    chosen = [i for i in _positions(first, which, files[0], wants_all=True) if i in shared]
    if not chosen:
        raise BenchmarkError(f"{files[1]} lacks those dialogues of {files[0]}. See `data agree`.")
    is_ambiguous = len({Path(file).name for file in files}) == 1
    a, b = (printable(file if is_ambiguous else Path(file).name) for file in files)
    return [
        Drawing(
            dialogue_title(i, first[i]),
            first[i].units,
            first[i].links,
            shared[i].links,
            _part(units),
            names=(a, b),
        )
        for i in (chosen if wants_all else chosen[:1])
    ]


def _part(units: str | None) -> slice | None:
    if units is None:
        return None
    if not (ends := re.fullmatch(r"(\d{0,9}):(\d{0,9})", units)):
        raise BenchmarkError(f"Cannot read --units {units}. Write it as 100:150.")
    return slice(*(int(end) if end else None for end in ends.groups()))


def _positions(
    dialogues: list[Dialogue], name: str | None, file: str, wants_all: bool
) -> list[int]:
    positions = list(range(len(dialogues)))
    if name is not None:
        positions = [i for i in positions if str(i) == name] or [
            i for i in positions if str(dialogues[i].id) == name
        ]
    if not positions:
        raise BenchmarkError(
            f"{file} has no dialogue {name}. Give an id, or a position up to {len(dialogues) - 1}."
        )
    if len(positions) > 1 and not wants_all:
        log.info("Drawing the first of %d dialogues; see --dialogue, or use HTML.", len(positions))
    return positions if wants_all else positions[:1]

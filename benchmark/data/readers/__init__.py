"""Reads conversations from files, folders and zips, in every supported format."""

import gc
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from benchmark.data.readers import binary_tables, containers
from benchmark.data.readers.batch import Batch
from benchmark.data.readers.exports import READERS
from benchmark.data.readers.formats import detect_form, recognise
from benchmark.data.readers.options import Form, PredictionOptions, ReadOptions
from benchmark.data.reading import STANDARD_INPUT, Source, decoded, name_of, read_bytes
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError

__all__ = [
    "Form",
    "ReadOptions",
    "as_text",
    "detect_form",
    "is_export",
    "read_chats",
    "read_dialogues",
    "read_predicted",
    "read_with_forms",
    "without_notices",
]

_Input = str | os.PathLike[str] | Source

log = logging.getLogger(__name__)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector, which would take half of a reader's time to find no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_garbage_collection()
def read_chats(
    inputs: _Input | Iterable[_Input], options: ReadOptions | None = None
) -> list[Dialogue]:
    """Read the dialogues of files, folders and zips for parsing, and log a one-line summary.

    Their only links are the replies that they state, as `Link(head, dependent, None, known=True)`.
    """
    given = [inputs] if isinstance(inputs, (str, os.PathLike, Source)) else list(inputs)
    if not given:
        raise BenchmarkError("There is nothing to read. Name a file, a folder or a zip.")
    batch = Batch(options or ReadOptions(), is_gold=False)
    for chat_input in given:
        if isinstance(chat_input, Source):
            batch.add_source(chat_input)
        else:
            batch.add_path(Path(chat_input))
    dialogues = batch.dialogues()
    log.info("%s", batch.summary(dialogues))
    return dialogues


def read_dialogues(path: Path, options: ReadOptions | None = None) -> list[Dialogue]:
    """Every dialogue of a file, a folder, a zip, or standard input for "-", with all its links."""
    return [dialogue for _, dialogue in read_with_forms(path, options or ReadOptions())]


@_without_garbage_collection()
def read_with_forms(path: Path, options: ReadOptions) -> list[tuple[Form, Dialogue]]:
    """Every dialogue that `read_dialogues` gives, paired with the format of its file."""
    batch = Batch(options, is_gold=True)
    batch.add_path(path)
    return batch.with_forms()


def as_text(path: Path, options: ReadOptions) -> Source | None:
    """The text of an input; None for a folder, a zip, a workbook or a Parquet file."""
    if path != STANDARD_INPUT and (path.is_dir() or containers.is_zip_file(path)):
        return None
    content = read_bytes(path)
    if path.is_file() and content.startswith((*containers.ZIP, binary_tables.PARQUET)):
        return None
    # The encoding of the gold file is no reason to garble the UTF-8 that programs write.
    is_utf8 = content.decode("utf-8", "ignore").encode() == content and b"\0" not in content
    return decoded(name_of(path), content, None if is_utf8 else options.encoding)


def is_export(source: Source) -> bool:
    """Whether JSON is a chat program's export, as opposed to a record for each dialogue."""
    return recognise(source, ReadOptions())[1] in READERS


def read_predicted(given: Path | Source, options: ReadOptions) -> list[Dialogue]:
    """The dialogues of a predictions file in any format that gold data may have.

    `options` are the gold file's. Gold links beside the predicted ones are left out.
    """
    batch = Batch(PredictionOptions(**vars(replace(options, format=None))), is_gold=True)
    if isinstance(given, Source):
        batch.add_source(given)
    else:
        batch.add_path(given)
    return batch.dialogues()


@contextmanager
def without_notices() -> Iterator[None]:
    """Silence the readers' notices and warnings, for code that only tries to read a file."""
    notices = logging.getLogger("benchmark.data")
    level = notices.level
    notices.setLevel(logging.ERROR)
    try:
        yield
    finally:
        notices.setLevel(level)

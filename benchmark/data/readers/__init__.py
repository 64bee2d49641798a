"""One way in for conversations, in whatever form people have them."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmark.data.readers import json_dialogues, messages, rsd, tables, transcripts
from benchmark.data.readers.options import Form, ReadOptions
from benchmark.data.reading import Source, json_values, read_source, without_code_fence
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError

__all__ = [
    "Form",
    "ReadOptions",
    "detect_form",
    "dialogues_in",
    "read_dialogues",
    "without_notices",
]

_BY_SUFFIX = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), Form.JSON),
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), Form.TABLE),
}
# Not every "[": a log's lines may begin with a time or a name in brackets.
_JSON_START = re.compile(r'\s*(\{|\[\s*([\[\]{"]|$))')
#: The colours of terminals and IRC clients, and the padding of fixed-width exports.
_NOT_TEXT = re.compile(r"\x1b\[[\d;]*[mK]|\x03(\d\d?(,\d\d?)?)?|[\x00\x02\x0f\x16\x1d\x1f]")


log = logging.getLogger(__name__)


def read_dialogues(
    path: Path,
    form: Form | None = None,
    encoding: str | None = None,
    options: ReadOptions | None = None,
) -> list[Dialogue]:
    """Every dialogue of a file, of standard input for "-", or of a folder of .rsd files."""
    options = options or ReadOptions(form, encoding)
    sources = (read_source(file, options.encoding) for file in rsd.files_in(path) or [path])
    return [one for source in sources for one in dialogues_in(source, options=options)]


def dialogues_in(
    source: Source, form: Form | None = None, options: ReadOptions | None = None
) -> list[Dialogue]:
    """The same for text that is already at hand."""
    options = options or ReadOptions(form)
    form = Form(options.format or detect_form(source, options))
    if form is not Form.TABLE and (options.columns or options.heads_from):
        log.warning("%s is no table, so --columns and --heads-from do not apply.", source.name)
    _refuse_early(source, form, options)
    return _read(source, form, options)


def _refuse_early(source: Source, form: Form, options: ReadOptions) -> None:
    """Reads ever longer beginnings of a long file, so that one far over the limit stops at it."""
    lines = messages.MAX_DIALOGUE_UNITS * 11 // 10
    while (start := re.match(rf"(?:[^\r\n]*+(?:\r\n?|\n)){{{lines}}}+", source.text)) and (
        2 * start.end() < len(source.text)
    ):
        try:
            with without_notices():
                _read(Source(source.name, start[0]), form, options)
        except messages.TooManyUnitsError as error:
            raise messages.TooManyUnitsError(
                error.where, f"more than {messages.MAX_DIALOGUE_UNITS:,}"
            ) from None
        except BenchmarkError:
            pass  # the cut may have caused it; if not, the whole file will too
        lines *= 3


@contextmanager
def without_notices() -> Iterator[None]:
    """For a reading that only tries a file."""
    notices = logging.getLogger("benchmark.data")
    level = notices.level
    notices.setLevel(logging.ERROR)
    try:
        yield
    finally:
        notices.setLevel(level)


def _read(source: Source, form: Form, options: ReadOptions) -> list[Dialogue]:
    if form is not Form.JSON:
        source = Source(source.name, _NOT_TEXT.sub("", without_code_fence(source.text)))
    match form:
        case Form.JSON:
            return json_dialogues.dialogues_in(json_values(source), source.name)
        case Form.TABLE:
            return tables.dialogues_in(source, options)
        case Form.RSD:
            return rsd.dialogues_in(source)
        case Form.TRANSCRIPT:
            return [transcripts.dialogue_in(source)]
        case Form.LINES:
            return [transcripts.lines_in(source)]


def detect_form(source: Source, options: ReadOptions | None = None) -> Form:
    """By how the text begins, then by the file's name, then by whether it has a header."""
    if not source.text.strip():
        raise BenchmarkError(f"{source.name} is empty. It should hold at least one dialogue.")
    if _JSON_START.match(without_code_fence(source.text)):
        return Form.JSON
    if options and options.columns and not rsd.has_suffix(source.name):
        return Form.TABLE
    if rsd.fits(source):
        return Form.RSD
    suffix = Path(source.name.lower().removesuffix(".gz")).suffix
    return _BY_SUFFIX.get(suffix) or (Form.TABLE if tables.has_header(source) else Form.TRANSCRIPT)

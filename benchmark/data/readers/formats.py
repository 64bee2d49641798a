"""Recognising a file's format, and reading those formats in which each file stands alone."""

import re
from dataclasses import replace
from pathlib import Path

from benchmark.data.json_text import without_code_fence
from benchmark.data.readers import (
    dialogue_strings,
    json_dialogues,
    messages,
    rsd,
    tables,
    timeline,
    transcripts,
)
from benchmark.data.readers.exports import JSON_READERS, READERS, TEXT_READERS
from benchmark.data.readers.exports.chat import as_dialogues
from benchmark.data.readers.file import File, NoChatError
from benchmark.data.readers.options import Form, ReadOptions
from benchmark.data.readers.tally import Tally
from benchmark.data.reading import Source
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError

_BY_SUFFIX = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), Form.JSON),
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), Form.TABLE),
}
# Not every "[": a log's lines may begin with a time or a name in brackets.
_JSON_START = re.compile(r'\s*(\{|\[\s*([\[\]{"]|$))')
#: The colours of terminals and IRC clients, and the padding of fixed-width exports.
_NOT_TEXT = re.compile(r"\x1b\[[\d;]*[mK]|\x03(\d\d?(,\d\d?)?)?|[\x00\x02\x0f\x16\x1d\x1f]")
_PAGE = r"(?is:\s*<!doctype html)"
_XML = "XML, which is not read. Convert it to JSON, or to a table with the columns speaker and text"
#: Formats that would be misread as chat: how a file begins, what it is, and what to do.
_UNREADABLE = (
    (
        r"\s*={20,}\s+Guild: .*\s+Channel: ",
        "DiscordChatExporter's text export. Export the channel as JSON",
    ),
    (
        rf'{_PAGE}(?s:.*)class="page_wrap"',
        'Telegram\'s HTML export. Export the chat as "Machine-readable JSON", and name result.json',
    ),
    (_PAGE, "a web page. Export the chat as JSON, or else as text"),
    (r"\s*<\?xml", _XML),
    (
        r"\s*(#.*\s+)*(# *(sent_id|newdoc)|1\t[^\t]+\t[^\t]+\t[A-Z]{1,5}(\t[^\t\n]+){6}\r?\n)",
        "CoNLL-U, which only the models of the DISRPT tasks read. For dialogues, give a table "
        "with the columns speaker and text",
    ),
)


def detect_form(source: Source, options: ReadOptions | None = None) -> Form:
    """Tell JSON, a table, .rsd and a transcript apart, by the file's start, name and header."""
    if not source.text or source.text.isspace():
        raise NoChatError(f"{source.name} is empty. It should hold at least one dialogue.")
    if _JSON_START.match(without_code_fence(source.text)):
        return Form.JSON
    if options and (options.columns or options.fields) and not rsd.has_suffix(source.name):
        return Form.TABLE
    if rsd.fits(source):
        return Form.RSD
    suffix = Path(source.name.lower().removesuffix(".gz")).suffix
    return _BY_SUFFIX.get(suffix) or (Form.TABLE if tables.has_header(source) else Form.TRANSCRIPT)


def recognise(source: Source, options: ReadOptions) -> tuple[File, Form]:
    """The file, ready for its reader, and its format. Naming a field rules out the exports."""
    named = Form(options.format) if options.format else None
    if named is None and not options.columns:
        refuse_unreadable(source)
    layout = detect_form(source, options)
    is_json = (
        layout is Form.JSON
        if named in (None, Form.DIALOGUE_STRINGS)
        else (named is Form.JSON or named in JSON_READERS)
    )
    if not is_json:
        source = Source(source.name, _NOT_TEXT.sub("", without_code_fence(source.text)))
    _refuse_early(source, named, is_json, options)
    file = File(source, is_json)
    return file, _form_of(file, named, layout, options)


def _form_of(file: File, named: Form | None, layout: Form, options: ReadOptions) -> Form:
    if named or options.fields or options.columns:
        return named or layout
    readers = {Form.JSON: JSON_READERS, Form.TRANSCRIPT: TEXT_READERS}.get(layout, {})
    if form := next((form for form, reader in readers.items() if reader.fits(file)), None):
        return form
    has_records = layout in (Form.JSON, Form.TABLE) or dialogue_strings.has_marked_turns(file)
    return Form.DIALOGUE_STRINGS if has_records and dialogue_strings.fits(file) else layout


def read_file(
    file: File, form: Form, options: ReadOptions, tally: Tally, is_gold: bool = True
) -> list[Dialogue]:
    """The dialogues of one file, read independently of any other file."""
    match form:
        case Form.JSON:
            # Finding the lines takes time, and only the output of `parse` has them.
            line_of = file.line_of if options.fields or not is_gold else lambda _: None
            return json_dialogues.dialogues_in(file.values, file.name, options, tally, line_of)
        case Form.TABLE:
            return tables.dialogues_in(file.source, options, tally, is_gold)
        case Form.TRANSCRIPT:
            found = [transcripts.dialogue_in(file.source, tally)]
            found = timeline.with_times(found, replace(options, fields={}), file.name, tally)
            return timeline.as_chats(found, {}, file.name, tally)
        case Form.LINES:
            return [transcripts.lines_in(file.source)]
        case Form.RSD:
            return rsd.dialogues_in(file.source)
        case Form.DIALOGUE_STRINGS:
            return dialogue_strings.dialogues_in(file, options, tally)
    chats = READERS[form].read([file], tally)
    return [dialogue for _, dialogue in as_dialogues(chats, tally, options.date_order)]


def _refuse_early(source: Source, named: Form | None, is_json: bool, options: ReadOptions) -> None:
    """Read ever longer beginnings of a long file, to refuse early one far over the unit limit."""
    lines = messages.MAX_DIALOGUE_UNITS * 11 // 10
    while (start := re.match(rf"(?:[^\r\n]*+(?:\r\n?|\n)){{{lines}}}+", source.text)) and (
        2 * start.end() < len(source.text)
    ):
        try:
            part = File(Source(source.name, start[0]), is_json)
            layout = detect_form(part.source, options)
            read_file(part, _form_of(part, named, layout, options), options, Tally())
        except messages.TooManyUnitsError as error:
            raise error.of_a_beginning() from None
        except BenchmarkError:
            if is_json:  # not JSON Lines, so no beginning of it can be read
                return
        lines *= 3


def refuse_unreadable(source: Source) -> None:
    """Raise an error that names the format, if the text is in one that cannot be read."""
    for start, advice in _UNREADABLE:
        if re.match(start, source.text[:5000]):
            raise NoChatError(f"{source.name} is {advice}.")
    # An IRC log also begins with a name in angle brackets, but does not close it.
    root = re.match(r"\s*<([\w:.-]+)[^<>]*>\s*<", source.text[:5000])
    if root and source.text[-200:].rstrip().endswith(f"</{root[1]}>"):
        raise NoChatError(f"{source.name} is {_XML}.")

"""The files of one command, read together: an export may spread a channel over many."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from benchmark.data.readers import (
    binary_tables,
    containers,
    folder_contents,
    formats,
    messages,
    rows,
)
from benchmark.data.readers.exports import READERS
from benchmark.data.readers.exports.chat import as_dialogues
from benchmark.data.readers.file import File, NoChatError
from benchmark.data.readers.options import Form, ReadOptions
from benchmark.data.readers.tally import Tally, counted
from benchmark.data.reading import Source, decoded, name_of
from benchmark.data.threads import thread_numbers
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError


class Batch:
    """Collects inputs and reads them as dialogues.

    Unless `is_gold`, only the links that are stated replies are kept, and other links may be
    faulty.
    """

    def __init__(self, options: ReadOptions, is_gold: bool) -> None:
        self._options, self._is_gold, self._tally = options, is_gold, Tally()
        self._inputs: list[str] = []
        self._forms: dict[str, Form] = {}
        self._exports: dict[Form, list[File]] = {}
        self._found: list[tuple[str, Dialogue]] = []

    def add_path(self, path: Path) -> None:
        """Add a file, a folder or a zip."""
        self._inputs.append(input_name := name_of(path))
        files = containers.files_of(path, self._tally)
        first = list(itertools.islice(files, 1))
        content = first[0][1] if first and first[0][0] == input_name else None
        if content is None:
            inside: Iterable[tuple[str, bytes]] = itertools.chain(first, files)
        elif binary_tables.is_workbook(content):
            inside = (
                (sheet.name, sheet.text.encode())
                for sheet in binary_tables.sheets(input_name, content)
            )
        elif content.startswith(binary_tables.PARQUET) and content.endswith(binary_tables.PARQUET):
            table = binary_tables.parquet_rows(input_name, content, partial(self._try, input_name))
            self.add_rows(input_name, table)
            return
        else:
            source = decoded(input_name, content, self._options.encoding)
            first.clear()
            del content  # a large file must not stay in memory twice
            self._add(*formats.recognise(source, self._options))
            return
        chats, others = folder_contents.sort_out(inside, self._options)
        count = len(self._forms) + self._tally.left_out["repeated file"]
        for file, form in chats:
            try:
                self._add(file, form)
            except NoChatError as error:
                others[file.name] = error
        if count == len(self._forms) + self._tally.left_out["repeated file"]:
            suffixes = ", ".join(containers.SUFFIXES)
            nothing = BenchmarkError(
                f"{input_name} has no file that ends in {suffixes}. Name the file."
            )
            raise next(iter(others.values()), nothing)
        for name in sorted(others):
            self._tally.left_out["file"] += 1
            self._tally.notice(name, "left out, as it holds no chat. Name it alone to see why")

    def add_rows(self, name: str, given: rows.Rows, labels: Sequence[Any] | None = None) -> None:
        """Add a table that is given as rows rather than as text."""
        found = rows.dialogues_in(name, given, self._options, self._tally, self._is_gold, labels)
        self._found += [(name, dialogue) for dialogue in found]
        self._forms[name] = Form.TABLE
        self._inputs = self._inputs or [name]

    def add_source(self, source: Source) -> None:
        """Add a text that is already in memory."""
        self._inputs.append(source.name)
        self._add(*formats.recognise(source, self._options))

    def dialogues(self) -> list[Dialogue]:
        """The dialogues of all inputs, in the order of the files."""
        return [dialogue for _, dialogue in self.with_forms()]

    def with_forms(self) -> list[tuple[Form, Dialogue]]:
        """The dialogues of all inputs, each paired with the format of its file."""
        for form, files in self._exports.items():
            chats = READERS[form].read(files, self._tally)
            found = as_dialogues(chats, self._tally, self._options.date_order)
            has_text = any(unit.text for _, dialogue in found for unit in dialogue.units)
            if self._options.format and not (has_text or any(map(READERS[form].fits, files))):
                raise BenchmarkError(f"{files[0].name} is no {form} export. Check --input-format.")
            self._found += found
        self._exports.clear()
        places = {name: place for place, name in enumerate(self._forms)}
        found = sorted(self._found, key=lambda pair: places[pair[0]])
        dialogues = [
            (self._forms[file], self._finished(dialogue, file)) for file, dialogue in found
        ]
        self._tally.log_notices()
        if not dialogues:
            raise BenchmarkError(f"{self.summary([])} Name an input with at least one message.")
        return dialogues

    def summary(self, dialogues: list[Dialogue]) -> str:
        """A one-line summary of what was read and what was left out."""
        name = self._inputs[0] if len(self._inputs) == 1 else counted(len(self._inputs), "input")
        return self._tally.summary(name, dict.fromkeys(self._forms.values()), dialogues)

    def _try(self, name: str, beginning: rows.Rows) -> None:
        """Refuse a table whose first rows are over the limit. Any other fault shows later."""
        try:
            rows.dialogues_in(name, [dict(row) for row in beginning], self._options, Tally())
        except messages.TooManyUnitsError as error:
            raise error.of_a_beginning() from None
        except BenchmarkError:
            return

    def _add(self, file: File, form: Form) -> None:
        options = self._options
        if file.name in self._forms:
            self._tally.left_out["repeated file"] += 1
            return
        if options.is_prediction and form is not Form.TABLE:
            options = ReadOptions(date_order=options.date_order)  # the rest are for tables
        if form is not Form.TABLE and (options.columns or options.heads_from):
            self._tally.notice(file.name, "no table, so --columns and --heads-from do not apply")
        if options.fields and form not in (Form.TABLE, Form.JSON, Form.DIALOGUE_STRINGS):
            self._tally.notice(file.name, f"read as {form}, so --field does not apply")
        if form in READERS:
            self._exports.setdefault(form, []).append(file)
        else:
            found = formats.read_file(file, form, options, self._tally, self._is_gold)
            self._found += [(file.name, dialogue) for dialogue in found]
        self._forms[file.name] = form

    def _finished(self, dialogue: Dialogue, file: str) -> Dialogue:
        dialogue = _without_thread_numbers(dialogue)
        links = tuple(
            link
            for link in dialogue.links
            if (not self._options.ignore_replies if link.known else self._is_gold)
        )
        replies = sum(link.known for link in dialogue.links)
        self._tally.left_out["stated reply"] += replies if self._options.ignore_replies else 0
        if self._is_gold:
            return dialogue if links == dialogue.links else replace(dialogue, links=links)
        links = tuple(replace(link, relation=None, confidence=None) for link in links)
        has_ids = dialogue.id is not None and all(unit.id is not None for unit in dialogue.units)
        if len(self._forms) == 1 or has_ids:
            return replace(dialogue, links=links)
        name = PurePath(file).name if dialogue.id is None else dialogue.id
        return Dialogue(name, dialogue.units, links, {"file": file, **dialogue.extra})


def _without_thread_numbers(dialogue: Dialogue) -> Dialogue:
    """Remove the thread numbers that `parse` wrote, which only repeat what the links say."""
    units = dialogue.units
    if not (units and "thread" in units[0].extra):
        return dialogue
    numbers = map(str, thread_numbers(len(units), dialogue.links))
    if [str(unit.extra.get("thread")) for unit in units] != list(numbers):
        return dialogue
    extras = (
        {key: value for key, value in unit.extra.items() if key != "thread"} for unit in units
    )
    return replace(
        dialogue,
        units=tuple(replace(unit, extra=extra) for unit, extra in zip(units, extras, strict=True)),
    )

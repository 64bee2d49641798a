"""CSV, TSV and their kin: a message in each row, under a header that names the columns."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from benchmark.data.link_checks import name_dialogue
from benchmark.data.readers import grouping, messages, timeline
from benchmark.data.readers.fields import Named, key_for, no_field, parts_of, renamed_keys
from benchmark.data.readers.file import NoChatError
from benchmark.data.readers.lines import opens_message, read_line
from benchmark.data.readers.messages import Fields, plain_name
from benchmark.data.readers.options import SKIP, ReadOptions
from benchmark.data.readers.predicted_tables import answers_only
from benchmark.data.readers.table_links import Columns, Row, Table
from benchmark.data.readers.tally import Tally
from benchmark.data.readers.totals import only_messages
from benchmark.data.reading import MAX_FILE_BYTES, Source
from benchmark.data.types import Dialogue, RowPlace
from benchmark.errors import BenchmarkError

_SEPARATORS = ("\t", ",", ";", "|")
#: The separator for a table of one column, whose commas are text.
_NO_SEPARATOR = "\x1f"
_HEADER_WITHIN_LINES, _HEADER_WITHIN_CHARACTERS = 30, 2**20


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    columns: tuple[str, ...]
    #: Whether the user named the columns, rather than the file.
    is_given: bool = False
    #: The file's own names, where --field has changed some.
    original_columns: tuple[str, ...] = ()

    @property
    def fields(self) -> Fields:
        return messages.find_fields(self.columns)

    @property
    def known(self) -> int:
        """The number of a message's fields that the header names."""
        return sum(map(bool, vars(self.fields).values()))


def has_header(source: Source) -> bool:
    """Whether text under any file name is a table, rather than a chat that quotes one."""
    header = _find_header(source)
    if header is None or header.known < 2:
        return False
    lines = list(itertools.islice(io.StringIO(source.text, newline=None), 2 * _HEADER_WITHIN_LINES))
    above, (header_line, *below) = lines[: header.line - 1], lines[header.line - 1 :]
    if read_line(0, header_line).opening:
        return False
    is_inside_a_chat = header_line[0].isspace() or not below or any(map(opens_message, below[:3]))
    return not (any(map(opens_message, above)) and is_inside_a_chat)


def dialogues_in(
    source: Source, options: ReadOptions, tally: Tally, is_gold: bool
) -> list[Dialogue]:
    """Read a table as one dialogue, or as one for each value of a dialogue column."""
    if options.is_prediction:
        options = _as_far_as_they_fit(options, _find_header(source))
    header, named = _header(source, options), options.fields
    _check_columns(header, f"{source.name}, line {header.line}", named)
    rows = list(_rows(source, header, header.columns.index(header.fields.text[0])))
    places = {row.line: RowPlace(position, position) for position, row in enumerate(rows)}
    rows = only_messages(rows, Columns(header.columns, options), tally)
    return [
        replace(
            dialogue,
            units=tuple(replace(unit, row=places.get(unit.line or 0)) for unit in dialogue.units),
        )
        for dialogue in _dialogues(source.name, header, rows, options, tally, is_gold)
    ]


def dialogues_in_cells(
    name: str,
    columns: Sequence[str],
    cells: Iterable[Sequence[str]],
    options: ReadOptions,
    tally: Tally,
    is_gold: bool,
) -> list[Dialogue]:
    """The dialogues of a table that is already cut into cells.

    A unit's line is its row, counted from 1.
    """
    header = _Header(0, _NO_SEPARATOR, tuple(columns))
    if options.is_prediction:
        options = _as_far_as_they_fit(options, header)
    header = _with_fields(header, options.fields, name)
    if not header.fields.text:
        raise NoChatError(
            f"{name} has no column for the text, only {', '.join(columns)[:200]}. Give it the "
            "columns speaker and text, or name that one with --field text=NAME."
        )
    _check_columns(header, name, options.fields)
    rows = [Row(n, dict(zip(header.columns, row, strict=True))) for n, row in enumerate(cells, 1)]
    return _dialogues(name, header, rows, options, tally, is_gold)


def _dialogues(
    name: str, header: _Header, rows: list[Row], options: ReadOptions, tally: Tally, is_gold: bool
) -> list[Dialogue]:
    if not rows:
        raise NoChatError(f"{name} has a header, but no rows. Add a message.")
    text, named = header.fields.text[0], options.fields
    if not messages.is_plainly_text(text) and all(row.cells[text].isdigit() for row in rows):
        raise BenchmarkError(
            f"{name}: the column {text!r} holds only numbers, and no other is known as the "
            "text. Name the messages' column with --field text=NAME."
        )
    names = header.columns
    if options.is_prediction:
        names, rows = answers_only(names, rows, name)
    columns, first = Columns(names, options), f"{name}, line {rows[0].line}"
    groups = grouping.group([row.cells for row in rows], named, first, tally, bool(columns.head))
    table, dialogues = Table(name, columns, tally, is_gold), list[Dialogue]()
    grouped_rows = {group: [rows[i] for i in positions] for group, positions in groups.items()}
    for dialogue in table.dialogues(grouped_rows):
        where = f"{name}, {name_dialogue(len(dialogues), dialogue.id)}"
        messages.check_unit_count(len(dialogue.units), where)
        dialogues.append(dialogue)
    dialogues = timeline.with_times(dialogues, options, name, tally)
    if columns.head:  # heads rely on the order of the rows
        return dialogues
    return timeline.as_chats(dialogues, named, name, tally, next(iter(header.fields.id), ""))


def _as_far_as_they_fit(options: ReadOptions, header: _Header | None) -> ReadOptions:
    """For predictions with their own header, drop --columns and each --field that it lacks."""
    if header is None or header.known < 2:
        return options
    fields = {
        field: name
        for field, name in options.fields.items()
        if all(key_for(part, header.columns) for part in parts_of(field, name, header.columns))
    }
    return replace(options, columns=None, fields=fields)


def _with_fields(header: _Header, named: Named, file: str) -> _Header:
    for field, name in named.items():
        for part in parts_of(field, name, header.columns):
            if key_for(part, header.columns) is None:
                raise no_field(file, field, part, header.columns)
    return replace(
        header, columns=renamed_keys(header.columns, named), original_columns=header.columns
    )


def rows_under(source: Source, names: Collection[str]) -> Iterator[Row]:
    """The rows of a table whose header has one of these plain names, or else no rows."""
    for header in _possible_headers(source):
        if len(header.columns) > 1 and set(map(plain_name, header.columns)) & set(names):
            return _rows(source, header, 0)
    return iter(())


def _header(source: Source, options: ReadOptions) -> _Header:
    named = options.fields
    if options.columns:
        header: _Header | None = _given_header(source, options.columns)
    elif named:
        header = max(
            _possible_headers(source),
            key=lambda candidate: (
                sum(key_for(name, candidate.columns) is not None for name in named.values()),
                min(len(candidate.columns), 2),
                -candidate.line,
                len(candidate.columns),
            ),
            default=None,
        )
    else:
        header = _find_header(source)
    if header and named:
        header = _with_fields(header, named, source.name)
    if header is None or not header.fields.text:
        first = source.text.strip().partition("\n")[0][:80]
        raise NoChatError(
            f"{source.name} has no header with a column for the text; it begins with {first!r}. "
            "Name that column with --field text=NAME; or without a header, name all of them, as "
            "in --columns speaker,text."
        )
    return header


def _possible_headers(source: Source) -> Iterator[_Header]:
    for number, line in enumerate(_first_lines(source), 1):
        yield from _as_headers(number, line)


def _first_lines(source: Source) -> list[str]:
    start = io.StringIO(source.text[:_HEADER_WITHIN_CHARACTERS], newline=None)
    return [line[:10_000] for line in itertools.islice(start, _HEADER_WITHIN_LINES)]


def _as_headers(number: int, line: str) -> Iterator[_Header]:
    """Yield the line as a header once for each separator."""
    for separator in _SEPARATORS:
        [cells] = csv.reader([line], delimiter=separator, skipinitialspace=True)
        columns = tuple(cell.strip() for cell in cells)
        yield _Header(number, separator if len(cells) > 1 else _NO_SEPARATOR, columns)


def _find_header(source: Source) -> _Header | None:
    """The first line that names a text column and another field; failing that, just the text."""
    found: list[_Header] = []
    widest = Counter[str]()
    for number, line in enumerate(_first_lines(source), 1):
        if not line.strip(f"{''.join(_SEPARATORS)} \n") and found and found[0].line == number - 1:
            # A title such as "Meeting,Transcript" stands apart from what follows.
            found = [
                candidate
                for candidate in found
                if messages.is_plainly_text(candidate.fields.text[0])
            ]
            widest.clear()
        for separator, header in zip(_SEPARATORS, _as_headers(number, line), strict=True):
            cells = header.columns
            # Below a row with as many filled cells, a lone "message" or "comment" is a value, not a
            # column's name.
            if header.fields.text and (header.known > 1 or widest[separator] < max(len(cells), 2)):
                found.append(header)
            widest[separator] = max(widest[separator], sum(map(bool, cells)))
    return min(
        found,
        key=lambda candidate: (candidate.known < 2, candidate.line, -len(candidate.columns)),
        default=None,
    )


def _given_header(source: Source, columns: Sequence[str]) -> _Header:
    """A header of the columns that the user named.

    The separator is the one that gives most of the first rows a cell for each name.
    """
    start = _first_lines(source)

    def fitting(separator: str) -> int:
        rows = (next(csv.reader([line], delimiter=separator)) for line in start)
        return sum(
            len(cells) >= len(columns) and not "".join(cells[len(columns) :]).strip()
            for cells in rows
        )

    separator = max(_SEPARATORS, key=fitting) if len(columns) > 1 else _NO_SEPARATOR
    if not fitting(separator):
        raise BenchmarkError(
            f"{source.name} does not have the {len(columns)} columns {','.join(columns)}; it "
            f"begins with {''.join(start[:1]).strip()[:80]!r}. "
            "Name each one, or skip it with _."
        )
    header = _Header(int(start[0].startswith("sep=")), separator, tuple(columns), is_given=True)
    # A header of the file's own is no message.
    file_header = _find_header(source)
    if file_header and file_header.known > 1 and file_header.line == header.line + 1:
        return replace(header, line=file_header.line)
    return header


def _check_columns(header: _Header, where: str, named: Named) -> None:
    for field, rivals in vars(header.fields).items():
        if len(rivals) > 1 and field not in named:
            raise BenchmarkError(
                f"{where}: the columns {' and '.join(map(repr, rivals))} could each be the "
                f"{field}. Choose one with --field {field}=NAME."
            )
    for name, count in Counter(filter(None, header.columns)).items():
        if count > 1 and not header.is_given:
            raise BenchmarkError(
                f"{where}: {count} columns are named {name!r}. Rename all but one."
            )


def _rows(source: Source, header: _Header, needed: int) -> Iterator[Row]:
    """Yield the rows below the header. Every row must reach the column at position `needed`."""
    width, is_top = len(header.columns), header.is_given and needed > 1
    for number, raw in _records(source, header):
        cells, where = [cell.strip() for cell in raw], f"{source.name}, line {number}"
        is_rule = header.separator == "|" and all(
            re.fullmatch(":?-{3,}:?|", cell) for cell in cells
        )
        if not any(cells) or is_rule or tuple(cells) == (header.original_columns or header.columns):
            continue
        if is_top := is_top and not any(cells[1:]):
            continue  # a title
        is_short = len(cells) <= needed
        if any(cells[width:]) or (is_short and (len(cells) == 1 or header.is_given)):
            raise BenchmarkError(
                f"{where}: {len(cells)} cells under {width} columns. Put a text with "
                f"{header.separator!r} or a line break in double quotes, and remove any footer."
            )
        pairs = itertools.zip_longest(header.columns, cells[:width], fillvalue="")
        named = {
            name or f"column {place}": cell
            for place, (name, cell) in enumerate(pairs, 1)
            if (name or cell) and not (header.is_given and name == SKIP)
        }
        yield Row(number, named)


def _records(source: Source, header: _Header) -> list[tuple[int, list[str]]]:
    """The cells below the header, each row with the line that it begins on."""
    csv.field_size_limit(MAX_FILE_BYTES)  # our own limit on a unit has the better message
    lines = list(io.StringIO(source.text, newline=None))[header.line :]
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    records, start, fault = [], header.line + 1, None
    try:
        for cells in reader:
            records.append((start, cells))
            start = header.line + reader.line_num + 1
    except csv.Error as error:
        fault = error
    if header.separator == "\t" and (fault or len(records) < len(lines)):
        # Many programs write TSV without quoting, so a quote there is part of the text.
        plain = [(n, line.split("\t")) for n, line in enumerate(lines, header.line + 1)]
        if all(
            len(cells) == len(header.columns) or not "".join(cells).strip() for _, cells in plain
        ):
            return plain
    if fault:
        raise BenchmarkError(
            f"{source.name}, line {start}: a cell's quotes do not match ({fault}). Put the whole "
            'cell in double quotes, and write a quote inside it as "".'
        )
    return records

"""CSV, TSV and their kin: a message in each row, under a header that names the columns."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from unicodedata import normalize

from benchmark.data.link_checks import checked_link, name_dialogue
from benchmark.data.readers import messages
from benchmark.data.readers.lines import opens_message, read_line
from benchmark.data.readers.messages import Fields, plain_name
from benchmark.data.readers.options import SKIP, ReadOptions
from benchmark.data.reading import MAX_FILE_BYTES, Source
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError

#: What a spreadsheet would run as a formula. We write an apostrophe before it.
FORMULA = re.compile(r"'*\s*[=+\-@]")
_SEPARATORS = ("\t", ",", ";", "|")
#: For a table of one column, whose commas are text.
_NO_SEPARATOR = "\x1f"
_HEADER_WITHIN_LINES = 30
_LINK_COLUMNS = {
    "index": ("index",),
    "head": ("head", "parent", "headid", "parentid", "replyto", "inreplyto"),
    "relation": ("relation", "relationtype", "type", "label"),
    "confidence": ("confidence",),
}
_BLANK = ("", "-", "_", "none", "null", "nan", "na", "n/a")
_ROOT = ("-1", "root")


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    columns: tuple[str, ...]
    #: Named by the user, and not by the file.
    is_given: bool = False

    @property
    def fields(self) -> Fields:
        return messages.find_fields(self.columns)

    @property
    def known(self) -> int:
        """How many of a message's fields it names."""
        return sum(map(bool, vars(self.fields).values()))


@dataclass(frozen=True)
class _Row:
    where: str
    cells: dict[str, str]


def has_header(source: Source) -> bool:
    """Whether text under any file name is a table, rather than a chat that quotes one."""
    header = _find_header(source)
    if header is None or header.known < 2:
        return False
    lines = list(itertools.islice(io.StringIO(source.text, newline=None), 2 * _HEADER_WITHIN_LINES))
    above, (own, *below) = lines[: header.line - 1], lines[header.line - 1 :]
    if read_line(0, own).opening:
        return False
    is_inside_a_chat = own[0].isspace() or not below or any(map(opens_message, below[:3]))
    return not (any(map(opens_message, above)) and is_inside_a_chat)


def dialogues_in(source: Source, options: ReadOptions | None = None) -> list[Dialogue]:
    """One dialogue, or one for each value of a dialogue column."""
    options = options or ReadOptions()
    header = _given_header(source, options.columns) if options.columns else _find_header(source)
    if header is None:
        first = source.text.strip().partition("\n")[0][:80]
        raise BenchmarkError(
            f"{source.name} has no header with a column for the text; it begins with {first!r}. "
            "Add a header, or name the columns, as in --columns speaker,text."
        )
    _check_columns(header, f"{source.name}, line {header.line}")
    rows = list(_rows(source, header))
    if not rows:
        raise BenchmarkError(f"{source.name} has a header, but no rows. Add a message.")
    text = header.fields.text[0]
    if not messages.is_plainly_text(text) and all(row.cells[text].isdigit() for row in rows):
        raise BenchmarkError(
            f"{source.name}: the column {text!r} holds only numbers, and no other is known as the "
            "text. Rename the messages' column to text."
        )
    owners = [next(map(row.cells.get, header.fields.dialogue), None) for row in rows]
    dialogues: list[Dialogue] = []
    groups = messages.by_dialogue(owners, rows[0].where)
    tables = {name: [rows[position] for position in group] for name, group in groups.items()}
    by_position = options.heads_from == 1 and not _heads_are_labels(tables.values(), header)
    for dialogue_id, own in tables.items():
        dialogue = _dialogue(dialogue_id, own, header, options.heads_from, by_position)
        where = f"{source.name}, {name_dialogue(len(dialogues), dialogue_id)}"
        messages.check_unit_count(len(dialogue.units), where)
        dialogues.append(dialogue)
    return dialogues


def _find_header(source: Source) -> _Header | None:
    """The first line that names a text column and another field; failing that, just the text."""
    lines = itertools.islice(io.StringIO(source.text, newline=None), _HEADER_WITHIN_LINES)
    found: list[_Header] = []
    widest = Counter[str]()
    for number, line in enumerate(lines, 1):
        if not line.strip(f"{''.join(_SEPARATORS)} \n") and found and found[0].line == number - 1:
            # A title such as "Meeting,Transcript" stands apart from what follows.
            found = [one for one in found if messages.is_plainly_text(one.fields.text[0])]
            widest.clear()
        for separator in _SEPARATORS:
            try:
                [cells] = csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True)
            except csv.Error:
                continue
            columns = tuple(cell.strip() for cell in cells)
            header = _Header(number, separator if len(cells) > 1 else _NO_SEPARATOR, columns)
            # Below a row as full, a lone "message" or "comment" is a value, not a column's name.
            if header.fields.text and (header.known > 1 or widest[separator] < max(len(cells), 2)):
                found.append(header)
            widest[separator] = max(widest[separator], sum(map(bool, columns)))
    return min(found, key=lambda one: (one.known < 2, one.line, -len(one.columns)), default=None)


def _given_header(source: Source, columns: Sequence[str]) -> _Header:
    """The separator is the one that gives most of the first rows a cell for each name."""
    lines = itertools.islice(io.StringIO(source.text, newline=None), _HEADER_WITHIN_LINES)
    start = [line[:10_000] for line in lines]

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
            f"begins with {source.text.strip()[:80].splitlines()[0]!r}. "
            "Name each one, or skip it with _."
        )
    header = _Header(int(start[0].startswith("sep=")), separator, tuple(columns), is_given=True)
    # A header of the file's own is no message.
    own = _find_header(source)
    if own and own.known > 1 and own.line == header.line + 1:
        return replace(header, line=own.line)
    return header


def _check_columns(header: _Header, where: str) -> None:
    for field, rivals in vars(header.fields).items():
        if len(rivals) > 1:
            raise BenchmarkError(
                f"{where}: the columns {' and '.join(map(repr, rivals))} could each be the "
                f"{field}. Rename those that are not."
            )
    for name, count in Counter(filter(None, header.columns)).items():
        if count > 1 and not header.is_given:
            raise BenchmarkError(
                f"{where}: {count} columns are named {name!r}. Rename all but one."
            )


def _rows(source: Source, header: _Header) -> Iterator[_Row]:
    width = len(header.columns)
    for number, raw in _records(source, header):
        cells, where = [cell.strip() for cell in raw], f"{source.name}, line {number}"
        is_rule = header.separator == "|" and all(re.fullmatch(":?-{3,}:?|", one) for one in cells)
        if not any(cells) or is_rule or tuple(cells) == header.columns:
            continue
        is_short = len(cells) <= header.columns.index(header.fields.text[0])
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
        yield _Row(where, named)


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


def _link_columns(header: _Header) -> dict[str, str]:
    """Empty unless the table says both where each message attaches, and how."""
    by_name = {plain_name(column): column for column in header.columns}
    found = {
        role: column
        for role, names in _LINK_COLUMNS.items()
        if (column := next(filter(None, map(by_name.get, names)), None))
    }
    # Beside a forum's parent_id or reply_to, "type" and "label" mean something else.
    is_clear = "head" in found and "relation" in found
    if is_clear and not plain_name(found["head"]).startswith("head"):
        is_clear = plain_name(found["relation"]).startswith("relation")
    return found if is_clear else {}


def _label_column(header: _Header) -> str | None:
    """The column that heads refer to."""
    columns = _link_columns(header)
    if "id" in plain_name(columns.get("head", "")) and header.fields.id:
        return header.fields.id[0]
    return columns.get("index") or next(iter(header.fields.id), None)


def _heads_are_labels(tables: Iterable[list[_Row]], header: _Header) -> bool:
    """For heads that count from 1: whether the ids do so too, and have every head among them."""
    label, column = _label_column(header), _link_columns(header).get("head")
    if label is None or column is None:
        return False
    for rows in tables:
        names = {_whole(row.cells[label]) for row in rows}
        heads = {_whole(row.cells[column]).lower() for row in rows} - {"0", *_BLANK, *_ROOT}
        if "0" in names or heads - names:
            return False
    return True


def _dialogue(
    dialogue_id: str | None, rows: list[_Row], header: _Header, heads_from: int, by_position: bool
) -> Dialogue:
    """Rows that follow each other with one index, or one id, are a unit with several parents."""
    columns = _link_columns(header)
    is_ours = columns.keys() == _LINK_COLUMNS.keys()
    label = _label_column(header)
    dropped = {*header.fields.dialogue, *(columns[k] for k in columns if k != "index" or is_ours)}
    units: list[Unit] = []
    places: dict[str, int] = {}
    dependents = []
    for row in rows:
        cells = {k: _unguarded(v) if is_ours else v for k, v in row.cells.items()}
        unit = messages.read_unit(
            {key: cell for key, cell in cells.items() if key not in dropped},
            row.where,
            header.fields,
        )
        name = _whole(cells[label]) if label else str(len(units))
        if columns and name in places and (places[name], unit) != (len(units) - 1, units[-1]):
            raise BenchmarkError(f"{row.where}: {label} {name!r} is taken. Give each its own.")
        if not columns or name not in places:
            places[name] = len(units)
            units.append(unit)
        dependents.append((row.where, cells, len(units) - 1))
    if by_position:
        label, places = None, {str(place + 1): place for place in range(len(units))}
    links = []
    for where, cells, dependent in dependents if columns else ():
        head = _whole(cells[columns["head"]])
        if label is None and places.get(head) == dependent:
            raise BenchmarkError(
                f"{where}: the message is its own head. Heads count from {heads_from}, unless a "
                "column named index or id numbers the messages; see --heads-from."
            )
        if head in places:
            confidence: Any = cells.get(columns.get("confidence", ""), "").replace(",", ".") or None
            link = Link(places[head], dependent, cells[columns["relation"]], confidence)
            links.append(checked_link(link, len(units), where))
        elif not ((heads_from and head == "0") or _has_no_parent(head, cells[columns["relation"]])):
            advice = "If 0 is the root, pass --heads-from 1" if head == "0" else "Correct it"
            raise BenchmarkError(
                f"{where}: the {columns['head']} is {head!r}, which is the "
                f"{label or f'position, from {heads_from},'} of no message in its dialogue. "
                f"{advice}, or leave both it and the relation empty."
            )
    return Dialogue(dialogue_id, tuple(units), tuple(links))


def _has_no_parent(head: str, relation: str) -> bool:
    """A relation beside a blank head is a link whose head was lost."""
    return head.lower() in _ROOT or (head.lower() in _BLANK and relation.lower() in _BLANK + _ROOT)


def _whole(cell: str) -> str:
    """A spreadsheet may write the whole number 3 as 3.0 or 3E+00."""
    cell = normalize("NFKC", cell)
    if not re.fullmatch(r"-?\d{1,15}([.,]0+|([.,]\d{1,15})?E\+\d\d)", cell):
        return cell
    return f"{float(cell.replace(',', '.')):.0f}"


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell

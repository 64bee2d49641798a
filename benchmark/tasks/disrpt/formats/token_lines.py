"""The lines of a .tok or .conllu file, divided into documents, and the labels on them."""

import re
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from unicodedata import normalize

from benchmark.data.json_text import without_code_fence
from benchmark.data.reading import Source

COLUMNS = 10
_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:[\s_]+id)?\s*(?:=\s*(.*))?", re.IGNORECASE)
_NON_TOKEN = re.compile(r"[0-9]+[-.][0-9]+")
_ID = re.compile(r"([0-9]{1,9})(\D.*)?")
_LABEL = re.compile(r"(beginseg|seg|conn)=", re.IGNORECASE)
EMPTY = "_"


def numbered_lines(source: Source) -> Iterator[tuple[int, str]]:
    """Yield each line with its number. `splitlines` would also break inside some word forms."""
    text = without_code_fence(source.text).replace("\r\n", "\n").replace("\r", "\n")
    for number, line in enumerate(text.split("\n"), 1):
        # Files that were joined have a byte order mark inside, and spreadsheets pad with tabs.
        yield number, line.lstrip("\ufeff").strip("\t ")


class Label(Enum):
    """Each label has two spellings: the one used until 2023, and the one used from 2025."""

    START = ("BeginSeg=Yes", "Seg=B-seg")
    CONNECTIVE = ("Seg=B-Conn", "Conn=B-conn")
    INSIDE = ("Seg=I-Conn", "Conn=I-conn")
    NO_START = ("BeginSeg=No", "Seg=O")
    NO_CONNECTIVE = ("", "Conn=O")


_LABELS = {spelling.lower(): label for label in Label for spelling in label.value if spelling}


@dataclass(slots=True)
class Line:
    """A comment, a blank line, or ten columns."""

    number: int
    text: str
    columns: list[str] = field(default_factory=list)
    #: False for a multiword line or an ellipsis node.
    is_token: bool = False
    labels: frozenset[Label] = frozenset()


@dataclass
class Block:
    """The lines of one document. Its name is empty if the file gives none."""

    name: str = ""
    lines: list[Line] = field(default_factory=list)

    @property
    def tokens(self) -> list[Line]:
        return [line for line in self.lines if line.is_token]


def read_blocks(source: Source) -> list[Block]:
    """The documents that have tokens. Without markers, blank lines divide a .tok file."""
    lines = [_read_line(source, number, text) for number, text in numbered_lines(source)]
    has_markers = any(_NEW_DOCUMENT.fullmatch(line.text) for line in lines if not line.columns)
    blanks_divide = not (has_markers or has_syntax(lines) or ".conllu" in source.name.lower())
    blocks = [Block()]
    for line in lines:
        if not line.columns and (marker := _NEW_DOCUMENT.fullmatch(line.text)):
            blocks.append(Block(normalize("NFC", marker[1] or "")))
        blocks[-1].lines.append(line)
        if blanks_divide and not line.text:
            blocks.append(Block())
    return [block for block in blocks if block.tokens]


def has_syntax(lines: list[Line]) -> bool:
    """Whether any token has a part of speech or a head."""
    return any(
        line.columns[3] != EMPTY or line.columns[6] != EMPTY for line in lines if line.columns
    )


def is_label(item: str) -> bool:
    """Whether an item of the last column is a label of the shared task."""
    return _LABEL.match(item.strip()) is not None


def _read_line(source: Source, number: int, text: str) -> Line:
    if not text or text.startswith("#"):
        return Line(number, text)
    columns = [column.strip(" ") or EMPTY for column in text.split("\t")]
    is_token = not _NON_TOKEN.fullmatch(columns[0])
    if is_token:
        identifier = _ID.fullmatch(columns[0])
        if identifier and identifier[2] and len(columns) == COLUMNS - 1:
            columns[:1] = identifier.groups()  # the tab between number and form is missing
        elif len(columns) > 1 and (not identifier or identifier[2]):
            found = reprlib.repr(columns[0])
            raise source.error(number, f"a token's line begins with its number, not {found}.")
    if len(columns) in (2, 3):  # only number, form and label
        columns[2:2] = [EMPTY] * (COLUMNS - 3)
    if len(columns) == COLUMNS - 1:  # some corpora lack the last column at a document's end
        columns.insert(COLUMNS - 2 if is_label(columns[-1]) else COLUMNS, EMPTY)
    if len(columns) != COLUMNS:
        raise source.error(
            number,
            f"expected {COLUMNS} columns divided by tabs, found {len(columns)}. Restore the "
            "line's tabs, or copy the file again if it was cut short.",
        )
    return Line(number, text, columns, is_token, _labels(source, number, columns[-1]))


def _labels(source: Source, number: int, column: str) -> frozenset[Label]:
    items = [item.strip() for item in column.split("|") if is_label(item)]
    for item in items:
        if item.lower() not in _LABELS:
            known = ", ".join(spelling for label in Label for spelling in label.value if spelling)
            raise source.error(number, f"{reprlib.repr(item)} is no label. Use one of {known}.")
    return frozenset(_LABELS[item.lower()] for item in items)

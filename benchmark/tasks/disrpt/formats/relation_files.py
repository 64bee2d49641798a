"""Documents from a .rels file, and from the .conllu file beside it."""

import re
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from unicodedata import normalize

from benchmark.data.documents import Argument, Document, Pair
from benchmark.data.reading import Source
from benchmark.errors import BenchmarkError
from benchmark.tasks.disrpt.formats.token_lines import EMPTY, numbered_lines

GAP = "<*>"
LABEL = "label"
_NEEDED = ("doc", "unit1_toks", "unit2_toks", "unit1_txt", "unit2_txt", "dir", LABEL)
_DIRECTIONS = {"1>2": "1>2", "1<2": "1<2", EMPTY: ""}
_RANGE = re.compile(r"([1-9][0-9]{0,8})(?:-([1-9][0-9]{0,8}))?")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_MAX_UNIT_TOKENS = 100_000


@dataclass(frozen=True)
class Row:
    """A line's cells, by the header's names."""

    number: int
    cells: dict[str, str]


def split_lines(source: Source) -> list[tuple[int, list[str]]]:
    """The cells of each line that is not blank. Quotes are text, unless the header has them too."""
    lines = [
        (number, [cell.strip(" ") for cell in text.split("\t")])
        for number, text in numbered_lines(source)
        if text
    ]
    is_quoted = bool(lines) and all(map(_QUOTED.fullmatch, lines[0][1]))
    for _, cells in lines:
        cells[:] = map(_unquoted, cells) if is_quoted else cells
        # Normalise the document's name and the label, because they are compared later.
        cells[0], cells[-1] = normalize("NFC", cells[0]), normalize("NFC", cells[-1])
    return lines


def read_rows(source: Source) -> list[Row]:
    """Return the rows under the header, whose names say whether there are 12 columns or 15."""
    lines = split_lines(source)
    header = [name.lower() for name in lines[0][1]] if lines else []
    if missing := [name for name in _NEEDED if name not in header]:
        raise BenchmarkError(
            f"{source.name} is not a .rels file: its first line lacks {', '.join(missing)}. "
            "Begin it with the shared task's header, divided by tabs."
        )
    rows = []
    for number, cells in lines[1:]:
        if len(cells) != len(header):
            raise source.error(
                number,
                f"expected {len(header)} columns divided by tabs, found {len(cells)}. Write "
                f"{EMPTY} in an empty one, or copy the file again if it was cut short.",
            )
        if [cell.lower() for cell in cells] != header:  # files that were joined repeat it
            rows.append(Row(number, dict(zip(header, cells, strict=True))))
    if not rows:
        raise BenchmarkError(f"{source.name} has no row under its header. Add the pairs.")
    return rows


def read_pairs(source: Source, parsed: Sequence[Document] | None = None) -> list[Document]:
    """Return the documents of a .rels file, with their pairs.

    If `parsed` is given, the units' texts are rebuilt from its tokens, because the texts in some
    .rels files are wrong.
    """
    by_name = {document.id: document for document in parsed or ()}
    pairs: dict[str, list[Pair]] = {}
    for position, row in enumerate(read_rows(source)):
        name, direction, label = (row.cells[key] for key in ("doc", "dir", LABEL))
        if parsed is not None and name not in by_name:
            message = f"the .conllu file beside it has no `# newdoc id = {name}`. Add the document."
            raise source.error(row.number, message)
        if direction not in _DIRECTIONS:
            message = f"the direction is {reprlib.repr(direction)}. Write 1>2, 1<2 or {EMPTY}."
            raise source.error(row.number, message)
        first, second = (_argument(source, row, side, by_name.get(name)) for side in "12")
        given = None if label == EMPTY else label
        pair = Pair(first, second, _DIRECTIONS[direction], given, position)
        pairs.setdefault(name, []).append(pair)
    return [
        replace(by_name.get(name, Document(name)), starts=(), connectives=(), pairs=tuple(found))
        for name, found in pairs.items()
    ]


def read_offsets(source: Source, number: int, cell: str) -> tuple[int, ...]:
    """Turn offsets such as "1-5,12" into indices from 0, in order and without repeats."""
    indices: set[int] = set()
    for part in () if cell == EMPTY else cell.strip('"').split(","):
        bounds = _RANGE.fullmatch(part.strip())
        first, last = (int(bounds[1]), int(bounds[2] or bounds[1])) if bounds else (1, 0)
        if not 0 <= last - first < _MAX_UNIT_TOKENS - len(indices):
            raise source.error(
                number,
                f"{reprlib.repr(cell)} names no unit of up to {_MAX_UNIT_TOKENS:,} tokens. Write "
                "offsets from 1, as 4 or 1-5,12-31; a spreadsheet may have made dates of them.",
            )
        indices.update(range(first - 1, last))
    return tuple(sorted(indices))


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _argument(source: Source, row: Row, side: str, document: Document | None) -> Argument:
    indices = read_offsets(source, row.number, row.cells[f"unit{side}_toks"])
    if not indices:
        return Argument("")
    if document is None:
        text = row.cells[f"unit{side}_txt"]
        return Argument(_unquoted(text) if '""' in text else text, indices)
    if indices[-1] >= len(document.tokens):
        raise source.error(
            row.number,
            f"unit {side} ends at token {indices[-1] + 1}, but {document.id} has only "
            f"{len(document.tokens)} in the .conllu file. Use two files of one release.",
        )
    words = []
    for previous, index in zip((indices[0] - 1, *indices), indices, strict=False):
        if index > previous + 1:
            words.append(GAP)
        words.append(document.tokens[index].form)
    return Argument(" ".join(words), indices)

"""Discourse dependencies as rst2dep writes them for the GUM corpus: an EDU on each line."""

import io
import re
from pathlib import Path

from benchmark.data.readers import messages
from benchmark.data.reading import Source, ends_in
from benchmark.data.relations import unify_relation
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError

SUFFIX = ".rsd"
_COLUMNS = 10
_FIRST_LINE = re.compile(r"\s*1\t[^\t\r\n]*\t[\d_]+\t(?:[^\t\r\n]*\t){3}\d+\t(?:ROOT|\S+_[rm])\t")
#: The columns that stay as extra fields, by their position.
_EXTRAS = {2: "depth", 5: "features", 8: "secondary_edges", 9: "signals"}
_Row = tuple[int, list[str]]


def fits(source: Source) -> bool:
    """Whether the file is in the .rsd format, judged by its name or its first line."""
    return has_suffix(source.name) or bool(_FIRST_LINE.match(source.text))


def has_suffix(name: str) -> bool:
    """Whether a file's name ends in .rsd or .rsd.gz."""
    return ends_in(name, SUFFIX)


def files_in(folder: Path) -> list[Path]:
    """A folder's .rsd files, by name. A file has none."""
    return [path for path in sorted(folder.glob("[!.~]*")) if has_suffix(path.name)]


def dialogues_in(source: Source) -> list[Dialogue]:
    """The documents of a file.

    A single document is named after the file. In files that were joined, each document begins with
    id 1.
    """
    documents: list[list[_Row]] = []
    for number, line in enumerate(io.StringIO(source.text, newline=None), 1):
        if not line.strip() or line.startswith("#"):
            continue
        cells = [cell.strip() for cell in line.strip().split("\t")]
        if len(cells) != _COLUMNS:
            raise source.error(
                number,
                f"{len(cells)} columns, where .rsd has {_COLUMNS}. Divide them by tabs, and write "
                "_ in an empty one.",
            )
        if cells[0] == "1" or not documents:
            documents.append([])
        documents[-1].append((number, cells))
        if cells[0] != str(due := len(documents[-1])):
            raise source.error(number, f"the id is {cells[0]!r}. EDUs count from 1: write {due}.")
    if not documents:
        raise BenchmarkError(f"{source.name} is empty. It should hold at least one EDU.")
    is_named = len(documents) == 1 and has_suffix(source.name)
    name = Path(source.name.removesuffix(".gz")).stem if is_named else None
    return [_document(name, rows, source) for rows in documents]


def _document(name: str | None, rows: list[_Row], source: Source) -> Dialogue:
    """One document, linked by its tree alone.

    Secondary edges are another layer, and are scored apart from the tree.
    """
    messages.check_unit_count(len(rows), source.name)
    places = {cells[0]: place for place, (_, cells) in enumerate(rows)}
    units, links = [], []
    for place, (number, cells) in enumerate(rows):
        extra = {key: cells[column] for column, key in _EXTRAS.items() if cells[column] != "_"}
        where = f"{source.name}, line {number}"
        units.append(messages.new_unit(cells[1], "", where, place + 1, extra, number))
        head, relation = cells[6:8]
        if head in places:
            label = None if relation == "_" else unify_relation(relation) or None
            links.append(Link(places[head], place, label))
        elif head != "0" and (head, relation) != ("_", "_"):
            raise source.error(
                number, f"the head is {head!r}. Give an id up to {len(rows)}, or 0 for the root."
            )
    return Dialogue(name, tuple(units), tuple(links))

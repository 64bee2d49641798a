"""Exports in which a message begins with a stamped line, and may run on below it."""

import io
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from benchmark.data.readers.file import File
from benchmark.data.readers.lines import LEADING_MARKS, bare_line, opens_message
from benchmark.data.readers.tally import Tally
from benchmark.errors import BenchmarkError


@dataclass(slots=True)
class Entry:
    """A line that matched, and those below it that did not, without their indents."""

    where: str
    line: int
    match: re.Match[str]
    #: Whether the line began with a direction mark.
    is_marked: bool
    below: list[str]

    def text(self, first: str) -> str:
        """The entry's lines that are not empty, with `first` in place of the line that matched."""
        return "\n".join(filter(None, [first.strip(), *self.below]))


def first_matches(file: File, start: re.Pattern[str], count: int = 40) -> list[re.Match[str]]:
    """The matches of `start` in the file's first lines.

    The list is empty if more than a short title stands before them.
    """
    start_of_file = io.StringIO(file.text[: 500 * count], newline=None)
    lines = list(itertools.islice(filter(None, map(bare_line, start_of_file)), count))
    found = list(map(start.match, lines))
    titles = next((place for place, match in enumerate(found) if match), len(found))
    is_title = titles < 5 and not any(map(opens_message, lines[:titles]))
    return list(filter(None, found)) if is_title else []


def entries(file: File, start: re.Pattern[str], example: str, tally: Tally) -> Iterator[Entry]:
    """Yield the entries of a whole file. `example` shows in an error how a line should begin."""
    entry, indent = None, 0
    for number, raw in enumerate(io.StringIO(file.text, newline=None), 1):
        if not (line := bare_line(raw)):
            if entry:
                entry.below.append("")
            continue
        # An indented line quotes a message, and is none itself.
        own_indent = len(raw) - len(raw.lstrip())
        is_quoted = entry is not None and (own_indent > indent + 1 or raw.startswith("\t"))
        if not is_quoted and (match := start.match(line)):
            if entry:
                yield entry
            where, indent = f"{file.name}, line {number}", own_indent
            entry = Entry(where, number, match, raw[0] in LEADING_MARKS, [])
        elif entry:
            entry.below.append(raw.strip())
        else:
            tally.left_out["line"] += 1
            tally.notice(f"{file.name}, line {number} ({line[:40]!r})", "left out as a title")
    if entry is None:
        raise BenchmarkError(f"{file.name} has no line like {example!r}. Check --input-format.")
    yield entry

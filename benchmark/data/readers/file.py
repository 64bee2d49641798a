"""A file as the readers see it: its text and, for JSON, its values and their lines."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from benchmark.data.json_text import json_values
from benchmark.data.reading import Source
from benchmark.errors import BenchmarkError

_NEXT_BRACE = re.compile(r'(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+([{}])')


class NoChatError(BenchmarkError):
    """A file holds no conversation at all, as opposed to one with a fault."""


class File:
    """A file's text and its JSON values. `values` is empty unless the file is JSON."""

    def __init__(self, source: Source, is_json: bool = False) -> None:
        self.source, self.name, self.text = source, source.name, source.text
        self._objects: list[Any] = []
        self.values = json_values(source, self._remember) if is_json else []

    @property
    def content(self) -> Any:
        """The file's single JSON value, or the list of its values for JSON Lines."""
        return self.values[0] if len(self.values) == 1 else self.values

    def line_of(self, value: Any) -> int | None:
        """The line on which one of the file's JSON objects begins."""
        return self._lines.get(id(value))

    def _remember(self, value: Any) -> Any:
        self._objects.append(value)
        return value

    @cached_property
    def _lines(self) -> dict[int, int]:
        return dict(zip(map(id, self._objects), self._opening_lines(), strict=False))

    def _opening_lines(self) -> Iterator[int]:
        """Yield each object's first line.

        The objects come in the order in which they close, which is how the decoder reports them.
        """
        line_end = "\n" if "\n" in self.text else "\r"
        line, position, opened = 1, 0, []
        while brace := _NEXT_BRACE.match(self.text, position):
            line += self.text.count(line_end, position, brace.end())
            position = brace.end()
            if brace[1] == "{":
                opened.append(line)
            elif opened:
                yield opened.pop()

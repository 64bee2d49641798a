"""The JSON objects of an export, read so that a wrong type is an error that names the record."""

import reprlib
from collections.abc import Iterator
from typing import Any

from benchmark.data.readers.file import File
from benchmark.data.readers.messages import is_scalar, plain_name
from benchmark.errors import BenchmarkError

#: How many of a file's records are looked at to recognise its format.
_SAMPLE = 20


class Record:
    """A JSON object and its place in errors.

    A path is a key, or the keys that lead to a nested value.
    """

    __slots__ = ("fields", "where")

    def __init__(self, fields: dict[str, Any], where: str) -> None:
        self.fields, self.where = fields, where

    def get(self, *path: str) -> Any:
        """The value at the path, or None if there is none."""
        return dig(self.fields, *path)

    def scalar(self, *path: str) -> Any:
        """The value at the path, which must be text, a number or None."""
        value = dig(self.fields, *path)
        if not (value is None or is_scalar(value)):
            raise BenchmarkError(
                f'{self.where}: "{".".join(path)}" is {reprlib.repr(value)}. Make it a string, or '
                "export the chat again."
            )
        return value

    def text(self, *path: str) -> str:
        """The value at the path as text, which is empty if there is no value."""
        value = self.scalar(*path)
        return "" if value is None else str(value)

    def kind(self, key: str) -> str:
        """A type's name, without letter case and punctuation."""
        return plain_name(self.text(key))

    def without(self, *keys: str) -> dict[str, Any]:
        """The record's fields except these keys, to be kept as extra fields."""
        return {key: value for key, value in self.fields.items() if key not in keys}


def dig(value: Any, *path: str) -> Any:
    """A nested value, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def entries(content: Any, *keys: str) -> list[Any] | None:
    """`content` if it is a list, or else the first list that it has under one of the keys."""
    found = (content, *(dig(content, key) for key in keys))
    return next((value for value in found if isinstance(value, list)), None)


def any_has(found: list[Any] | None, *keys: str) -> bool:
    """Whether one of the first entries is an object with all these keys."""
    sample = (found or [])[:_SAMPLE]
    return any(isinstance(entry, dict) and entry.keys() >= set(keys) for entry in sample)


def texts_in(value: Any, *keys: str, under: str = "") -> str:
    """The strings under these keys at any depth, a line for each. A text's parts share one."""
    if isinstance(value, dict):
        parts = (texts_in(child, *keys, under=key) for key, child in value.items())
        return "\n".join(filter(None, parts))
    if isinstance(value, list):
        parts = (texts_in(child, *keys, under=under) for child in value)
        return ("" if under == "text" else "\n").join(filter(None, parts))
    return value if isinstance(value, str) and under in keys else ""


def records(found: list[Any] | None, where: str, export: str, nested: str = "") -> Iterator[Record]:
    """The messages of a list, and their `nested` replies. Errors call the format `export`."""
    if found is None:
        raise BenchmarkError(
            f"{where} has no list of messages, as a {export} export does. Check --input-format."
        )
    for position, entry in enumerate(found):
        place = f"{where}, message {position}"
        if not isinstance(entry, dict):
            raise BenchmarkError(
                f"{place}: found {reprlib.repr(entry)}, where {export} writes an object. Remove it."
            )
        yield Record(entry, place)
        if nested and entry.get(nested):
            yield from records(entries(entry[nested]), f"{place}, {nested}", export, nested)


def around(file: File, *keys: str) -> dict[str, Any]:
    """The file's top-level fields except its messages, which are under one of the keys."""
    return Record(file.content, "").without(*keys) if isinstance(file.content, dict) else {}

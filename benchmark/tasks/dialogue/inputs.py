"""Conversations as a Python program holds them."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark.data import readers
from benchmark.data.readers import ReadOptions, json_dialogues
from benchmark.data.reading import Source
from benchmark.data.types import Dialogue, Unit
from benchmark.errors import BenchmarkError

_NAME = "The input"
_FILE_NAME = re.compile(r"(?!.*: ).{1,1000}\.(jsonl?|ndjson|[ct]sv|txt|log|rsd|gz)", re.IGNORECASE)


def as_dialogues(given: Any, options: ReadOptions | None = None) -> list[Dialogue]:
    """Whatever a file could hold, a path to one, or the same made of our own types."""
    is_path = isinstance(given, str) and (os.path.isfile(given) or _FILE_NAME.fullmatch(given))  # noqa: PTH113
    if is_path or isinstance(given, os.PathLike):
        return readers.read_dialogues(Path(given), options=options)
    if isinstance(given, str):
        return readers.dialogues_in(Source(_NAME, given), options=options)
    items: Any = [given] if isinstance(given, (Dialogue, Mapping)) else given
    if isinstance(items, bytes) or not isinstance(items, Iterable):
        raise BenchmarkError(f"Cannot parse this {type(given).__name__}. Give a list of messages.")
    items = list(items)
    if not items:
        raise BenchmarkError(f"{_NAME} is empty. Give at least one message.")
    if all(isinstance(item, Dialogue) for item in items):
        return list(items)
    if all(isinstance(item, Unit) for item in items):
        return [Dialogue(None, tuple(items))]
    plain = list(map(_as_json, items))
    return json_dialogues.dialogues_in(plain if isinstance(given, Mapping) else [plain], _NAME)


def as_many_dialogues(given: Any, options: ReadOptions | None = None) -> list[Dialogue]:
    """Where a list holds conversations, a text in it is a transcript or a path, not a message."""
    if isinstance(given, (str, bytes, os.PathLike, Mapping)) or not isinstance(given, Iterable):
        return as_dialogues(given, options)
    items = list(given)
    if all(isinstance(item, (str, os.PathLike, Dialogue)) for item in items):
        return [dialogue for item in items for dialogue in as_dialogues(item, options)]
    return as_dialogues(items, options)


def _as_json(item: Any) -> Any:
    """A message may also be a text, a (speaker, text) pair or a Unit."""
    match item:
        case str():
            return {"text": item}
        case Unit():
            return {**item.extra, "id": item.id, "speaker": item.speaker, "text": item.text}
        case tuple([str() as speaker, str() as text]):
            return {"speaker": speaker, "text": text}
        case list([str(), str()]):
            raise BenchmarkError(
                f"{_NAME}: {item!r} could be a message or a conversation. Write a message as the "
                'tuple (speaker, text), or as {"text": TEXT}.'
            )
        case list() | tuple():
            return list(map(_as_json, item))
        case Mapping():
            return dict(item)
    return item


def with_plain_spaces(dialogue: Dialogue) -> Dialogue:
    """Formats differ in line breaks and padding, which must not change the links."""
    units = (replace(one, text=" ".join(one.text.split()), extra={}) for one in dialogue.units)
    return Dialogue(dialogue.id, tuple(units))

"""Conversations as a Python program holds them."""

import copy
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark.data import readers
from benchmark.data.readers import ReadOptions, json_dialogues
from benchmark.data.readers.tally import Tally
from benchmark.data.reading import Source
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError

_NAME = "The input"
_FILE_NAME = re.compile(
    r"(?!.*: ).{1,1000}\.(jsonl?|ndjson|[ct]sv|txt|log|rsd|vtt|srt|zip|gz)", re.IGNORECASE
)


def as_dialogues(given: Any, options: ReadOptions | None = None) -> list[Dialogue]:
    """Whatever a file could hold, a path to one, or the same made of our own types."""
    options = options or ReadOptions()
    if isinstance(given, (str, os.PathLike)):
        return readers.read_chats(_as_input(given), options)
    items: Any = [given] if isinstance(given, (Dialogue, Mapping)) else given
    if isinstance(items, bytes) or not isinstance(items, Iterable):
        raise BenchmarkError(f"Cannot parse this {type(given).__name__}. Give a list of messages.")
    items = list(items)
    if not items:
        raise BenchmarkError(f"{_NAME} is empty. Give at least one message.")
    if all(isinstance(item, Unit) for item in items):
        return [Dialogue(None, tuple(items))]
    if not all(isinstance(item, Dialogue) for item in items):
        plain, tally = list(map(_as_json, items)), Tally()
        plain = copy.deepcopy(plain) if options.fields else plain  # the reader renames in place
        values = plain if isinstance(given, Mapping) else [plain]
        items = json_dialogues.dialogues_in(values, _NAME, options.fields, tally)
        tally.log_notices()
    return [replace(one, links=()) for one in items] if options.ignore_replies else items


def as_many_dialogues(given: Any, options: ReadOptions | None = None) -> list[Dialogue]:
    """Where a list holds conversations, a text in it is a transcript or a path, not a message."""
    if isinstance(given, (str, bytes, os.PathLike, Mapping)) or not isinstance(given, Iterable):
        return as_dialogues(given, options)
    items = list(given)
    if items and all(isinstance(item, (str, os.PathLike)) and _is_path(item) for item in items):
        return readers.read_chats(items, options)
    if all(isinstance(item, (str, os.PathLike, Dialogue)) or _holds_units(item) for item in items):
        return [dialogue for item in items for dialogue in as_dialogues(item, options)]
    return as_dialogues(items, options)


def _is_path(given: str | os.PathLike[str]) -> bool:
    return not isinstance(given, str) or os.path.exists(given) or bool(_FILE_NAME.fullmatch(given))  # noqa: PTH110


def _as_input(given: str | os.PathLike[str]) -> Path | Source:
    return Path(given) if _is_path(given) else Source(_NAME, str(given))


def _holds_units(item: Any) -> bool:
    return isinstance(item, (list, tuple)) and bool(item) and all(isinstance(x, Unit) for x in item)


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


def with_plain_spaces(dialogue: Dialogue, stated: Iterable[Link] = ()) -> Dialogue:
    """Formats differ in line breaks and padding, which must not change the links."""
    units = (Unit(" ".join(x.text.split()), x.speaker, x.id, time=x.time) for x in dialogue.units)
    return Dialogue(dialogue.id, tuple(units), tuple(stated))

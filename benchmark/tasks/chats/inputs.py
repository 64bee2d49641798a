"""Conversations as a Python program holds them."""

import copy
import os
import re
import reprlib
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark.data import readers
from benchmark.data.readers import ReadOptions, json_dialogues, rows
from benchmark.data.readers.batch import Batch
from benchmark.data.readers.tally import Tally
from benchmark.data.reading import Source
from benchmark.data.threads import NOTICE
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError

_NAME = "The input"
_FORMS = (
    'Give messages, as [("Ana", "tea?"), ("Bo", "yes")]; or rows, as a data frame with the '
    "columns speaker and text."
)
_FILE_NAME = re.compile(
    r"(?!.*: ).{1,1000}\.(jsonl?|ndjson|[ct]sv|txt|log|rsd|vtt|srt|zip|gz|xlsx|parquet)",
    re.IGNORECASE,
)


def as_dialogues(given: Any, options: ReadOptions) -> list[Dialogue]:
    """Return the dialogues in a path, a text, a table, or a list of messages or dialogues."""
    given = _collected(given)
    if isinstance(given, (str, os.PathLike)):
        return readers.read_chats(_as_input(given), options)
    if isinstance(given, (bytes, Set)) or (
        not isinstance(given, (Iterable, Dialogue)) and not _is_table(given)
    ):
        raise BenchmarkError(f"Cannot parse this {type(given).__name__}. {_FORMS}")
    if _is_table(given):
        return _from_table(given, options)
    if isinstance(given, Mapping) and (table := rows.columns_as_rows(given)):
        return _from_rows(table, options)
    items: Any = [given] if isinstance(given, (Dialogue, Mapping)) else list(given)
    items = [
        item._asdict() if hasattr(item, "_asdict") and len(item) != 2 else item for item in items
    ]
    if not items:
        raise BenchmarkError(f"{_NAME} is empty. Give at least one message.")
    if all(isinstance(item, Mapping) for item in items):
        table = rows.plain_rows(items)
        if rows.is_dataset(table, options):
            return _from_rows(table, options)
    for item in items:
        if not isinstance(item, (str, Unit, Dialogue, Mapping, list, tuple)):
            raise BenchmarkError(
                f"{_NAME} holds {reprlib.repr(item)}, which is no message. {_FORMS}"
            )
    if all(isinstance(item, Unit) for item in items):
        return [Dialogue(None, tuple(items))]
    if not all(isinstance(item, Dialogue) for item in items):
        plain, tally = list(map(_as_json, items)), Tally()
        plain = copy.deepcopy(plain) if options.fields else plain  # the reader renames in place
        values = plain if isinstance(given, Mapping) else [plain]
        items = json_dialogues.dialogues_in(values, _NAME, options, tally)
        tally.log_notices()
    return [replace(dialogue, links=()) for dialogue in items] if options.ignore_replies else items


def as_many_dialogues(given: Any, options: ReadOptions) -> list[Dialogue]:
    """Like `as_dialogues`, but take a text in a list for a transcript or a path, not a message."""
    given = _collected(given)
    if (
        isinstance(given, (str, bytes, os.PathLike, Mapping, Set))
        or _is_table(given)
        or not isinstance(given, Iterable)
    ):
        return as_dialogues(given, options)
    items = list(given)
    if items and all(isinstance(item, (str, os.PathLike)) and _is_path(item) for item in items):
        return readers.read_chats(items, options)
    if all(isinstance(item, (str, os.PathLike, Dialogue)) or _holds_units(item) for item in items):
        return [dialogue for item in items for dialogue in as_dialogues(item, options)]
    return as_dialogues(items, options)


def as_frame(given: Any) -> Any:
    """Return the pandas or polars frame, or the Arrow table, and refuse anything else."""
    if not _is_table(frame := _collected(given)):
        raise BenchmarkError(f"A {type(given).__name__} is no data frame. Use `parse_all`.")
    return frame


def _collected(given: Any) -> Any:
    """Collect a lazy polars frame, which has no rows until then. Leave anything else as it is."""
    return given.collect() if type(given).__name__ == "LazyFrame" else given


def _is_table(given: Any) -> bool:
    """Whether the input is a pandas or polars frame, or an Arrow table.

    Iterating over these gives columns, not rows.
    """
    return hasattr(given, "columns") and any(hasattr(given, name) for name in ("index", "schema"))


def _from_table(frame: Any, options: ReadOptions) -> list[Dialogue]:
    if hasattr(frame, "index"):
        # An index with a name, such as that of the dialogues, is a column too.
        named = [name for name in frame.index.names if name and name not in frame.columns]
        records = (frame.reset_index(named) if named else frame).to_dict("records")
        return _from_rows(rows.plain_rows(records), options, list(frame.index))
    records = frame.to_dicts() if hasattr(frame, "to_dicts") else frame.to_pylist()
    return _from_rows(rows.plain_rows(records), options)


def _from_rows(table: rows.Rows, options: ReadOptions, labels: Any = None) -> list[Dialogue]:
    batch = Batch(options, is_gold=False)
    batch.add_rows(_NAME, table, labels)
    return batch.dialogues()


def _is_path(given: str | os.PathLike[str]) -> bool:
    return not isinstance(given, str) or os.path.exists(given) or bool(_FILE_NAME.fullmatch(given))  # noqa: PTH110


def _as_input(given: str | os.PathLike[str]) -> Path | Source:
    return Path(given) if _is_path(given) else Source(_NAME, str(given))


def _holds_units(item: Any) -> bool:
    return (
        isinstance(item, (list, tuple))
        and bool(item)
        and all(isinstance(part, Unit) for part in item)
    )


def _as_json(item: Any) -> Any:
    """Turn an item into JSON. A message may be a text, a (speaker, text) pair or a Unit."""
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
    """Collapse white space, so that a format's line breaks and padding do not change the links."""
    units = (
        Unit(" ".join(unit.text.split()), unit.speaker, unit.id, notice_mark(unit), unit.time)
        for unit in dialogue.units
    )
    return Dialogue(dialogue.id, tuple(units), tuple(stated))


def notice_mark(unit: Unit) -> dict[str, bool]:
    """Return the unit's mark as a notice, which is the only extra field that a model may see."""
    return {NOTICE: True} if unit.extra.get(NOTICE) else {}

"""Dialogues as corpus JSON, JSON Lines and CSV. Each can be read back."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from benchmark.data.readers.messages import find_fields, plain_name
from benchmark.data.readers.table_links import FORMULA
from benchmark.data.threads import by_dependent, thread_numbers
from benchmark.data.types import Dialogue, Link, Unit

_COLUMNS = (
    "dialogue_id",
    "index",
    "message_id",
    "speaker",
    "text",
    "head",
    "relation",
    "confidence",
)


def as_record(dialogue: Dialogue, with_threads: bool = True) -> dict[str, Any]:
    """The dialogue as corpus JSON. If units have ids, each link names its ends by id too."""
    record: dict[str, Any] = {} if dialogue.id is None else {"id": dialogue.id}
    threads = _threads(dialogue) if with_threads else [None] * len(dialogue.units)
    record["edus"] = list(map(unit_record, dialogue.units, threads))
    record["relations"] = [_link_record(link, dialogue) for link in dialogue.links]
    return _with_extras(record, dialogue.extra)


def unit_record(unit: Unit, thread: int | None = None) -> dict[str, Any]:
    """The unit as an entry of "edus", with its id or else its line number."""
    record = {} if unit.id is None else {"id": unit.id}
    if line := _own_line(unit):
        record["line"] = line
    record |= {"speaker": unit.speaker, "text": unit.text}
    return _with_extras(record if thread is None else record | {"thread": thread}, unit.extra)


def render_json(dialogues: Sequence[Dialogue], with_threads: bool = True) -> str:
    """The dialogues as one JSON list."""
    return _dump([as_record(dialogue, with_threads) for dialogue in dialogues], indent=1) + "\n"


def render_json_lines(dialogues: Sequence[Dialogue]) -> str:
    """The dialogues as JSON Lines, one on each line."""
    return "".join(_dump(as_record(dialogue)) + "\n" for dialogue in dialogues)


def render_csv(dialogues: Sequence[Dialogue]) -> str:
    """The dialogues as CSV, with a row for each link and for each unit without a parent."""
    extras = dict.fromkeys(
        key for dialogue in dialogues for unit in dialogue.units for key in unit.extra
    )
    shared = dict.fromkeys(key for dialogue in dialogues for key in dialogue.extra)
    names = [*map(_column_name, extras), *(f"dialogue.{key}" for key in shared)]
    has_lines = any(_own_line(unit) for dialogue in dialogues for unit in dialogue.units)
    has_known = any(link.known for dialogue in dialogues for link in dialogue.links)
    last = ["line"] if has_lines else []
    if has_known:
        last.append("known")
    last.append("thread")
    names = [f"input.{name}" if name in (*last, "known") else name for name in names]
    lines: list[list[Any]] = [[*_COLUMNS, *names, *last]]
    for dialogue, name in zip(dialogues, _distinct_names(dialogues), strict=True):
        links, common = by_dependent(dialogue.links), [dialogue.extra.get(key) for key in shared]
        for index, (unit, thread) in enumerate(
            zip(dialogue.units, _threads(dialogue), strict=True)
        ):
            parents: Sequence[Link | None] = links.get(index) or [None]
            for link in parents:
                parent = [link.head, link.relation, _confidence(link)] if link else [None] * 3
                more = {"line": _own_line(unit), "known": "true" if link and link.known else None}
                more["thread"] = thread
                cells = [name, index, unit.id, unit.speaker, unit.text, *parent]
                lines.append([*cells, *map(unit.extra.get, extras), *common, *map(more.get, last)])
    # With "\r\n", the writer quotes a cell that holds either character.
    return as_csv(lines, "\r\n")


def as_csv(lines: Iterable[Iterable[Any]], line_end: str = "\n") -> str:
    """The lines as CSV, in which a spreadsheet will not take any text for a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator=line_end).writerows(map(csv_cell, line) for line in lines)
    return text.getvalue()


def dicts_as_csv(rows: Sequence[dict[str, Any]], line_end: str = "\n") -> str:
    """A line for each dict, under a header of the first one's keys."""
    return as_csv([*rows[:1], *(row.values() for row in rows)], line_end)


def csv_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if isinstance(value, (dict, list)):
        return _dump(value)
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def _distinct_names(dialogues: Sequence[Dialogue]) -> list[Any]:
    """A distinct name for each dialogue, since ids may repeat or be missing."""
    names = [dialogue.id for dialogue in dialogues]
    if len(names) in (1, len({str(name) for name in names if name not in (None, "")})):
        return names
    return [place if name is None else f"{name}#{place}" for place, name in enumerate(names)]


def _column_name(key: str) -> str:
    """An extra field's column, renamed if a reader would take it for a standard column."""
    rivals = find_fields((*_COLUMNS, key)) != find_fields(_COLUMNS)
    return f"input.{key}" if rivals or plain_name(key) in _COLUMNS else key


def _threads(dialogue: Dialogue) -> Sequence[int | None]:
    return thread_numbers(len(dialogue.units), dialogue.links)


def _own_line(unit: Unit) -> int | None:
    """The unit's line number, unless it has an id or an input field named "line"."""
    return unit.line if unit.id is None and "line" not in unit.extra else None


def _confidence(link: Link) -> float | None:
    return None if link.confidence is None else round(link.confidence, 4)


def _link_record(link: Link, dialogue: Dialogue) -> dict[str, Any]:
    record: dict[str, Any] = {"x": link.head, "y": link.dependent, "type": link.relation}
    record["confidence"] = _confidence(link)
    if link.known:
        record["known"] = True
    ids = {"x_id": dialogue.units[link.head].id, "y_id": dialogue.units[link.dependent].id}
    return record | {key: value for key, value in ids.items() if value is not None}


def _with_extras(record: dict[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    return record | {
        f"input.{key}" if key in record else key: value for key, value in extra.items()
    }


def _dump(value: Any, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=str)
    # Some readers of JSON Lines break a line at these.
    return text.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})

"""JSON: the corpus format, chat-API messages, and plain lists of messages."""

import reprlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from benchmark.data.link_checks import link_from, name_dialogue
from benchmark.data.readers import fields, grouping, messages, nested, timeline
from benchmark.data.readers.dividing import is_id_of_whole
from benchmark.data.readers.file import NoChatError
from benchmark.data.readers.options import ReadOptions
from benchmark.data.readers.tally import Tally
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError

#: The keys under which a dialogue may keep its units.
_UNIT_LISTS = (
    "edus",
    "messages",
    "utterances",
    "turns",
    "segments",
    "conversation",
    "conversations",
)
_LINK_KEYS = {"x", "y", "type"}


@dataclass(frozen=True)
class _Reading:
    file: str
    named: fields.Named
    line_of: Callable[[Any], int | None]

    def unit(self, message: Any, where: str) -> Unit:
        """Read a message as a unit that knows its line."""
        return messages.read_unit(message, where, line=self.line_of(message))


def dialogues_in(
    values: list[Any],
    name: str,
    options: ReadOptions | None = None,
    tally: Tally | None = None,
    line_of: Callable[[Any], int | None] = lambda _: None,
) -> list[Dialogue]:
    """The dialogues among the JSON values of the file `name`, with unified relation names."""
    options, tally = options or ReadOptions(), tally or Tally()
    reading = _Reading(name, options.fields, line_of)
    if reading.named:
        _rename_fields(values, reading)
    records = dialogue_records(values)
    if not records:
        raise NoChatError(f"{name} holds no dialogues. Name a file with at least one.")
    is_dialogue = bool(_unit_list(records[0]))
    id_key = None
    if not is_dialogue and (first := next(filter(_is_message, records[:10]), None)):
        id_key = next(iter(messages.message_fields(first).id), "")
        records, dialogues = [], _from_messages(records, reading, tally)
    elif len(records) == 1 and _has_channels(records[0], reading.named):
        key = _unit_list(records[0]) or ""
        shared = {other: value for other, value in records[0].items() if other != key}
        found = _from_messages(records[0][key], reading, tally)
        records, dialogues = [], [replace(dialogue, extra=shared) for dialogue in found]
    else:
        if not any(map(_holds_units, records)):
            records = nested.dialogues_inside(records) or records
        _check_any_dialogue(records, name)
        dialogues = [_dialogue(record, place, reading) for place, record in enumerate(records)]
    dialogues = timeline.with_times(dialogues, options, name, tally)
    if any(map(_has_links, records)):  # links rely on the units' order, and outrank other fields
        return dialogues
    return timeline.as_chats(dialogues, reading.named, name, tally, id_key)


def dialogue_records(values: list[Any]) -> list[Any]:
    """The entries of a JSON list, of JSON Lines, or of a list wrapped in `data.dialogues`."""
    if len(values) > 1:
        return values
    content = values[0]
    for wrapper in ("data", "dialogues"):
        if isinstance(content, dict) and not ("relations" in content or _unit_list(content)):
            content = content.get(wrapper, content)
    return content if isinstance(content, list) else [content]


def list_field(record: Any, key: str, where: str) -> list[Any]:
    """`record[key]`, which must be a list."""
    if not isinstance(record, dict):
        raise BenchmarkError(
            f'{where}: found {reprlib.repr(record)}. Each dialogue is an object with "{key}".'
        )
    if key not in record:
        raise BenchmarkError(
            f'{where}: "{key}" is missing; the keys are {reprlib.repr(list(record))}. '
            f'Add "{key}" as a list.'
        )
    value = record[key]
    if not isinstance(value, list):
        raise BenchmarkError(f'{where}: "{key}" is {reprlib.repr(value)}. Make it a list.')
    return value


def read_links(record: Any, unit_count: int, where: str) -> list[Link]:
    """The checked links under a record's "relations"."""
    links = []
    for position, entry in enumerate(list_field(record, "relations", where)):
        place = f"{where}, link {position}"
        if not isinstance(entry, dict) or not entry.keys() >= _LINK_KEYS:
            raise BenchmarkError(
                f"{place}: found {reprlib.repr(entry)}. "
                'Write {"x": HEAD, "y": DEPENDENT, "type": RELATION}; the type may be null.'
            )
        parts = entry["x"], entry["y"], entry["type"], entry.get("confidence")
        links.append(link_from(*parts, entry.get("known") is True, unit_count, place))
    return links


def _unit_list(record: Any) -> str | None:
    """The key of a dialogue's units: a usual one, or the only one with a list of messages."""
    if not isinstance(record, dict):
        return None
    if key := next((key for key in _UNIT_LISTS if isinstance(record.get(key), list)), None):
        return key
    if "edus" in record:
        return "edus"
    found = messages.message_fields(record)
    if found.speaker and found.text and messages.is_scalar(record[found.text[0]]):
        return None  # a message, with its attachments or replies
    keys = [key for key, value in record.items() if _holds_speech(value)]
    return keys[0] if len(keys) == 1 else None


def _holds_speech(value: Any) -> bool:
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    found = messages.message_fields(value[0])
    return bool(found.speaker and found.text)


def _is_message(record: Any) -> bool:
    if not isinstance(record, dict) or _unit_list(record) or "relations" in record:
        return False
    return bool(messages.message_fields(record).text)


def _holds_units(record: Any) -> bool:
    """Whether a record is meant as a dialogue, so that a fault in it is reported, not skipped."""
    key = _unit_list(record)
    entries = record[key] if key else record
    if key == "edus" or _has_links(record):
        return True
    return isinstance(entries, list) and any(map(_is_message, entries[:10]))


def _has_links(record: Any) -> bool:
    return isinstance(record, dict) and record.get("relations") is not None


def _has_channels(record: Any, named: fields.Named) -> bool:
    """Whether what looks like one dialogue is a wrapper around the messages of several."""
    key = None if _has_links(record) else _unit_list(record)
    entries = record[key] if key else None
    if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        return False
    if "dialogue" in named:
        parts = fields.parts_of("dialogue", named["dialogue"], ())
        return any(fields.has_field(entry, part) for entry in entries for part in parts)
    return bool(grouping.channels(entries, named))


def _check_any_dialogue(records: list[Any], name: str) -> None:
    """Refuse JSON that is about something else, or whose keys have names that we do not know."""
    first = records[0]
    if isinstance(first, list) or any(map(_unit_list, records)):
        return
    try:
        list_field(first, "edus", f"{name}, {name_dialogue(0, dialogue_id(first, {}))}")
    except BenchmarkError as error:
        raise NoChatError(
            f"{error} Or say where the messages are, with --field text=NAME."
        ) from None


def _rename_fields(values: list[Any], reading: _Reading) -> None:
    objects = list(_objects(values, reading.named.get("text")))
    found_messages = [record for record, is_message in objects if is_message]
    others = [record for record, is_message in objects if not is_message]
    fields.check_named(found_messages + others, reading.named, reading.file)
    for message in found_messages:
        fields.rename(message, reading.named)
    # With the text named, the list of messages may have any name.
    for holder in others:
        if _unit_list(holder):
            continue
        lists = [k for k, v in holder.items() if isinstance(v, list) and v and _is_message(v[0])]
        if len(lists) == 1:
            holder["edus"] = holder.pop(lists[0])
    # That list may also be wrapped in any other objects.
    holders = [record for record in others if _unit_list(record)]
    if holders and len(values) == 1 and isinstance(values[0], dict):
        values[0] = holders


def _objects(value: Any, text: str | None) -> Iterator[tuple[dict[str, Any], bool]]:
    """Yield each JSON object down to the messages, and whether it is a message."""
    if isinstance(value, dict):
        has_text = fields.has_field(value, text) if text else _is_message(value)
        is_message = has_text and not any(isinstance(value.get(key), list) for key in _UNIT_LISTS)
        yield value, is_message
        value = [] if is_message else list(value.values())
    for child in value if isinstance(value, list) else ():
        yield from _objects(child, text)


def _from_messages(records: list[Any], reading: _Reading, tally: Tally) -> list[Dialogue]:
    name, objects = reading.file, [record if isinstance(record, dict) else {} for record in records]
    groups = grouping.group(objects, reading.named, f"{name}, message 0", tally)
    dialogues: list[Dialogue] = []
    for group, positions in groups.items():
        where = f"{name}, {name_dialogue(len(dialogues), group)}"
        messages.check_unit_count(len(positions), where)
        units = (reading.unit(records[i], f"{name}, message {i}") for i in positions)
        dialogues.append(Dialogue(group, tuple(units)))
    return dialogues


def dialogue_id(record: Any, named: fields.Named) -> Any:
    """The id of a dialogue's record, under the user's name for it or any of the usual ones."""
    content = record if isinstance(record, dict) else {}
    usual = ("id",) if "id" in content else messages.message_fields(content).dialogue
    wholes = [] if usual else [key for key in content if is_id_of_whole(str(key))]
    key = next(iter(usual or wholes[-1:]), "")
    name = fields.look_up(content, named["dialogue"]) if "dialogue" in named else content.get(key)
    return name if messages.is_scalar(name) else None


def _dialogue(record: Any, position: int, reading: _Reading) -> Dialogue:
    if isinstance(record, list) and record and _is_message(record[0]):
        record = {"messages": record}
    key = _unit_list(record) or "edus"
    name = dialogue_id(record, reading.named)
    where = f"{reading.file}, {name_dialogue(position, name)}"
    entries = list_field(record, key, where)
    messages.check_unit_count(len(entries), where)
    units = tuple(reading.unit(entry, f"{where}, unit {i}") for i, entry in enumerate(entries))
    links = read_links(record, len(units), where) if _has_links(record) else []
    used = {key, "relations"} | ({"id"} if record.get("id") == name else set())
    extra = {other: value for other, value in record.items() if other not in used}
    return Dialogue(name, units, tuple(links), extra)

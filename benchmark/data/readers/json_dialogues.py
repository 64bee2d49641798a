"""JSON: the corpus format, chat-API messages, and plain lists of messages."""

import reprlib
from typing import Any

from benchmark.data.link_checks import checked_link, name_dialogue
from benchmark.data.readers import messages
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError

#: Where a dialogue may keep its units.
_UNIT_LISTS = (
    "edus",
    "messages",
    "utterances",
    "turns",
    "segments",
    "conversation",
    "conversations",
)


def dialogues_in(values: list[Any], name: str) -> list[Dialogue]:
    """The dialogues among the JSON values of the file `name`, with unified relation names."""
    records = dialogue_records(values)
    if not records:
        raise BenchmarkError(f"{name} holds no dialogues. Name a file with at least one.")
    is_dialogue = isinstance(records[0], dict) and _unit_list(records[0])
    if not is_dialogue and any(map(_is_message, records[:10])):
        return _from_messages(records, name)
    return [_dialogue(record, position, name) for position, record in enumerate(records)]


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
        if not isinstance(entry, dict) or not {"x", "y", "type"} <= entry.keys():
            raise BenchmarkError(
                f"{place}: found {reprlib.repr(entry)}. "
                'Write {"x": HEAD, "y": DEPENDENT, "type": RELATION}; the type may be null.'
            )
        link = Link(entry["x"], entry["y"], entry["type"], entry.get("confidence"))
        links.append(checked_link(link, unit_count, place))
    return links


def _unit_list(record: dict[str, Any]) -> str | None:
    """The key of a dialogue's units: a usual one, or the only one with a list of messages."""
    if key := next((key for key in _UNIT_LISTS if isinstance(record.get(key), list)), None):
        return key
    if "edus" in record:
        return "edus"
    own = messages.message_fields(record)
    if own.speaker and own.text and messages.is_scalar(record[own.text[0]]):
        return None  # a message, with its attachments or replies
    keys = [key for key, value in record.items() if _holds_speech(value)]
    return keys[0] if len(keys) == 1 else None


def _holds_speech(value: Any) -> bool:
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return False
    fields = messages.message_fields(value[0])
    return bool(fields.speaker and fields.text)


def _is_message(record: Any) -> bool:
    if not isinstance(record, dict) or _unit_list(record) or "relations" in record:
        return False
    return bool(messages.message_fields(record).text)


def _from_messages(records: list[Any], name: str) -> list[Dialogue]:
    owners = [
        next(map(one.get, messages.message_fields(one).dialogue), None)
        if isinstance(one, dict)
        else None
        for one in records
    ]
    dialogues: list[Dialogue] = []
    for dialogue_id, positions in messages.by_dialogue(owners, f"{name}, message 0").items():
        where = f"{name}, {name_dialogue(len(dialogues), dialogue_id)}"
        messages.check_unit_count(len(positions), where)
        units = (messages.read_unit(records[i], f"{name}, message {i}") for i in positions)
        dialogues.append(Dialogue(dialogue_id, tuple(units)))
    return dialogues


def _dialogue(record: Any, position: int, name: str) -> Dialogue:
    if isinstance(record, list) and record and _is_message(record[0]):
        record = {"messages": record}
    fields = record if isinstance(record, dict) else {}
    key = _unit_list(fields) or "edus"
    id_key = next(iter(("id",) if "id" in fields else messages.message_fields(fields).dialogue), "")
    dialogue_id = fields.get(id_key) if messages.is_scalar(fields.get(id_key)) else None
    where = f"{name}, {name_dialogue(position, dialogue_id)}"
    entries = list_field(record, key, where)
    messages.check_unit_count(len(entries), where)
    units = tuple(messages.read_unit(one, f"{where}, unit {i}") for i, one in enumerate(entries))
    links = [] if record.get("relations") is None else read_links(record, len(units), where)
    used = {key, "relations"} | ({"id"} if fields.get("id") == dialogue_id else set())
    extra = {other: value for other, value in record.items() if other not in used}
    return Dialogue(dialogue_id, units, tuple(links), extra)

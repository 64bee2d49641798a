"""The lists of messages in JSON of any shape, as corpora of other fields publish them."""

from collections.abc import Iterator
from typing import Any

from benchmark.data.readers import messages
from benchmark.data.readers.lines import opens_message, read_line


def dialogues_inside(value: Any, name: str | None = None) -> Iterator[dict[str, Any]]:
    """Yield each list of messages in a JSON value as a record with "edus".

    The record's id is that of the object or the key that holds the list.
    """
    if found := _messages(value):
        yield {"id": name, "edus": found}
    elif isinstance(value, list):
        for child in value:
            yield from dialogues_inside(child, name)
    elif isinstance(value, dict):
        lists = [key for key, child in value.items() if _messages(child)]
        is_by_id = len(value) > 1 and all(
            isinstance(child, list | dict) for child in value.values()
        )
        if len(lists) == 1 and not is_by_id:
            others = {key: child for key, child in value.items() if key != lists[0]}
            yield {"id": _own_id(value) or name, **others, "edus": _messages(value[lists[0]])}
            return
        for key, child in value.items():
            is_id = is_by_id or any(map(str.isdigit, key))
            yield from dialogues_inside(child, key if is_id else _own_id(value) or name)


def _messages(value: Any) -> list[Any]:
    """The list, if it begins with a message. Lines such as "Ana: hi" become messages too."""
    if not (isinstance(value, list) and value):
        return []
    if isinstance(value[0], dict):
        fields = messages.message_fields(value[0])
        # Settings and metadata come as lists of a name and a value.
        is_speech = fields.speaker and fields.text and fields.text[0].lower() != "value"
        return value if is_speech else []
    if len(value) < 2 or not all(isinstance(line, str) for line in value):
        return []
    if 2 * sum(map(opens_message, value)) <= len(value):
        return []
    openings = ((line, read_line(0, line).opening) for line in value)
    return [
        {"speaker": opening.speaker, "text": opening.text} if opening else {"text": line}
        for line, opening in openings
    ]


def _own_id(record: dict[str, Any]) -> Any:
    ids = (value for key, value in record.items() if key.lower().endswith("id"))
    return next(filter(messages.is_scalar, ids), None)

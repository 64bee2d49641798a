"""The lists of messages in JSON of any shape, as corpora of other fields publish them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from benchmark.data.readers import messages
from benchmark.data.readers.lines import opens_message, read_line


class _Found(NamedTuple):
    """A list that may be a dialogue."""

    #: The keys that lead to it, with "*" for a position or an id, and then its items' type.
    path: tuple[str, ...]
    items: list[Any]
    #: The id and the other fields of the object that holds it.
    about: dict[str, Any]


def dialogues_inside(value: Any) -> list[dict[str, Any]]:
    """Each dialogue as a record with "edus". They lie at the one path that has the most speech."""
    by_path: dict[tuple[str, ...], list[_Found]] = {}
    for found in _lists(value, (), {"id": None}):
        by_path.setdefault(found.path, []).append(found)
    items = {
        path: [item for found in lists for item in found.items] for path, lists in by_path.items()
    }
    best = max(items, key=lambda path: sum(map(_has_text, items[path])), default=None)
    if best is None or 2 * sum(map(_is_speech, items[best])) <= len(items[best]):
        return []
    return [{**found.about, "edus": list(map(_as_message, found.items))} for found in by_path[best]]


def _lists(value: Any, path: tuple[str, ...], about: dict[str, Any]) -> Iterator[_Found]:
    if isinstance(value, list) and value:
        if all(isinstance(item, str) for item in value) or _has_text(value[0]):
            yield _Found((*path, type(value[0]).__name__), value, about)
        for child in value:
            yield from _lists(child, (*path, "*"), {"id": about["id"]})
    elif isinstance(value, dict):
        children = {key: child for key, child in value.items() if isinstance(child, list | dict)}
        is_by_id = 1 < len(children) == len(value)
        for key, child in children.items():
            if is_by_id or any(map(str.isdigit, key)):
                yield from _lists(child, (*path, "*"), {"id": key})
            else:
                others = {other: field for other, field in value.items() if other != key}
                name = _own_id(value) or about["id"]
                yield from _lists(child, (*path, key), {"id": name, **others})


def _has_text(item: Any) -> bool:
    if not isinstance(item, dict):
        return isinstance(item, str) and opens_message(item)
    keys = messages.message_fields(item).text
    # Settings and metadata come as lists of a name and a value.
    return bool(keys) and keys[0].lower() != "value" and isinstance(item[keys[0]], str)


def _is_speech(item: Any) -> bool:
    return _has_text(item) and (
        isinstance(item, str) or bool(messages.message_fields(item).speaker)
    )


def _as_message(item: Any) -> Any:
    if not isinstance(item, str):
        return item
    opening = read_line(0, item).opening
    return {"speaker": opening.speaker, "text": opening.text} if opening else {"text": item}


def _own_id(record: dict[str, Any]) -> Any:
    ids = (value for key, value in record.items() if key.lower().endswith("id"))
    return next(filter(messages.is_scalar, ids), None)

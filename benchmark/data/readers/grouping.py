"""Which dialogue each message of a table, or of a plain JSON list, belongs to."""

from collections.abc import Mapping, Sequence
from typing import Any

from benchmark.data.readers import messages
from benchmark.data.readers.dividing import dividing_keys, key_of_restarts
from benchmark.data.readers.fields import Named, look_up, parts_of, usual_key
from benchmark.data.readers.replies import as_key
from benchmark.data.readers.tally import Tally
from benchmark.errors import BenchmarkError

_Records = Sequence[Mapping[str, Any]]


def group(
    records: _Records, named: Named, first: str, tally: Tally, has_links: bool = False
) -> dict[Any, list[int]]:
    """The messages' positions for each dialogue. `first` is what errors call the first message."""
    fields = list(map(messages.message_fields, records))
    if "dialogue" in named:
        names = _names(records, parts_of("dialogue", named["dialogue"], tuple(records[0])))
    elif any(message_fields.dialogue for message_fields in fields):
        names = [
            _value(record, message_fields.dialogue)
            for record, message_fields in zip(records, fields, strict=True)
        ]
        if fields[0].dialogue and (key := key_of_restarts(records, names, named)):
            names = _names(records, [key, fields[0].dialogue[0]])
    elif by_channel := not has_links and channels(records, named):
        names = by_channel
    else:
        names = _names(records, dividing_keys(records, named, first, tally))
    if any(map(_is_name, names)) and not all(map(_is_name, names)):
        _follow_replies(names, records, fields, named)
    return _by_dialogue(names, first)


def channels(records: _Records, named: Named) -> list[Any] | None:
    """Each message's channel, if there are several and they are separate conversations."""
    key = usual_key("channel", tuple(records[0])) if records else None
    if key is None or messages.plain_name(key) == messages.plain_name(named.get("thread", "")):
        return None
    spellings: dict[str, Any] = {}
    given = (_name(record.get(key)) for record in records)
    names = [spellings.setdefault(as_key(name).casefold().rstrip("."), name) for name in given]
    voices: dict[Any, set[str]] = {}
    for name, record in zip(names, records, strict=True):
        if _is_name(name):
            speaker = _value(record, messages.message_fields(record).speaker)
            voices.setdefault(name, set()).add(str(speaker))
    # A recording has a channel for each speaker, and a message outside threads has no thread.
    is_audio = "thread" not in key.lower() and all(
        len(speakers) == 1 for speakers in voices.values()
    )
    needed = len(names) if "thread" in key.lower() else len(names) // 2 + 1
    is_given = sum(map(_is_name, names)) >= needed
    return names if len(voices) > 1 and is_given and not is_audio else None


def _by_dialogue(names: Sequence[Any], first: str) -> dict[Any, list[int]]:
    """The messages' positions for each dialogue. One without a name continues the one before."""
    groups: dict[Any, list[int]] = {}
    current = None
    for position, name in enumerate(names):
        current = name if _is_name(name) else current
        groups.setdefault(current, []).append(position)
    if None in groups and len(groups) > 1:
        raise BenchmarkError(f"{first} names no dialogue, though others do. Give it one.")
    return groups


def _names(records: _Records, keys: Sequence[str]) -> list[Any]:
    """Each message's value of one key, or its values of several, joined as in "1-3-2"."""
    if len(keys) == 1:
        return [look_up(record, keys[0]) for record in records]
    names, parts = [], [""] * len(keys)
    for record in records:
        given = (as_key(look_up(record, key)) for key in keys)
        parts = [new or old for new, old in zip(given, parts, strict=True)]
        names.append("-".join(parts) or None)
    return names


def _follow_replies(
    names: list[Any], records: _Records, fields: list[messages.Fields], named: Named
) -> None:
    """A message without a dialogue joins the one that it replies to, or else the one before."""
    owners: dict[str, Any] = {}
    for place, (record, message_fields) in enumerate(zip(records, fields, strict=True)):
        if not _is_name(names[place]):
            key = named.get("reply_to") or usual_key("reply_to", tuple(record))
            target = as_key(look_up(record, key)) if key else ""
            names[place] = owners.get(target, names[place - 1] if place else None)
        if name := as_key(_value(record, message_fields.id)):
            owners[name] = names[place]


def _value(record: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next(map(record.get, keys), None)


def _name(channel: Any) -> Any:
    return channel.get("name") or channel.get("id") if isinstance(channel, dict) else channel


def _is_name(name: Any) -> bool:
    return messages.is_scalar(name) and name != ""

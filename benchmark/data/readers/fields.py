"""Finds the fields of a table or of plain JSON that hold a message's time, channel and parent.

It also renames the keys that --field names as the text, the speaker and the id.
"""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from benchmark.data.readers.messages import find_fields, plain_name
from benchmark.errors import BenchmarkError

#: The usual names, the best first.
_NAMES = {
    "time": "timestamp timestampms ts originserverts createdat sentat datetime time date "
    "starttime start",
    "reply_to": "replyto replytoid replytomessageid inreplyto inreplytoid parentid parent",
    "turn": "turn turnid turnno turnnumber turnidx turnindex utteranceid uttid utteranceno "
    "utterancenumber utteranceidx utteranceindex",
    "channel": "channelid channelname channel roomid roomname room threadid",
}
#: The name that is preferred to all others.
_FIRST_NAMES = {"text": "text", "speaker": "speaker", "id": "message_id"}

#: As `--field dialogue=-`, it keeps all messages in one dialogue.
UNDIVIDED = "-"

#: Maps a field to the user's name for it.
Named = Mapping[str, str]


@lru_cache(maxsize=1024)
def usual_key(field: str, keys: tuple[Any, ...]) -> str | None:
    """Which of the keys holds the time, the reply_to, the turn's number or the channel."""
    by_name = {plain_name(key): key for key in reversed(keys) if isinstance(key, str)}
    return next(filter(None, map(by_name.get, _NAMES[field].split())), None)


def look_up(record: Any, name: str) -> Any:
    """A key's value, or a nested one's as in author.name or parts.0.text. None if there is none."""
    if isinstance(record, list):
        index, _, rest = name.partition(".")
        is_there = index.isdecimal() and len(index) < 10 and int(index) < len(record)
        value = record[int(index)] if is_there else None
        return look_up(value, rest) if rest else value
    if not isinstance(record, Mapping):
        return None
    if (key := key_for(name, tuple(record))) is not None:
        return record[key]
    # A key may have full stops of its own, as m.relates_to does.
    for end in (place for place, character in enumerate(name) if character == "."):
        if name[:end] in record:
            return look_up(record[name[:end]], name[end + 1 :])
    return None


@lru_cache(maxsize=1024)
def key_for(name: str, keys: tuple[Any, ...]) -> str | None:
    """The key of that name, or else one that differs only in letter case and spacing."""
    plain = plain_name(name)
    alike = (key for key in keys if plain and plain_name(str(key)) == plain)
    return name if name in keys else next(alike, None)


def check_named(records: Sequence[Any], named: Named, file: str) -> None:
    """Refuse a --field that no record has. A key that is always null counts as present."""
    for field, name in named.items():
        first = next((record for record in records if isinstance(record, Mapping)), {})
        for part in parts_of(field, name, tuple(first)):
            if not any(has_field(record, part) for record in records):
                raise no_field(file, field, part, first)


def parts_of(field: str, name: str, keys: tuple[Any, ...]) -> list[str]:
    """The keys that a --field names. For the dialogue, it may name several keys, or none."""
    if field != "dialogue" or name in keys:
        return [name]
    return [] if name == UNDIVIDED else [part.strip() for part in name.split(",")]


def has_field(record: Any, name: str) -> bool:
    """Whether the record has the field, even if its value is null."""
    is_key = isinstance(record, Mapping) and key_for(name, tuple(record)) is not None
    return is_key or look_up(record, name) is not None


def no_field(file: str, field: str, name: str, keys: Iterable[str]) -> BenchmarkError:
    """The error for a --field that is not there."""
    shown = ", ".join(map(reprlib.repr, list(keys)[:30]))
    return BenchmarkError(
        f"{file} has no field {name!r}; its first record has {shown or 'none'}. Correct "
        f"--field {field}={name}, and write a nested key as author.name."
    )


def renamed_keys(keys: Sequence[str], named: Named) -> tuple[str, ...]:
    """Give the keys that --field names their standard names. A competing key becomes input.KEY."""
    return _renamed_keys(tuple(keys), tuple(named.items()))


@lru_cache(maxsize=1024)
def _renamed_keys(keys: tuple[str, ...], named: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    new: dict[str | None, str] = {}
    for field, name in named:
        if first := _FIRST_NAMES.get(field):
            rivals = getattr(find_fields((first, *keys)), field)
            new = {key: f"input.{key}" for key in rivals} | new | {key_for(name, keys): first}
    return tuple(new.get(key, key) for key in keys)


def rename(message: dict[str, Any], named: Named) -> None:
    """Rename a JSON object's keys in place, as `renamed_keys` does. A nested value is copied."""
    named_values = {
        _FIRST_NAMES[field]: look_up(message, name)
        for field, name in named.items()
        if field in _FIRST_NAMES
    }
    renamed = dict(zip(renamed_keys(tuple(message), named), message.values(), strict=True))
    message.clear()
    message.update(renamed | named_values)

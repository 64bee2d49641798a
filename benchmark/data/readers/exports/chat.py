"""What the readers of exports give, and how that becomes dialogues."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from benchmark.data.readers import messages
from benchmark.data.readers.replies import note_repeated_ids, reply_links
from benchmark.data.readers.tally import Tally
from benchmark.data.readers.times import FIRST_DATE, is_newest_first, moment, read_times
from benchmark.data.types import Dialogue


@dataclass(slots=True)
class Message:
    """Something that somebody said, in plain text."""

    where: str
    speaker: str
    text: str
    #: The time, as the export writes it.
    stamp: Any = None
    id: Any = None
    line: int | None = None
    #: Another message's id, or its line where messages have no ids.
    reply_to: Any = None
    #: The id of its thread, or of the message that began it.
    thread: Any = None
    #: The speaker's account, which stays the same when they change their name.
    account: Any = None
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Chat:
    """A channel, or the part of one that is in one file."""

    file: str
    id: Any = None
    #: The parts of one channel share this key. Without a key, the chat stands alone.
    key: Hashable = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    #: Whether its times are in one time zone, so that they can put the messages in order.
    has_exact_times: bool = True
    messages: list[Message] = field(default_factory=list)


_Timed = tuple[float | None, Message, str]


def as_dialogues(
    chats: Iterable[Chat], tally: Tally, date_order: str | None
) -> list[tuple[str, Dialogue]]:
    """A dialogue for each channel that has a message, paired with the name of its first file."""
    channels: dict[Hashable, list[Chat]] = {}
    for chat in chats:
        if chat.messages:
            channels.setdefault(id(chat) if chat.key is None else (chat.key,), []).append(chat)
    return [(parts[0].file, _dialogue(parts, tally, date_order)) for parts in channels.values()]


def _dialogue(parts: list[Chat], tally: Tally, date_order: str | None) -> Dialogue:
    first = parts[0]
    stamps = [[message.stamp for message in part.messages] for part in parts]
    times = read_times(stamps, date_order, partial(tally.notice, first.file))
    found = _without_repeats(_in_order(parts, times), tally)
    where = first.file if first.id is None else f"{first.file} ({first.id})"
    messages.check_unit_count(len(found), where)
    names = _names([message for _, message, _ in found])
    units = []
    for time, message, file in found:
        # A line says where a message is only together with its file.
        extra = (
            {**message.extra, "file": file}
            if message.id is None and len(parts) > 1
            else message.extra
        )
        if "time" in extra and time and time > FIRST_DATE:  # so the output has no order to guess
            extra = {"timestamp": moment(time).isoformat(), **extra}
        speaker = names.get(message.account, message.speaker)
        units.append(
            messages.new_unit(
                message.text, speaker, message.where, message.id, extra, message.line, time
            )
        )
    note_repeated_ids(units, first.file, tally)
    keys = [unit.line if unit.id is None else unit.id for unit in units]
    links = reply_links(keys, _targets([message for _, message, _ in found], keys), tally)
    return Dialogue(first.id, tuple(units), tuple(links), first.extra)


def _targets(found: list[Message], keys: list[Any]) -> list[Any]:
    """The id or line that each message replies to.

    Where a thread's first message is gone or not named, its earliest message stands in for it.
    """
    known, earliest, targets = set(keys), dict[Any, Any](), []
    for message, key in zip(found, keys, strict=True):
        first = (
            message.thread if message.thread in known else earliest.setdefault(message.thread, key)
        )
        is_unclear = message.thread and first != key and message.reply_to not in known
        targets.append(first if is_unclear else message.reply_to)
    return targets


def _in_order(parts: list[Chat], all_times: list[list[float | None]]) -> list[_Timed]:
    found: list[_Timed] = []
    for part, times in zip(parts, all_times, strict=True):
        timed = [
            (time, message, part.file) for time, message in zip(times, part.messages, strict=True)
        ]
        found += timed[::-1] if is_newest_first(times) else timed
    if all(part.has_exact_times for part in parts) and all(entry[0] is not None for entry in found):
        found.sort(key=lambda entry: entry[0] or 0)
    return found


def _without_repeats(found: list[_Timed], tally: Tally) -> list[_Timed]:
    """Remove repeated messages.

    Exports overlap, and a thread's replies may be in its channel too.
    """
    first: dict[Hashable, _Timed] = {}
    for place, (time, message, file) in enumerate(found):
        key = place if message.id is None else (message.id, time, message.text)
        first.setdefault(key, (time, message, file))
    tally.left_out["repeated message"] += len(found) - len(first)
    return list(first.values())


def _names(found: list[Message]) -> dict[Any, str]:
    """Each account's latest name. The second account with a name gets a (2)."""
    latest = {
        message.account: message.speaker
        for message in found
        if message.account is not None and message.speaker
    }
    names, uses = {}, Counter[str]()
    for account, given in latest.items():
        uses[name := messages.plain_speaker(given)] += 1
        names[account] = name if uses[name] == 1 else f"{name} ({uses[name]})"
    return names

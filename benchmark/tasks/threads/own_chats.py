"""A user's chat as gold data: which labels it has, and how they become links."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmark.data.readers import Form, ReadOptions, read_with_forms, without_notices
from benchmark.data.readers.fields import look_up
from benchmark.data.readers.messages import check_unit_count, plain_name
from benchmark.data.readers.options import Labels
from benchmark.data.readers.replies import BLANK, as_key
from benchmark.data.readers.tally import counted
from benchmark.data.threads import thread_numbers
from benchmark.data.types import Dialogue
from benchmark.tasks.threads.labels import LABELLED_WITH, marked, with_threads

_HAND_MADE = (Form.JSON, Form.TABLE, Form.RSD)
_THREAD_FIELDS = ("thread", "threadid", "threadts")
_Found = Sequence[tuple[Form, Dialogue]]

log = logging.getLogger(__name__)


def read_labelled(path: Path, options: ReadOptions) -> list[Dialogue]:
    """Return the chats that have the input's kind of labels, and log how much is left out."""
    found, asked = read_with_forms(path, options), options.labels
    chats = [chat for _, chat in found]
    if not asked and any(LABELLED_WITH in chat.extra for chat in chats):
        return chats
    if asked == Labels.LINKS:
        return [marked(chat, Labels.LINKS) for chat in chats]
    if not (asked or all(link.known for chat in chats for link in chat.links)):
        return chats
    if field := options.fields.get("thread") or _thread_field(found):
        # Unless it is named, the reader takes a thread_id for the id of a dialogue.
        with without_notices():
            named = replace(options, fields={**options.fields, "thread": field})
            found = read_with_forms(path, named)
        chats = [chat for _, chat in found]
    if not asked and _are_whole(found):
        return chats
    threads = [] if asked == Labels.REPLIES else _with_own_threads(found, field, bool(asked))
    kept = [chat for chat in threads if chat.links]
    kept = kept or [marked(chat, Labels.REPLIES) for chat in chats if chat.links]
    if kept and (
        left := sum(len(chat.units) for chat in chats) - sum(len(chat.units) for chat in kept)
    ):
        messages, kind = counted(left, "message"), kept[0].extra[LABELLED_WITH]
        log.info("%s: left out %s, in chats that state no %s.", path, messages, kind)
    return kept


def _thread_field(found: _Found) -> str | None:
    units = (unit for form, chat in found if form in _HAND_MADE for unit in chat.units)
    return next(
        (key for unit in units for key in unit.extra if plain_name(key) in _THREAD_FIELDS), None
    )


def _are_whole(found: _Found) -> bool:
    """Whether all links are labelled: the format is hand-made, and most messages have a parent.

    In an ordinary chat, people press "reply" on only a few messages.
    """
    spare = sum(2 * len(chat.links) - (len(chat.units) - 1) for _, chat in found)
    return spare >= 0 and all(form in _HAND_MADE for form, _ in found)


def _with_own_threads(found: _Found, field: str | None, is_asked: bool) -> list[Dialogue]:
    chats, channels = [], dict[str, list[Dialogue]]()
    for form, chat in found:
        is_channel = form == Form.TEAMS and any(unit.extra.get("replyToId") for unit in chat.units)
        if field:
            chats.append(with_threads(chat, _named_threads(chat, field)))
        elif form == Form.ZULIP:
            # In direct messages, this field is a list of people, and there are no topics.
            if isinstance(channel := chat.units[0].extra.get("display_recipient", ""), str):
                channels.setdefault(channel, []).append(chat)
        elif is_asked or is_channel or form in (Form.SLACK, Form.GOOGLE_CHAT):
            chats.append(with_threads(chat, thread_numbers(len(chat.units), chat.links)))
    return chats + [_merged(channel, topics) for channel, topics in channels.items()]


def _named_threads(chat: Dialogue, field: str) -> list[str | int]:
    """Return each message's thread, as `field` names it.

    A message without a thread name is alone, unless all threads are named after the ids of their
    first messages.
    """
    names = [as_key(look_up(unit.extra, field)) for unit in chat.units]
    names = ["" if name.lower() in BLANK else name for name in names]
    by_id = [name or as_key(unit.id) for name, unit in zip(names, chat.units, strict=True)]
    if all(as_key(chat.units[place].id) == name for name, place in _firsts(by_id).items()):
        names = by_id
    return [name or line for line, name in enumerate(names)]


def _firsts(names: list[str]) -> dict[str, int]:
    return {name: place for place, name in reversed(list(enumerate(names)))}


def _merged(channel: str, topics: Sequence[Dialogue]) -> Dialogue:
    messages = [(unit, number) for number, topic in enumerate(topics) for unit in topic.units]
    check_unit_count(len(messages), channel)
    messages.sort(key=lambda message: (message[0].time or 0, str(message[0].id).zfill(20)))
    chat = Dialogue(channel, tuple(unit for unit, _ in messages))
    return with_threads(chat, (number for _, number in messages))

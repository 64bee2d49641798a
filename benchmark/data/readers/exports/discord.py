"""Discord: the JSON of DiscordChatExporter, or the messages that Discord's API returns."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from benchmark.data.readers.exports import markup
from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.exports.records import (
    Record,
    any_has,
    around,
    dig,
    entries,
    records,
    texts_in,
)
from benchmark.data.readers.file import File
from benchmark.data.readers.tally import Tally

#: The exporter's names and the API's numbers. Every other type is a notice.
_SPOKEN = ("", "default", "reply", "chatinputcommand", "contextmenucommand", "0", "19", "20", "23")
_FORWARD = ("Forward", "1")
_MENTION = re.compile(r"<([@#])[!&]?(\d{1,20})>")
_EMOJI_OR_LINK = re.compile(r"<(?:a?(:\w{1,64}:)\d{1,20}|(https?://[^\s<>]{1,2000}))>")


def fits(file: File) -> bool:
    """Whether the file is a Discord export.

    The exporter names the guild once, and the API names the channel in each message.
    """
    found = entries(file.content, "messages")
    if isinstance(dig(file.content, "guild"), dict) and dig(file.content, "channel"):
        return found is not None
    return any_has(found, "channel_id", "author", "content", "timestamp", "mentions")


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """Yield a chat for each channel."""
    for file in files:
        found = list(records(entries(file.content, "messages"), file.name, "Discord"))
        channel = Record(around(file, "messages"), file.name)
        by_time = sorted(found, key=lambda record: record.text("timestamp"))
        names = {str(dig(user, "id")): _name(user) for record in by_time for user in _users(record)}
        names[channel.text("channel", "id")] = channel.text("channel", "name")
        chats: dict[str, Chat] = {}
        for record in found:
            if record.kind("type") not in _SPOKEN:
                tally.left_out["notice"] += 1
                continue
            key = channel.text("channel", "id") or record.text("channel_id")
            chat = Chat(file.name, names.get(key) or key or None, key or None, channel.fields)
            chats.setdefault(key, chat).messages.append(_message(record, names))
        yield from chats.values()


def _users(record: Record) -> list[Any]:
    return [*(entries(record.get("mentions")) or ()), record.get("author")]


def _name(user: Any) -> str:
    found = (dig(user, key) for key in ("nickname", "global_name", "name", "username"))
    return str(next(filter(None, found), ""))


def _message(record: Record, names: dict[str, str]) -> Message:
    reference = "reference" if record.get("reference") else "message_reference"
    target = record.scalar(reference, "messageId") or record.scalar(reference, "message_id")
    # A webhook relays many people under one id.
    is_bot = record.get("author", "isBot") or record.get("author", "bot")
    return Message(
        record.where,
        _name(record.get("author")),
        markup.plain_text(_shown(record), partial(_with_names, names), markup.DISCORD),
        stamp=record.scalar("timestamp"),
        id=record.scalar("id"),
        reply_to=None if record.text(reference, "type") in _FORWARD else target,
        account=None if is_bot else record.scalar("author", "id"),
        extra=record.without("content", "id"),
    )


def _shown(record: Record) -> str:
    """The text that a message shows.

    Embeds count only if it has no other text, as beside text they are only previews of links.
    """
    forwarded = [record.get("forwardedMessage")]
    forwarded += [
        dig(snapshot, "message") for snapshot in entries(record.get("message_snapshots")) or ()
    ]
    parts = [record.text("content"), texts_in(record.get("poll"), "text")]
    parts += [
        _shown(Record(original, record.where))
        for original in forwarded
        if isinstance(original, dict)
    ]
    embeds = entries(record.get("embeds")) or ()
    embedded = [[dig(embed, key) for key in ("title", "description", "fields")] for embed in embeds]
    return "\n".join(filter(None, parts)) or texts_in(embedded, "", "name", "value")


def _with_names(names: dict[str, str], text: str) -> str:
    text = _MENTION.sub(lambda match: match[1] + (names.get(match[2]) or match[2]), text)
    return _EMOJI_OR_LINK.sub(lambda match: match[1] or match[2], text)

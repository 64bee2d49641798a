"""Telegram Desktop's result.json, of one chat or of a whole account."""

from collections.abc import Iterator, Sequence
from typing import Any

from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.exports.records import Record, any_has, dig, entries, records, texts_in
from benchmark.data.readers.file import File
from benchmark.data.readers.tally import Tally

_LEFT_OUT = {"service": "notice", "unsupported": "unsupported message"}


def fits(file: File) -> bool:
    """Whether the file has the list of an account's chats, or messages with Telegram's keys."""
    if isinstance(dig(file.content, "chats", "list"), list):
        return True
    found = entries(dig(file.content, "messages"))
    return any(any_has(found, "id", "type", "date", who) for who in ("from_id", "actor_id"))


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """Yield a chat for each of the account's chats, and for each topic of a forum."""
    for file in files:
        lists = [entries(dig(file.content, key, "list")) for key in ("chats", "left_chats")]
        if lists[0] is None:
            yield from _chats(file, file.content, file.name, tally)
        for position, chat in enumerate(chat for found in lists for chat in found or ()):
            yield from _chats(file, chat, f"{file.name}, chat {position}", tally)


def _chats(file: File, content: Any, where: str, tally: Tally) -> Iterator[Chat]:
    found = list(records(entries(dig(content, "messages")), where, "Telegram"))
    about = Record(content, where)
    # "date" is local time, which falls back in autumn.
    is_exact = all(record.get("date_unixtime") for record in found if record.get("date"))
    name, extra = about.scalar("id"), about.without("id", "messages")
    main = Chat(file.name, name, name, extra, is_exact)
    topics: dict[Any, Chat] = {}
    owners: dict[Any, Chat] = {}
    for record in found:
        own_id, target = record.scalar("id"), record.scalar("reply_to_message_id")
        if record.text("action") == "topic_created":
            title, key = f"{name}/{record.text('title')}", (name, own_id)
            topics[own_id] = owners[own_id] = Chat(file.name, title, key, extra, is_exact)
        if kind := _LEFT_OUT.get(record.kind("type")):
            tally.left_out[kind] += 1
            continue
        if peer := record.text("reply_to_peer_id"):  # the id counts in another chat
            target = f"{peer}/{target}"
        owners[own_id] = owners.get(target, main) if target is not None else main
        # A message in a topic names the topic's start, without replying to it.
        owners[own_id].messages.append(
            _message(record, None if target in topics else target, is_exact)
        )
    yield from (main, *topics.values())


def _message(record: Record, reply_to: Any, is_exact: bool) -> Message:
    parts = record.get("text")
    if isinstance(parts, list):
        spans = (part if isinstance(part, dict) else {"text": part} for part in parts)
        text = "".join(Record(span, record.where).text("text") for span in spans)
    else:
        text = record.text("text")
    others = [record.get(key) for key in ("rich_message", "poll", "todo_list")]
    text = "\n".join(filter(None, (text, texts_in(others, "question", "title", "text"))))
    return Message(
        record.where,
        record.text("from") or record.text("from_id"),
        text or record.text("sticker_emoji"),
        stamp=record.scalar("date_unixtime" if is_exact else "date"),
        id=record.scalar("id"),
        reply_to=reply_to,
        account=record.scalar("from_id"),
        extra=record.without("text", "id", "from"),
    )

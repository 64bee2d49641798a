"""Matrix: Element's JSON export of a room, or the events that the client API returns."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from benchmark.data.readers.exports import markup
from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.exports.records import Record, any_has, around, dig, entries, records
from benchmark.data.readers.file import File
from benchmark.data.readers.tally import Tally

_LISTS = ("messages", "chunk", "events")
_LEFT_OUT = {"m.room.encrypted": "encrypted message", "m.reaction": "reaction"}
#: For old clients, a reply begins with a quote of the message that it answers.
_QUOTE = re.compile(r"\A> (?:\* )?<@[^\n]*\n(?:>[^\n]*\n)*+")


def fits(file: File) -> bool:
    """Whether one of the file's first entries has the keys of a Matrix event."""
    return any_has(entries(file.content, *_LISTS), "type", "sender", "content", "origin_server_ts")


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """Yield a chat for each room. An edit replaces its message's text, even in another file."""
    pages = [list(records(entries(file.content, *_LISTS), file.name, "Matrix")) for file in files]
    edits = _latest_edits([event for page in pages for event in page])
    for file, events in zip(files, pages, strict=True):
        about = Record(around(file, *_LISTS), file.name)
        chats: dict[str, Chat] = {}
        for event in events:
            if kind := _why_left_out(event):
                tally.left_out[kind] += 1
                continue
            room = event.text("room_id")
            chat = Chat(
                file.name, about.text("room_name") or room or None, room or None, about.fields
            )
            edit = edits.get((event.text("event_id"), event.text("sender")))
            chats.setdefault(room, chat).messages.append(_message(event, edit))
        yield from chats.values()


def _relation(event: Record, *path: str) -> str:
    return event.text("content", "m.relates_to", *path)


def _why_left_out(event: Record) -> str | None:
    if event.text("type") not in ("m.room.message", "m.sticker"):
        return _LEFT_OUT.get(event.text("type"), "notice")
    if event.text("content", "msgtype") == "m.bad.encrypted":
        return "encrypted message"
    if _relation(event, "rel_type") == "m.replace":
        return "edit"
    return None if event.get("content") else "deleted message"


def _latest_edits(events: list[Record]) -> dict[tuple[str, str], Any]:
    """Each message's latest edit, by its id and sender, as only its sender can edit it."""
    bundled = ((event.get("unsigned", "m.relations", "m.replace"), event.where) for event in events)
    events = [*events, *(Record(edit, where) for edit, where in bundled if isinstance(edit, dict))]
    edits = [event for event in events if _relation(event, "rel_type") == "m.replace"]
    edits.sort(key=lambda event: event.text("origin_server_ts").zfill(20))
    return {
        (_relation(edit, "event_id"), edit.text("sender")): edit.get("content", "m.new_content")
        for edit in edits
    }


def _message(event: Record, edit: Any) -> Message:
    target = _relation(event, "m.in_reply_to", "event_id")
    is_in_thread = _relation(event, "rel_type") == "m.thread"
    # In a thread, a client names the latest message even if the user replied to none.
    if is_in_thread and (not target or event.get("content", "m.relates_to", "is_falling_back")):
        target = _relation(event, "event_id")
    content = Record(edit if dig(edit, "body") else event.fields["content"], event.where)
    if html := content.text("formatted_body"):
        text = markup.plain_html(html.rpartition("</mx-reply>")[2])
    else:
        text = _QUOTE.sub("", content.text("body")) if target else content.text("body")
    return Message(
        event.where,
        event.text("sender"),
        text.strip(),
        stamp=event.scalar("origin_server_ts"),
        id=event.scalar("event_id"),
        reply_to=target or None,
        thread=_relation(event, "event_id") if is_in_thread else None,
        extra=event.without("sender", "event_id"),
    )

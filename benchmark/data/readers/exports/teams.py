"""Microsoft Teams: the messages of a chat or a channel, as Microsoft Graph returns them."""

import json
from contextlib import suppress
from typing import Any

from benchmark.data.readers.exports import markup
from benchmark.data.readers.exports.layout import Layout
from benchmark.data.readers.exports.records import Record, dig, entries, texts_in


def _attached(record: Record) -> list[Any]:
    """The contents of the attachments. Quotes, forwards and cards are JSON inside a string."""
    found = []
    for attachment in entries(record.get("attachments")) or ():
        with suppress(ValueError, RecursionError):
            content = dig(attachment, "content")
            found.append(json.loads(content) if isinstance(content, str) else content)
    return found


def _text(record: Record) -> str:
    body, attached = record.text("body", "content"), _attached(record)
    is_html = record.text("body", "contentType") == "html"
    forwarded = markup.plain_html(texts_in(attached, "originalMessageContent"))
    parts = (record.text("subject"), markup.plain_html(body) if is_html else body, forwarded)
    return "\n".join(filter(None, map(str.strip, parts))) or texts_in(attached, "title", "text")


def _reply_to(record: Record) -> Any:
    quoted = (dig(attachment, "messageId") for attachment in _attached(record))
    return next(
        (str(message_id) for message_id in quoted if message_id), record.scalar("replyToId")
    )


def _left_out(record: Record) -> str | None:
    if record.get("deletedDateTime"):
        return "deleted message"
    return None if record.kind("messageType") in ("", "message") else "notice"


TEAMS = Layout(
    program="Teams",
    lists=("value", "messages"),
    signs=("createdDateTime", "messageType", "body"),
    speaker="from.user.displayName from.application.displayName from.device.displayName "
    "from.user.id",
    account="from.user.id",
    text=_text,
    stamp="createdDateTime",
    reply_to=_reply_to,
    thread="replyToId",
    channel="chatId channelIdentity.channelId",
    nested="replies",
    left_out=_left_out,
    used=("id", "body"),
)

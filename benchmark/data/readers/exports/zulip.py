"""Zulip: the messages that its API returns, as HTML or as Markdown."""

import re
from collections.abc import Iterator, Sequence

from benchmark.data.readers.exports import markup
from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.exports.records import Record, any_has, dig, entries, records
from benchmark.data.readers.file import File
from benchmark.data.readers.tally import Tally

#: "Quote and reply" begins a message with a link to the other one, and a quote of it.
_HTML_QUOTE = re.compile(r'<p>.{0,500}?/near/(?P<id>\d+)">[^<]{1,40}</a>:</p>\s*<blockquote>')
_MARKDOWN_QUOTE = re.compile(
    r"@_\*\*[^\n]{1,500}?/near/(?P<id>\d+)\):\s*(?P<fence>`{3,20})quote\n(?s:.*?)\n(?P=fence)"
)
_MENTION = re.compile(r"([@#])_?\*\*([^*|\n]{1,200})(?:\|\d+)?\*\*")


def fits(file: File) -> bool:
    """By the keys of a message."""
    return any_has(entries(file.content, "messages"), "sender_full_name", "content", "timestamp")


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """A chat for each topic of a channel, and for each group of direct messages."""
    for file in files:
        chats: dict[str, Chat] = {}
        for record in records(entries(file.content, "messages"), file.name, "Zulip"):
            if record.text("sender_email") == "notification-bot@zulip.com":
                tally.left_out["notice"] += 1
                continue
            name = _conversation(record)
            chat = chats.setdefault(name, Chat(file.name, name or None, name or None))
            chat.messages.append(_message(record))
        yield from chats.values()


def _conversation(record: Record) -> str:
    if people := entries(record.get("display_recipient")):
        return ", ".join(sorted(str(dig(person, "full_name")) for person in people))
    topic = record.text("subject") or record.text("topic")
    return "/".join(filter(None, (record.text("display_recipient"), topic)))


def _message(record: Record) -> Message:
    content, kind = record.text("content"), record.text("content_type")
    if kind == "text/html" or (not kind and content.startswith("<")):
        quote = _HTML_QUOTE.match(content)
        text = markup.plain_html(_after_quote(content[quote.end() :]) if quote else content)
    else:
        quote = _MARKDOWN_QUOTE.match(content)
        own = content[quote.end() :] if quote else content
        text = markup.plain_text(own, lambda prose: _MENTION.sub(r"\1\2", prose), markup.ZULIP)
    return Message(
        record.where,
        record.text("sender_full_name"),
        text,
        stamp=record.scalar("timestamp"),
        id=record.scalar("id"),
        reply_to=quote["id"] if quote else None,
        account=record.scalar("sender_id"),
        extra=record.without("content", "id", "sender_full_name"),
    )


def _after_quote(html: str) -> str:
    """It begins inside a quote, which may hold others."""
    depth = 1
    for tag in re.finditer("<(/?)blockquote>", html):
        depth += -1 if tag[1] else 1
        if depth == 0:
            return html[tag.end() :]
    return html

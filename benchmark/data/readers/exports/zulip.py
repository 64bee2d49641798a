"""Zulip: the messages that its API returns, as HTML or as Markdown."""

import re

from benchmark.data.readers.exports import markup
from benchmark.data.readers.exports.layout import Layout
from benchmark.data.readers.exports.records import Record, dig, entries

#: A quote stands under a line, in the sender's language, that links to the quoted message.
_HTML_QUOTE = re.compile(
    r'<p>(?:(?!<p>).){0,500}?/near/(?P<id>\d+)">(?:(?!<p>).){0,900}?</p>\s*<blockquote>'
)
_MARKDOWN_QUOTE = re.compile(
    r"@_\*\*[^\n]{1,500}?/near/(?P<id>\d+)\)[^\n`]{0,900}\s*"
    r"(?P<fence>`{3,20})quote\n(?s:.*?)\n(?P=fence)"
)
_MENTION = re.compile(r"([@#])_?\*\*([^*|\n]{1,200})(?:\|\d+)?\*\*")


def _conversation(record: Record) -> str:
    """A topic of a channel, or a group of direct messages."""
    if people := entries(record.get("display_recipient")):
        return ", ".join(sorted(str(dig(person, "full_name")) for person in people))
    topic = record.text("subject") or record.text("topic")
    return "/".join(filter(None, (record.text("display_recipient"), topic)))


def _is_html(record: Record) -> bool:
    kind = record.text("content_type")
    return kind == "text/html" or (not kind and record.text("content").startswith("<"))


def _quoted(record: Record) -> str | None:
    quote = (_HTML_QUOTE if _is_html(record) else _MARKDOWN_QUOTE).search(record.text("content"))
    return quote["id"] if quote else None


def _own_words(record: Record) -> str:
    rest, unquoted = record.text("content"), ""
    if not _is_html(record):
        unquoted = "\n".join(filter(None, map(str.strip, _MARKDOWN_QUOTE.split(rest)[::3])))
        return markup.plain_text(unquoted, lambda prose: _MENTION.sub(r"\1\2", prose), markup.ZULIP)
    while quote := _HTML_QUOTE.search(rest):
        unquoted, rest = unquoted + rest[: quote.start()], _after_quote(rest[quote.end() :])
    return markup.plain_html(unquoted + rest)


def _after_quote(html: str) -> str:
    """The HTML after the quote in which `html` begins. That quote may hold other quotes."""
    depth = 1
    for tag in re.finditer("<(/?)blockquote>", html):
        depth += -1 if tag[1] else 1
        if depth == 0:
            return html[tag.end() :]
    return html


def _left_out(record: Record) -> str | None:
    return "notice" if record.text("sender_email") == "notification-bot@zulip.com" else None


ZULIP = Layout(
    program="Zulip",
    signs=("sender_full_name", "content", "timestamp"),
    speaker="sender_full_name",
    account="sender_id",
    text=_own_words,
    stamp="timestamp",
    reply_to=_quoted,
    channel=_conversation,
    left_out=_left_out,
    used=("content", "id", "sender_full_name"),
)

"""Google Chat: the messages.json of a space or a direct chat, from Google Takeout."""

from benchmark.data.readers.exports import markup
from benchmark.data.readers.exports.layout import Layout
from benchmark.data.readers.exports.records import Record, texts_in


def _sent(record: Record) -> str:
    """The time at which a message was sent. An edited message has it in its first version."""
    earlier = texts_in(record.get("previous_message_versions"), "created_date").partition("\n")[0]
    return record.text("created_date") or earlier or record.text("updated_date")


def _left_out(record: Record) -> str | None:
    return "deleted message" if record.kind("message_state") == "deleted" else None


GOOGLE_CHAT = Layout(
    program="Google Chat",
    signs=("creator", "topic_id"),
    speaker="creator.name creator.email",
    account="creator.email",
    text=lambda record: markup.plain_text(record.text("text")),
    stamp=_sent,
    id="message_id",
    thread="topic_id",
    left_out=_left_out,
    used=("message_id", "text"),
)

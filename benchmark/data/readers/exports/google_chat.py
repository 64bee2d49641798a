"""Google Chat: the messages.json of a space or a direct chat, from Google Takeout."""

from benchmark.data.readers.exports import markup
from benchmark.data.readers.exports.layout import Layout
from benchmark.data.readers.exports.records import Record, texts_in


def _sent(record: Record) -> str:
    """An edited message has the time of its sending in its first version."""
    earlier = texts_in(record.get("previous_message_versions"), "created_date").partition("\n")[0]
    return record.text("created_date") or earlier or record.text("updated_date")


GOOGLE_CHAT = Layout(
    program="Google Chat",
    signs=("creator", "topic_id"),
    speaker="creator.name creator.email",
    account="creator.email",
    text=lambda record: markup.plain_text(record.text("text")),
    stamp=_sent,
    id="message_id",
    thread="topic_id",
    left_out=lambda one: "deleted message" if one.kind("message_state") == "deleted" else None,
    used=("message_id", "text"),
)

"""Messenger and Instagram: message_1.json of a download, or an end-to-end encrypted chat."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.exports.records import Record, any_has, around, dig, entries, records
from benchmark.data.readers.file import File
from benchmark.data.readers.tally import Tally

PART_FILE = re.compile(r"message_\d+\.json")
_NOTICE_TYPES = ("Subscribe", "Unsubscribe", "Call")
_REACTION = re.compile(r"(?:.{1,60} r|R)eacted [^\sa-z]{1,16} to your message|Liked a message")
#: Current downloads mark no notice. It is a sentence about its own sender.
_NOTICE = re.compile(
    r"(?P<actor>.{1,80}?) (?:(?:left|joined|created) the (?:group|chat)"
    r"|(?:added .+ to|removed .+ from|named) the (?:group|chat)(?: .+)?"
    r"|(?:changed|removed) the (?:group photo|group name|chat theme|theme)(?: to .+)?"
    r"|(?:set|cleared) (?:\w+ ){1,2}(?:nickname|emoji|reaction)(?: (?:for|to) .+)?"
    r"|(?:un)?pinned a message|(?:started|joined|missed) (?:a|the) (?:video )?(?:call|chat))\."
)


def fits(file: File) -> bool:
    """Whether the file has the keys of a download or of an encrypted chat's export."""
    found = entries(dig(file.content, "messages"))
    is_download = any_has(found, "sender_name", "timestamp_ms")
    is_encrypted = any_has(found, "senderName", "timestamp")
    return dig(file.content, "participants") is not None and (
        is_download or is_encrypted or found == []
    )


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """Yield a chat for each file. The numbered files of one chat share a key, and are joined."""
    for file in files:
        about = Record(_repaired(around(file, "messages")), file.name)
        title, key = about.text("title") or about.text("threadName"), about.text("thread_path")
        chat = Chat(file.name, title or None, key or None, about.fields)
        for raw in records(entries(file.content, "messages"), file.name, "Messenger"):
            is_download = "sender_name" in raw.fields
            record = Record(_repaired(raw.fields), raw.where) if is_download else raw
            who, what, when = (
                ("sender_name", "content", "timestamp_ms")
                if is_download
                else ("senderName", "text", "timestamp")
            )
            if record.get("is_unsent") or record.get("isUnsent"):
                tally.left_out["deleted message"] += 1
            elif _is_notice(record, record.text(who), record.text(what)):
                tally.left_out["notice"] += 1
            elif _REACTION.fullmatch(text := record.text(what).strip()):
                tally.left_out["reaction"] += 1
            else:
                line, extra = file.line_of(raw.fields), record.without(who, what)
                stamp = record.scalar(when)
                chat.messages.append(
                    Message(record.where, record.text(who), text, stamp, line=line, extra=extra)
                )
        yield chat


def _is_notice(record: Record, sender: str, text: str) -> bool:
    if "call_duration" in record.fields or "type" in record.fields:
        return "call_duration" in record.fields or record.text("type") in _NOTICE_TYPES
    notice = _NOTICE.fullmatch(text) if len(text) < 1000 else None
    return bool(notice and notice["actor"] in ("You", sender, sender.partition(" ")[0]))


def _repaired(value: Any) -> Any:
    """Repair the strings of a download, which writes each UTF-8 byte as its own character."""
    if isinstance(value, dict):
        return {key: _repaired(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(_repaired, value))
    try:
        return value.encode("latin-1").decode() if isinstance(value, str) else value
    except UnicodeError:  # it has been repaired already
        return value

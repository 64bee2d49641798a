"""WhatsApp's "Export chat", from Android or an iPhone, in any locale."""

import re
from collections.abc import Iterator, Sequence

from benchmark.data.readers.exports import logs, markup
from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.file import File
from benchmark.data.readers.messages import DIRECTION_MARKS
from benchmark.data.readers.tally import Tally

#: A date and a clock. Before or after the clock, any words may name the part of the day.
_STAMP = (
    r"\d{1,4}\u200f?[-/.] ?\d{1,2}\u200f?[-/.] ?\d{1,4}[^\d\[\]]{1,14}"
    r"\d{1,2}[:.]\d\d(?:[:.]\d\d)?(?P<words>[^\d\[\]:-]{0,20}?)"
)
_START = re.compile(
    rf"(?P<bracket>\[)?(?P<time>{_STAMP})(?(bracket)\]\s|\s[-\u2013]\s)"
    r"(?:(?P<name>[^:\uff1a]{1,80}?)\s?(?::(?:\s|$)|\uff1a))?(?P<text>.*)"
)
#: An iPhone puts this mark before any text that the speaker did not type.
_MARK = "\u200e"
#: Matches an attached file as either phone writes it, or the link of a location.
_ATTACHMENT = re.compile(r"<|http|\S\.\w{2,5} \(")
_QUOTE = re.compile('["\u201c\u201d\u201e\u00ab\u00bb]')
#: Android marks no notice, so one with a colon in it is known only by its words.
_NOTICE = re.compile(r" (?:changed th(?:e|is) (?:group|subject|community)|created (?:the )?group)")
_DELETED = re.compile(r"(?:This message was deleted(?: by admin.*)?|You deleted this message)\.?")
_EDITED = re.compile(r"\s?(?:\u200e<[^<>:]{1,60}>|<This message was edited>)$")


def fits(file: File) -> bool:
    """Whether the file is a WhatsApp export.

    Other logs have such stamps too, so an ISO date needs a further sign.
    """
    found = logs.first_matches(file, _START)
    if not any(match["name"] for match in found) or re.match(
        r"<[^<>]+>\s", found[0]["name"] or found[0]["text"]
    ):
        return False
    is_iso = re.match(r"\d{4}-", found[0]["time"]) and not found[0]["words"]
    return not is_iso or _MARK in file.text or "whatsapp" in file.name.lower()


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """Yield a chat for each file. The export does not say what a message replies to."""
    for file in files:
        chat = Chat(file.name, has_exact_times=False)
        for entry in logs.entries(file, _START, "3/2/26, 10:05 - Ana: tea?", tally):
            name, first, time = entry.match.group("name", "text", "time")
            # A photo's line begins with the mark too, and a poll or a caption has further lines.
            is_notice = first.startswith(_MARK) and not (
                entry.is_marked or any(entry.below) or _ATTACHMENT.search(first)
            )
            text = _EDITED.sub("", entry.text(first)).translate(DIRECTION_MARKS)
            if name is None or is_notice or _begins_notice(name, text):
                tally.left_out["notice"] += 1
                continue
            if _DELETED.fullmatch(text):
                tally.left_out["deleted message"] += 1
                continue
            # A tilde marks somebody who is not among the phone's contacts.
            speaker = name.translate(DIRECTION_MARKS).removeprefix("~")
            stamp, extra = time.translate(DIRECTION_MARKS), {"time": time}
            chat.messages.append(
                Message(
                    entry.where,
                    speaker,
                    markup.plain_text(text),
                    stamp,
                    line=entry.line,
                    extra=extra,
                )
            )
        yield chat


def _begins_notice(name: str, text: str) -> bool:
    """Whether what looks like a speaker's name is the start of a notice.

    A colon between an opening and a closing quote is part of a group's new name.
    """
    return bool(_NOTICE.search(name)) or all(len(_QUOTE.findall(part)) % 2 for part in (name, text))

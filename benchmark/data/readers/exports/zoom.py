"""Zoom's meeting chat, as the program saves it or as a cloud recording has it."""

import re
from collections.abc import Iterator, Sequence

from benchmark.data.readers.exports import logs
from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.file import File
from benchmark.data.readers.tally import Tally

_START = re.compile(
    r"(?P<time>(?:\d{4}-\d\d-\d\d\s)?\d{1,2}:\d\d:\d\d)"
    r"(?:\s+(?P<from>From|Von|De|Da|Van)\s+(?P<people>[^:]{1,200}?)\s*:|\t(?P<name>[^\t]{1,100}):(?=\t|$))"
    r"(?P<text>.*)"
)
#: The word before the addressee, by the word before the speaker.
_TO = {"From": "[Tt]o", "Von": "an", "De": "à|a|para", "Da": "a", "Van": "aan"}
_QUOTED = r'["\u201c](?P<quote>.{0,500}?)["\u201d]'
_REPLY = re.compile(rf"Replying to {_QUOTED}:?(?:\n|$)", re.DOTALL)
_REACTION = re.compile(
    rf"Reacted to {_QUOTED} with \S+|Removed an? \S+ reaction from .+", re.DOTALL
)
#: A quote is looked for among so many of the messages before it.
_REPLY_WITHIN = 1000


def fits(file: File) -> bool:
    """Other languages need an addressee, since "De Vries: hello" names only a speaker."""
    found = logs.first_matches(file, _START)
    return bool(found) and all(one["from"] in (None, "From") or _people(one)[1] for one in found)


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """A chat for each file, with its direct messages."""
    for file in files:
        chat = Chat(file.name, has_exact_times=False)
        said: list[tuple[str, int]] = []
        for entry in logs.entries(file, _START, "10:05:00 From Ana to Everyone:", tally):
            text, time = entry.text(entry.match["text"]), entry.match["time"]
            if _REACTION.fullmatch(text):
                tally.left_out["reaction"] += 1
                continue
            speaker, addressee = _people(entry.match)
            extra = {"time": time, **({"to": addressee} if addressee else {})}
            message = Message(entry.where, speaker, text, time, line=entry.line, extra=extra)
            if reply := _REPLY.match(text):
                message.text, message.reply_to = (
                    text[reply.end() :],
                    _quoted_line(reply["quote"], said),
                )
            said.append((" ".join(message.text.split()), entry.line))
            chat.messages.append(message)
        yield chat


def _people(match: re.Match[str]) -> tuple[str, str]:
    if match["name"]:
        return match["name"], ""
    both = re.fullmatch(rf"(.*\S)\s+(?:{_TO[match['from']]})\s+(.+)", match["people"])
    return (both[1], both[2]) if both else (match["people"], "")


def _quoted_line(quote: str, said: list[tuple[str, int]]) -> int | str:
    """The line of the latest message that is the quote, or that it shortens; or else the quote."""
    whole = " ".join(quote.split())
    start = whole.removesuffix("...").removesuffix("\u2026").rstrip()
    for text, line in reversed(said[-_REPLY_WITHIN:]):
        if text == whole or (start != whole and text.startswith(start)):
            return line
    return f'"{quote}"'

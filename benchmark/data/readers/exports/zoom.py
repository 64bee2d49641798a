"""Zoom's meeting chat, as the program saves it or as a cloud recording has it."""

import re
from collections import deque
from collections.abc import Iterator, Sequence

from benchmark.data.readers.exports import logs, zoom_wording
from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.exports.zoom_wording import Wording
from benchmark.data.readers.file import File
from benchmark.data.readers.tally import Tally

_TIME = r"(?P<time>(?:\d{4}-\d\d-\d\d\s)?\d{1,2}:\d\d:\d\d)"
_ANY_START = re.compile(rf"{_TIME}(?P<rest>\s.*[:\uff1a].*)")
_RECORDED = re.compile(rf"{_TIME}\t(?P<name>[^\t]{{1,100}}):(?=\t|$)(?P<rest>.*)")
#: A quote is looked for among so many of the messages before it.
_REPLY_WITHIN = 1000


def fits(file: File) -> bool:
    """Whether the file has Zoom's words around the names, or the tabs of a cloud recording."""
    return bool(_wording(file) or logs.first_matches(file, _RECORDED))


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """Yield a chat for each file, including its direct messages."""
    for file in files:
        chat, said = Chat(file.name, has_exact_times=False), deque[str](maxlen=_REPLY_WITHIN)
        for message in _as_written(file, tally):
            if zoom_wording.is_reaction(message.text, said):
                tally.left_out["reaction"] += 1
                continue
            if reply := zoom_wording.as_reply(message.text, said):
                quote, message.text = reply
                place = zoom_wording.quoted_place(quote, said)
                message.reply_to = (
                    f'"{quote}"' if place is None else chat.messages[place - len(said)].line
                )
            message.text = "\n".join(filter(None, message.text.split("\n")))
            said.append(" ".join(message.text.split()))
            chat.messages.append(message)
        yield chat


def _wording(file: File) -> Wording | None:
    return zoom_wording.find_wording(
        [match["rest"] for match in logs.first_matches(file, _ANY_START)]
    )


def _as_written(file: File, tally: Tally) -> Iterator[Message]:
    """Yield the messages with their quotes and empty lines still in them."""
    start = _RECORDED
    if wording := _wording(file):
        word = rf"{re.escape(wording.from_word)}\s+" if wording.from_word else ""
        start = re.compile(rf"{_TIME}\s+{word}(?P<rest>.*[:\uff1a].*)")
    for entry in logs.entries(file, start, "10:05:00 From Ana to Everyone:", tally):
        time, rest = entry.match.group("time", "rest")
        speaker, to, first = wording.split(rest) if wording else (entry.match["name"], "", rest)
        lines = "\n".join([first.strip(), *entry.below]).strip().split("\n")
        text_lines = zoom_wording.without_reactions(lines)
        tally.left_out["reaction"] += sum(map(bool, lines[len(text_lines) :]))
        extra = {"time": time, **({"to": to} if to else {})}
        yield Message(
            entry.where, speaker, "\n".join(text_lines), time, line=entry.line, extra=extra
        )

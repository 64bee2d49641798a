"""iMessage: the text export of imessage-exporter, with a time and a sender above each message."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.file import File
from benchmark.data.readers.tally import Tally
from benchmark.errors import BenchmarkError

_STAMP = re.compile(
    r"(?P<time>[A-Z][a-z]{2}\s\d\d?,\s\d{4}\s+\d\d?:\d\d:\d\d\s[AP]M)(?:\s\(.*\))?(?P<rest>\s.*)?"
)
_EDIT = re.compile(r"Edited [^:]{1,80} later: (.*)")
_REMARKS = re.compile(
    r"This message (?:responded to an earlier message\.|was deleted from the conversation!)"
    r"|Sent with (?:[A-Z]\w+ ?){1,2}"
)


@dataclass
class _Block:
    """A time, and the lines below it: the sender, and then the text."""

    line: int
    time: str
    #: A reply is printed indented under its parent, and again in its own place.
    is_indented: bool
    lines: list[str] = field(default_factory=list)


def fits(file: File) -> bool:
    """Whether the file begins with a time on a line of its own, possibly after notices."""
    lines = filter(None, map(str.strip, file.text[:5000].splitlines()))
    stamps = takewhile(bool, map(_STAMP.fullmatch, lines))
    return any(stamp and not stamp["rest"] for stamp in stamps)


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """Yield a chat for each file."""
    for file in files:
        chat = Chat(file.name, has_exact_times=False)
        blocks = [block for block in _blocks(file, tally) if block.lines]
        in_place = {(block.time, block.lines[0]) for block in blocks if not block.is_indented}
        parents, parent = dict[tuple[str, str], int | None](), None
        for block in blocks:
            key = (block.time, block.lines[0])
            if block.is_indented:
                parents[key] = parent
            else:
                parent = block.line
            if block.is_indented and key in in_place:
                tally.left_out["repeated message"] += 1
                continue
            where, text = f"{file.name}, line {block.line}", _text(block.lines[1:], tally)
            message = Message(where, block.lines[0], text, block.time, line=block.line)
            message.reply_to, message.extra = parents.get(key), {"time": block.time}
            chat.messages.append(message)
        yield chat


def _blocks(file: File, tally: Tally) -> list[_Block]:
    blocks: list[_Block] = []
    for number, raw in enumerate(io.StringIO(file.text, newline=None), 1):
        stamp = _STAMP.fullmatch(line := raw.strip())
        # Directly below the sender, a time and a text are an edited message's first version.
        if stamp and not (stamp["rest"] and blocks and len(blocks[-1].lines) == 1):
            tally.left_out["notice"] += bool(stamp["rest"])
            blocks.append(_Block(number, stamp["time"], raw.startswith("  ")))
        elif line and not blocks:
            raise BenchmarkError(
                f"{file.name}, line {number} is no time like 'Mar 04, 2026  6:10:02 PM'. Check "
                "--input-format."
            )
        elif line:
            blocks[-1].lines.append(line)
    return blocks


def _text(lines: list[str], tally: Tally) -> str:
    """The latest version of a message's text, without reactions and the exporter's remarks."""
    lines = [line for line in lines if not _REMARKS.fullmatch(line)]
    text_lines = list(takewhile(lambda line: line not in ("Tapbacks:", "Reactions:"), lines))
    tally.left_out["reaction"] += max(0, len(lines) - len(text_lines) - 1)
    kept: list[str] = []
    for line in text_lines:
        edit = _EDIT.fullmatch(line) if _STAMP.fullmatch(text_lines[0]) else None
        tally.left_out["edit"] += bool(edit)
        kept = [edit[1]] if edit else [*kept, line]
    return "\n".join(kept)

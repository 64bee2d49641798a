"""LINE's "Export chat history": a line for each day, and its messages with tabs below."""

import io
import re
from collections.abc import Iterator, Sequence

from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.file import File
from benchmark.data.readers.tally import Tally

_CLOCK = r"[^\t\n\d]{0,6}\d{1,2}[:.]\d\d[^\t\n\d]{0,6}"
#: A day's line stands after an empty one, and has a weekday in any language.
_START = re.compile(
    rf"(?:(?:\A|\n\n)(?P<day>[^\t\n:]{{0,30}}\d{{4}}[^\t\n:]{{0,30}}))?\n(?P<time>{_CLOCK})\t"
)
_DATE = re.compile(r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}")
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def fits(file: File) -> bool:
    """Whether the file has LINE's title, or a day's line above the first message."""
    first = _START.search(start := _text(file.text[:2000]))
    return bool(first and (start.startswith("[LINE]") or _DATE.search(first["day"] or "")))


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """Yield a chat for each file. A line without a name is a notice."""
    for file in files:
        chat, text = Chat(file.name, has_exact_times=False), _text(file.text)
        starts = list(_START.finditer(text))
        day, line, position = "", 1, 0
        for start, following in zip(starts, [*starts[1:], None], strict=False):
            if not position:
                tally.left_out["line"] += len(re.findall(r"\S.*", text[: start.start()]))
            line, position = line + text.count("\n", position, start.end()), start.end()
            if start["day"]:
                day = numbers[0] if (numbers := _DATE.search(start["day"])) else start["day"]
            rest = text[position : following.start() if following else None]
            name, tab, said = rest.partition("\t")
            if not (name and tab) or "\n" in name:
                tally.left_out["notice"] += 1
                continue
            stamp = f"{day} {start['time']}".strip()
            where, said = f"{file.name}, line {line}", _unquoted(said.strip())
            chat.messages.append(
                Message(where, name, said, stamp, line=line, extra={"time": stamp})
            )
        yield chat


def _text(raw: str) -> str:
    """The text with plain line ends, and no spaces before them."""
    return "".join(line.rstrip(" \n") + "\n" for line in io.StringIO(raw, newline=None))


def _unquoted(said: str) -> str:
    """Remove the CSV-style quotes around a message of several lines."""
    quoted = _QUOTED.fullmatch(said)
    return quoted[1].replace('""', '"') if quoted and "\n" in said else said

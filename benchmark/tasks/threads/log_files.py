"""The text files of the registered corpora. Every line of an IRC log is a unit."""

import re
from datetime import UTC, datetime
from pathlib import Path

from benchmark.data.threads import NOTICE
from benchmark.data.types import Unit

#: A message, an action, or a notice to the channel. Any other line is the server's.
_LINE = re.compile(r"\[(\d\d):(\d\d)\] (?:<(.*?)>| \* (\S+)|-(\S+?):#\S+-) ?(.*)", re.DOTALL)
_DATED_LINE = re.compile(r"\[([\d:]+)\] +(?:<(.*?)>|\* ?(\S+))(.*)", re.DOTALL)
_GITTER_LINE = re.compile(r"\s*\d*\s*\[(\d{4}-\d\d-\d\d[ T][\d:]{8})\]\s*<(.*?)>(.*)", re.DOTALL)
_HALF_DAY = 12 * 3600


def irc_log(path: Path) -> list[Unit]:
    """Read a log with lines such as `[12:18] <nick> text`."""
    units, now = list[Unit](), None
    for line in _lines(path):
        if not (parts := _LINE.match(line)):
            units.append(_notice(line, now))
            continue
        # The clock has no date, and in some logs only twelve hours. It may step back a minute.
        clock = 3600 * int(parts[1]) + 60 * int(parts[2])
        step = 0 if now is None else (clock - now + 300) % _HALF_DAY - 300
        now = clock if now is None else now + max(step, 0)
        units.append(Unit(parts[6].strip(), parts[3] or parts[4] or parts[5] or "", time=now))
    return units


def dated_log(path: Path) -> list[Unit]:
    """Read a log whose lines start with a channel and a date. Bot notices count as the server's."""
    units, now = list[Unit](), None
    for _, date, line in (line.split(" ", 2) for line in _lines(path)):
        if not (parts := _DATED_LINE.match(line)):
            units.append(_notice(line.strip(), now))
            continue
        now = max(now or 0, _seconds(f"{date} {parts[1]}"))
        units.append(Unit(parts[4].strip(), parts[2] or parts[3] or "", time=now))
    return units


def gitter_room(path: Path) -> tuple[tuple[Unit, ...], list[int]]:
    """Return a room's distinct messages by time, and their threads.

    Comments and pasted logs are left out.
    """
    threads, thread = dict[tuple[float, str, str], int](), 0
    for line in _lines(path):
        if parts := _GITTER_LINE.fullmatch(line):
            threads.setdefault((_seconds(parts[1]), parts[2], parts[3].strip()), thread)
        thread += set(line.strip()) == {"-"}
    messages = sorted(threads, key=lambda message: message[0])
    units = tuple(Unit(text, speaker, time=time) for time, speaker, text in messages)
    return units, [threads[message] for message in messages]


def _lines(path: Path) -> list[str]:
    # `splitlines` would also break at other characters, which some messages hold.
    return path.read_bytes().decode("utf-8").removesuffix("\n").split("\n")


def _notice(line: str, time: float | None) -> Unit:
    return Unit(line.removeprefix("=== "), extra={NOTICE: True}, time=time)


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).replace(tzinfo=UTC).timestamp()

"""The lines by which an IRC client dates its log, whose messages have only a clock."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import groupby

from benchmark.data.readers.dates import DAY
from benchmark.data.readers.times import FIRST_DATE, moment, read_times

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
#: Matches the date lines of irssi, WeeChat, HexChat and mIRC.
DATE_LINE = re.compile(
    r"(?:-{2,3}\s+(?:Log opened|Log closed|Day changed(?: to)?|(?=\w{3}, \d\d \w{3} \d{4} [-(]))"
    r"|\*{4} (?:BEGIN|ENDING) LOGGING AT|Session (?:Start|Time|Close):)"
    r"\s*(?P<date>[^()]{6,40}?\d{4})(?:$| [-(])|Session Ident: \S+$"
)


def timestamps(clocks: Mapping[int, str], notices: Mapping[int, str]) -> dict[int, str]:
    """The date and time of each message, by its line. Empty if no notice gives a date."""
    starts = {line: start for line, text in notices.items() if (start := _start(text))}
    if not (lines := list(starts)):
        return {}
    found: dict[int, str] = {}
    for place, group in groupby(filter(clocks.get, clocks), lambda line: bisect(lines, line)):
        start, message_lines = starts[lines[max(place - 1, 0)]], list(group)
        times = _times([clocks[line] for line in message_lines], start, is_before=not place)
        found |= {line: time for line, time in zip(message_lines, times, strict=True) if time}
    return found


def time_fields(clock: str, timestamp: str | None) -> dict[str, str]:
    """A message's extra fields for its time. They include the date, so output can be read back."""
    return {key: value for key, value in (("time", clock), ("timestamp", timestamp)) if value}


def _start(text: str) -> float | None:
    line = DATE_LINE.search(text)
    date = (line and line["date"]) or ""
    # A month in another language would be taken for January.
    return read_times([[date]])[0][0] if any(month in date for month in _MONTHS) else None


def _times(clocks: list[str], start: float, is_before: bool) -> Iterator[str | None]:
    """Yield the timestamps of the messages after one date line, or before the first one."""
    [times] = read_times([[_completed(clock, moment(start), is_before) for clock in clocks]])
    known = [time for time in times if time is not None] or [0]
    # A first clock far behind the date line's own has passed midnight.
    is_next_day = known[0] < start % DAY - DAY / 2
    days = (start - known[-1]) // DAY if is_before else start // DAY + is_next_day
    shift = 0 if known[0] > FIRST_DATE else days * DAY  # large times include a date
    for time in times:
        yield None if time is None else moment(time + shift).isoformat()


def _completed(clock: str, day: datetime, is_before: bool) -> str:
    """Add the year that HexChat omits, and pad 0:03 so that it is not read as three seconds."""
    if clock[:3] in _MONTHS and not re.search(r"\d{4}", clock):
        months = _MONTHS.index(clock[:3]) + 1 - day.month
        return f"{day.year + (-(months > 0) if is_before else months < 0)} {clock}"
    return re.sub("^0:", "00:", clock)

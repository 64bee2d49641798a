"""Time stamps as seconds, however a file's locale writes them."""

import math
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from benchmark.data.readers.dates import DATE_ORDERS, DAY, Numbers, Order, find_order, midnight

_HOUR = 3600
#: Smaller numbers count from the start of a recording, and not from 1970.
FIRST_DATE = 1e8
#: A clock that falls by less has messages out of order, and has not passed midnight.
_JITTER = 600
_NUMBER = re.compile(r"\d{1,20}(?:[.,]\d{1,20})?(?:[eE]\+?\d\d?)?")
_DATE = re.compile(
    r"(?<![\d:])(\d{1,4}) ?([-/.年년]) ?(\d{1,2}) ?(?:\2|[月월]) ?(\d{1,4})(?![\d:])"
)
_CLOCK = re.compile(
    r"(?<!\d)(\d{1,3})[:.](\d\d)(?:[:.](\d\d)(?!\d))?([.,]\d{1,9})?"
    r"(?:\s?(?:UTC|GMT)?([+-])(\d\d):?(\d\d)(?![:\d]))?"
)
#: For each name of a part of the day, the first of the twelve hours that it may stand for.
_DAY_PARTS = {
    name: hour
    for hour, names in {
        0: "am vorm morgens vormittags morning mañana manhã madrugada matin fm ap dop öö sa pg "
        "上午 早上 清晨 凌晨 午前 오전 ص πμ дп утра पूर्वाह्न",
        11: "mittags noon mediodía 中午",
        12: "pm nachm nachmittags abends afternoon evening tarde soir em ip odp ös ch ptg "
        "下午 傍晚 午後 오후 م μμ пп дня вечера अपराह्न",
        18: "nachts night noche noite 晚上 ночи",
    }.items()
    for name in names.split()
}


class _Stamp(NamedTuple):
    #: The seconds since 1970 if the stamp is exact, and otherwise since midnight.
    seconds: float
    is_exact: bool = False
    date: Numbers | None = None
    #: The seconds of a clock with two numbers, if those are minutes and seconds.
    elapsed: float | None = None


def read_times(
    dialogues: Sequence[Sequence[Any]],
    date_order: str | None = None,
    on_doubt: Callable[[str], None] = lambda notice: None,
) -> list[list[float | None]]:
    """Convert the time stamps of one file's dialogues to seconds. What is no time gives None."""
    stamps = [[_stamp(value, date_order) for value in dialogue] for dialogue in dialogues]
    dates = [
        [(stamp.date, stamp.seconds) for stamp in parsed if stamp and stamp.date]
        for parsed in stamps
    ]
    order = DATE_ORDERS[date_order] if date_order else find_order(dates, on_doubt)
    return [_seconds(parsed, given, order) for parsed, given in zip(stamps, dialogues, strict=True)]


def moment(seconds: float) -> datetime:
    """The seconds since 1970 as a datetime, clamped to a valid year.

    It has no time zone, as a log names none.
    """
    return datetime(1970, 1, 1) + timedelta(seconds=max(0, min(seconds, 1e11)))


def is_newest_first(times: Sequence[float | None]) -> bool:
    """Whether the times only fall. A single fall between small numbers is not enough."""
    known = [time for time in times if time is not None]
    falls = sum(later < earlier for earlier, later in pairwise(known))
    return bool(falls) and not ever_rises(known) and (falls > 1 or known[-1] > FIRST_DATE)


def ever_rises(times: Sequence[float | None]) -> bool:
    """Whether any time is later than the one before it."""
    return any(a < b for a, b in pairwise(time for time in times if time is not None))


def _stamp(value: Any, date_order: str | None = None) -> _Stamp | None:
    if isinstance(value, datetime):
        return _Stamp(value.replace(tzinfo=value.tzinfo or UTC).timestamp(), is_exact=True)
    is_short = isinstance(value, (str, float)) or (isinstance(value, int) and 0 <= value < 1e20)
    text = str(value).strip() if is_short else ""
    if not 0 < len(text) <= 80:
        return None
    text = re.sub(r"^(\d+\.\d+)s? ?-+>? ?\d+\.\d+s?$", r"\1", text)  # a range of seconds
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        while number > 1e11:  # milliseconds, or finer
            number /= 1000
        return _Stamp(number, is_exact=True)
    with suppress(ValueError):
        return _stamp(datetime.fromisoformat(text))
    return _written(text.partition("-->")[0], date_order)


def _written(text: str, date_order: str | None) -> _Stamp | None:
    day = _DATE.search(text)
    rest = f"{text[: day.start()]} {text[day.end() :]}" if day else text
    clock = _CLOCK.search(rest)
    words = f"{rest[: clock.start()]} {rest[clock.end() :]}" if clock else rest
    numbers = (day[1], day[3], day[4]) if day else _named_date(words.strip(" ,"))
    if day and not date_order and day[2] == "." and len(day[1]) < 3 and len(day[4]) > 2:
        numbers = day[4], day[3], day[1]  # no locale writes the month first with full stops
    if clock is None:
        return _Stamp(0, date=numbers) if numbers else None
    hour, minute = int(clock[1]), int(clock[2])
    fraction = float((clock[4] or "0").replace(",", "."))
    part = _day_part(words)
    elapsed = 60 * hour + minute + fraction if not (clock[3] or numbers) and part is None else None
    if part is not None and hour <= 12:
        hour = (part + (hour - part) % 12) % 24
    zone = int(clock[5] + "1") * (int(clock[6]) * _HOUR + int(clock[7]) * 60) if clock[5] else 0
    seconds = hour * _HOUR + minute * 60 + int(clock[3] or 0) + fraction - zone
    return _Stamp(seconds, False, numbers, elapsed)


@lru_cache(maxsize=256)
def _day_part(words: str) -> int | None:
    plain = re.sub(r"(?<=\b\w)\.\s?(?=\w\b)", "", words.casefold())  # a. m.
    found = [_DAY_PARTS[word] for word in re.split(r"[\s.,]+", plain) if word in _DAY_PARTS]
    return found[-1] if found else None


@lru_cache(maxsize=4096)
def _named_date(words: str) -> Numbers | None:
    """A date with its month's name. One without a year gets a leap year."""
    if not (re.search(r"\d", words) and re.search("[A-Za-z]{3}", words)):
        return None
    from dateutil import parser

    # A month in another language would be skipped, and its day taken for the month.
    if not any(map(parser.parserinfo().month, re.findall("[A-Za-z]+", words))):
        return None
    with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
        found = parser.parse(words, default=datetime(2000, 1, 1), fuzzy=True, ignoretz=True)
        return f"{found.year:04}", str(found.month), str(found.day)
    return None


def _seconds(stamps: list[_Stamp | None], given: Sequence[Any], order: Order) -> list[float | None]:
    clocks = [stamp for stamp in stamps if stamp and not (stamp.is_exact or stamp.date)]
    if any(stamp and stamp.date for stamp in stamps):
        return _dated(stamps, order)
    if _count_minutes(clocks, str(next(filter(None, given), ""))):
        return [
            stamp and (stamp.seconds if stamp.elapsed is None else stamp.elapsed)
            for stamp in stamps
        ]
    times = [stamp.seconds if stamp else None for stamp in stamps]
    is_backwards = is_newest_first(times) and clocks and clocks[0][0] - clocks[-1][0] < DAY / 4
    return _past_midnight(times) if clocks and not is_backwards else times


def _dated(stamps: list[_Stamp | None], order: Order) -> list[float | None]:
    """The seconds of stamps with dates. A clock without a date is on the last date given."""
    times: list[float | None] = []
    day = None
    for stamp in stamps:
        if stamp and stamp.date:
            day = midnight(stamp.date, order)
        start = 0 if stamp and stamp.is_exact else day
        times.append(None if stamp is None or start is None else start + stamp.seconds)
    return times


def _count_minutes(clocks: list[_Stamp], first: str) -> bool:
    """Whether 0:03 is three seconds into a recording, rather than three minutes past midnight."""
    short = [clock for clock in clocks if clock.elapsed is not None]
    is_no_clock = any(
        clock.seconds >= DAY or not float(clock.seconds).is_integer() for clock in short
    )
    return bool(short) and (is_no_clock or bool(re.match(r"0:|\d+:\d\d[.,]", first)))


def _past_midnight(clocks: list[float | None]) -> list[float | None]:
    has_twelve_hours = all(_HOUR <= clock < 13 * _HOUR for clock in clocks if clock is not None)
    times: list[float | None] = []
    last, passed = -math.inf, 0
    for clock in clocks:
        if clock is not None:
            if clock < last - _JITTER:  # on a clock without AM and PM, 12:59 turns to 1:00
                passed += DAY // 2 if has_twelve_hours and last >= 12 * _HOUR else DAY
            last = clock
        times.append(None if clock is None else clock + passed)
    return times

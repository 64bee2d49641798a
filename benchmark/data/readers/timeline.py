"""Reads the times, the order and the replies of messages from their extra fields."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from benchmark.data.readers.fields import Named, key_for, look_up, usual_key
from benchmark.data.readers.options import ReadOptions
from benchmark.data.readers.ordering import after_their_parents, by_times_or_turns
from benchmark.data.readers.replies import BLANK, note_repeated_ids, reply_links
from benchmark.data.readers.tally import Tally
from benchmark.data.readers.times import ever_rises, is_newest_first, read_times
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError

_DAY_NUMBER = re.compile(r"4\d{4}([.,]\d+)?")


def with_times(
    dialogues: Sequence[Dialogue], options: ReadOptions, file: str, tally: Tally
) -> list[Dialogue]:
    """Set each unit's `time`. `dialogues` must be all the dialogues of one file."""
    named = options.fields
    stamps = [_stamps(dialogue.units, named) for dialogue in dialogues]
    if all(stamp is None for given in stamps for stamp in given):
        return list(dialogues)
    stamps = _with_day_numbers_read(stamps)
    timed, found = [], read_times(stamps, options.date_order, partial(tally.notice, file))
    for dialogue, given, times in zip(dialogues, stamps, found, strict=True):
        for unit, stamp, time in zip(dialogue.units, given, times, strict=True):
            if "time" in named and time is None and str(stamp).lower() not in BLANK:
                raise BenchmarkError(
                    f"{_place(file, unit)}: {str(stamp)[:60]!r} is no time. Write it as "
                    "2026-03-02 10:05, as 10:05, or in seconds."
                )
        if any(time is not None for time in times):
            units = (
                replace(unit, time=time) for unit, time in zip(dialogue.units, times, strict=True)
            )
            dialogue = replace(dialogue, units=tuple(units))
        timed.append(dialogue)
    return timed


def as_chats(
    dialogues: Sequence[Dialogue], named: Named, file: str, tally: Tally, id_key: str | None = None
) -> list[Dialogue]:
    """A file's dialogues without links of their own: oldest message first, with stated replies.

    Pass `id_key` for rows, which may lie in any order: the name of their id field, or "".
    """
    times = [[unit.time for unit in dialogue.units] for dialogue in dialogues]
    # Among many short dialogues, a few have falling times by chance if "time" means something else.
    is_reversed = any(map(is_newest_first, times)) and not any(map(ever_rises, times))
    if is_reversed:
        tally.notice(file, "the newest message comes first, so the order is reversed")
    chats = []
    for dialogue in dialogues:
        units = dialogue.units[::-1] if is_reversed else dialogue.units
        if id_key is not None and units:
            ordered = by_times_or_turns(units, named, id_key)
            ordered = ordered or after_their_parents(units, _replies(units, named, Tally()))
            if any(new is not old for new, old in zip(ordered, units, strict=True)):
                tally.notice(file, "messages are put in the order of their times, turns or replies")
            units = tuple(ordered)
        note_repeated_ids(units, file, tally)
        chats.append(replace(dialogue, units=units, links=tuple(_replies(units, named, tally))))
    return chats


def _replies(units: Sequence[Unit], named: Named, tally: Tally) -> list[Link]:
    return reply_links([unit.id for unit in units], [_target(unit, named) for unit in units], tally)


def _place(file: str, unit: Unit) -> str:
    return f"{file}, line {unit.line}" if unit.line else f"{file}, id {unit.id!r}"


def _stamps(units: Sequence[Unit], named: Named) -> list[Any]:
    """Each unit's time stamp, from the columns that its dialogue fills.

    In a table made from several inputs, a dialogue leaves the other inputs' columns blank.
    """
    if "time" not in named and not any(unit.extra for unit in units):
        return [None] * len(units)
    filled = {key for unit in units for key, value in unit.extra.items() if value not in (None, "")}
    return [_stamp(unit, named, filled) for unit in units]


def _stamp(unit: Unit, named: Named, filled: set[str]) -> Any:
    if "time" in named:
        return unit.id if named["time"] == named.get("id") else look_up(unit.extra, named["time"])
    keys = tuple(key for key in unit.extra if key in filled)
    if (key := usual_key("time", keys)) is None:
        return None
    value, day = unit.extra[key], key_for("date", keys)
    if key.lower() == "start" and str(value).isdigit() and "." not in str(unit.extra.get("end")):
        return None  # an offset in a text
    is_clock = isinstance(value, str) and ":" in value[:3]
    if day and day != key and is_clock:
        return f"{str(_from_serial(unit.extra[day])).removesuffix(' 00:00:00')} {value}"
    return _from_serial(value) if "date" in key.lower() else value


def _with_day_numbers_read(stamps: list[list[Any]]) -> list[list[Any]]:
    """Turn a spreadsheet's day numbers, such as 46083.42, into dates.

    Read as seconds, a dialogue's times would all lie between a recording's 11th and 14th hour.
    """
    texts = [[str(stamp) for stamp in given if stamp not in (None, "")] for given in stamps]
    days = [
        stamp_texts if all(map(_DAY_NUMBER.fullmatch, stamp_texts)) else [] for stamp_texts in texts
    ]
    if all(text.isdigit() for day_numbers in days for text in day_numbers):
        return stamps
    return [
        list(map(_from_serial, given)) if day_numbers else given
        for given, day_numbers in zip(stamps, days, strict=True)
    ]


def _from_serial(value: Any) -> Any:
    """Turn a spreadsheet's number of days into a date. Any other value is returned unchanged."""
    if not re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", str(value)):
        return value
    return datetime(1899, 12, 30) + timedelta(days=float(str(value).replace(",", ".")))


def _target(unit: Unit, named: Named) -> Any:
    key = named.get("reply_to") or usual_key("reply_to", tuple(unit.extra))
    target = look_up(unit.extra, key) if key else None
    return target.get("id") if isinstance(target, dict) else target

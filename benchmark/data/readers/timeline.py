"""From the extra fields of guessed dialogues: their times, their order and their replies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from benchmark.data.readers.fields import Named, key_for, look_up, usual_key
from benchmark.data.readers.replies import BLANK, note_repeated_ids, reply_links
from benchmark.data.readers.tally import Tally
from benchmark.data.readers.times import is_newest_first, read_times
from benchmark.data.types import Dialogue, Unit
from benchmark.errors import BenchmarkError


def with_times(dialogues: Sequence[Dialogue], named: Named, file: str) -> list[Dialogue]:
    """With each unit's `time`. These are all the dialogues of one file."""
    stamps = [[_stamp(unit, named) for unit in dialogue.units] for dialogue in dialogues]
    timed = []
    for dialogue, given, times in zip(dialogues, stamps, read_times(stamps), strict=True):
        for unit, stamp, time in zip(dialogue.units, given, times, strict=True):
            if "time" in named and time is None and str(stamp).lower() not in BLANK:
                raise BenchmarkError(
                    f"{file}, line {unit.line}: {str(stamp)[:60]!r} is no time. Write it as "
                    "2026-03-02 10:05, as 10:05, or in seconds."
                )
        if any(time is not None for time in times):
            units = (replace(u, time=time) for u, time in zip(dialogue.units, times, strict=True))
            dialogue = replace(dialogue, units=tuple(units))
        timed.append(dialogue)
    return timed


def as_chat(dialogue: Dialogue, named: Named, file: str, tally: Tally) -> Dialogue:
    """A dialogue without links of its own, with the oldest message first and its stated replies."""
    units = dialogue.units
    if is_newest_first([unit.time for unit in units]):
        tally.notice(file, "the newest message comes first, so the order is reversed")
        units = units[::-1]
    note_repeated_ids(units, file, tally)
    targets = [_target(unit, named) for unit in units]
    links = reply_links([unit.id for unit in units], targets, tally)
    return replace(dialogue, units=units, links=tuple(links))


def _stamp(unit: Unit, named: Named) -> Any:
    if "time" in named:
        return unit.id if named["time"] == named.get("id") else look_up(unit.extra, named["time"])
    keys = tuple(unit.extra)
    key = usual_key("time", keys) if keys else None
    if key is None:
        return None
    value, day = unit.extra[key], key_for("date", keys)
    if key.lower() == "start" and str(value).isdigit() and "." not in str(unit.extra.get("end")):
        return None  # an offset in a text
    is_clock = isinstance(value, str) and ":" in value[:3]
    return f"{unit.extra[day]} {value}" if day and day != key and is_clock else value


def _target(unit: Unit, named: Named) -> Any:
    key = named.get("reply_to") or usual_key("reply_to", tuple(unit.extra))
    target = look_up(unit.extra, key) if key else None
    return target.get("id") if isinstance(target, dict) else target

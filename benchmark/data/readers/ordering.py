"""The order of a dialogue's messages, where they come as rows that may lie in any order."""

from collections.abc import Sequence
from itertools import pairwise

from benchmark.data.readers.fields import Named, usual_key
from benchmark.data.readers.messages import plain_name
from benchmark.data.readers.replies import as_key
from benchmark.data.readers.times import FIRST_DATE
from benchmark.data.types import Link, Unit


def by_times_or_turns(units: Sequence[Unit], named: Named, id_key: str = "") -> list[Unit] | None:
    """The units sorted by their times and turn numbers, or None if they have neither.

    `id_key` names the field of their ids.
    """
    turns, times = _turns(units, id_key), _times(units, named)
    if turns and all(earlier <= later for earlier, later in pairwise(turns)):
        return list(units)  # overlapping speech may begin out of turn
    keys = list(zip(*filter(None, [times, turns]), strict=True))
    return [units[place] for place in sorted(range(len(keys)), key=keys.__getitem__)] or None


def after_their_parents(units: Sequence[Unit], links: Sequence[Link]) -> list[Unit]:
    """Put each reply after its parent, with no other change to the order."""
    if all(link.head < link.dependent for link in links):
        return list(units)
    if all(link.head > link.dependent for link in links):
        return list(reversed(units))
    parents = {link.dependent: link.head for link in links}
    order: dict[int, None] = {}
    for start in range(len(units)):
        chain: dict[int, None] = {}
        place: int | None = start
        while place is not None and place not in order and place not in chain:
            chain[place], place = None, parents.get(place)
        order |= dict.fromkeys(reversed(chain))
    return [units[place] for place in order]


def _turns(units: Sequence[Unit], id_key: str) -> list[int]:
    if key := usual_key("turn", tuple(units[0].extra)):
        values = [as_key(unit.extra.get(key)) for unit in units]
    elif usual_key("turn", (id_key,)):
        values = [as_key(unit.id) for unit in units]
    else:
        return []
    if not all(value.isdecimal() and len(value) < 10 for value in values):
        return []
    numbers = list(map(int, values))
    # Numbers that recur, other than side by side, count something else.
    changes = sum(earlier != later for earlier, later in pairwise(numbers))
    return numbers if changes + 1 == len(set(numbers)) else []


def _times(units: Sequence[Unit], named: Named) -> list[float]:
    """The units' times, or an empty list if any is missing or they may not be times.

    A small number under a vague name, such as "time", may be a duration.
    """
    times = [unit.time for unit in units if unit.time is not None]
    if len(times) < len(units):
        return []
    key = plain_name(usual_key("time", tuple(units[0].extra)) or "")
    is_meant = "time" in named or key.startswith(("timestamp", "start"))
    # A recording's clock that falls only here and there has been restarted.
    is_shuffled = 4 * sum(later < earlier for earlier, later in pairwise(times)) >= len(times)
    return times if min(times) > FIRST_DATE or (is_meant and is_shuffled) else []

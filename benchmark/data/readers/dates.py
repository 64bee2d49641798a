"""Which of a date's numbers is the day and which the month. One order holds for a whole file."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import lru_cache
from itertools import pairwise, permutations

DAY = 86_400
#: A date's three numbers, as they are written.
Numbers = tuple[str, str, str]
#: The positions of the year, the month and the day.
Order = tuple[int, int, int]
DATE_ORDERS: dict[str, Order] = {"day-first": (2, 1, 0), "month-first": (2, 0, 1)}
_YEAR_FIRST = (0, 1, 2)


def find_order(
    dialogues: Sequence[Sequence[tuple[Numbers, float]]], on_doubt: Callable[[str], None]
) -> Order:
    """The order of year, month and day in which the dates are valid, rise and lie closest.

    Each message is given as its date's numbers and its time of day.
    """
    steps = [(a, b) for dialogue in dialogues for a, b in pairwise(dialogue)]
    # The clocks within a day tell whether the newest message comes first.
    rises = sum((b[1] > a[1]) - (b[1] < a[1]) for a, b in steps if a[0] == b[0])
    changes = {(a[0], b[0]) if rises >= 0 else (b[0], a[0]) for a, b in steps if a[0] != b[0]}
    distinct = list(dict.fromkeys(numbers for dialogue in dialogues for numbers, _ in dialogue))

    def gaps(order: Order) -> list[float]:
        days = ((midnight(a, order), midnight(b, order)) for a, b in changes)
        return [b - a for a, b in days if a is not None and b is not None]

    def cost(order: Order) -> tuple[int, bool, float]:
        days = [day for numbers in distinct if (day := midnight(numbers, order)) is not None]
        span = sum(abs(later - earlier) for earlier, later in pairwise(days))
        return -len(days), any(gap < 0 for gap in gaps(order)), span

    best = min((*DATE_ORDERS.values(), _YEAR_FIRST), key=cost)
    for (name, order), (other_name, other) in permutations(DATE_ORDERS.items(), 2):
        if order == best and cost(other)[:2] == cost(best)[:2] and gaps(other) != gaps(best):
            on_doubt(f"its dates are read {name}. If they are not, pass --date-order {other_name}")
    return best


@lru_cache(maxsize=4096)
def midnight(numbers: Numbers, order: Order) -> float | None:
    """The start of the day in seconds since 1970, or None if there is no such day."""
    year, month, day = (int(numbers[i]) for i in (_YEAR_FIRST if len(numbers[0]) > 2 else order))
    try:
        return (date(year + 2000 * (year < 100), month, day) - date(1970, 1, 1)).days * DAY
    except ValueError:
        return None

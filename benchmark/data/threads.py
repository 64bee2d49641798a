"""Threads: the groups of units that links join."""

from collections.abc import Iterable

from benchmark.data.types import Link

#: In a log's `extra`: how many of its first lines can be parents, but are not scored.
CONTEXT = "context_lines"
#: In a unit's `extra`: true for a line of the server's, such as a join.
NOTICE = "is_notice"


def by_dependent(links: Iterable[Link]) -> dict[int, list[Link]]:
    """The links into each unit that has any, in their order."""
    found: dict[int, list[Link]] = {}
    for link in links:
        found.setdefault(link.dependent, []).append(link)
    return found


def thread_numbers(unit_count: int, links: Iterable[Link]) -> list[int]:
    """Each unit's thread. They are numbered from 0, in the order of their first units."""
    earlier = list(range(unit_count))

    def first_of(unit: int) -> int:
        while earlier[unit] != unit:
            earlier[unit] = unit = earlier[earlier[unit]]
        return unit

    for link in links:
        first, other = sorted((first_of(link.head), first_of(link.dependent)))
        earlier[other] = first
    numbers: dict[int, int] = {}
    return [numbers.setdefault(first_of(unit), len(numbers)) for unit in range(unit_count)]

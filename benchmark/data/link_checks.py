"""Checks on links, the same whether they come from a file or from a parser."""

import numbers
import reprlib
from functools import partial
from typing import Any

from benchmark.data.relations import unify_relation
from benchmark.data.types import Link
from benchmark.errors import BenchmarkError


def name_example(kind: str, position: int, example_id: object) -> str:
    """An example's name in errors. Its position comes first, as ids may repeat or be missing."""
    return f"{kind} {position}" + ("" if example_id is None else f" (id {example_id!r})")


name_dialogue = partial(name_example, "dialogue")


def checked_link(link: Link, unit_count: int, where: str) -> Link:
    """The link with plain numbers and a unified relation name, or an error that says `where`."""
    parts = link.head, link.dependent, link.relation, link.confidence, link.known
    return link_from(*parts, unit_count, where)


def link_from(
    head: Any,
    dependent: Any,
    relation: Any,
    confidence: Any,
    known: bool,
    unit_count: int,
    where: str,
) -> Link:
    """Check a link's parts as a file or a parser gives them, and return the link."""
    head = _index(head, "head (x)", unit_count, where)
    dependent = _index(dependent, "dependent (y)", unit_count, where)
    if relation is not None and not isinstance(relation, str):
        raise BenchmarkError(
            f"{where}: the relation (type) is {reprlib.repr(relation)}. "
            'Give its name, such as "Comment", or null for an unlabelled link.'
        )
    name = unify_relation(str(relation or "")) or None
    return Link(head, dependent, name, _confidence(confidence, where), known)


def _number(value: Any) -> float | None:
    """The value as a number, even if a spreadsheet has turned it into text, or else None."""
    if isinstance(value, bool) or not isinstance(value, (numbers.Real, str)):
        return None
    try:
        return float(value)
    except (ValueError, OverflowError):
        return None


def _index(value: Any, role: str, unit_count: int, where: str) -> int:
    if type(value) is int and 0 <= value < unit_count:
        return value
    number = _number(value)
    if number is None or not number.is_integer():
        raise BenchmarkError(
            f"{where}: the {role} is {reprlib.repr(value)}. Give a unit's index, a whole number."
        )
    if not 0 <= number < unit_count:
        raise BenchmarkError(
            f"{where}: the {role} is {reprlib.repr(value)}, out of range for {unit_count} units. "
            f"Indices run from 0 to {unit_count - 1}, and links from the root are left out."
        )
    return int(number)


def _confidence(value: Any, where: str) -> float | None:
    if value is None or (type(value) is float and 0 <= value <= 1):
        return value
    number = _number(value)
    if number is None or not 0 <= number <= 1:
        raise BenchmarkError(
            f"{where}: the confidence is {reprlib.repr(value)}. Give a number from 0 to 1, or none."
        )
    return number

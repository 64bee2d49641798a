"""Checks on links, the same whether they come from a file or from a parser."""

import numbers
import reprlib
from typing import Any

from benchmark.data.relations import unify_relation
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError


def name_dialogue(position: int, dialogue_id: object) -> str:
    """How messages point at a dialogue. Ids may repeat or be missing, so the position leads."""
    label = "" if dialogue_id is None else f" (id {dialogue_id!r})"
    return f"dialogue {position}{label}"


def checked_link(link: Link, unit_count: int, where: str) -> Link:
    """The link with plain numbers and a unified relation name, or an error that says `where`."""
    head = _index(link.head, "head (x)", unit_count, where)
    dependent = _index(link.dependent, "dependent (y)", unit_count, where)
    relation: Any = link.relation
    if relation is not None and not isinstance(relation, str):
        raise BenchmarkError(
            f"{where}: the relation (type) is {reprlib.repr(relation)}. "
            'Give its name, such as "Comment", or null for an unlabelled link.'
        )
    name = unify_relation(str(relation or "")) or None
    return Link(head, dependent, name, _confidence(link.confidence, where))


def checked_answer(links: Any, dialogue: Dialogue, where: str) -> list[Link]:
    """A prediction for one dialogue. Any graph is valid, but a unit cannot respond to itself."""
    if not isinstance(links, (list, tuple, set, frozenset)):
        raise BenchmarkError(f"{where}: got {reprlib.repr(links)}. Give a list of links.")
    checked = []
    for position, link in enumerate(links):
        place = f"{where}, link {position}"
        if not isinstance(link, Link):
            raise BenchmarkError(
                f"{place}: got {reprlib.repr(link)}. Give a Link(head, dependent, relation)."
            )
        link = checked_link(link, len(dialogue.units), place)
        if link.head == link.dependent:
            raise BenchmarkError(
                f"{place}: unit {link.head} is linked to itself. "
                "For a unit without a parent, give no link."
            )
        checked.append(link)
    return sorted(checked, key=lambda link: (link.dependent, link.head, link.relation or ""))


def _number(value: Any) -> float | None:
    """A number, also when a spreadsheet has turned it into text."""
    if isinstance(value, bool) or not isinstance(value, (numbers.Real, str)):
        return None
    try:
        return float(value)
    except (ValueError, OverflowError):
        return None


def _index(value: Any, role: str, unit_count: int, where: str) -> int:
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
    number = _number(value)
    if value is not None and (number is None or not 0 <= number <= 1):
        raise BenchmarkError(
            f"{where}: the confidence is {reprlib.repr(value)}. Give a number from 0 to 1, or none."
        )
    return number

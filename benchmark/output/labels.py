"""What drawings and the terminal call a dialogue, a unit and a link: one line each."""

from collections.abc import Iterable

from benchmark.data.types import Dialogue, Link, Unit
from benchmark.output.text import printable

_NAME_CHARACTERS = 80


def dialogue_title(position: int, dialogue: Dialogue) -> str:
    """Its position in its file, and its id."""
    name = "" if dialogue.id is None else f": {printable(dialogue.id)[:_NAME_CHARACTERS]}"
    return f"Dialogue {position}{name}"


def unit_label(index: int, unit: Unit) -> str:
    """Its index and any id of its own, the speaker and the text."""
    own = "" if unit.id is None else f" ({unit.id})"
    return printable(f"{index}{own} {unit.speaker}{':' * bool(unit.speaker)} {unit.text}")


def link_label(link: Link) -> str:
    """The relation, and that it is known, or else the confidence if there is one."""
    if link.known:
        return f"{printable(link.relation or 'reply')[:_NAME_CHARACTERS]} (known)"
    confidence = "" if link.confidence is None else f" {link.confidence:.2f}"
    return printable(link.relation or "(no label)")[:_NAME_CHARACTERS] + confidence


def by_dependent(links: Iterable[Link]) -> dict[int, list[Link]]:
    """The links into each unit that has any, in their order."""
    found: dict[int, list[Link]] = {}
    for link in links:
        found.setdefault(link.dependent, []).append(link)
    return found

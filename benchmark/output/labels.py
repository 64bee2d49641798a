"""The one-line labels of a dialogue, a unit and a link, for drawings and the terminal."""

from benchmark.data.types import Dialogue, Link, Unit
from benchmark.output.text import printable

_NAME_CHARACTERS = 80


def dialogue_title(position: int, dialogue: Dialogue) -> str:
    """The dialogue's position in its file, and its id if it has one."""
    name = "" if dialogue.id is None else f": {printable(dialogue.id)[:_NAME_CHARACTERS]}"
    return f"Dialogue {position}{name}"


def unit_label(index: int, unit: Unit) -> str:
    """The unit's index, its id if it has one, its speaker and its text."""
    id_text = "" if unit.id is None else f" ({unit.id})"
    colon = ":" if unit.speaker else ""
    return printable(f"{index}{id_text} {unit.speaker}{colon} {unit.text}")


def link_label(link: Link) -> str:
    """The link's relation, followed by "(known)" or else by its confidence, if it has one."""
    if link.known:
        return f"{printable(link.relation or 'reply')[:_NAME_CHARACTERS]} (known)"
    confidence = "" if link.confidence is None else f" {link.confidence:.2f}"
    return printable(link.relation or "(no label)")[:_NAME_CHARACTERS] + confidence

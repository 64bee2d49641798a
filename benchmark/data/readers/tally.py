"""Collects what a reader left out or has doubts about, so that each thing is reported once."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Sequence

from benchmark.data.types import Dialogue
from benchmark.errors import without_controls

#: The key in `left_out` for replies whose parent is not in the input.
OUTSIDE = "reply to a message that is not there"

log = logging.getLogger(__name__)


class Tally:
    """Counts and notices from one reading. `left_out` counts things by their singular name."""

    def __init__(self) -> None:
        self.left_out = Counter[str]()
        self._notices: dict[str, tuple[str, int]] = {}

    def notice(self, place: str, what: str, count: int = 1) -> None:
        """Record a notice. Of several places with the same notice, only the first is named."""
        first, earlier = self._notices.get(what, (place, 0))
        self._notices[what] = first, earlier + count

    def log_notices(self) -> None:
        """Log each notice as a warning."""
        for what, (place, count) in self._notices.items():
            others = f" and {count - 1:,} more" if count > 1 else ""
            log.warning("%s%s: %s.", without_controls(place), others, what)

    def summary(self, name: str, formats: Collection[str], dialogues: Sequence[Dialogue]) -> str:
        """A one-line summary of what was read and what was left out."""
        sizes = {
            "dialogue": len(dialogues),
            "message": sum(len(dialogue.units) for dialogue in dialogues),
            "speaker": len(
                {unit.speaker for dialogue in dialogues for unit in dialogue.units} - {""}
            ),
        }
        if blank := sum(not unit.text for dialogue in dialogues for unit in dialogue.units):
            sizes["message without text"] = blank
        if replies := sum(link.known for dialogue in dialogues for link in dialogue.links):
            sizes["stated reply"] = replies
        found, lost = (
            ", ".join(counted(count, thing) for thing, count in counts.items())
            for counts in (sizes, +self.left_out)
        )
        name = without_controls(name)
        return f"Read {name} ({', '.join(formats)}): {found}. Left out: {lost or 'nothing'}."


def counted(count: int, thing: str) -> str:
    """A count with its noun, as in "2 stated replies" or "2 replies to a message"."""
    noun, *rest = re.split("(?= to | without )", thing, maxsplit=1)
    plural = noun.removesuffix("y") + "ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}{''.join(rest)}"

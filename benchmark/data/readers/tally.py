"""What a reading has left out or doubts, gathered so that each thing is said once."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Sequence

from benchmark.data.types import Dialogue
from benchmark.errors import without_controls

#: A kind of thing that is left out.
OUTSIDE = "reply to a message that is not there"

log = logging.getLogger(__name__)


class Tally:
    """`left_out` counts things by their name in the singular."""

    def __init__(self) -> None:
        self.left_out = Counter[str]()
        self._notices: dict[str, tuple[str, int]] = {}

    def notice(self, place: str, what: str, count: int = 1) -> None:
        """Of the places with the same notice, only the first is named."""
        first, earlier = self._notices.get(what, (place, 0))
        self._notices[what] = first, earlier + count

    def log_notices(self) -> None:
        """As warnings."""
        for what, (place, count) in self._notices.items():
            log.warning(
                "%s%s: %s.", without_controls(place), f" and {count - 1:,} more" * (count > 1), what
            )

    def summary(self, name: str, formats: Collection[str], dialogues: Sequence[Dialogue]) -> str:
        """One line on what was read."""
        sizes = {
            "dialogue": len(dialogues),
            "message": sum(len(dialogue.units) for dialogue in dialogues),
            "speaker": len({unit.speaker for one in dialogues for unit in one.units} - {""}),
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
    """As "2 stated replies", or "2 replies to a message"."""
    noun, *rest = re.split("(?= to | without )", thing, maxsplit=1)
    plural = noun.removesuffix("y") + "ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}{''.join(rest)}"

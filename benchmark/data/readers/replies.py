"""The replies that an input states, as links."""

import re
from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

from benchmark.data.readers.messages import is_scalar
from benchmark.data.readers.tally import OUTSIDE, Tally
from benchmark.data.types import Link, Unit

#: How a cell says that it is empty, and that a message has no parent.
BLANK = ("", "-", "_", "none", "null", "nan", "na", "n/a")
ROOT = ("-1", "root")


def reply_links(names: Sequence[Any], targets: Sequence[Any], tally: Tally) -> list[Link]:
    """Link each message to its target, which is another message's name or a list of names.

    Of the messages with one name, the latest before the reply is meant.
    """
    if not any(target is not None for target in targets):
        return []
    keys = list(map(as_key, names))
    places = {key: place for place, key in reversed(list(enumerate(keys)))}
    links = []
    for place, (key, target) in enumerate(zip(keys, targets, strict=True)):
        for name in dict.fromkeys(map(as_key, target if isinstance(target, list) else [target])):
            head = places.get(name) if name else None
            if head is not None and head != place:
                links.append(Link(head, place, None, known=True))
            elif head is None and name.lower() not in (*BLANK, *ROOT, "0"):
                tally.left_out[OUTSIDE] += 1
        places[key] = place
    return links


def note_repeated_ids(units: Sequence[Unit], name: str, tally: Tally) -> None:
    """Add a notice for each unit whose id an earlier unit has. The ids are not changed."""
    seen = set()
    for unit in units:
        # The units of a message that `parse` has split share its id.
        if unit.id in seen and "message_index" not in unit.extra:
            place = name + (f", line {unit.line}" if unit.line else "")
            advice = (
                "Join the output to the input by position, or name another with --field id=NAME"
            )
            tally.notice(f"{place} (id {unit.id!r})", f"an earlier message has this id. {advice}")
        if unit.id is not None:
            seen.add(unit.id)


def as_key(name: Any) -> str:
    """An id as text. A spreadsheet may write the whole number 3 as 3.0 or 3E+00."""
    key = normalize("NFKC", str(name)).strip() if is_scalar(name) else ""
    if not re.fullmatch(r"-?\d{1,15}([.,]0+|([.,]\d{1,15})?E\+\d\d)", key):
        return key
    return f"{float(key.replace(',', '.')):.0f}"

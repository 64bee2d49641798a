"""A log is a Dialogue. A message without a link starts a thread."""

import reprlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from benchmark.data.link_checks import checked_link
from benchmark.data.threads import CONTEXT
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError

#: In a log's `extra`: each annotator's own links, from which the gold ones were adjudicated.
ANNOTATORS = "annotators"


def context_of(log: Dialogue) -> int:
    """Return the number of the log's context lines."""
    return int(log.extra.get(CONTEXT, 0))


def normal_links(links: Iterable[Link]) -> list[Link]:
    """Return the links sorted and without repeats, each with the earlier message as its head.

    A start keeps a link to itself only if it has a parent too, which the official format allows.
    """
    pairs: dict[tuple[int, int], Link] = {}
    for link in links:
        if link.head > link.dependent:
            link = replace(link, head=link.dependent, dependent=link.head)
        pairs.setdefault((link.dependent, link.head), link)
    parents = Counter(dependent for dependent, _ in pairs)
    return [pairs[ends] for ends in sorted(pairs) if ends[0] != ends[1] or parents[ends[0]] > 1]


def check_answer(example: Dialogue, answer: Any) -> list[Link]:
    """Check a log's answer: Links, or the [head, dependent, confidence] of a predictions file."""
    if not isinstance(answer, (list, tuple, set, frozenset)):
        raise BenchmarkError(f"got {reprlib.repr(answer)}. Give a list of links.")
    checked = []
    for position, link in enumerate(answer):
        if isinstance(link, list) and len(link) in (2, 3):
            link = Link(link[0], link[1], None, *link[2:])
        if not isinstance(link, Link):
            raise BenchmarkError(
                f"link {position}: got {reprlib.repr(link)}. Give a Link(head, dependent, None)."
            )
        checked.append(checked_link(link, len(example.units), f"link {position}"))
    context = context_of(example)
    return [link for link in normal_links(checked) if link.dependent >= context]

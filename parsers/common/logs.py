"""What the task `threads` adds to a dialogue."""

from itertools import pairwise

from benchmark import Dialogue


def spoken(log: Dialogue) -> list[int]:
    """The positions of the lines that are not the server's."""
    return [index for index, unit in enumerate(log.units) if not unit.extra.get("is_notice")]


def context_lines(log: Dialogue) -> int:
    """How many of the log's first lines can be parents, but need no answer."""
    return int(log.extra.get("context_lines", 0))


def chain(log: Dialogue) -> list[tuple[int, int]]:
    """Pair each line that needs an answer with the one before it, skipping the server's lines."""
    return [ends for ends in pairwise(spoken(log)) if ends[1] >= context_lines(log)]


def labelled_with(log: Dialogue) -> str:
    """How the log is labelled: with all "links", a chain through its "threads", or "replies"."""
    return str(log.extra.get("labelled_with", "links"))

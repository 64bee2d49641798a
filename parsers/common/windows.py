"""Overlapping windows, so that a dialogue of any length costs linear time and loses no unit."""

from collections.abc import Sequence
from dataclasses import dataclass

#: Stands for the implicit root where a head is a unit's index in its dialogue.
ROOT = -1


@dataclass(frozen=True)
class Window:
    """Units `first..stop-1` get their parents here; `start..first-1` only serve as parents.

    Inside a window, node 0 is the root and node 1 is unit `start`.
    """

    start: int
    first: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def dependents(self) -> range:
        """The units that get their parents in this window."""
        return range(self.first, self.stop)

    def holds_earlier(self, head: int, dependent: int) -> bool:
        """Whether `head` is one of the window's units before `dependent`."""
        return self.start <= head < dependent

    def node(self, unit: int) -> int:
        """The window's own number for a unit or for ROOT."""
        return 0 if unit == ROOT else unit - self.start + 1

    def unit(self, node: int) -> int:
        """The inverse of `node`."""
        return ROOT if node == 0 else node + self.start - 1


def split_windows(
    unit_tokens: Sequence[int], max_units: int, overlap: int, max_tokens: float = float("inf")
) -> list[Window]:
    """Windows whose dependents cover every unit once.

    The overlap gives way where it would take over half the tokens, or leave no room for a
    dependent.
    """
    windows = []
    first = 0
    while first < len(unit_tokens):
        start, tokens = first, 0
        room = min(max_tokens / 2, max_tokens - unit_tokens[first])
        earliest = max(0, first - min(overlap, max_units - 1))
        while start > earliest and tokens + unit_tokens[start - 1] <= room:
            start -= 1
            tokens += unit_tokens[start]
        stop, tokens = first + 1, tokens + unit_tokens[first]
        latest = min(len(unit_tokens), start + max_units)
        while stop < latest and tokens + unit_tokens[stop] <= max_tokens:
            tokens += unit_tokens[stop]
            stop += 1
        windows.append(Window(start, first, stop))
        first = stop
    return windows

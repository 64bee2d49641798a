"""Training logs as arrays."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

import numpy as np

from benchmark import Dialogue
from parsers.common.logs import context_lines, labelled_with, spoken
from parsers.threads.history import MEMORY, WINDOW
from parsers.threads.messages import Array, MessageReader, Messages
from parsers.threads.words import Vocabulary

_PARENTS = 3
#: In `parents`, these mark an empty slot, and a parent that is not in this chat.
_EMPTY, _ELSEWHERE = -1, -2


@dataclass(frozen=True)
class Labelled:
    """A log whose rows from `start` on have gold parents. A thread's start is its own parent."""

    messages: Messages
    start: int
    parents: Array
    threads: Array
    #: False if only the threads are known, so that any earlier message of one is a right parent.
    has_links: bool

    @classmethod
    def of(cls, log: Dialogue, vocabulary: Vocabulary) -> Self:
        """Convert a log, without the server's lines and the context that no feature reaches."""
        lines = spoken(log)
        rows, threads = {line: row for row, line in enumerate(lines)}, np.arange(len(lines))
        parents = np.full((len(lines), _PARENTS), _EMPTY)
        for link in sorted(log.links, key=lambda link: (link.dependent, link.head)):
            if link.dependent in rows and link.head in rows:
                row, parent = rows[link.dependent], rows[link.head]
                parents[row] = [parent, *parents[row, :-1]]
                threads[row] = threads[parent]
        parents[:, 0] = np.where(parents[:, 0] == _EMPTY, np.arange(len(lines)), parents[:, 0])
        messages = MessageReader(vocabulary).read([log.units[line] for line in lines])
        start = bisect_left(lines, context_lines(log))
        whole = cls(messages, start, parents, threads, labelled_with(log) != "threads")
        return whole.subset(np.arange(max(start - MEMORY - WINDOW, 0), len(lines)))

    def subset(self, rows: Array) -> Self:
        """A chat of these rows alone."""
        places = np.full(len(self.messages), _ELSEWHERE)
        places[rows] = np.arange(len(rows))
        parents = np.where(self.parents[rows] < 0, self.parents[rows], places[self.parents[rows]])
        start = int(np.searchsorted(rows, self.start))
        return type(self)(
            self.messages.subset(rows), start, parents, self.threads[rows], self.has_links
        )

    def gold(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """Two [row, candidate] masks: the gold parents, and the candidates in the right thread."""
        parents = rows[:, None] - columns
        is_parent = (parents[:, :, None] == self.parents[rows, None]).any(axis=2) & (parents >= 0)
        is_same = self.threads[parents.clip(0)] == self.threads[rows, None]
        is_in_thread = is_parent | (is_same & (parents >= 0) & (columns > 0))
        return is_parent if self.has_links else is_in_thread, is_in_thread

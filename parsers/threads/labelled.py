"""Training logs as arrays, and the variations of them that resemble other kinds of chat."""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from benchmark import Dialogue
from parsers.common.logs import context_lines, spoken
from parsers.threads.history import MEMORY, WINDOW
from parsers.threads.messages import NOBODY, Array, MessageReader, Messages
from parsers.threads.words import Vocabulary

_PARENTS = 3
#: For a small chat: how many threads it has, and how many of those with one message stay.
_QUIET_THREADS, _LONE_SHARE = (1, 1, 1, 2, 2, 3, 4, 8), 0.3
#: In `parents`: none, and one that is not in this chat.
_EMPTY, _ELSEWHERE = -1, -2


@dataclass(frozen=True)
class Labelled:
    """The rows from `start` on have gold parents. A thread's start is its own."""

    messages: Messages
    start: int
    parents: Array
    threads: Array

    @classmethod
    def of(cls, log: Dialogue, vocabulary: Vocabulary) -> Self:
        """Without the server's lines, and the context that no feature reaches."""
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
        whole = cls(messages, start, parents, threads)
        return whole.subset(np.arange(max(start - MEMORY - WINDOW, 0), len(lines)))

    def subset(self, rows: Array) -> Self:
        """A chat of these rows alone."""
        places = np.full(len(self.messages), _ELSEWHERE)
        places[rows] = np.arange(len(rows))
        parents = np.where(self.parents[rows] < 0, self.parents[rows], places[self.parents[rows]])
        start = int(np.searchsorted(rows, self.start))
        return type(self)(self.messages.subset(rows), start, parents, self.threads[rows])

    def gold(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """[row, candidate]: whether it is a gold parent, and whether it gives the right thread."""
        parents = rows[:, None] - columns
        is_parent = (parents[:, :, None] == self.parents[rows, None]).any(axis=2) & (parents >= 0)
        is_same = self.threads[parents.clip(0)] == self.threads[rows, None]
        return is_parent, is_parent | (is_same & (parents >= 0) & (columns > 0))


def varied(log: Labelled, share: float, rng: random.Random) -> Iterator[Labelled]:
    """The log, perhaps without times or names; and some of its threads as small, quiet chats."""
    yield _disguised(log, share, share, rng)
    sizes = Counter(log.threads[log.start :].tolist())
    # Far more messages go unanswered in a public channel than in a small group.
    threads = [thread for thread in sizes if sizes[thread] > 1 or rng.random() < _LONE_SHARE]
    while threads:
        count = rng.choice(_QUIET_THREADS)
        chosen, threads = threads[:count], threads[count:]
        rows = log.start + np.flatnonzero(np.isin(log.threads[log.start :], chosen))
        if rng.random() < 3 * share and len(rows) > 1:
            yield _disguised(log.subset(rows), 0.4, 0.8, rng)


def _disguised(log: Labelled, times: float, names: float, rng: random.Random) -> Labelled:
    own = log.messages
    if rng.random() < times:
        own = replace(own, minute=own.minute * np.nan)
    elif rng.random() < times / 2:  # a slower channel
        own = replace(own, minute=(own.minute - own.minute[0]) * rng.uniform(2, 20) // 1)
    if rng.random() < names:
        hidden = rng.choice([0.5, 1.0, 1.0])
        is_hidden = np.array([rng.random() < hidden for _ in range(len(own))])
        form = own.form.copy()
        form[is_hidden, 0] = 0
        own = replace(own, addressee=np.where(is_hidden, NOBODY, own.addressee), form=form)
    return replace(log, messages=own)

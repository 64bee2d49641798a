"""Features from the first pass: its threads so far, and what comes after a message."""

import numpy as np

from parsers.threads.features import COLUMNS, Chat
from parsers.threads.history import MEMORY, WINDOW, nearness
from parsers.threads.messages import NOBODY, Array

#: The last AHEAD features look at later messages.
AHEAD = 9


def same_thread(chances: Array) -> Array:
    """The chance [row, column] that two messages share a thread, if rows choose independently."""
    size = len(COLUMNS)
    # The latest messages, in a ring: each new one takes the slot of the oldest.
    slots = (np.arange(len(chances))[:, None] - COLUMNS) % size
    parents, among = np.zeros_like(chances), np.zeros((size, size), chances.dtype)
    np.put_along_axis(parents, slots[:, 1:], chances[:, 1:], axis=1)
    for row, shares in enumerate(parents):
        shares[:] = shares @ among
        shares[row % size] = 1
        among[row % size] = among[:, row % size] = shares
    return np.take_along_axis(parents, slots, axis=1)


class FirstPass:
    """The first pass's chance for each [row, column] of a chat, and features made from them."""

    def __init__(self, chat: Chat, chances: Array) -> None:
        self.chat, self._chances, self._same = chat, chances, same_thread(chances)
        self._replies, self._followers = _later_sums(chances), _later_sums(self._same)
        best, speaker = chances[:, 1:].argmax(axis=1) + 1, chat.messages.speaker
        rows = np.arange(len(chat))
        self._answered = np.where(rows > 0, speaker[(rows - best).clip(0)], NOBODY)
        self._best = chances[rows, best]

    def features(self, rows: Array, columns: Array) -> Array:
        """The features [row, candidate, feature] of some of each row's columns."""
        speaker, past, last = self.chat.messages.speaker, self.chat.history, len(self.chat) - 1
        i = rows[:, None]
        j = (i - columns).clip(0)
        me, them, chance = speaker[i], speaker[j], self._chances[i, columns]
        before, after = past.speaks.since(me, i), past.speaks.until(me, i)
        mine, my_next, their_next = i - before, i + after, i + past.speaks.until(them, i)
        replies = self._replies[j, (columns - 1).clip(0)]
        features = [
            np.log(chance + 1e-4) / 4,
            chance,
            self._same[i, columns],
            self._at(self._same, mine, j),
            self._at(self._same, i - past.is_named.since(me, i), j),
            self._at(self._chances, mine, j) * (mine > j),
            self._chances[j, 0],
            self._answers(j, me),
            self._answers(mine.clip(0), them) * (before < MEMORY),
            np.log1p(replies),
            np.log1p(self._followers[j, (columns - 1).clip(0)]) / 2,
            # The remaining AHEAD features look at later messages.
            1 - nearness((last - i + 1).clip(max=MEMORY)),
            nearness(after),
            nearness(past.names.until(past.pair(me, them), i)),
            nearness(past.names.until(past.pair(them, me), i)),
            self._at(self._same, my_next, j),
            self._answers(my_next.clip(max=last), them) * (after < MEMORY),
            self._at(self._chances, their_next, i),
            np.log1p(self._replies[j, -1] - self._replies[j, columns]),
            np.log1p(self._replies[i, -1]),
        ]
        return np.stack(np.broadcast_arrays(*features), axis=2, dtype=np.float32)

    def _answers(self, rows: Array, speaker: Array) -> Array:
        """The chance of a row's likeliest parent, if it is that speaker's."""
        return self._best[rows] * (self._answered[rows] == speaker)

    def _at(self, table: Array, a: Array, b: Array) -> Array:
        """The table's value for two rows in either order; 0 if far apart or out of range."""
        later, distance = np.maximum(a, b), abs(a - b)
        is_inside = (distance <= WINDOW) & (later < len(table)) & (later >= distance)
        return table[later.clip(0, len(table) - 1), distance.clip(max=WINDOW)] * is_inside


def _later_sums(table: Array) -> Array:
    """For each [row, d], the sum of the next d messages' values for this row."""
    sums = np.zeros_like(table)
    for distance in range(1, min(len(COLUMNS), len(table))):
        sums[:-distance, distance] = table[distance:, distance]
    return sums.cumsum(axis=1)

"""The features of messages, and of their candidate parents. They look only at the past.

A message's candidates are columns: 0 is the start of a thread, and d is the message d places back.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from parsers.threads.history import MEMORY, WINDOW, History, nearness
from parsers.threads.messages import NOBODY, Array, Messages
from parsers.threads.words import NAME, UNKNOWN, Vocabulary

COLUMNS = np.arange(WINDOW + 1)
#: This many of the commonest words do not count as shared, as any two messages have them.
_STOP_WORDS = 40
_LONGEST_MINUTES, _LONGEST_GAPS = 240, 20_000
#: The pace is measured on this many of the latest gaps. Messages within one minute make no gap.
_GAPS = 24
_SLOWEST_MINUTES = 24 * 60


class Pace:
    """The chat's pace at each message, measured on the gaps up to that message."""

    def __init__(self, minute: Array) -> None:
        #: The minutes since the message before; 0 without times.
        self.gap = np.nan_to_num(np.diff(minute, prepend=minute[0])).clip(0)
        seen = np.cumsum(self.gap > 0)
        padded = np.concatenate([np.full(_GAPS, np.inf), self.gap[self.gap > 0]])
        recent, known = np.sort(sliding_window_view(padded, _GAPS))[seen], seen.clip(max=_GAPS)

        def quantile(share: float) -> Array:
            place = (share * (known - 1).clip(0)).astype(int)
            return np.where(known > 0, recent[np.arange(len(minute)), place], 1)

        #: The median gap, in minutes: the unit in which the features measure time.
        self.usual = quantile(0.5).clip(max=_SLOWEST_MINUTES)
        self.features = [
            np.log(self.usual) / 4,
            np.log(quantile(0.85) / self.usual).clip(max=10) / 4,
            np.log(self.usual / quantile(0.15)).clip(0) / 4,
            (recent < self.gap[:, None]).sum(axis=1) / known.clip(1),
            np.log1p(self.gap.clip(max=14 * _SLOWEST_MINUTES)) / 4,
            np.sqrt(known / _GAPS),
        ]


class Chat:
    """Messages, with all that their features are made of."""

    def __init__(self, messages: Messages, vocabulary: Vocabulary, is_paced: bool = False) -> None:
        self.messages, self.history = messages, History(messages)
        self.own_pace = Pace(messages.minute) if is_paced else None
        self.words = messages.words(vocabulary.size)
        self._weights = np.array(vocabulary.weights, np.float32)
        self._rows = np.arange(len(messages))
        self.pace = self.pause(self._rows, (self._rows - 10).clip(0))
        self.message_features = self._message_features()

    def __len__(self) -> int:
        return len(self.messages)

    def pause(self, later: Array, earlier: Array) -> Array:
        """The logarithm of the time between messages, in usual gaps or minutes; 0 without times."""
        minutes = self.minutes(later, earlier)
        if self.own_pace:
            return _in_gaps(minutes, self.own_pace.usual[later])
        return np.log1p(minutes.clip(0, _LONGEST_MINUTES), dtype=np.float32) / 3

    def minutes(self, later: Array, earlier: Array) -> Array:
        """The minutes between messages, or 0 without times."""
        return np.nan_to_num(self.messages.minute[later] - self.messages.minute[earlier])

    def pair_features(self, start: int, stop: int, basic: bool = False) -> Array:
        """The features [row, column, feature]. `basic` keeps the kinds of Kummerfeld et al."""
        messages, past = self.messages, self.history
        i, distance = self._rows[start:stop, None], COLUMNS[None]
        j = (i - distance).clip(0)
        me, them, target = messages.speaker[i], messages.speaker[j], past.target[i]
        is_mine, pause = me == them, self.pause(i, j)
        mine_between = np.cumsum(is_mine, axis=1) - is_mine - 1
        their_later = (
            past.speaks.count(them, i) - past.speaks.count(messages.speaker, self._rows)[j] - 1
        )
        their_last = past.speaks.since(them, i)
        i_named = past.names.since(past.pair(me, them), i)
        they_named = past.names.since(past.pair(them, me), i)
        shared, rare = self._shared_words(start, stop)
        features = [
            nearness(distance),
            distance == 1,
            distance == 2,
            pause,
            pause == 0,
            is_mine,
            their_later == 0,
            mine_between == 0,
            messages.addressee[i] == them,
            messages.mentioned[i] == them,
            messages.addressee[j] == me,
            messages.mentioned[j] == me,
            (past.target[j] == target) & (target != NOBODY),
            (past.target[j] != NOBODY) & (past.target[j] != me),
            (target != NOBODY) & (target != them),
            nearness(i_named),
            nearness(they_named),
            i_named < distance,
            they_named < distance,
            shared > 0,
            np.log1p(shared),
        ]
        if not basic:
            features += [
                pause - self.pace[i],
                np.log1p(their_later.clip(0), dtype=np.float32) / 2,
                np.log1p(mine_between.clip(0), dtype=np.float32) / 2,
                nearness(their_last),
                past.partner[i] == them,
                past.partner[j] == me,
                (past.partner[j] == past.partner[i]) & (past.partner[i] != NOBODY),
                past.is_named.since(me, i) < distance,
                past.speaks.since(target, i) < distance,
                past.names.since(past.pair(target, me), i) < distance,
                past.names.since(past.pair(me, target), i) < distance,
                np.log1p(rare),
                np.log1p(_by_speaker(rare, their_last)),
            ]
        if self.own_pace:
            crossed = self.own_pace.gap[(j + 1).clip(max=i)] * (distance > 0)
            features += [
                _in_gaps(np.maximum.accumulate(crossed, axis=1), self.own_pace.usual[i]),
                _in_gaps(self.minutes(i, j), 1),
            ]
        stacked = np.empty((len(features) + 1, *j.shape), np.float32)
        for place, feature in enumerate(features, 1):
            stacked[place] = feature
        stacked[:, :, 0], stacked[0] = 0, distance == 0
        return np.moveaxis(stacked, 0, 2)

    def _message_features(self) -> Array:
        messages, past, i = self.messages, self.history, self._rows
        last = past.speaks.since(messages.speaker, i)
        named = past.is_named.since(messages.speaker, i)

        def lately(values: Array, count: int) -> Array:
            sums = np.concatenate([[0], np.cumsum(values)])
            return (sums[i] - sums[(i - count).clip(0)]) / i.clip(1, count)

        features = [
            *messages.form.T,
            messages.addressee != NOBODY,
            messages.mentioned != NOBODY,
            np.isfinite(messages.minute),
            self.pace,
            self.pause(i, (i - 1).clip(0)),
            nearness(last),
            last == MEMORY,
            self.pause(i, (i - last).clip(0)) * (last < MEMORY),
            nearness(named),
            named < last,
            nearness(past.partner_age),
            nearness(past.speaks.since(past.target, i)),
            nearness(past.names.since(past.pair(past.target, messages.speaker), i)),
            # How busy the channel is, and whether people name each other in it.
            lately(last > 8, 20),
            lately(past.target != NOBODY, 40),
            nearness((i + 1).clip(max=MEMORY)),
            *(self.own_pace.features if self.own_pace else ()),
        ]
        return np.stack(features, axis=1, dtype=np.float32, casting="unsafe")

    def _shared_words(self, start: int, stop: int) -> tuple[Array, Array]:
        """The weight of each pair's shared words: in full, and discounted for uses in between."""
        first = max(start - WINDOW, 0)
        tokens = self.messages.tokens[first:stop].astype(np.int64)
        rows, places = np.nonzero(tokens > NAME + min(_STOP_WORDS, len(self._weights) // 20))
        step = stop + WINDOW + 1
        # Sorted by word and then by row, so that a word's earlier uses stand right before it.
        uses = np.unique(tokens[rows, places] * step + rows + first)
        words, rows = np.divmod(uses, step)
        weights = self._weights[np.where(words < len(self._weights), words, UNKNOWN)] / 8
        shared, rare = np.zeros((2, (stop - start) * len(COLUMNS)), np.float32)
        live = np.flatnonzero(rows >= start)
        for back in range(1, WINDOW + 1):
            live = live[live >= back]
            live = live[uses[live] - uses[live - back] <= WINDOW]
            if not len(live):
                break
            cells = (rows[live] - start) * len(COLUMNS) + rows[live] - rows[live - back]
            np.add.at(shared, cells, weights[live])
            np.add.at(rare, cells, weights[live] / back)
        return shared.reshape(-1, len(COLUMNS)), rare.reshape(-1, len(COLUMNS))


def _in_gaps(minutes: Array, gap: Array | float) -> Array:
    return np.log1p((minutes / gap).clip(0, _LONGEST_GAPS), dtype=np.float32) / 3


def _by_speaker(values: Array, last: Array) -> Array:
    """Sum the values over each speaker's candidates. `last` is that speaker's latest column."""
    cells = np.arange(len(values))[:, None] * len(COLUMNS) + last.clip(max=WINDOW)
    return np.bincount(cells.ravel(), values.ravel(), values.size)[cells].astype(np.float32)

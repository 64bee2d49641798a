"""The categorical features that `one-pass` computes for each pair of units."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmark import Unit
from parsers.common.features.lexicon import FUNCTION_WORDS
from parsers.common.turns import turn_numbers

FEATURE_COUNT = 9
#: Every feature's value is below this number. The highest value marks links from the root.
FEATURE_VALUES = 64
ROOT_FEATURES = (FEATURE_VALUES - 1,) * FEATURE_COUNT
_UNKNOWN_SPEAKERS = 8
_WORD = re.compile(r"\w+")

Integers = NDArray[np.int64]


class PairDescriber:
    """Computes the features of one window's pairs. Facts that interact share one feature."""

    def __init__(self, units: Sequence[Unit]) -> None:
        self.speakers = [unit.speaker.casefold() for unit in units]
        self.turns = turn_numbers(units)
        edges = (np.diff([-1, *self.turns, -1]) != 0).tolist()
        self.opens_turn, self.ends_turn = edges[:-1], edges[1:]
        self.words = [set(_WORD.findall(unit.text.casefold())) - FUNCTION_WORDS for unit in units]
        self.asks = ["?" in unit.text for unit in units]

    def describe_all(self, heads: Integers, dependents: Integers) -> Integers:
        """Return the features of all the pairs, as [pair, feature]."""
        return np.stack([*self._positions(heads, dependents), *self._texts(heads, dependents)], 1)

    def _positions(self, heads: Integers, dependents: Integers) -> list[Integers]:
        gaps, pairs = dependents - heads, np.arange(len(heads))
        distance = np.where(gaps > 0, np.minimum(gaps, 10), 10 + np.minimum(-gaps, 3))
        # A speaker's number is that of their first unit.
        speakers = np.array(list(map(self.speakers.index, self.speakers)))
        addressee, speaker = speakers[heads], speakers[dependents]
        spoke = _between(np.eye(len(speakers), dtype=int)[speakers], heads, dependents)
        who = _bits(addressee == speaker, spoke[pairs, addressee] > 0, spoke[pairs, speaker] > 0)
        is_known = np.array(list(map(bool, self.speakers)))
        who[~(is_known[heads] & is_known[dependents])] = _UNKNOWN_SPEAKERS
        turns, opens, ends = map(np.array, (self.turns, self.opens_turn, self.ends_turn))
        turn_gaps = np.minimum(abs(turns[dependents] - turns[heads]), 6)
        edges = _bits(ends[heads], opens[dependents], opens[heads])
        crowd = np.minimum((spoke > 0).sum(axis=1), 4) + 5 * np.minimum(spoke[pairs, speaker], 3)
        return [distance, who, 9 * np.minimum(distance, 5) + who, 8 * turn_gaps + edges, crowd]

    def _texts(self, heads: Integers, dependents: Integers) -> list[Integers]:
        # These [unit, other] tables flag mentions of the other's speaker, and count shared words.
        names = np.array([[name in words for name in self.speakers] for words in self.words])
        shared = np.array([[len(words & other) for other in self.words] for words in self.words])
        asks = np.array(self.asks)
        return [
            _bits(names[dependents, heads], names[dependents].any(axis=1)),
            _bits(names[heads, dependents]),
            np.minimum(shared[heads, dependents], 3),
            _bits(asks[heads], asks[dependents], _between(asks, heads, dependents) > 0),
        ]


def _between(counts: Integers, heads: Integers, dependents: Integers) -> Integers:
    """Sum `counts` over the units that lie strictly between each head and its dependent."""
    totals = counts.cumsum(axis=0)
    low, high = np.minimum(heads, dependents), np.maximum(heads, dependents)
    sums: Integers = totals[high - 1] - totals[low]
    return sums


def _bits(*flags: ArrayLike) -> Integers:
    categories: Integers = np.array([1, 2, 4][: len(flags)]) @ np.array(flags)
    return categories

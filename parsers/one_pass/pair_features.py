"""What `one-pass` knows about a pair of units, besides their vectors."""

import re
from collections.abc import Sequence
from itertools import pairwise

from benchmark import Unit
from parsers.common.features.lexicon import FUNCTION_WORDS
from parsers.common.turns import turn_numbers

FEATURE_COUNT = 9
#: Every feature is a category below this. The last is for links from the root.
FEATURE_VALUES = 64
ROOT_FEATURES = (FEATURE_VALUES - 1,) * FEATURE_COUNT
_UNKNOWN_SPEAKERS = 8
_WORD = re.compile(r"\w+")


class PairDescriber:
    """Describes the pairs of one window. Facts that interact share a category."""

    def __init__(self, units: Sequence[Unit]) -> None:
        self.speakers = [unit.speaker.casefold() for unit in units]
        self.turns = turn_numbers(units)
        edges = [True, *(one != following for one, following in pairwise(self.turns)), True]
        self.opens_turn, self.ends_turn = edges[:-1], edges[1:]
        self.words = [set(_WORD.findall(unit.text.casefold())) - FUNCTION_WORDS for unit in units]
        self.asks = ["?" in unit.text for unit in units]

    def describe(self, head: int, dependent: int) -> tuple[int, ...]:
        """FEATURE_COUNT categories."""
        return *self._positions(head, dependent), *self._texts(head, dependent)

    def _positions(self, head: int, dependent: int) -> tuple[int, ...]:
        low, high = sorted((head, dependent))
        distance = min(high - low, 10) if head < dependent else 10 + min(high - low, 3)
        addressee, speaker = self.speakers[head], self.speakers[dependent]
        between = self.speakers[low + 1 : high]
        who = _UNKNOWN_SPEAKERS
        if addressee and speaker:
            who = _bits(addressee == speaker, addressee in between, speaker in between)
        turns = min(self.turns[high] - self.turns[low], 6)
        edges = _bits(self.ends_turn[head], self.opens_turn[dependent], self.opens_turn[head])
        crowd = min(len(set(between)), 4) + 5 * min(between.count(speaker), 3)
        return distance, who, 9 * min(distance, 5) + who, 8 * turns + edges, crowd

    def _texts(self, head: int, dependent: int) -> tuple[int, ...]:
        low, high = sorted((head, dependent))
        named = self.words[dependent].intersection(self.speakers)
        return (
            _bits(self.speakers[head] in named, bool(named)),
            _bits(self.speakers[dependent] in self.words[head]),
            min(len(self.words[head] & self.words[dependent]), 3),
            _bits(self.asks[head], self.asks[dependent], any(self.asks[low + 1 : high])),
        )


def _bits(first: bool, second: bool = False, third: bool = False) -> int:
    return first + 2 * second + 4 * third

"""What `one-pass` knows about a pair of units besides their text's vectors."""

import re
from collections.abc import Sequence

from benchmark import Unit
from parsers.local.lexicon import FUNCTION_WORDS
from parsers.turns import turn_numbers

#: Every feature is a number below this; 0 is for links from the root.
FEATURE_VALUES = 64
FEATURE_COUNT = 9
_WORD = re.compile(r"\w+")


class PairDescriber:
    """Describes the pairs of one window."""

    def __init__(self, units: Sequence[Unit], settings) -> None:
        self.settings = settings
        self.speakers = [unit.speaker.casefold() for unit in units]
        self.turns = turn_numbers(units)
        self.words = [set(_WORD.findall(unit.text.casefold())) - FUNCTION_WORDS for unit in units]
        self.asks = ["?" in unit.text for unit in units]

    def root(self) -> list[int]:
        return [0] * FEATURE_COUNT

    def describe(self, head: int, dependent: int) -> list[int]:
        low, high = sorted((head, dependent))
        speakers, turns = self.speakers, self.turns
        distance = min(high - low, 10) if head < dependent else 10 + min(high - low, 3)
        between = speakers[low + 1 : high]
        who = 8
        if speakers[head] and speakers[dependent]:
            same = speakers[head] == speakers[dependent]
            who = 4 * same + 2 * (speakers[head] in between) + (speakers[dependent] in between)
        out = [distance - 1, who, 9 * (min(distance, 5) - 1) + who]
        if self.settings.turn_features:
            ends = head + 1 == len(turns) or turns[head + 1] != turns[head]
            opens = head == 0 or turns[head - 1] != turns[head]
            starts = dependent == 0 or turns[dependent - 1] != turns[dependent]
            out += [8 * min(turns[high] - turns[low], 6) + 4 * ends + 2 * starts + opens]
            out += [min(len(set(between)), 4) + 5 * min(between.count(speakers[dependent]), 3)]
        else:
            out += [0, 0]
        if self.settings.word_features:
            named = self.words[dependent].intersection(speakers)
            out += [2 * (speakers[head] in named) + bool(named)]
            out += [int(speakers[dependent] in self.words[head])]
            out += [min(len(self.words[head] & self.words[dependent]), 3)]
            out += [4 * self.asks[head] + 2 * self.asks[dependent] + any(self.asks[low + 1 : high])]
        else:
            out += [0, 0, 0, 0]
        return [value + 1 for value in out]

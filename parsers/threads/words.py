"""A message's words as numbers, and the names of speakers among them."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from benchmark import Dialogue

PADDING, UNKNOWN, NAME = range(3)
_PIECE = re.compile(r"\w+(?:['./-]\w+)*|[?!]|[:;][-']?[()]")
_ENDS = re.compile(r"^[\W_]+|[\W_]+$")
_URL = re.compile(r"\W*(https?://|www\.)")
#: A word that occurs in a smaller share of the logs is usually a name.
_LEAST_LOG_SHARE = 0.05
#: A speaker may be called "help", but the word seldom means them.
_COMMON_WORDS = 1500


def pieces(word: str) -> list[str]:
    """The tokens of a word in lower case."""
    if _URL.match(word):
        return ["url"]
    return ["filepath"] if word.count("/") > 1 else _PIECE.findall(word.replace("\u2019", "'"))


def name_key(word: str) -> str:
    """The form in which names are compared, which is equal for "Ana", "@ana:" and "ana_"."""
    return _ENDS.sub("", word.lower())


def count_words(logs: Sequence[Dialogue], size: int) -> dict[str, float]:
    """The commonest words, in that order, each with its inverse document frequency."""
    messages, in_logs = Counter[str](), Counter[str]()
    for log in logs:
        in_this_log = Counter[str]()
        words = Counter(word for unit in log.units for word in set(unit.text.lower().split()))
        for word, count in words.items():
            in_this_log.update(dict.fromkeys(pieces(word), count))
        messages.update(in_this_log)
        in_logs.update(in_this_log.keys())
    total = sum(len(log.units) for log in logs)
    kept = (word for word in messages if in_logs[word] >= _LEAST_LOG_SHARE * len(logs))
    ranked = sorted(kept, key=lambda word: (-messages[word], word))[:size]
    return {word: round(math.log(1 + total / messages[word]), 2) for word in ranked}


class Vocabulary:
    """Numbers the words of `count_words`, after the three special ones."""

    def __init__(self, weights: dict[str, float]) -> None:
        self.numbers = {word: number for number, word in enumerate(weights, NAME + 1)}
        self.size = len(weights) + NAME + 1
        self.weights = [0.0, max(weights.values(), default=0) + 1, 0.0, *weights.values()]

    def is_common(self, word: str) -> bool:
        return self.numbers.get(word, math.inf) < min(_COMMON_WORDS, self.size // 2)

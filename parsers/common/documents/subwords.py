"""Words as the encoder's subwords, and overlapping windows over them."""

from collections.abc import Sequence
from dataclasses import dataclass

from parsers.common.neural.tokenization import Tokenizer

#: The encoder sees at most this many subwords of a long word, such as an address.
MAX_SUBWORDS = 8


class Subwords:
    """Splits each distinct word once. Every word gets at least one subword."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._known: dict[str, list[int]] = {}

    def __call__(self, words: Sequence[str]) -> list[list[int]]:
        new = [word for word in dict.fromkeys(words) if word not in self._known]
        # Byte-level tokenizers tell a word's start by the space before it.
        splits = self._tokenizer.split([f" {word}" for word in new], MAX_SUBWORDS)
        for word, ids in zip(new, splits, strict=True):
            # SentencePiece spends a subword on that space before punctuation and Chinese.
            is_blank = len(ids) > 1 and not self._tokenizer.pretrained.decode(ids[:1]).strip()
            self._known[word] = ids[is_blank:] or [self._tokenizer.mask_id]
        return [self._known[word] for word in words]


@dataclass(frozen=True)
class WordWindow:
    """The encoder reads the words of `seen`, to decide on those of `core`."""

    seen: range
    core: range


def word_windows(
    sizes: Sequence[int], words: range, limit: int, margin: int, first_share: float = 1.0
) -> list[WordWindow]:
    """Windows whose cores cover the words once, with up to `margin` subwords on each side."""

    def reach(candidates: range, budget: float) -> int:
        """How many of the words fit."""
        for count, word in enumerate(candidates):
            budget -= sizes[word]
            if budget < 0:
                return count
        return len(candidates)

    if reach(words, limit) == len(words):
        return [WordWindow(words, words)] if words else []
    windows, start, share = [], words.start, first_share
    while start < words.stop:
        stop = start + max(1, reach(range(start, words.stop), share * (limit - 2 * margin)))
        before = reach(range(start - 1, words.start - 1, -1), margin)
        after = reach(range(stop, words.stop), margin)
        windows.append(WordWindow(range(start - before, stop + after), range(start, stop)))
        start, share = stop, 1.0
    return windows

"""Turning text into token ids, with any Hugging Face tokenizer."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

_FIRST_WORD = re.compile(r" ?\S+(?= \S)")


@dataclass(frozen=True)
class Tokens:
    """One input sequence of an encoder."""

    ids: list[int]
    #: The second text of a pair begins at this index. Encoders with segment embeddings need it.
    second_segment: int | None = None

    @property
    def tokens(self) -> int:
        return len(self.ids)

    def __hash__(self) -> int:
        return hash((*self.ids, self.second_segment))


class Tokenizer:
    """Tokenises each text once, then joins texts with the model's special tokens."""

    def __init__(self, pretrained: Any) -> None:
        self.pretrained = pretrained
        self.padding_id: int = pretrained.pad_token_id or 0
        self.mask_id: int = pretrained.mask_token_id or pretrained.unk_token_id or 0
        self.opening, self.closing = _special_runs(pretrained("a"))
        pair = pretrained("a", "b")
        self._pair_frame = _special_runs(pair)
        self._marks_segments = 1 in pair.get("token_type_ids", ())
        self._memory: dict[str, list[int]] | None = None

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Cache tokenised texts in this block. The cache holds even if a speaker is renamed."""
        self._memory = {}
        try:
            yield
        finally:
            self._memory = None

    def split(self, texts: Sequence[str], limit: int) -> list[list[int]]:
        """Return the first `limit` tokens of each text. A literal "[SEP]" in a text stays text."""
        if (memory := self._memory) is None:
            return [ids[:limit] for ids in self._tokenise(texts)]
        halves = list(map(_after_first_word, texts))
        new = list({half: None for both in halves for half in both if half not in memory})
        memory.update(zip(new, self._tokenise(new), strict=True))
        return [(memory[first] + memory[rest])[:limit] for first, rest in halves]

    def _tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        if not texts:
            return []
        # JSON can hold half an emoji, which the tokenizer refuses.
        encodable = [text.encode("utf-8", "replace").decode("utf-8") for text in texts]
        encoded = self.pretrained(
            encodable, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        return list(encoded["input_ids"])

    def wrap(self, ids: list[int]) -> list[int]:
        """Put one text between its start and end tokens."""
        return self.opening + ids + self.closing

    def pair(self, first: list[int], second: list[int]) -> Tokens:
        """Join two texts into one sequence, with the special tokens of a pair."""
        opening, middle, closing = self._pair_frame
        front = opening + first + middle
        return Tokens(front + second + closing, len(front) if self._marks_segments else None)


def _after_first_word(text: str) -> tuple[str, str]:
    """Split off the speaker's name, which changes every epoch. No subword spans a single space."""
    match = _FIRST_WORD.match(text)
    return (text[: match.end()], text[match.end() :]) if match else (text, "")


def _special_runs(encoding: Any) -> list[list[int]]:
    """Return the special tokens before, between and after the texts of an encoding."""
    runs: list[list[int]] = [[]]
    previous = None
    for token, text in zip(encoding["input_ids"], encoding.sequence_ids(), strict=True):
        if text is None:
            runs[-1].append(token)
        elif text != previous:
            runs.append([])
        previous = text
    return runs

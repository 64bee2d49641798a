"""A network that tags words from their first pieces, window by window."""

import random
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from pydantic import Field
from torch import Tensor

from benchmark import Document
from parsers.disrpt import tags
from parsers.disrpt.neural.base import DocumentSettings, Network
from parsers.disrpt.neural.pieces import MAX_WORD_PIECES, WordPieces, word_windows
from parsers.neural.encoder import Encoder
from parsers.neural.layers import summed_cross_entropy
from parsers.neural.tokenization import Tokens
from parsers.neural.transfer import indices


class TaggerSettings(DocumentSettings):
    window: int = Field(192, ge=2 * MAX_WORD_PIECES, description="pieces that the encoder reads")
    margin: int = Field(16, ge=0, description="of those, context on each side; at most a quarter")
    dropout: float = Field(0.1, ge=0, lt=1)


@dataclass(frozen=True)
class Stretch:
    """One window. Only the words of `core` are decided on, and have `tags`."""

    sequence: Tokens
    #: For each word: its first piece's place in the sequence, and what `describe` said of it.
    firsts: list[int]
    descriptions: list[list[int]]
    core: slice
    tags: list[int]

    @property
    def tokens(self) -> int:
        return self.sequence.tokens

    @property
    def decisions(self) -> int:
        return len(self.tags)


class Tagger(Network[Stretch]):
    """Subclasses put their layers on top of `word_states`."""

    #: Whether a window stays inside a sentence, where the task gives sentences.
    reads_by_sentence = True
    #: Whether the windows' borders move from epoch to epoch.
    shifts_windows = True

    def __init__(self, encoder: Encoder, task: str, settings: TaggerSettings) -> None:
        super().__init__()
        self.encoder, self.task, self.pieces = encoder, task, WordPieces(encoder.tokenizer)
        self.limit = min(settings.window, encoder.max_tokens - len(encoder.tokenizer.wrap([])))
        self.margin = min(settings.margin, self.limit // 4)
        self.varies_examples = self.shifts_windows

    @abstractmethod
    def word_scores(self, batch: Sequence[Stretch]) -> Tensor:
        """[word, tag], for the words of all windows, margins included."""

    def describe(self, document: Document) -> list[list[int]]:
        """Numbers for what else the network knows of each word."""
        return [[] for _ in document.tokens]

    def examples(self, document: Document, rng: random.Random | None) -> list[Stretch]:
        pieces, gold = self.pieces(document.words), tags.gold_tags(document)
        sizes, descriptions = list(map(len, pieces)), self.describe(document)
        sentences = document.sentences if self.reads_by_sentence else ()
        tokenizer, stretches = self.encoder.tokenizer, []
        for words in [range(one.start, one.stop) for one in sentences] or [range(len(pieces))]:
            share = rng.uniform(0.3, 1) if rng and self.shifts_windows else 1.0
            for window in word_windows(sizes, words, self.limit, self.margin, share):
                seen, core = slice(window.seen.start, window.seen.stop), window.core
                firsts = accumulate(sizes[seen][:-1], initial=len(tokenizer.opening))
                stretches.append(
                    Stretch(
                        Tokens(tokenizer.wrap([one for word in pieces[seen] for one in word])),
                        list(firsts),
                        descriptions[seen],
                        slice(core.start - seen.start, core.stop - seen.start),
                        gold[core.start : core.stop],
                    )
                )
        return stretches

    def word_states(self, batch: Sequence[Stretch]) -> Tensor:
        """The encoder's state at each word's first piece, as [word, size]."""
        states = self.encoder.packed_states([one.sequence for one in batch])
        offsets = accumulate((one.tokens for one in batch), initial=0)
        places = [
            at + first for one, at in zip(batch, offsets, strict=False) for first in one.firsts
        ]
        return states[indices(places, states.device)]

    def scores(self, batch: Sequence[Stretch]) -> Tensor:
        windows = self.word_scores(batch).split([len(one.firsts) for one in batch])
        return torch.cat([scores[one.core] for scores, one in zip(windows, batch, strict=True)])

    def summed_loss(self, batch: Sequence[Stretch]) -> Tensor:
        return summed_cross_entropy(self.scores(batch), [tag for one in batch for tag in one.tags])

    def answer(self, scores: Tensor) -> Any:
        return tags.as_answer(self.task, scores.argmax(dim=1).tolist())

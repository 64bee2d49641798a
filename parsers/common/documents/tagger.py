"""A network that tags words from their first subwords, window by window."""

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
from parsers.common.documents import tags
from parsers.common.documents.parser import DocumentSettings, Network
from parsers.common.documents.subwords import MAX_SUBWORDS, Subwords, word_windows
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import summed_cross_entropy
from parsers.common.neural.tokenization import Tokens
from parsers.common.transfer import indices


class TaggerSettings(DocumentSettings):
    window: int = Field(192, ge=2 * MAX_SUBWORDS, description="subwords that the encoder reads")
    margin: int = Field(16, ge=0, description="context subwords per side, up to window / 4")
    dropout: float = Field(0.1, ge=0, lt=1)


@dataclass(frozen=True)
class WordSpan:
    """One window. Only the words of `core` are decided on, and have `tags`."""

    sequence: Tokens
    #: For each word: its first subword's place in the sequence, and what `describe` said of it.
    firsts: list[int]
    descriptions: list[list[int]]
    core: slice
    tags: list[int]
    words: list[str]

    @property
    def sequences(self) -> list[Tokens]:
        """The sequences whose states may be cached for an encoder's frozen layers."""
        return [self.sequence]

    @property
    def tokens(self) -> int:
        return self.sequence.tokens

    @property
    def decisions(self) -> int:
        return len(self.tags)


class Tagger(Network[WordSpan]):
    """A network that tags words. Subclasses put their layers on top of `word_states`."""

    #: Whether a window stays inside a sentence, where the task gives sentences.
    reads_by_sentence = True
    #: Whether the windows' borders move from epoch to epoch.
    shifts_windows = True

    def __init__(self, encoder: Encoder, task: str, settings: TaggerSettings) -> None:
        super().__init__()
        self.encoder, self.task, self.subwords = encoder, task, Subwords(encoder.tokenizer)
        self.limit = min(settings.window, encoder.max_tokens - len(encoder.tokenizer.wrap([])))
        self.margin = min(settings.margin, self.limit // 4)

    @abstractmethod
    def word_scores(self, batch: Sequence[WordSpan]) -> Tensor:
        """The scores of all windows' words, margins included, as [word, tag]."""

    def describe(self, document: Document) -> list[list[int]]:
        """The numbers of each word's further features. By default there are none."""
        return [[] for _ in document.tokens]

    def examples(self, document: Document, rng: random.Random | None) -> list[WordSpan]:
        subwords, gold = self.subwords(document.words), tags.gold_tags(document)
        sizes, descriptions = list(map(len, subwords)), self.describe(document)
        sentences = document.sentences if self.reads_by_sentence else ()
        tokenizer, stretches = self.encoder.tokenizer, []
        for words in [range(span.start, span.stop) for span in sentences] or [range(len(subwords))]:
            share = rng.uniform(0.3, 1) if rng and self.shifts_windows else 1.0
            for window in word_windows(sizes, words, self.limit, self.margin, share):
                seen, core = slice(window.seen.start, window.seen.stop), window.core
                firsts = accumulate(sizes[seen][:-1], initial=len(tokenizer.opening))
                stretches.append(
                    WordSpan(
                        Tokens(
                            tokenizer.wrap([subword for word in subwords[seen] for subword in word])
                        ),
                        list(firsts),
                        descriptions[seen],
                        slice(core.start - seen.start, core.stop - seen.start),
                        gold[core.start : core.stop],
                        [token.form for token in document.tokens[seen]],
                    )
                )
        return stretches

    def word_states(self, batch: Sequence[WordSpan]) -> Tensor:
        """The encoder's state at each word's first subword, as [word, size]."""
        states = self.encoder.packed_states([span.sequence for span in batch])
        offsets = accumulate((span.tokens for span in batch), initial=0)
        places = [
            offset + first
            for span, offset in zip(batch, offsets, strict=False)
            for first in span.firsts
        ]
        return states[indices(places, states.device)]

    def scores(self, batch: Sequence[WordSpan]) -> Tensor:
        windows = self.word_scores(batch).split([len(span.firsts) for span in batch])
        return torch.cat([scores[span.core] for scores, span in zip(windows, batch, strict=True)])

    def summed_loss(self, batch: Sequence[WordSpan]) -> Tensor:
        return summed_cross_entropy(
            self.scores(batch), [tag for span in batch for tag in span.tags]
        )

    def answer(self, scores: Tensor) -> Any:
        return tags.as_answer(self.task, scores.argmax(dim=1).tolist())

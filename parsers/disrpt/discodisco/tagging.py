"""Segmentation and connectives: transformer states and grammar under a BiLSTM."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from benchmark import Document
from parsers.common.documents import tags
from parsers.common.documents.crf import CRF
from parsers.common.documents.layers import WORD_CHARACTERS, BiLSTM, CharacterCNN, FeatureSum
from parsers.common.documents.syntax_features import SENTENCE_START, bucket, token_features
from parsers.common.documents.tagger import Tagger, WordSpan
from parsers.common.documents.vocabulary import Vocabulary
from parsers.common.neural.encoder import Encoder
from parsers.common.transfer import send
from parsers.disrpt.discodisco.settings import DisCoDisCoSettings


def word_features(document: Document) -> list[list[str]]:
    """Each word's shape and place in the document, and with a treebank its grammar too."""
    rows = token_features(document) if document.sentences else [[] for _ in document.tokens]
    for index, (row, token) in enumerate(zip(rows, document.tokens, strict=True)):
        row += [f"shape={_shape(token.form)}", f"in document={bucket(index)}"]
        if token.xpos:
            row.append(f"xpos={token.xpos}")
    return rows


class FeatureTagger(Tagger):
    """Tags each word from the encoder's state, its hand-made features, and perhaps its spelling."""

    def __init__(
        self,
        encoder: Encoder,
        task: str,
        settings: DisCoDisCoSettings,
        features: Vocabulary,
        characters: Sequence[str],
    ) -> None:
        super().__init__(encoder, task, settings)
        self.reads_by_sentence, self.shifts_windows = settings.by_sentence, settings.shift_windows
        self.sentence_prior = settings.sentence_prior if task in tags.SEGMENTATION else 0.0
        self.features, self.characters = features, Vocabulary(characters)
        self.embedding = FeatureSum(len(features), settings.feature_size)
        filters = settings.character_filters
        self.spelling = CharacterCNN(len(characters), filters) if filters else None
        size = encoder.size + settings.feature_size + filters
        self.lstm = BiLSTM(size, settings.hidden_size, 1, settings.dropout)
        output = nn.Linear(size + 2 * settings.hidden_size, tags.tag_count(task))
        self.output = nn.Sequential(nn.Dropout(settings.dropout), output)
        self.crf = CRF() if task in tags.CONNECTIVES else None

    def describe(self, document: Document) -> list[list[int]]:
        return list(map(self.features.numbers, word_features(document)))

    def word_scores(self, batch: Sequence[WordSpan]) -> Tensor:
        rows = [row for span in batch for row in span.descriptions]
        parts = [self.embedding(rows)]
        if self.spelling is not None:
            words = (word[:WORD_CHARACTERS] for span in batch for word in span.words)
            parts.append(self.spelling(list(map(self.characters.numbers, words))))
        vectors = torch.cat([self.word_states(batch), *parts], dim=1)
        in_context = self.lstm(vectors, [len(span.firsts) for span in batch])
        scores: Tensor = self.output(torch.cat([vectors, in_context], dim=1))
        # The prior is not added in training, where the network would learn to cancel it.
        if self.sentence_prior and not self.training:
            marks = set(self.features.numbers([SENTENCE_START]))
            is_start = send([not marks.isdisjoint(row) for row in rows], scores.device)
            scores[:, tags.BEGIN] += self.sentence_prior * is_start
        return scores

    def summed_loss(self, batch: Sequence[WordSpan]) -> Tensor:
        if self.crf is None:
            return super().summed_loss(batch)
        return self.crf.summed_loss(self.scores(batch), [span.tags for span in batch])

    def answer(self, scores: Tensor) -> Any:
        if self.crf is None:
            return super().answer(scores)
        return tags.as_answer(self.task, self.crf.best_tags(scores))


def _shape(form: str) -> str:
    """A word's shape, such as "Xx" for a capitalised word. Punctuation stands for itself."""
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in form
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))[:4]

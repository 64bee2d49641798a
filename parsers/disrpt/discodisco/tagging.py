"""Segmentation and connectives: transformer states and grammar under a BiLSTM."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from benchmark import Document
from parsers.common.documents import tags
from parsers.common.documents.crf import CRF
from parsers.common.documents.layers import BiLSTM, FeatureSum
from parsers.common.documents.syntax_features import bucket, token_features
from parsers.common.documents.tagger import Tagger, WordSpan
from parsers.common.documents.vocabulary import Vocabulary
from parsers.common.neural.encoder import Encoder
from parsers.disrpt.discodisco.settings import DisCoDisCoSettings


def word_features(document: Document) -> list[list[str]]:
    """Shape and place in the document; with a treebank, the grammar too."""
    rows = token_features(document) if document.sentences else [[] for _ in document.tokens]
    for index, (row, token) in enumerate(zip(rows, document.tokens, strict=True)):
        row += [f"shape={_shape(token.form)}", f"in document={bucket(index)}"]
        if token.xpos:
            row.append(f"xpos={token.xpos}")
    return rows


class FeatureTagger(Tagger):
    """Its windows run across sentences, which is how it sees the neighbouring ones."""

    reads_by_sentence = False

    def __init__(
        self, encoder: Encoder, task: str, settings: DisCoDisCoSettings, features: Vocabulary
    ) -> None:
        super().__init__(encoder, task, settings)
        self.features = features
        self.embedding = FeatureSum(len(features), settings.feature_size)
        size = encoder.size + settings.feature_size
        self.lstm = BiLSTM(size, settings.hidden_size, 1, settings.dropout)
        output = nn.Linear(size + 2 * settings.hidden_size, tags.tag_count(task))
        self.output = nn.Sequential(nn.Dropout(settings.dropout), output)
        self.crf = CRF() if task in tags.CONNECTIVES else None

    def describe(self, document: Document) -> list[list[int]]:
        return list(map(self.features.numbers, word_features(document)))

    def word_scores(self, batch: Sequence[WordSpan]) -> Tensor:
        features = self.embedding([row for one in batch for row in one.descriptions])
        vectors = torch.cat([self.word_states(batch), features], dim=1)
        in_context = self.lstm(vectors, [len(one.firsts) for one in batch])
        scores: Tensor = self.output(torch.cat([vectors, in_context], dim=1))
        return scores

    def summed_loss(self, batch: Sequence[WordSpan]) -> Tensor:
        if self.crf is None:
            return super().summed_loss(batch)
        return self.crf.summed_loss(self.scores(batch), [one.tags for one in batch])

    def answer(self, scores: Tensor) -> Any:
        if self.crf is None:
            return super().answer(scores)
        return tags.as_answer(self.task, self.crf.best_tags(scores))


def _shape(form: str) -> str:
    """As "Xx" for a capitalised word. Punctuation stands for itself."""
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in form
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))[:4]

"""Relations: the two units as one sequence, with marks for their direction."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor, nn

from benchmark import Argument, Document, Pair
from parsers.common.documents.layers import FeatureSum
from parsers.common.documents.parser import Network
from parsers.common.documents.subwords import Subwords
from parsers.common.documents.vocabulary import Vocabulary
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import segment_means, summed_cross_entropy
from parsers.common.neural.tokenization import Tokens
from parsers.common.transfer import indices
from parsers.disrpt.discodisco.pair_features import edge_words, pair_features
from parsers.disrpt.discodisco.settings import DisCoDisCoSettings

_MARKS_AND_SPECIAL_TOKENS = 8
# A word occurs in far fewer steps than a feature, so each step must move its weight further.
_WORD_SCALE = 2.0


@dataclass(frozen=True)
class PairExample:
    sequence: Tokens
    #: Where the sequence's second half begins.
    middle: int
    features: list[int]
    label: int | None
    edge_words: list[int]
    decisions: int = 1

    @property
    def sequences(self) -> list[Tokens]:
        """The sequences whose states may be cached for an encoder's frozen layers."""
        return [self.sequence]

    @property
    def tokens(self) -> int:
        return self.sequence.tokens


class LinearMember(nn.Module):
    """A linear ensemble member over features and words. Its errors differ from the encoder's."""

    def __init__(self, features: int, words: int, labels: int) -> None:
        super().__init__()
        self.features, self.words = FeatureSum(features, labels), FeatureSum(words, labels)
        for weight in self.parameters():
            nn.init.zeros_(weight)

    def forward(self, batch: Sequence[PairExample]) -> Tensor:
        scores: Tensor = self.features([example.features for example in batch])
        words: Tensor = self.words([example.edge_words for example in batch])
        return scores + _WORD_SCALE * words


class PairClassifier(Network[PairExample]):
    """Labels a pair from the first token's state, each unit's mean state, and the features."""

    def __init__(
        self,
        encoder: Encoder,
        settings: DisCoDisCoSettings,
        features: Vocabulary,
        labels: Vocabulary,
        words: Sequence[str],
    ) -> None:
        super().__init__()
        self.encoder, self.subwords = encoder, Subwords(encoder.tokenizer)
        self.features, self.labels = features, labels
        self.limit = min(
            settings.unit_pieces, (encoder.max_tokens - _MARKS_AND_SPECIAL_TOKENS) // 2
        )
        self.embedding = FeatureSum(len(features), settings.feature_size)
        self.output = nn.Sequential(
            nn.Dropout(settings.dropout),
            nn.Linear(3 * encoder.size + settings.feature_size, settings.hidden_size),
            nn.GELU(),
            nn.Linear(settings.hidden_size, len(labels)),
        )
        self.words, self.linear_weight = Vocabulary(words), settings.linear_weight
        sizes = len(features), len(words), len(labels)
        self.linear = LinearMember(*sizes) if self.linear_weight else None

    def examples(self, document: Document, rng: random.Random | None) -> list[PairExample]:
        return list(map(self._example, document.pairs, pair_features(document)))

    def scores(self, batch: Sequence[PairExample]) -> Tensor:
        scores = self._encoder_scores(batch)
        return (
            scores if self.linear is None else scores.lerp(self.linear(batch), self.linear_weight)
        )

    def summed_loss(self, batch: Sequence[PairExample]) -> Tensor:
        """The sum of the ensemble members' losses, so that each member learns alone."""
        labels = [example.label for example in batch]
        loss = summed_cross_entropy(self._encoder_scores(batch), labels)
        return (
            loss if self.linear is None else loss + summed_cross_entropy(self.linear(batch), labels)
        )

    def answer(self, scores: Tensor) -> list[str]:
        return [self.labels.names[number] for number in scores.argmax(dim=1).tolist()]

    def _encoder_scores(self, batch: Sequence[PairExample]) -> Tensor:
        states = self.encoder.packed_states([example.sequence for example in batch])
        units = [
            size for example in batch for size in (example.middle, example.tokens - example.middle)
        ]
        firsts = indices([0, *accumulate(example.tokens for example in batch[:-1])], states.device)
        means = segment_means(states, units).view(len(batch), -1)
        features = self.embedding([example.features for example in batch])
        scores: Tensor = self.output(torch.cat([states[firsts], means, features], dim=1))
        return scores

    def _example(self, pair: Pair, features: list[str]) -> PairExample:
        first = self._unit(pair.first, "}>" if pair.direction == "1>2" else "")
        second = self._unit(pair.second, "<{" if pair.direction == "1<2" else "")
        sequence = self.encoder.tokenizer.pair(first, second)
        middle = sequence.tokens - len(second) - len(self.encoder.tokenizer.closing)
        label = next(iter(self.labels.numbers([pair.label or ""])), None)
        known, words = self.features.numbers(features), self.words.numbers(edge_words(pair))
        return PairExample(sequence, middle, known, label, words)

    def _unit(self, unit: Argument, marks: str) -> list[int]:
        ids = [subword for word in self.subwords(unit.text.split()) for subword in word]
        if len(ids) > self.limit:
            ending = max(1, self.limit // 3)
            ids = ids[: self.limit - ending] + ids[-ending:]
        around = [subwords[0] for subwords in self.subwords(list(marks))]
        return around[:1] + ids + around[1:]

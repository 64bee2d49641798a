"""disCut: a frozen transformer and a character CNN under a BiLSTM."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import torch
from pydantic import Field
from torch import Tensor, nn

from benchmark import BenchmarkError, Card, Context, Document
from parsers.common.documents import tags
from parsers.common.documents.layers import WORD_CHARACTERS, BiLSTM, CharacterCNN
from parsers.common.documents.parser import DocumentParser, Inventory
from parsers.common.documents.tagger import Tagger, TaggerSettings, WordSpan
from parsers.common.documents.vocabulary import Vocabulary, frequent
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.memory import spare_bytes


class DisCutSettings(TaggerSettings):
    epochs: int = Field(10, ge=1)
    batch_tokens: int = Field(512, ge=1, description="tokens per optimiser step")
    dropout: float = Field(0.5, ge=0, lt=1)
    filters: int = Field(128, ge=1, description="filters of the character CNN")
    lstm_size: int = Field(100, ge=1)
    lstm_layers: int = Field(2, ge=1)
    public_settings = ("target",)

    target: str = Field("", description="after pooled training, go on with this corpus alone")
    target_epochs: int = Field(3, ge=1)


class FrozenTagger(Tagger):
    shifts_windows = False

    def __init__(
        self, encoder: Encoder, task: str, settings: DisCutSettings, characters: Vocabulary
    ) -> None:
        super().__init__(encoder.requires_grad_(False), task, settings)
        self.characters = characters
        self.spelling = CharacterCNN(len(characters), settings.filters)
        size, dropout = settings.lstm_size, settings.dropout
        self.lstm = BiLSTM(encoder.size + settings.filters, size, settings.lstm_layers, dropout)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(2 * size, tags.tag_count(task)))
        self.keep_states(0)

    def keep_states(self, room: int) -> None:
        """Encode each window only once from now on, as far as `room` bytes hold the states."""
        self._kept: dict[tuple[tuple[int, ...], tuple[int, ...]], Tensor] = {}
        self._room = room

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.encoder.eval()
        return self

    def describe(self, document: Document) -> list[list[int]]:
        return [self.characters.numbers(word[:WORD_CHARACTERS]) for word in document.words]

    def word_scores(self, batch: Sequence[WordSpan]) -> Tensor:
        spelling = self.spelling([word for span in batch for word in span.descriptions])
        vectors = torch.cat([self._frozen_states(batch), spelling], dim=1)
        scores: Tensor = self.output(self.lstm(vectors, [len(span.firsts) for span in batch]))
        return scores

    def _frozen_states(self, batch: Sequence[WordSpan]) -> Tensor:
        keys = [(tuple(span.sequence.ids), tuple(span.firsts)) for span in batch]
        new = {key: span for key, span in zip(keys, batch, strict=True) if key not in self._kept}
        fresh = {}
        if new:
            states = self.word_states(list(new.values()))
            sizes = [len(span.firsts) for span in new.values()]
            fresh = dict(zip(new, states.split(sizes), strict=True))
            if states.nbytes <= self._room:
                self._room -= states.nbytes
                self._kept |= fresh
        return torch.cat([fresh[key] if key in fresh else self._kept[key] for key in keys])


class DisCut(DocumentParser):
    """The disCut tagger. Train on `a+b` to pool corpora; `target` then specialises the model."""

    tasks = tags.TAGGING
    card = Card(
        paper="Kamaladdini Ezzabady, Muller and Braud 2021",
        encoding="frozen transformer, character CNN, BiLSTM",
        decoding="softmax per token",
        features="none",
    )
    holds_words = False
    settings: DisCutSettings = DisCutSettings()
    network: FrozenTagger

    def collect(self, train: Sequence[Document]) -> Inventory:
        return {"characters": frequent(word for document in train for word in document.words)}

    def build_network(self) -> FrozenTagger:
        characters = Vocabulary(self.inventory["characters"])
        return FrozenTagger(self.encoder, self.task, self.settings, characters)

    def run_training(
        self, train: Sequence[Document], dev: Sequence[Document], context: Context
    ) -> None:
        target, corpora = self.settings.target, sorted({document.corpus for document in train})
        if target and target not in corpora:
            raise BenchmarkError(f"discut.target must be one of --train's: {', '.join(corpora)}.")
        self.network.keep_states(spare_bytes(torch.device(context.device)))
        self.run_stage(train, dev, self.settings, context)
        if target:
            context.notes["pooled"] = dict(context.notes)
            folder = context.checkpoints and context.checkpoints / "target"
            update = {"epochs": self.settings.target_epochs, "min_steps": 0}
            self.run_stage(
                [document for document in train if document.corpus == target],
                [document for document in dev if document.corpus == target],
                self.settings.model_copy(update=update),
                replace(context, checkpoints=folder),
            )
        self.network.keep_states(0)

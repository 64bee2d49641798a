"""The base class of the neural DISRPT systems."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic

import torch
from torch import Tensor, nn

from benchmark import Context, Document
from parsers.common.documents.tags import task_of
from parsers.common.neural.batching import E
from parsers.common.neural.parser import BaseNeuralParser
from parsers.common.neural.training import TrainingSettings, with_enough_epochs

#: The strings that training saw, by their kind.
Inventory = dict[str, list[str]]


class DocumentSettings(TrainingSettings):
    """What all neural DISRPT systems can set."""

    freeze_word_embeddings: bool = True


class Network(nn.Module, ABC, Generic[E]):
    """A network together with the way in which it reads documents."""

    @abstractmethod
    def examples(self, document: Document, rng: random.Random | None) -> list[E]:
        """The network's inputs for a document, in order. `rng` varies them in training only."""

    @abstractmethod
    def scores(self, batch: Sequence[E]) -> Tensor:
        """The scores of all the batch's decisions, as [decision, class]."""

    @abstractmethod
    def summed_loss(self, batch: Sequence[E]) -> Tensor:
        """The loss, summed over all the batch's decisions."""

    @abstractmethod
    def answer(self, scores: Tensor) -> Any:
        """A document's answer, from the scores of all its decisions."""


class DocumentParser(BaseNeuralParser[Any]):
    """Subclasses say what to collect from the training data, and which `Network` to build."""

    settings: DocumentSettings = DocumentSettings()
    # Most of a multilingual encoder is word embeddings, which are not trained.
    links_encoder = True
    state_names = ("task", "inventory")

    task: str
    inventory: Inventory
    network: Network[Any]

    def collect(self, train: Sequence[Document]) -> Inventory:
        """What `build_network` needs to know of the training data."""
        return {}

    def start(self, train: Sequence[Document], context: Context) -> None:
        self.task = task_of(self, context)
        self.inventory = self.collect(train)

    def prepare(self, example: Document, rng: random.Random | None) -> list[Any]:
        return self.network.examples(example, rng)

    def summed_loss(self, batch: Sequence[Any]) -> Tensor:
        return self.network.summed_loss(batch)

    def decode(self, batch: Sequence[Any]) -> Sequence[Tensor]:
        return list(
            self.network.scores(batch).cpu().split([example.decisions for example in batch])
        )

    def join(self, parts: list[Tensor]) -> Any:
        return self.network.answer(torch.cat(parts)) if parts else []

    def run_training(self, train: Sequence[Any], dev: Sequence[Any], context: Context) -> None:
        """Train in one stage. Override this method to add another."""
        self.run_stage(train, dev, self.settings, context)

    def run_stage(
        self, train: Sequence[Any], dev: Sequence[Any], settings: DocumentSettings, context: Context
    ) -> None:
        """Call `train_stage` with enough epochs to reach `min_steps`."""
        inputs = [
            prepared
            for example in train
            if settings.min_steps
            for prepared in self.prepare(example, None)
        ]
        self.train_stage(self.drawing(train), dev, with_enough_epochs(settings, inputs), context)

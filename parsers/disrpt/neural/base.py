"""Fitting, prediction, saving and loading, shared by the neural DISRPT systems."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Self

import safetensors.torch
import torch
from pydantic import Field
from torch import Tensor, nn

from benchmark import BenchmarkError, Context, Document, Parser
from parsers.disrpt.neural.encoder_files import ENCODER_FOLDER, store_encoder
from parsers.disrpt.tags import task_of
from parsers.neural.batching import E, by_tokens
from parsers.neural.checkpoint import trainable_weights
from parsers.neural.encoder import Encoder
from parsers.neural.training import TrainingSettings, train_network
from parsers.saving import WEIGHTS_FILE, read_state, write_state

Progress = Callable[[str, float, float], None]
#: The strings that training saw, by their kind.
Inventory = dict[str, list[str]]


class DocumentSettings(TrainingSettings):
    """What all neural DISRPT systems can set."""

    freeze_word_embeddings: bool = True
    encoder_layers: int | None = Field(None, ge=1, description="use only the lowest; null for all")
    min_steps: int = Field(0, ge=0, description="a small corpus gets more epochs, to reach these")
    max_epochs: int = Field(30, ge=1, description="the most that min_steps may lead to")


class Network(nn.Module, ABC, Generic[E]):
    """A network together with the way in which it reads documents."""

    @abstractmethod
    def examples(self, document: Document, rng: random.Random | None) -> list[E]:
        """Its inputs, in order. `rng` is for variation in training, and None otherwise."""

    @abstractmethod
    def scores(self, batch: Sequence[E]) -> Tensor:
        """[decision, class], for all the batch's decisions."""

    @abstractmethod
    def summed_loss(self, batch: Sequence[E]) -> Tensor:
        """Over all the batch's decisions."""

    @abstractmethod
    def answer(self, scores: Tensor) -> Any:
        """From the scores of all of a document's decisions."""


class DocumentParser(Parser):
    """Subclasses say what to collect from the training data, and which network to build."""

    uses_encoder: ClassVar[bool | None] = True
    settings: DocumentSettings = DocumentSettings()

    task: str
    source: str
    inventory: Inventory
    network: Network[Any]

    def collect(self, train: Sequence[Document]) -> Inventory:
        """What `build_network` needs to know of the training data."""
        return {}

    @abstractmethod
    def build_network(self, encoder: Encoder) -> Network[Any]:
        """A new network for `self.task`."""

    def fit(self, train: Sequence[Document], dev: Sequence[Document], context: Context) -> None:
        self.context, self.task, self.source = context, task_of(self, context), context.encoder
        self.inventory = self.collect(train)
        torch.manual_seed(context.seed)
        self.network = self.build_network(self._encoder()).to(context.device)
        self.train(train, dev, context)

    def train(self, train: Sequence[Document], dev: Sequence[Document], context: Context) -> None:
        """Override it to add a stage."""
        self.run_stage(train, dev, self.settings, context)

    def run_stage(
        self,
        train: Sequence[Document],
        dev: Sequence[Document],
        settings: DocumentSettings,
        context: Context,
    ) -> None:
        """Train, and keep the epoch that is best on `dev`."""

        def draw(rng: random.Random | None) -> list[Any]:
            return [one for document in train for one in self.network.examples(document, rng)]

        steps = max(1, len(list(by_tokens(draw(None), settings.batch_tokens))))
        needed = min(math.ceil(settings.min_steps / steps), settings.max_epochs)
        train_network(
            self.network,
            draw,
            self.network.summed_loss,
            (lambda: context.score(dev, self._answers(dev))) if dev else None,
            settings.model_copy(update={"epochs": max(settings.epochs, needed)}),
            context,
        )

    def predict(self, dialogues: Sequence[Document]) -> list[Any]:
        self.network.to(self.context.device)
        return self._answers(dialogues, self.context.progress)

    def save(self, folder: Path) -> None:
        write_state(self, Path(folder), {"task": self.task, "inventory": self.inventory})
        store_encoder(self.source, Path(folder, ENCODER_FOLDER))
        safetensors.torch.save_file(trainable_weights(self.network), Path(folder, WEIGHTS_FILE))

    @classmethod
    def load(cls, folder: Path) -> Self:
        parser, state = read_state(cls, Path(folder))
        parser.task, parser.inventory = state["task"], state["inventory"]
        parser.source = str(Path(folder, ENCODER_FOLDER))
        parser.network = parser.build_network(parser._encoder())
        weights = safetensors.torch.load_file(Path(folder, WEIGHTS_FILE))
        missing = parser.network.load_state_dict(weights, strict=False).missing_keys
        if any(w.requires_grad and n in missing for n, w in parser.network.named_parameters()):
            raise BenchmarkError(f"{folder} lacks trained weights. Copy or train the model again.")
        return parser

    def parameter_count(self) -> int:
        return sum(weight.numel() for weight in self.network.parameters())

    def _encoder(self) -> Encoder:
        encoder, settings = Encoder.pretrained(self.source), self.settings
        if settings.encoder_layers is not None:
            encoder.keep_layers(settings.encoder_layers)
        encoder.freeze(settings.freeze_word_embeddings, settings.frozen_layers)
        if settings.encoder_dropout is not None:
            encoder.set_dropout(settings.encoder_dropout)
        return encoder

    @torch.no_grad()
    def _answers(
        self, documents: Sequence[Document], progress: Progress | None = None
    ) -> list[Any]:
        network, answers = self.network.eval(), []
        for done, document in enumerate(documents, 1):
            batches = by_tokens(network.examples(document, None), self.settings.pass_tokens)
            scores = [network.scores(batch).cpu() for batch in batches]
            answers.append(network.answer(torch.cat(scores)) if scores else [])
            if progress is not None:
                progress("predicting", done, len(documents))
        return answers

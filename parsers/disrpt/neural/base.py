"""Fitting, prediction, saving and loading, shared by the neural DISRPT systems."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import chain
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
from parsers.neural.precision import computing_in
from parsers.neural.training import (
    TrainingSettings,
    train_network,
    trainable_encoder,
    training_batches,
)
from parsers.saving import WEIGHTS_FILE, read_state, write_state

Progress = Callable[[str, float, float], None]
#: The strings that training saw, by their kind.
Inventory = dict[str, list[str]]


class DocumentSettings(TrainingSettings):
    """What all neural DISRPT systems can set."""

    freeze_word_embeddings: bool = True
    min_steps: int = Field(0, ge=0, description="a small corpus gets more epochs, to reach these")
    max_epochs: int = Field(30, ge=1, description="the most that min_steps may lead to")


class Network(nn.Module, ABC, Generic[E]):
    """A network together with the way in which it reads documents."""

    #: Whether `examples` uses its generator. If not, they are made once for all epochs.
    varies_examples = True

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
        encoder = trainable_encoder(self.source, self.settings)
        self.network = self.build_network(encoder).to(context.device)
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

        def examples(rng: random.Random | None) -> list[Any]:
            return [one for document in train for one in self.network.examples(document, rng)]

        plain = examples(None)
        steps = max(1, len(training_batches(plain, settings)))
        needed = min(math.ceil(settings.min_steps / steps), settings.max_epochs)
        train_network(
            self.network,
            examples if self.network.varies_examples else lambda rng: plain,
            self.network.summed_loss,
            (lambda: context.score(dev, self._answers(dev))) if dev else None,
            settings.model_copy(update={"epochs": max(settings.epochs, needed)}),
            context,
        )

    def predict(self, dialogues: Sequence[Document]) -> list[Any]:
        self.network.to(self.context.device)
        with computing_in(self.network, self.context):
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
        parser.network = parser.build_network(trainable_encoder(parser.source, parser.settings))
        weights = safetensors.torch.load_file(Path(folder, WEIGHTS_FILE))
        missing = parser.network.load_state_dict(weights, strict=False).missing_keys
        if any(w.requires_grad and n in missing for n, w in parser.network.named_parameters()):
            raise BenchmarkError(f"{folder} lacks trained weights. Copy or train the model again.")
        return parser

    def parameter_count(self) -> int:
        return sum(weight.numel() for weight in self.network.parameters())

    @torch.no_grad()
    def _answers(
        self, documents: Sequence[Document], progress: Progress | None = None
    ) -> list[Any]:
        """Short documents share a pass through the network."""
        network, answers = self.network.eval(), []
        drawn = (_Examples(network.examples(document, None)) for document in documents)
        for group in by_tokens(drawn, self.settings.pass_tokens):
            batches = by_tokens(chain.from_iterable(group), self.settings.pass_tokens)
            found = [network.scores(batch).cpu() for batch in batches]
            sizes = [sum(example.decisions for example in examples) for examples in group]
            for scores in torch.cat(found or [torch.empty(0)]).split(sizes):
                answers.append(network.answer(scores) if len(scores) else [])
            if progress is not None:
                progress("predicting", len(answers), len(documents))
        return answers


class _Examples(list[Any]):
    """Those of one document."""

    @property
    def tokens(self) -> int:
        return sum(example.tokens for example in self)

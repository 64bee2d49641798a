"""Fitting, batched prediction, saving and loading, for every neural system of every task."""

import random
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic

import safetensors.torch
import torch
from torch import Tensor, nn

from benchmark import BenchmarkError, Context
from parsers.common.neural.batching import E, by_tokens
from parsers.common.neural.checkpoint import trainable_weights
from parsers.common.neural.compact import unpacked
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.encoder_files import ENCODER_FOLDER, store_encoder
from parsers.common.neural.fine_tuning import extended, narrowed, shapes, take_over
from parsers.common.neural.precision import computing_in
from parsers.common.neural.training import (
    TrainingSettings,
    configured,
    train_network,
    trainable_encoder,
)
from parsers.common.saving import WEIGHTS_FILE, SavedParser

#: A draw returns one epoch's inputs. It takes the random generator for data augmentation.
Draw = Callable[[random.Random], list[E]]


class BaseNeuralParser(SavedParser, Generic[E]):
    """A subclass turns an example into network inputs, and the network's outputs into an answer."""

    uses_encoder: ClassVar[bool | None] = True
    settings: TrainingSettings = TrainingSettings()
    #: If true, a saved model links to the pretrained encoder, and holds only the trained weights.
    links_encoder: ClassVar[bool] = False

    encoder: Encoder
    #: The source is the pretrained encoder's folder or Hugging Face name.
    source: str
    network: nn.Module
    #: If this folder is set, `fit` fine-tunes the model that is saved in it.
    _start: Path | None = None

    @abstractmethod
    def start(self, train: Sequence[Any], context: Context) -> None:
        """Set the attributes of `state_names`, such as the labels."""

    @abstractmethod
    def build_network(self) -> nn.Module:
        """Return an untrained network."""

    @abstractmethod
    def prepare(self, example: Any, rng: random.Random | None) -> list[E]:
        """Return the example's inputs. `rng` is for augmentation in training, and else None."""

    @abstractmethod
    def summed_loss(self, batch: Sequence[E]) -> Tensor:
        """Return the loss, summed over all the decisions of the batch."""

    @abstractmethod
    def decode(self, batch: Sequence[E]) -> Sequence[Any]:
        """Return each input's part of its example's answer."""

    @abstractmethod
    def join(self, parts: list[Any]) -> Any:
        """Return an example's answer, from the parts of all its inputs."""

    @abstractmethod
    def run_training(self, train: Sequence[Any], dev: Sequence[Any], context: Context) -> None:
        """Call `train_stage`, once or more."""

    def fit(self, train: Sequence[Any], dev: Sequence[Any], context: Context) -> None:
        self.context = context
        self.start(train, context)
        torch.manual_seed(context.seed)
        if self._start is None:
            self.start_reader(train, context)
            self.network = self.build_network()
        else:
            self._go_on_from(self._start, train)
        self.network.to(context.device)
        with computing_in(self.network, context), self.remembering():
            self.run_training(train, dev, context)

    def start_from(self, folder: Path) -> None:
        self._start = Path(folder)

    def inherit(self, earlier: dict[str, Tensor]) -> None:
        """Put a starting model's weights into `self.network`, which may have more labels."""
        take_over(self.network, earlier.items())

    def label_names(self) -> list[str]:
        """Return the saved state's list of labels, not a copy, because callers edit it."""
        return []

    def without_foreign_labels(self, earlier: dict[str, Tensor]) -> dict[str, Tensor]:
        """Drop a starting model's labels that the context lacks, and their part of each weight."""
        names = self.label_names()
        kept = [place for place, name in enumerate(names) if name in self.context.labels]
        if len(kept) == len(names) or not self.context.labels:
            return earlier
        count = len(names)
        names.append("")
        grown = shapes(self.build_network().state_dict())
        names[:] = [names[place] for place in kept]
        # If no label is shared, the first new one starts from the weights of an old one.
        return {name: narrowed(earlier[name], grown[name], count, kept or [0]) for name in earlier}

    def extend_reader(self, train: Sequence[Any]) -> None:
        """Adapt what `load_reader` read to the settings and the corpus of a fine-tuning."""
        configured(self.encoder, self.settings)

    def train_stage(
        self, draw: Draw[E], dev: Sequence[Any], settings: TrainingSettings, context: Context
    ) -> None:
        """Train on what `draw` gives each epoch, and keep the epoch that is best on `dev`."""
        shown = list(map(self.without_gold, dev))
        self._remember([part for example in shown for part in self.prepare(example, None)], "dev")

        def score_dev() -> float:
            return context.score(dev, self._parse(shown, "scoring the epoch on dev"))

        score = score_dev if dev else None
        train_network(self.network, draw, self.summed_loss, score, settings, context)

    def without_gold(self, example: Any) -> Any:
        """Hide a dev example's gold answer. Override this if `prepare` reads the gold answer."""
        return example

    def drawing(self, train: Sequence[Any]) -> Draw[E]:
        """Return a `Draw` for `train`. It reuses its inputs if `prepare` uses no randomness."""
        fixed: list[E] = []

        def draw(rng: random.Random) -> list[E]:
            if fixed:
                return list(fixed)
            before = rng.getstate()
            inputs = [part for example in train for part in self.prepare(example, rng)]
            if rng.getstate() == before:
                fixed.extend(inputs)
                self._remember(inputs, "train")
            return inputs

        return draw

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Cache what every epoch would compute again, and free it at the end of this block."""
        with ExitStack() as stack:
            for encoder in self._encoders():
                stack.enter_context(encoder.tokenizer.remembering())
                stack.callback(encoder.forget)
            yield

    def start_reader(self, train: Sequence[Any], context: Context) -> None:
        """Set up what turns text into vectors: the profile's encoder, unless overridden."""
        self.source = context.encoder
        self.encoder = trainable_encoder(self.source, self.settings)

    def save_reader(self, folder: Path) -> None:
        """Write what `build_network` and `prepare` need, apart from the trained weights."""
        if self.links_encoder:
            store_encoder(self.source, folder / ENCODER_FOLDER)
        else:
            self.encoder.save_architecture(folder / ENCODER_FOLDER)

    def load_reader(self, folder: Path) -> None:
        """Read what `save_reader` wrote."""
        self.source = str(folder / ENCODER_FOLDER)
        if self.links_encoder:
            self.encoder = trainable_encoder(self.source, self.settings)
        else:
            self.encoder = Encoder.untrained(Path(self.source))

    def predict(self, dialogues: Sequence[Any]) -> list[Any]:
        self.network.to(self.context.device)
        with computing_in(self.network, self.context):
            return self._parse(dialogues, "predicting")

    def save_weights(self, folder: Path) -> None:
        self.save_reader(folder)
        weights = {name: w.to("cpu", copy=True).contiguous() for name, w in self._weights().items()}
        safetensors.torch.save_file(self.as_stored(weights), folder / WEIGHTS_FILE)

    def as_stored(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return the weights as they are written to the file. Override this to pack them."""
        return weights

    def load_weights(self, folder: Path) -> None:
        self.load_reader(folder)
        self.network = self.build_network()
        weights = unpacked(safetensors.torch.load_file(folder / WEIGHTS_FILE))
        if not self._weights().keys() <= weights.keys() <= self.network.state_dict().keys():
            raise BenchmarkError(f"{folder} lacks trained weights. Copy or train the model again.")
        self.network.load_state_dict(weights, strict=False)

    def parameter_count(self) -> int:
        return sum(weight.numel() for weight in self.network.parameters())

    def _go_on_from(self, folder: Path, train: Sequence[Any]) -> None:
        earlier, fresh = self.load(folder), {key: getattr(self, key) for key in self.state_names}
        state = {key: getattr(earlier, key) for key in self.state_names}
        vars(self).update(state)
        weights = earlier.network.state_dict()
        try:
            self.load_reader(folder)
            self.extend_reader([])
            self.network = self.build_network()
            # With `links_encoder`, a trained weight that is now frozen would not be saved.
            fits = shapes(self.network.state_dict()) == shapes(weights)
            fits = fits and earlier._weights().keys() <= self._weights().keys()
        except (BenchmarkError, OSError, ValueError):  # The saved model has another text reader.
            fits = False
        if not fits:
            wanted = vars(self.settings)
            others = [f"{key}={value}" for key, value in earlier.settings if value != wanted[key]]
            raise BenchmarkError(
                f"The model of --init does not fit these settings. It has {', '.join(others)}. "
                "Keep those that shape its network."
            )
        weights = self.without_foreign_labels(weights)
        vars(self).update(extended(state, fresh))
        self.extend_reader(train)
        self.network = self.build_network()
        self.inherit(weights)

    def _remember(self, inputs: Sequence[E], split: str) -> None:
        """Run the frozen layers once on inputs that every epoch reads."""
        progress = partial(self.context.progress, f"running the frozen layers on {split}")
        sequences = [sequence for part in inputs for sequence in getattr(part, "sequences", ())]
        for encoder in self._encoders():
            encoder.remember(sequences, progress)

    def _encoders(self) -> list[Encoder]:
        return [module for module in self.network.modules() if isinstance(module, Encoder)]

    def _weights(self) -> dict[str, Tensor]:
        return trainable_weights(self.network) if self.links_encoder else self.network.state_dict()

    @torch.no_grad()
    def _parse(self, examples: Sequence[Any], stage: str) -> list[Any]:
        """Predict in batches, in which several short examples share a pass through the network."""
        self.network.eval()
        parts: list[list[Any]] = [[] for _ in examples]
        # Each pending input has its example's position, and the progress once it is decoded.
        owners: deque[tuple[int, float]] = deque()

        def inputs() -> Iterator[E]:
            for index, example in enumerate(examples):
                prepared = self.prepare(example, None)
                size = len(prepared)
                owners.extend((index, index + (i + 1) / size) for i in range(size))
                yield from prepared

        for batch in by_tokens(inputs(), self.settings.pass_tokens):
            for _, part in zip(batch, self.decode(batch), strict=True):
                index, done = owners.popleft()
                parts[index].append(part)
            self.context.progress(stage, done, len(examples))
        return list(map(self.join, parts))

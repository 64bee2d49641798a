"""Fitting, prediction, saving and loading, shared by the neural dialogue parsers."""

import random
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar

import safetensors.torch
import torch
from torch import Tensor, nn

from benchmark import Context, Dialogue, Link, Parser
from parsers.neural.batching import by_tokens
from parsers.neural.encoder import Encoder
from parsers.neural.precision import computing_in
from parsers.neural.tokenization import Tokens
from parsers.neural.training import TrainingSettings, train_network, trainable_encoder
from parsers.saving import WEIGHTS_FILE, read_state, write_state
from parsers.windows import ROOT, Window

ENCODER_FOLDER = "encoder"
#: Label 0 is for links from the root; relation i has label i + 1.
ROOT_LABEL = 0


@dataclass(frozen=True)
class Target:
    """A gold arc between two nodes of a window. A label of None allows any relation."""

    head: int
    dependent: int
    label: int | None


@dataclass(frozen=True)
class WindowExample:
    """One window of a dialogue, tokenised."""

    window: Window
    sequences: list[Tokens]
    targets: list[Target]

    @property
    def tokens(self) -> int:
        return sum(len(sequence.ids) for sequence in self.sequences)

    @property
    def decisions(self) -> int:
        return len(self.targets)


W = TypeVar("W", bound=WindowExample)


class NeuralParser(Parser, Generic[W]):
    """Subclasses say how to build the network, cut a dialogue up, score a batch and decode it."""

    uses_encoder: ClassVar[bool | None] = True
    settings: TrainingSettings = TrainingSettings()

    encoder: Encoder
    network: nn.Module
    relations: list[str]

    @abstractmethod
    def build_network(self) -> nn.Module:
        """A new network that contains `self.encoder`."""

    @abstractmethod
    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[W]:
        """The dialogue's windows. `rng` is for augmentation in training, and None otherwise."""

    @abstractmethod
    def summed_loss(self, batch: Sequence[W]) -> Tensor:
        """The loss, summed over all the targets of the batch."""

    @abstractmethod
    def decode(self, batch: Sequence[W]) -> list[list[Link]]:
        """The links into each window's dependents."""

    def fit(self, train: Sequence[Dialogue], dev: Sequence[Dialogue], context: Context) -> None:
        self.context = context
        self.relations = sorted({link.relation for d in train for link in d.links if link.relation})
        torch.manual_seed(context.seed)
        self.start_reader(train, context)
        self.network = self.build_network().to(context.device)
        with computing_in(self.network, context), self.remembering():
            self.train(self._drawing(train), dev, context)

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Around training: keep what every epoch would compute again, and free it afterwards."""
        with ExitStack() as stack:
            for encoder in self._encoders():
                stack.enter_context(encoder.tokenizer.remembering())
                stack.callback(encoder.forget)
            yield

    def _encoders(self) -> list[Encoder]:
        return [module for module in self.network.modules() if isinstance(module, Encoder)]

    def _drawing(self, train: Sequence[Dialogue]) -> Callable[[random.Random], list[W]]:
        """If `prepare` draws nothing from its generator, one epoch's examples serve all."""
        fixed: list[W] = []

        def draw(rng: random.Random) -> list[W]:
            if fixed:
                return list(fixed)
            before = rng.getstate()
            examples = [example for dialogue in train for example in self.prepare(dialogue, rng)]
            if rng.getstate() == before:
                fixed.extend(examples)
                for encoder in self._encoders():
                    encoder.remember([one for example in examples for one in example.sequences])
            return examples

        return draw

    def start_reader(self, train: Sequence[Dialogue], context: Context) -> None:
        """Set up what turns text into vectors: the profile's encoder, unless overridden."""
        self.encoder = trainable_encoder(context.encoder, self.settings)

    def save_reader(self, folder: Path) -> None:
        """Write what `build_network` and `prepare` need, apart from the weights."""
        self.encoder.save_architecture(folder / ENCODER_FOLDER)

    def load_reader(self, folder: Path) -> None:
        """Read what `save_reader` wrote."""
        self.encoder = Encoder.untrained(folder / ENCODER_FOLDER)

    def train(
        self, draw: Callable[[random.Random], list[W]], dev: Sequence[Dialogue], context: Context
    ) -> None:
        """Train `self.network` on what `draw` gives each epoch. Override it to add a stage."""
        unlinked_dev = [Dialogue(dialogue.id, dialogue.units) for dialogue in dev]
        train_network(
            self.network,
            draw,
            self.summed_loss,
            (lambda: context.score(dev, self._parse(unlinked_dev))) if dev else None,
            self.settings,
            context,
        )

    def predict(self, dialogues: Sequence[Dialogue]) -> list[list[Link]]:
        self.network.to(self.context.device)
        with computing_in(self.network, self.context):
            return self._parse(dialogues, self.context.progress)

    def _parse(
        self,
        dialogues: Sequence[Dialogue],
        progress: Callable[[str, float, float], None] | None = None,
    ) -> list[list[Link]]:
        self.network.eval()
        links: list[list[Link]] = [[] for _ in dialogues]
        owners: deque[int] = deque()

        def examples() -> Iterator[W]:
            for index, dialogue in enumerate(dialogues):
                for example in self.prepare(dialogue, None):
                    owners.append(index)
                    yield example

        done, total = 0, sum(len(dialogue.units) for dialogue in dialogues)
        with torch.no_grad():
            for batch in by_tokens(examples(), self.settings.pass_tokens):
                for example, found in zip(batch, self.decode(batch), strict=True):
                    links[owners.popleft()] += found
                    done += len(example.window.dependents)
                if progress is not None:
                    progress("predicting", done, total)
        return links

    @property
    def label_count(self) -> int:
        """The root's label and the relations'. Unlabelled training data still gets one."""
        return 1 + max(len(self.relations), 1)

    def targets(
        self, window: Window, parents: dict[int, Link], reachable: Callable[[int, int], bool]
    ) -> list[Target]:
        """The gold arcs into a window. A unit whose parent is out of reach teaches nothing."""
        lists = {unit: [parents[unit]] for unit in window.dependents if unit in parents}
        return self.graph_targets(window, lists, reachable)

    def graph_targets(
        self, window: Window, parents: dict[int, list[Link]], reachable: Callable[[int, int], bool]
    ) -> list[Target]:
        """`targets` where a unit can have several parents."""
        labels: dict[str | None, int] = {name: i for i, name in enumerate(self.relations, 1)}
        targets = []
        for unit in window.dependents:
            if unit not in parents:
                targets.append(Target(0, window.node(unit), ROOT_LABEL))
            targets += [
                Target(window.node(link.head), window.node(unit), labels.get(link.relation))
                for link in parents.get(unit, ())
                if reachable(link.head, unit)
            ]
        return targets

    def links(
        self, window: Window, choices: Sequence[tuple[int, int]], confidences: Tensor
    ) -> list[Link]:
        """Links from the (head, label) chosen for nodes 1..n, and [head, dependent] confidences."""
        links = []
        for node in map(window.node, window.dependents):
            head, label = choices[node - 1]
            if window.unit(head) != ROOT:
                links.append(self.link(window, head, node, label, float(confidences[head, node])))
        return links

    def link(self, window: Window, head: int, node: int, label: int, confidence: float) -> Link:
        """The link between two of a window's nodes, neither of them the root."""
        relation = self.relations[label - 1] if self.relations else None
        return Link(window.unit(head), window.unit(node), relation, min(1.0, confidence))

    def save(self, folder: Path) -> None:
        folder = Path(folder)
        write_state(self, folder, {"relations": self.relations})
        self.save_reader(folder)
        weights = {name: w.to("cpu", copy=True) for name, w in self.network.state_dict().items()}
        safetensors.torch.save_file(weights, folder / WEIGHTS_FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        folder = Path(folder)
        parser, state = read_state(cls, folder)
        parser.relations = state["relations"]
        parser.load_reader(folder)
        parser.network = parser.build_network()
        parser.network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS_FILE))
        return parser

    def parameter_count(self) -> int:
        return sum(weight.numel() for weight in self.network.parameters())

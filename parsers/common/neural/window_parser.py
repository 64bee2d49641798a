"""The base class of the neural dialogue parsers, which read a dialogue in windows."""

import random
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from torch import Tensor, nn

from benchmark import Context, Dialogue, Link
from parsers.common.neural.parser import BaseNeuralParser, Draw
from parsers.common.neural.tokenization import Tokens
from parsers.common.neural.training import with_enough_epochs
from parsers.common.windows import ROOT, Window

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


class NeuralParser(BaseNeuralParser[W]):
    """A neural dialogue parser. It has `fit`, `predict`, `save` and `load`.

    A subclass writes `build_network`, `prepare`, `summed_loss` and `decode`.
    examples/biaffine is a complete example.
    """

    state_names: ClassVar[tuple[str, ...]] = ("relations",)
    relations: list[str]

    @abstractmethod
    def build_network(self) -> nn.Module:
        """Return a network that contains `self.encoder` and scores `self.label_count` labels."""

    @abstractmethod
    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[W]:
        """Return the dialogue's windows. `rng` is for augmentation in training, and else None."""

    @abstractmethod
    def decode(self, batch: Sequence[W]) -> list[list[Link]]:
        """Return the links into each window's dependents."""

    def start(self, train: Sequence[Dialogue], context: Context) -> None:
        self.relations = sorted({link.relation for d in train for link in d.links if link.relation})

    def label_names(self) -> list[str]:
        return self.relations

    def run_training(self, train: Sequence[Any], dev: Sequence[Any], context: Context) -> None:
        self.train(self.drawing(train), dev, context)

    def train(self, draw: Draw[W], dev: Sequence[Dialogue], context: Context) -> None:
        """Train `self.network` on what `draw` gives each epoch. Override it to add a stage."""
        inputs = draw(random.Random(context.seed)) if self.settings.min_steps else []
        self.train_stage(draw, dev, with_enough_epochs(self.settings, inputs), context)

    def without_gold(self, example: Dialogue) -> Dialogue:
        return Dialogue(example.id, example.units)

    def join(self, parts: list[list[Link]]) -> list[Link]:
        return [link for part in parts for link in part]

    @property
    def label_count(self) -> int:
        """The number of labels: one for the root, and one for each relation or at least one."""
        return 1 + max(len(self.relations), 1)

    def targets(
        self, window: Window, parents: dict[int, Link], reachable: Callable[[int, int], bool]
    ) -> list[Target]:
        """Return the gold arcs into a window. A unit whose parent is out of reach gets none."""
        lists = {unit: [parents[unit]] for unit in window.dependents if unit in parents}
        return self.graph_targets(window, lists, reachable)

    def graph_targets(
        self, window: Window, parents: dict[int, list[Link]], reachable: Callable[[int, int], bool]
    ) -> list[Target]:
        """Return the gold arcs into a window, as `targets` does, for units with several parents."""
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
        """Make links from the (head, label) of nodes 1..n and [head, dependent] confidences."""
        links = []
        for node in map(window.node, window.dependents):
            head, label = choices[node - 1]
            if window.unit(head) != ROOT:
                links.append(self.link(window, head, node, label, float(confidences[head, node])))
        return links

    def link(self, window: Window, head: int, node: int, label: int, confidence: float) -> Link:
        """Make the link between two of a window's nodes, neither of them the root."""
        relation = self.relations[label - 1] if self.relations else None
        return Link(window.unit(head), window.unit(node), relation, min(1.0, confidence))

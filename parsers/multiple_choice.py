"""Liu and Chen (2021): a hierarchical encoder, and each unit picks its parent on its own."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, layer_norm

from benchmark import Card, Dialogue, Link
from parsers.neural.base import NeuralParser, WindowExample
from parsers.neural.encoder import Encoder
from parsers.neural.layers import run_along_lines
from parsers.neural.speakers import FIRST_NAMES, rename_speakers
from parsers.neural.tokenization import Tokens
from parsers.neural.training import TrainingSettings
from parsers.trees.targets import nearest_parents
from parsers.windows import Window, split_windows

ROOT_TEXT = "start"


class MultipleChoiceSettings(TrainingSettings):
    epochs: int = Field(20, ge=1)
    window_units: int = Field(28, ge=2, description="units per window of a long dialogue")
    overlap: int = Field(10, ge=1, description="units that a window shares with the one before")
    unit_tokens: int = Field(48, ge=1)
    dropout: float = Field(0.3, ge=0, lt=1)
    centre_units: bool = Field(False, description="take the window's mean off each unit's vector")
    relation_weight: float = Field(5.0, ge=0, description="of the relation loss beside the link's")


@dataclass(frozen=True)
class SequenceExample(WindowExample):
    """One sequence that holds the root and every unit, each `node_tokens` long."""

    node_tokens: list[int]


class HierarchicalScorer(nn.Module):
    """Transformer over tokens, BiGRU over units, and separate link and relation classifiers."""

    def __init__(self, encoder: Encoder, labels: int, settings: MultipleChoiceSettings) -> None:
        super().__init__()
        size = encoder.size
        self.encoder = encoder
        self.centre_units = settings.centre_units
        self.dropout = nn.Dropout(settings.dropout)
        self.gru = nn.GRU(size, size, bidirectional=True)
        # A linear layer over [dependent; head] is the sum of two, each needed once per unit.
        self.link_dependent = nn.Linear(2 * size, size)
        self.link_head = nn.Linear(2 * size, size, bias=False)
        self.link_output = nn.Linear(size, 1, bias=False)
        self.relation = nn.Sequential(
            self.dropout,
            nn.Linear(4 * size, size),
            self.dropout,
            nn.Linear(size, labels, bias=False),
        )

    def node_vectors(self, batch: Sequence[SequenceExample]) -> Sequence[Tensor]:
        """A [nodes, 2 * size] tensor for each example."""
        states = self.encoder.token_states([example.sequences[0] for example in batch])
        means = torch.cat(list(map(self._pool, batch, states)))
        owners = [index for index, example in enumerate(batch) for _ in example.node_tokens]
        forward, backward = run_along_lines(self.gru, means, owners).chunk(2, dim=1)
        vectors = torch.cat([means, forward + backward], dim=1)
        return torch.split(vectors, [len(example.node_tokens) for example in batch])

    def _pool(self, example: SequenceExample, states: Tensor) -> Tensor:
        means = torch.stack([tokens.mean(dim=0) for tokens in states.split(example.node_tokens)])
        if not self.centre_units:
            return means
        # A sentence encoder makes all states of one sequence alike; what differs is the signal.
        return layer_norm(means - means.mean(dim=0), means.shape[1:]) / 2

    def link_scores(self, nodes: Tensor) -> Tensor:
        """[dependent, head] scores; the root's own row is meaningless."""
        dependents = self.link_dependent(self.dropout(nodes))
        heads = self.link_head(self.dropout(nodes))
        scores: Tensor = self.link_output(self.dropout(dependents[:, None] + heads).tanh())[..., 0]
        earlier = torch.ones_like(scores, dtype=torch.bool).tril(-1)
        earlier[0, 0] = True
        return scores.masked_fill(~earlier, float("-inf"))

    def relation_scores(self, dependents: Tensor, heads: Tensor) -> Tensor:
        """[pair, label] scores."""
        scores: Tensor = self.relation(torch.cat([dependents, heads], dim=1))
        return scores


class MultipleChoice(NeuralParser[SequenceExample]):
    """Each unit chooses among all earlier ones and the root; the chosen pair is then labelled."""

    card = Card(
        paper="Liu and Chen 2021",
        encoding="transformer on the dialogue; BiGRU over units",
        decoding="independent choice of parent",
        labels="separate",
        features="none",
    )
    settings: MultipleChoiceSettings = MultipleChoiceSettings()
    network: HierarchicalScorer

    def build_network(self) -> nn.Module:
        return HierarchicalScorer(self.encoder, self.label_count, self.settings)

    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[SequenceExample]:
        settings, tokenizer = self.settings, self.encoder.tokenizer
        limit = min(settings.unit_tokens, self.encoder.max_tokens // 4)
        named = rename_speakers(dialogue.units, FIRST_NAMES, rng, mentions=False)
        texts = [f"{unit.speaker}: {unit.text}" if unit.speaker else unit.text for unit in named]
        root, *units = map(tokenizer.wrap, tokenizer.split([ROOT_TEXT, *texts], limit))
        parents = nearest_parents(_turn_neighbours_forward(dialogue.links))
        sizes, room = [len(unit) for unit in units], self.encoder.max_tokens - len(root)
        examples = []
        for window in split_windows(sizes, settings.window_units, settings.overlap, room):
            nodes = [root, *units[window.start : window.stop]]
            sequence = Tokens([token for node in nodes for token in node])
            targets = self.targets(window, parents, partial(_is_candidate, window))
            examples.append(SequenceExample(window, [sequence], targets, list(map(len, nodes))))
        return examples

    def summed_loss(self, batch: Sequence[SequenceExample]) -> Tensor:
        losses, dependents, heads, labels = [], [], [], []
        for example, nodes in zip(batch, self.network.node_vectors(batch), strict=True):
            rows = self.network.link_scores(nodes)[[t.dependent for t in example.targets]]
            gold = torch.tensor([t.head for t in example.targets], device=nodes.device)
            losses.append(cross_entropy(rows, gold, reduction="sum"))
            labelled = [target for target in example.targets if target.label is not None]
            dependents.append(nodes[[target.dependent for target in labelled]])
            heads.append(nodes[[target.head for target in labelled]])
            labels += [target.label for target in labelled]
        scores = self.network.relation_scores(torch.cat(dependents), torch.cat(heads))
        gold = torch.tensor(labels, dtype=torch.long, device=scores.device)
        relation_loss = cross_entropy(scores, gold, reduction="sum")
        return torch.stack(losses).sum() + self.settings.relation_weight * relation_loss

    def decode(self, batch: Sequence[SequenceExample]) -> list[list[Link]]:
        links = []
        for example, nodes in zip(batch, self.network.node_vectors(batch), strict=True):
            probabilities = self.network.link_scores(nodes).softmax(dim=1)
            heads = probabilities.argmax(dim=1)[1:]
            # The root's label is not for a link between units.
            labels = self.network.relation_scores(nodes[1:], nodes[heads])[:, 1:].argmax(dim=1) + 1
            choices = list(zip(heads.tolist(), labels.tolist(), strict=True))
            links.append(self.links(example.window, choices, probabilities.T.cpu()))
        return links


def _is_candidate(window: Window, head: int, dependent: int) -> bool:
    return window.start <= head < dependent


def _turn_neighbours_forward(links: Sequence[Link]) -> list[Link]:
    return [
        Link(link.dependent, link.head, link.relation) if link.head == link.dependent + 1 else link
        for link in links
    ]

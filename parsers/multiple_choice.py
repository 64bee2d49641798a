"""Liu and Chen (2021): a hierarchical encoder, and each unit picks its parent on its own."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from pydantic import Field
from torch import Tensor, nn

from benchmark import Card, Dialogue, Link
from parsers.neural.base import NeuralParser, WindowExample
from parsers.neural.encoder import Encoder
from parsers.neural.layers import run_along_lines, summed_cross_entropy
from parsers.neural.speakers import FIRST_NAMES, rename_speakers, same_speaker
from parsers.neural.tokenization import Tokens
from parsers.neural.training import TrainingSettings
from parsers.trees.targets import nearest_parents
from parsers.windows import split_windows

ROOT_TEXT = "start"


class MultipleChoiceSettings(TrainingSettings):
    epochs: int = Field(20, ge=1)
    window_units: int = Field(28, ge=2, description="units per window of a long dialogue")
    overlap: int = Field(10, ge=1, description="units that a window shares with the one before")
    unit_tokens: int = Field(48, ge=1)
    dropout: float = Field(0.3, ge=0, lt=1)
    same_speaker: bool = Field(False, description="a pair feature that the paper does not have")
    relation_weight: float = Field(5.0, ge=0, description="of the relation loss beside the link's")


@dataclass(frozen=True)
class SequenceExample(WindowExample):
    """One sequence that holds the root and every unit, each `node_tokens` long."""

    node_tokens: list[int]
    #: [node, node], 1 where both have the same known speaker.
    same_speaker: Tensor


class HierarchicalScorer(nn.Module):
    """Transformer over tokens, BiGRU over units, and separate link and relation classifiers."""

    def __init__(self, encoder: Encoder, labels: int, settings: MultipleChoiceSettings) -> None:
        super().__init__()
        size = encoder.size
        self.encoder = encoder
        self.dropout = nn.Dropout(settings.dropout)
        self.gru = nn.GRU(size, size, bidirectional=True)
        # A linear layer over [dependent; head] is the sum of two, each needed once per unit.
        self.link_dependent = nn.Linear(2 * size, size)
        self.link_head = nn.Linear(2 * size, size, bias=False)
        self.link_output = nn.Linear(size, 1, bias=False)
        self.relation_hidden = nn.Linear(4 * size, size)
        self.relation_output = nn.Linear(size, labels, bias=False)
        self.speakers = nn.Embedding(2, size) if settings.same_speaker else None

    def node_vectors(self, batch: Sequence[SequenceExample]) -> Sequence[Tensor]:
        """A [nodes, 2 * size] tensor for each example."""
        states = self.encoder.token_states([example.sequences[0] for example in batch])
        means = torch.stack(
            [
                tokens.mean(dim=0)
                for example, sequence in zip(batch, states, strict=True)
                for tokens in torch.split(sequence, example.node_tokens)
            ]
        )
        owners = [index for index, example in enumerate(batch) for _ in example.node_tokens]
        forward, backward = run_along_lines(self.gru, means, owners).chunk(2, dim=1)
        vectors = torch.cat([means, forward + backward], dim=1)
        return torch.split(vectors, [len(example.node_tokens) for example in batch])

    def link_scores(self, example: SequenceExample, nodes: Tensor) -> Tensor:
        """[dependent, head] scores; the root's own row is meaningless."""
        dependents = self.link_dependent(self.dropout(nodes))
        hidden = dependents[:, None] + self.link_head(self.dropout(nodes))
        if self.speakers is not None:
            hidden = hidden + self.speakers(example.same_speaker.to(nodes.device))
        scores: Tensor = self.link_output(self.dropout(hidden).tanh())[..., 0]
        earlier = torch.ones_like(scores, dtype=torch.bool).tril(-1)
        earlier[0, 0] = True
        return scores.masked_fill(~earlier, float("-inf"))

    def relation_scores(
        self, example: SequenceExample, nodes: Tensor, dependents: list[int], heads: list[int]
    ) -> Tensor:
        """[pair, label] scores."""
        pairs = torch.cat([nodes[dependents], nodes[heads]], dim=1)
        hidden = self.relation_hidden(self.dropout(pairs))
        if self.speakers is not None:
            hidden = hidden + self.speakers(
                example.same_speaker[dependents, heads].to(nodes.device)
            )
        scores: Tensor = self.relation_output(self.dropout(hidden))
        return scores


class MultipleChoice(NeuralParser[SequenceExample]):
    """Each unit chooses among all earlier ones and the root; the chosen pair is then labelled."""

    card = Card(
        paper="Liu and Chen 2021",
        encoding="transformer on the dialogue; BiGRU over units",
        decoding="independent choice of parent",
        labels="separate",
        features="same speaker, except in the paper profile",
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
            targets = self.targets(window, parents, window.holds_earlier)
            same = same_speaker(dialogue.units[window.start : window.stop])
            lengths = [len(node) for node in nodes]
            examples.append(SequenceExample(window, [sequence], targets, lengths, same))
        return examples

    def summed_loss(self, batch: Sequence[SequenceExample]) -> Tensor:
        losses = []
        for example, nodes in zip(batch, self.network.node_vectors(batch), strict=True):
            dependents = [target.dependent for target in example.targets]
            heads = [target.head for target in example.targets]
            labels = [target.label for target in example.targets]
            links = self.network.link_scores(example, nodes)[dependents]
            relations = self.network.relation_scores(example, nodes, dependents, heads)
            relation_loss = self.settings.relation_weight * summed_cross_entropy(relations, labels)
            losses.append(summed_cross_entropy(links, heads) + relation_loss)
        return torch.stack(losses).sum()

    def decode(self, batch: Sequence[SequenceExample]) -> list[list[Link]]:
        links = []
        for example, nodes in zip(batch, self.network.node_vectors(batch), strict=True):
            probabilities = self.network.link_scores(example, nodes).softmax(dim=1).cpu()
            dependents, heads = list(range(1, len(nodes))), probabilities[1:].argmax(dim=1).tolist()
            relations = self.network.relation_scores(example, nodes, dependents, heads)
            # The root's label is not for a link between units.
            labels = (relations[:, 1:].argmax(dim=1) + 1).tolist()
            choices = list(zip(heads, labels, strict=True))
            links.append(self.links(example.window, choices, probabilities.T))
        return links


def _turn_neighbours_forward(links: Sequence[Link]) -> list[Link]:
    return [
        Link(link.dependent, link.head, link.relation) if link.head == link.dependent + 1 else link
        for link in links
    ]

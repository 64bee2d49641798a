"""Liu and Chen (2021): a hierarchical encoder, and each unit picks its parent on its own."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from pydantic import Field
from torch import Tensor, nn

from benchmark import Card, Context, Dialogue, Link
from parsers.common.neural.arcs import arc_table
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import run_along_lines, segment_means, summed_cross_entropy
from parsers.common.neural.speakers import FIRST_NAMES, rename_speakers, same_speaker
from parsers.common.neural.tokenization import Tokens
from parsers.common.neural.training import TrainingSettings
from parsers.common.neural.window_parser import NeuralParser, WindowExample
from parsers.common.transfer import indices
from parsers.common.trees.targets import nearest_parents
from parsers.common.windows import split_windows

ROOT_TEXT = "start"
#: (example, head, dependent).
Arc = tuple[int, int, int]


class MultipleChoiceSettings(TrainingSettings):
    epochs: int = Field(20, ge=1)
    window_units: int = Field(28, ge=2, description="units per window of a long dialogue")
    overlap: int = Field(10, ge=1, description="units that a window shares with the one before")
    unit_tokens: int = Field(48, ge=1)
    dropout: float = Field(0.3, ge=0, lt=1)
    same_speaker: bool = Field(False, description="a pair feature that the paper does not have")
    relation_weight: float = Field(5.0, ge=0, description="of the relation loss beside the link's")
    turn_neighbours: bool = Field(
        False, description="train on a backward link between neighbours as a forward one"
    )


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

    def read(self, batch: Sequence[SequenceExample]) -> Tensor:
        """The vectors of all the batch's nodes, as [node, 2 * size]."""
        states = self.encoder.packed_states([example.sequences[0] for example in batch])
        means = segment_means(states, [size for example in batch for size in example.node_tokens])
        owners = [index for index, example in enumerate(batch) for _ in example.node_tokens]
        forward, backward = run_along_lines(self.gru, means, owners).chunk(2, dim=1)
        return torch.cat([means, forward + backward], dim=1)

    def score_links(self, batch: Sequence[SequenceExample], nodes: Tensor) -> Tensor:
        """[example, dependent, head] scores. Rows of the root and of padding are meaningless."""
        arcs = [
            (index, head, dependent)
            for index, example in enumerate(batch)
            for dependent in range(len(example.node_tokens))
            for head in range(max(dependent, 1))
        ]
        heads, dependents, same = _locate(batch, arcs, nodes.device)
        hidden = self.link_dependent(self.dropout(nodes)).index_select(0, dependents)
        hidden = hidden + self.link_head(self.dropout(nodes)).index_select(0, heads)
        if self.speakers is not None:
            hidden = hidden + self.speakers(same)
        scores = self.link_output(self.dropout(hidden).tanh())[:, 0]
        return arc_table(scores, indices(arcs, nodes.device), batch).mT

    def score_relations(
        self, batch: Sequence[SequenceExample], nodes: Tensor, arcs: Sequence[Arc]
    ) -> Tensor:
        """[arc, label] scores."""
        heads, dependents, same = _locate(batch, arcs, nodes.device)
        pairs = torch.cat([nodes.index_select(0, dependents), nodes.index_select(0, heads)], dim=1)
        hidden = self.relation_hidden(self.dropout(pairs))
        if self.speakers is not None:
            hidden = hidden + self.speakers(same)
        scores: Tensor = self.relation_output(self.dropout(hidden))
        return scores


def _locate(batch: Sequence[SequenceExample], arcs: Sequence[Arc], device: torch.device) -> Tensor:
    """Each arc's head and dependent among all the batch's nodes, and if they share a speaker."""
    roots = [0, *accumulate(len(example.node_tokens) for example in batch)]
    same = [example.same_speaker.tolist() for example in batch]
    rows = [(roots[i] + head, roots[i] + node, same[i][node][head]) for i, head, node in arcs]
    return indices(rows, device).view(-1, 3).T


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
    holds_words = False
    state_names = ("relations", "unit_prefix")
    #: What stands before each unit. A model that stores none was trained with nothing there.
    unit_prefix = ""

    def start(self, train: Sequence[Dialogue], context: Context) -> None:
        super().start(train, context)
        self.unit_prefix = " "  # RoBERTa keeps a name in one token only after a space

    def build_network(self) -> nn.Module:
        return HierarchicalScorer(self.encoder, self.label_count, self.settings)

    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[SequenceExample]:
        settings, tokenizer = self.settings, self.encoder.tokenizer
        limit = min(settings.unit_tokens, self.encoder.max_tokens // 4)
        named = rename_speakers(dialogue.units, FIRST_NAMES, rng, mentions=False)
        texts = [f"{unit.speaker}: {unit.text}" if unit.speaker else unit.text for unit in named]
        texts = [self.unit_prefix + text for text in texts]
        root, *units = map(tokenizer.wrap, tokenizer.split([ROOT_TEXT, *texts], limit))
        links = dialogue.links
        parents = nearest_parents(_turned_forward(links) if settings.turn_neighbours else links)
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
        nodes = self.network.read(batch)
        gold = [(index, one) for index, example in enumerate(batch) for one in example.targets]
        arcs = [(index, target.head, target.dependent) for index, target in gold]
        examples, _, dependents = indices(arcs, nodes.device).view(-1, 3).T
        links = self.network.score_links(batch, nodes)[examples, dependents]
        relations = self.network.score_relations(batch, nodes, arcs)
        link_loss = summed_cross_entropy(links, [target.head for _, target in gold])
        relation_loss = summed_cross_entropy(relations, [target.label for _, target in gold])
        return link_loss + self.settings.relation_weight * relation_loss

    def decode(self, batch: Sequence[SequenceExample]) -> list[list[Link]]:
        nodes = self.network.read(batch)
        probabilities = self.network.score_links(batch, nodes).softmax(dim=2).cpu()
        best = probabilities.argmax(dim=2).tolist()
        heads = [row[1 : len(one.node_tokens)] for row, one in zip(best, batch, strict=True)]
        arcs = [(i, head, node) for i, row in enumerate(heads) for node, head in enumerate(row, 1)]
        # The root's label is not for a link between units.
        relations = self.network.score_relations(batch, nodes, arcs)[:, 1:]
        labels = iter((relations.argmax(dim=1) + 1).tolist())
        return [
            self.links(example.window, [(head, next(labels)) for head in row], table.T)
            for example, row, table in zip(batch, heads, probabilities, strict=True)
        ]


def _turned_forward(links: Sequence[Link]) -> list[Link]:
    """The links, with each that goes back to the unit just before its head reversed."""
    return [
        Link(link.dependent, link.head, link.relation) if link.head == link.dependent + 1 else link
        for link in links
    ]

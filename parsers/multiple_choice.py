"""Liu and Chen (2021): a hierarchical encoder, and each unit picks its parent on its own."""

import random
from collections.abc import Sequence

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from benchmark import Card, Context, Dialogue, Link
from parsers.common.neural.arcs import SequenceBatch, SequenceExample
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import run_along_lines, segment_means, summed_cross_entropy
from parsers.common.neural.speakers import FIRST_NAMES, rename_speakers, same_speaker
from parsers.common.neural.tokenization import Tokens
from parsers.common.neural.training import TrainingSettings
from parsers.common.neural.window_parser import NeuralParser
from parsers.common.trees.targets import nearest_parents
from parsers.common.windows import split_windows

ROOT_TEXT = "start"


class MultipleChoiceSettings(TrainingSettings):
    epochs: int = Field(20, ge=1)
    window_units: int = Field(28, ge=2, description="units per window of a long dialogue")
    overlap: int = Field(10, ge=1, description="units that a window shares with the one before")
    unit_tokens: int = Field(48, ge=1)
    dropout: float = Field(0.3, ge=0, lt=1)
    same_speaker: bool = Field(False, description="a pair feature that the paper does not have")
    relation_weight: float = Field(5.0, ge=0, description="weight of the relation loss")
    turn_neighbours: bool = Field(
        False, description="train on a backward link between neighbours as a forward one"
    )


class HierarchicalScorer(nn.Module):
    """Transformer over tokens, BiGRU over units, and separate link and relation classifiers."""

    def __init__(self, encoder: Encoder, labels: int, settings: MultipleChoiceSettings) -> None:
        super().__init__()
        size = encoder.size
        self.encoder = encoder
        self.dropout = nn.Dropout(settings.dropout)
        self.gru = nn.GRU(size, size, bidirectional=True)
        # A linear layer over [dependent; head] is split in two, so each half runs once per unit.
        self.link_dependent = nn.Linear(2 * size, size)
        self.link_head = nn.Linear(2 * size, size, bias=False)
        self.link_output = nn.Linear(size, 1, bias=False)
        self.relation_hidden = nn.Linear(4 * size, size)
        self.relation_output = nn.Linear(size, labels, bias=False)
        self.speakers = nn.Embedding(2, size) if settings.same_speaker else None

    def forward(self, batch: SequenceBatch) -> tuple[Tensor, Tensor]:
        """Return the [node, 2 * size] vectors, and the [example, dependent, head] link scores."""
        means = segment_means(self.encoder.packed_states(batch.sequences), batch.node_tokens)
        forward, backward = run_along_lines(self.gru, means, batch.node_windows).chunk(2, dim=1)
        nodes = torch.cat([means, forward + backward], dim=1)
        hidden = self.link_dependent(self.dropout(nodes)).index_select(0, batch.dependents)
        hidden = hidden + self.link_head(self.dropout(nodes)).index_select(0, batch.heads)
        if self.speakers is not None:
            hidden = hidden + self.speakers(batch.features)
        return nodes, batch.table(self.link_output(self.dropout(hidden).tanh())[:, 0]).mT

    def score_relations(self, batch: SequenceBatch, nodes: Tensor, arcs: Tensor) -> Tensor:
        """Return [arc, label] scores for the candidates at the positions `arcs`."""
        pairs = [nodes.index_select(0, ends[arcs]) for ends in (batch.dependents, batch.heads)]
        hidden = self.relation_hidden(self.dropout(torch.cat(pairs, dim=1)))
        if self.speakers is not None:
            hidden = hidden + self.speakers(batch.features[arcs])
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
    holds_words = False
    state_names = ("relations", "unit_prefix")
    #: This text precedes each unit. A saved model that lacks it was trained without a prefix.
    unit_prefix = ""

    def start(self, train: Sequence[Dialogue], context: Context) -> None:
        super().start(train, context)
        self.unit_prefix = " "  # RoBERTa keeps a name in one token only after a space

    def build_network(self) -> nn.Module:
        return HierarchicalScorer(self.encoder, self.label_count, self.settings)

    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[SequenceExample]:
        """Write each window as one sequence. An arc's only feature is a shared speaker."""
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
            # The root is its own head, so that every node has a candidate.
            arcs = [(head, node) for node in range(len(nodes)) for head in range(max(node, 1))]
            same = same_speaker(dialogue.units[window.start : window.stop])
            features, lengths = same[torch.tensor(arcs).unbind(1)], list(map(len, nodes))
            examples.append(SequenceExample(window, [sequence], targets, arcs, features, lengths))
        return examples

    def summed_loss(self, examples: Sequence[SequenceExample]) -> Tensor:
        """Return the cross-entropy of the gold parents plus the weighted one of their relations."""
        batch = SequenceBatch(examples, self.encoder.device)
        nodes, links = self.network(batch)
        gold, labels = batch.gold_arcs()
        windows, heads, dependents = batch.arcs[gold].T
        link_loss = cross_entropy(links[windows, dependents], heads, reduction="sum")
        relations = self.network.score_relations(batch, nodes, gold)
        return link_loss + self.settings.relation_weight * summed_cross_entropy(relations, labels)

    def decode(self, examples: Sequence[SequenceExample]) -> list[list[Link]]:
        """Give each unit its most probable parent, and then that link's best relation."""
        batch = SequenceBatch(examples, self.encoder.device)
        nodes, links = self.network(batch)
        probabilities = links.softmax(dim=2).cpu()
        chosen = batch.chosen_arcs(probabilities.argmax(dim=2))
        # Label 0 is the root's, which a link between two units cannot have.
        labels = 1 + self.network.score_relations(batch, nodes, chosen)[:, 1:].argmax(dim=1)
        choices = torch.stack([batch.arcs[chosen, 1], labels], dim=1).cpu()
        trees = [tree.tolist() for tree in choices.split(batch.lengths.tolist())]
        return list(map(self.links, batch.windows, trees, probabilities.mT))


def _turned_forward(links: Sequence[Link]) -> list[Link]:
    """Reverse every link whose dependent is the unit just before its head."""
    return [
        Link(link.dependent, link.head, link.relation) if link.head == link.dependent + 1 else link
        for link in links
    ]

"""Two predictors that walk through a batch of windows, one unit at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from parsers.common.neural.arcs import arc_table
from parsers.common.neural.layers import pad_squares
from parsers.common.neural.window_parser import ROOT_LABEL, WindowExample
from parsers.common.neural.word_parser import Vocabulary, WordGRU, WordSettings
from parsers.common.transfer import send
from parsers.common.trees.matrix_tree import FORBIDDEN

_PAIR_FEATURES = 3


class DeepSequentialSettings(WordSettings):
    """The settings of `deep-sequential`."""

    epochs: int = Field(20, ge=1)
    batch_tokens: int = Field(400, ge=1, description="tokens per optimiser step")
    max_gradient_norm: float = Field(5.0, ge=0, description="0 for no clipping")
    reach: int = Field(20, ge=1, description="earlier units that can be a unit's parent")
    chunk_units: int = Field(30, ge=1, description="dependents per chunk of a long dialogue")
    size: int = Field(256, ge=2, multiple_of=2, description="size of unit vectors and states")
    relation_size: int = Field(100, ge=1)
    dropout: float = Field(0.5, ge=0, lt=1)
    several_roots: bool = Field(False, description="any unit can choose to have no parent")


@dataclass(frozen=True)
class UnitsExample(WindowExample):
    """A window with one sequence of words for each unit."""

    #: For each node, its speaker's number within the window.
    speakers: Tensor
    #: The features [head, dependent, feature] are distance, same speaker and same turn.
    features: Tensor
    #: This [head, dependent] mask is true for the candidate arcs.
    allowed: Tensor


@dataclass
class Reading:
    """One predictor's view of a batch, as [example, node, ...]."""

    units: Tensor
    as_head: Tensor
    as_dependent: Tensor
    speakers: Tensor
    features: Tensor
    #: The structured states [example, speaker, size] of the nodes that are linked so far.
    history: list[Tensor]
    #: `history` in one tensor, which carries gradients only once every node is linked.
    states: Tensor
    #: `history` in one tensor with gradients, which grows by one operation for each node.
    linked: Tensor


class Predictor(nn.Module):
    """Predicts links or relations. The network has one for each, and they share no weights."""

    def __init__(
        self, vocabulary: Vocabulary, labels: int, outputs: int, settings: DeepSequentialSettings
    ) -> None:
        super().__init__()
        size = settings.size
        self.words = WordGRU(vocabulary, size, settings.dropout)
        self.dropout = nn.Dropout1d(settings.dropout)
        self.sequence = nn.GRU(size, size, batch_first=True)
        self.relations = nn.Parameter(torch.zeros(labels, settings.relation_size))
        self.own_speaker = nn.GRUCell(settings.relation_size + size, size)
        self.other_speaker = nn.GRUCell(settings.relation_size + size, size)
        # One hidden layer over the whole pair, in parts that are needed once per unit or per pair.
        self.head = nn.Linear(size, 2 * size)
        self.dependent = nn.Linear(2 * size, 2 * size, bias=False)
        self.pair = nn.Linear(size + _PAIR_FEATURES, 2 * size, bias=False)
        self.output = nn.Linear(2 * size, outputs)

    def read(self, batch: Sequence[UnitsExample], speakers: Tensor, features: Tensor) -> Reading:
        """Compute everything that does not depend on the links."""
        vectors = self.words([unit for example in batch for unit in example.sequences])
        by_example = vectors.split([len(example.sequences) for example in batch])
        units = pad(pad_sequence(list(by_example), batch_first=True), (0, 0, 1, 0))
        dropped = self.dropout(units.mT).mT
        so_far = self.sequence(dropped)[0]
        as_dependent = self.dependent(torch.cat([units, so_far], dim=2))
        speaker_count = 1 + max(int(example.speakers.max()) for example in batch)
        states = units.new_zeros(*speakers.shape, speaker_count, units.shape[2])
        root = states[:, 0].clone()
        return Reading(
            dropped, self.head(so_far), as_dependent, speakers, features, [root], states, root[None]
        )

    def score(self, reading: Reading, examples: Tensor, heads: Tensor, nodes: Tensor) -> Tensor:
        """The outputs for the arcs that three indices name. They may broadcast."""
        states = reading.states[examples, heads, reading.speakers[examples, nodes]]
        hidden = self.pair(torch.cat([states, reading.features[examples, heads, nodes]], dim=-1))
        hidden = hidden + reading.as_head[examples, heads] + reading.as_dependent[examples, nodes]
        scores: Tensor = self.output(hidden.tanh())
        return scores

    def attach(self, reading: Reading, heads: Tensor, labels: Tensor) -> None:
        """Give the next node of each example its states, from its head's."""
        node = len(reading.history)
        examples = torch.arange(len(heads), device=labels.device)
        above = reading.linked[heads, examples]
        step = torch.cat([self.relations[labels], reading.units[:, node]], dim=1)
        steps = step.repeat_interleave(above.shape[1], dim=0)
        others = self.other_speaker(steps, above.flatten(0, 1)).view_as(above)
        speaker = (examples, reading.speakers[:, node])
        states = others.index_put(speaker, self.own_speaker(step, above[speaker]))
        reading.history.append(states)
        reading.linked = torch.cat([reading.linked, states[None]])
        reading.states[:, node] = states.detach()


class Parse(NamedTuple):
    """The decisions for a batch."""

    #: The scores of the links, as [example, head, dependent].
    link_scores: Tensor
    #: The chosen (head, label) of each node, as [example, node - 1].
    decisions: Tensor
    relation_reading: Reading

    @property
    def choices(self) -> list[list[tuple[int, int]]]:
        """The decisions as lists. Training never reads them, so it does not wait for a GPU."""
        return [list(map(tuple, example)) for example in self.decisions.tolist()]


class SequentialNetwork(nn.Module):
    """Both predictors follow their own decisions, in training too."""

    def __init__(
        self, vocabulary: Vocabulary, labels: int, settings: DeepSequentialSettings
    ) -> None:
        super().__init__()
        self.links = Predictor(vocabulary, labels, 1, settings)
        self.relations = Predictor(vocabulary, labels, labels, settings)

    def forward(self, batch: Sequence[UnitsExample]) -> Parse:
        device = self.links.relations.device
        speakers = send(
            pad_sequence([example.speakers for example in batch], batch_first=True), device
        )
        features = send(pad_squares([example.features for example in batch]), device)
        candidates = pad_squares([example.allowed for example in batch])
        allowed, arcs = send(candidates, device), send(candidates.nonzero(), device)
        links = self.links.read(batch, speakers, features)
        relations = self.relations.read(batch, speakers, features)
        examples = torch.arange(len(batch), device=device)
        nodes = torch.arange(speakers.shape[1], device=device)
        steps = []
        for node in range(1, len(nodes)):
            with torch.no_grad():
                scores = self.links.score(links, examples[:, None], nodes[:node], nodes[node, None])
                heads = scores[..., 0].masked_fill(~allowed[:, :node, node], FORBIDDEN).argmax(1)
                scores = self.relations.score(relations, examples, heads, nodes[node, None])
                labels = torch.where(heads == 0, ROOT_LABEL, scores[:, 1:].argmax(dim=1) + 1)
            self.links.attach(links, heads, labels)
            self.relations.attach(relations, heads, labels)
            steps.append(torch.stack([heads, labels], dim=1))
        # Scoring all arcs again at once keeps the loop out of most of the backward pass.
        for reading in (links, relations):
            reading.states = torch.stack(reading.history, dim=1)
        table = arc_table(self.links.score(links, *arcs.T)[:, 0], arcs, batch)
        return Parse(table, torch.stack(steps, dim=1), relations)

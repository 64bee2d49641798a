"""Chi and Rudnicky (2022): encode every pair of units, then learn and decode labelled trees."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import Field
from torch import Tensor, nn

from benchmark import Card, Dialogue, Link, Unit
from parsers.common.neural.arcs import (
    arc_table,
    reserve_root_label,
    settle_other_nodes,
    unit_counts,
)
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import RowColumnLSTM
from parsers.common.neural.pooling import Standardisation, sequence_vectors
from parsers.common.neural.speakers import LETTERS, rename_speakers
from parsers.common.neural.training import TrainingSettings
from parsers.common.neural.window_parser import NeuralParser, WindowExample
from parsers.common.transfer import indices
from parsers.common.trees.decoding import best_labelled_tree
from parsers.common.trees.matrix_tree import full_precision, log_partition, log_sum, marginals
from parsers.common.trees.targets import nearest_parents
from parsers.common.windows import Window, split_windows

ROOT_TEXT = "start"


class StructuredSettings(TrainingSettings):
    window: int = Field(20, ge=1, description="earlier units that can be a unit's parent")
    backward: int = Field(0, ge=0, description="later units that can be a unit's parent")
    chunk_units: int = Field(24, ge=1, description="dependents per chunk of a long dialogue")
    unit_tokens: int = Field(28, ge=1)
    speaker_letters: bool = Field(False, description="letters for names, which saves tokens")
    fixed_letters: bool = Field(False, description="the same letters in every epoch")
    lstm_size: int = Field(128, ge=1)
    dropout: float = Field(0.1, ge=0, lt=1)
    single_root: bool = Field(False, description="decode trees in which the root has one child")
    mean_pooling: bool = Field(False, description="a pair's mean token state, not its first")
    standardise: bool = Field(False, description="batch normalisation of the pairs' vectors")


@dataclass(frozen=True)
class PairExample(WindowExample):
    """One sequence for each candidate (head, dependent) of `arcs`."""

    arcs: list[tuple[int, int]]


class PairScorer(nn.Module):
    """Scores every labelled arc, as [example, head, dependent, label]."""

    def __init__(self, encoder: Encoder, labels: int, settings: StructuredSettings) -> None:
        super().__init__()
        self.encoder = encoder
        self.mean_pooling = settings.mean_pooling
        self.norm = Standardisation(encoder.size) if settings.standardise else nn.Identity()
        self.dropout = nn.Dropout(settings.dropout)
        self.lstms = RowColumnLSTM(encoder.size, settings.lstm_size)
        self.output = nn.Linear(2 * settings.lstm_size, labels)

    def forward(self, batch: Sequence[PairExample]) -> Tensor:
        arcs = [(index, *arc) for index, example in enumerate(batch) for arc in example.arcs]
        sequences = [pair for example in batch for pair in example.sequences]
        pairs = self.norm(sequence_vectors(self.encoder, sequences, self.mean_pooling))
        scores = full_precision(self.output(self.dropout(self.lstms(self.dropout(pairs), arcs))))
        positions = indices(arcs, scores.device)
        return arc_table(reserve_root_label(scores, positions[:, 1]), positions, batch)


class Structured(NeuralParser[PairExample]):
    """Matrix-tree learning and spanning-tree decoding over jointly scored links and relations."""

    card = Card(
        paper="Chi and Rudnicky 2022",
        encoding="transformer on each pair; row and column LSTMs",
        decoding="labelled spanning tree",
        labels="joint",
        features="none",
    )
    holds_words = False
    settings: StructuredSettings = StructuredSettings()

    def build_network(self) -> nn.Module:
        return PairScorer(self.encoder, self.label_count, self.settings)

    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[PairExample]:
        settings, tokenizer = self.settings, self.encoder.tokenizer
        named: Sequence[Unit] = dialogue.units
        if settings.speaker_letters:
            shuffler = None if settings.fixed_letters else rng
            named = rename_speakers(named, LETTERS, shuffler, mentions=True)
        texts = [f"{unit.speaker}, {unit.text}" if unit.speaker else unit.text for unit in named]
        limit = min(settings.unit_tokens, (self.encoder.max_tokens - 4) // 2)
        root, *units = tokenizer.split([ROOT_TEXT, *texts], limit)
        parents = nearest_parents(dialogue.links, settings.backward)
        sizes = [len(unit) for unit in units]
        examples = []
        for window in split_windows(sizes, settings.window + settings.chunk_units, settings.window):
            reachable = partial(self._is_candidate, window)
            arcs = []
            for dependent in window.dependents:
                heads = [h for h in range(window.start, window.stop) if reachable(h, dependent)]
                arcs += [(head, window.node(dependent)) for head in (0, *map(window.node, heads))]
            nodes = [root, *units[window.start : window.stop]]
            pairs = [tokenizer.pair(nodes[head], nodes[dependent]) for head, dependent in arcs]
            targets = self.targets(window, parents, reachable)
            examples.append(PairExample(window, pairs, targets, arcs))
        return examples

    def _is_candidate(self, window: Window, head: int, dependent: int) -> bool:
        near = dependent - self.settings.window <= head <= dependent + self.settings.backward
        return near and head != dependent and window.start <= head < window.stop

    def summed_loss(self, batch: Sequence[PairExample]) -> Tensor:
        scores = self.network(batch)
        scores = settle_other_nodes(scores, [[t.dependent for t in e.targets] for e in batch])
        arc_scores = log_sum(scores, dim=3)
        labelled, unlabelled = [], []
        for index, example in enumerate(batch):
            for target in example.targets:
                if target.label is None:
                    unlabelled.append((index, target.head, target.dependent))
                else:
                    labelled.append((index, target.head, target.dependent, target.label))
        gold = _total(scores, labelled) + _total(arc_scores, unlabelled)
        backward = self.settings.backward > 0
        return log_partition(arc_scores, unit_counts(batch), backward).sum() - gold

    def decode(self, batch: Sequence[PairExample]) -> list[list[Link]]:
        dependents = [[e.window.node(unit) for unit in e.window.dependents] for e in batch]
        scores = settle_other_nodes(self.network(batch), dependents).cpu()
        confidences = marginals(log_sum(scores, dim=3), unit_counts(batch))
        links = []
        for example, table, confidence in zip(batch, scores, confidences, strict=True):
            nodes = len(example.window) + 1
            tree = best_labelled_tree(table[:nodes, :nodes].numpy(), self.settings.single_root)
            links.append(self.links(example.window, tree, confidence))
        return links


def _total(scores: Tensor, positions: Sequence[tuple[int, ...]]) -> Tensor:
    if not positions:
        return scores.new_zeros(())
    return scores[tuple(indices(positions, scores.device).T)].sum()

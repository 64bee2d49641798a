"""Chi and Rudnicky (2022): encode every pair of units, then learn and decode labelled trees."""

import random
from collections.abc import Sequence
from functools import partial

from pydantic import Field
from torch import Tensor, nn

from benchmark import Card, Dialogue, Link, Unit
from parsers.common.neural.arcs import ArcBatch, ArcExample, candidate_arcs, reserve_root_label
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import RowColumnLSTM
from parsers.common.neural.pooling import Standardisation, sequence_vectors
from parsers.common.neural.speakers import LETTERS, rename_speakers
from parsers.common.neural.training import TrainingSettings
from parsers.common.neural.window_parser import NeuralParser
from parsers.common.trees.decoding import best_labelled_tree
from parsers.common.trees.matrix_tree import (
    FORBIDDEN,
    full_precision,
    log_partition,
    log_sum,
    marginals,
)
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


class PairScorer(nn.Module):
    """Encodes each pair of units, runs LSTMs along rows and columns, and scores every label."""

    def __init__(self, encoder: Encoder, labels: int, settings: StructuredSettings) -> None:
        super().__init__()
        self.encoder = encoder
        self.mean_pooling = settings.mean_pooling
        self.norm = Standardisation(encoder.size) if settings.standardise else nn.Identity()
        self.dropout = nn.Dropout(settings.dropout)
        self.lstms = RowColumnLSTM(encoder.size, settings.lstm_size)
        self.output = nn.Linear(2 * settings.lstm_size, labels)

    def forward(self, batch: ArcBatch) -> Tensor:
        """Return the scores as [example, head, dependent, label]."""
        pairs = self.norm(sequence_vectors(self.encoder, batch.sequences, self.mean_pooling))
        pairs = self.lstms(self.dropout(pairs), batch.arc_list)
        scores = reserve_root_label(self.output(self.dropout(pairs)), batch.arcs)
        return batch.table(full_precision(scores))


class Structured(NeuralParser[ArcExample]):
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

    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[ArcExample]:
        """Write one sequence for each candidate arc: the head's text, then the dependent's."""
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
            arcs = candidate_arcs(window, reachable)
            nodes = [root, *units[window.start : window.stop]]
            pairs = [tokenizer.pair(nodes[head], nodes[dependent]) for head, dependent in arcs]
            targets = self.targets(window, parents, reachable)
            examples.append(ArcExample(window, pairs, targets, arcs))
        return examples

    def _is_candidate(self, window: Window, head: int, dependent: int) -> bool:
        near = dependent - self.settings.window <= head <= dependent + self.settings.backward
        return near and head != dependent and window.start <= head < window.stop

    def summed_loss(self, examples: Sequence[ArcExample]) -> Tensor:
        """Return log Z minus the gold tree's score. Z sums over all labelled trees."""
        batch = ArcBatch(examples, self.encoder.device)
        scores = self.network(batch)
        gold = scores.masked_fill(~batch.gold_mask(scores), FORBIDDEN)
        arcs, gold_arcs = (log_sum(batch.for_loss(table), dim=3) for table in (scores, gold))
        log_z = log_partition(arcs, batch.lengths, self.settings.backward > 0)
        return log_z.sum() - log_sum(gold_arcs, dim=1).sum()

    def decode(self, examples: Sequence[ArcExample]) -> list[list[Link]]:
        """Find the best labelled tree. A link's confidence is its marginal probability."""
        batch = ArcBatch(examples, self.encoder.device)
        scores = batch.for_decoding(self.network(batch)).cpu()
        confidences = marginals(log_sum(scores, dim=3), batch.lengths)
        single_root = self.settings.single_root
        trees = [best_labelled_tree(table.numpy(), single_root) for table in batch.unpadded(scores)]
        return list(map(self.links, batch.windows, trees, confidences))

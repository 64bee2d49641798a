"""How `one-pass` writes a dialogue down for its encoder, trains, and gives confidences."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from benchmark import Card, Context, Dialogue, Link, Unit
from parsers.common.neural.compact import keep_word_pieces, packed, unpacked
from parsers.common.neural.parser import Draw
from parsers.common.neural.speakers import LETTERS, rename_speakers
from parsers.common.neural.tokenization import Tokens
from parsers.common.neural.window_parser import NeuralParser
from parsers.common.trees.targets import all_parents
from parsers.common.windows import Window, split_windows
from parsers.one_pass.loss_and_decoding import (
    average,
    choose,
    gold_mask,
    parent_loss,
    shared_parent_loss,
)
from parsers.one_pass.network import OnePassNetwork
from parsers.one_pass.pair_features import ROOT_FEATURES, PairDescriber
from parsers.one_pass.pair_network import OnePassExample, narrowed_feedback, widened_feedback
from parsers.one_pass.settings import OnePassSettings

#: A letter and its colon.
_SPEAKER_TOKENS = 2
#: A window's arcs as (head, dependent), and their [arc, feature] categories.
Candidates = tuple[list[tuple[int, int]], Tensor]


class OnePass(NeuralParser[OnePassExample]):
    """Encodes each window once, and scores its pairs of units with small networks."""

    card = Card(
        paper="ours, 2026",
        encoding="transformer on the dialogue, and a convolution on words; row and column LSTMs",
        decoding="independent choice of parent, and further parents",
        labels="separate",
        features="distance, speakers, turns, mentions, shared words, question marks",
    )
    holds_words = False
    settings: OnePassSettings = OnePassSettings()
    network: OnePassNetwork
    #: By a window's units, while training lasts.
    _known_candidates: dict[tuple[Unit, ...], Candidates] | None = None

    def build_network(self) -> nn.Module:
        return OnePassNetwork(self.encoder, self.label_count, self.settings)

    def start_reader(self, train: Sequence[Dialogue], context: Context) -> None:
        super().start_reader(train, context)
        if self.settings.word_pieces is not None:
            keep_word_pieces(self.encoder, self.settings.word_pieces)

    def as_stored(self, weights: dict[str, Tensor]) -> dict[str, Tensor]:
        return packed(weights) if self.settings.int8_weights else weights

    def without_foreign_labels(self, earlier: dict[str, Tensor]) -> dict[str, Tensor]:
        before = list(self.relations)
        weights = super().without_foreign_labels(earlier)
        kept = [0, *(1 + before.index(name) for name in self.relations)]
        for name in (name for name in earlier if name.endswith("feedback.weight")):
            weights[name] = narrowed_feedback(earlier[name], kept)
        return weights

    def inherit(self, earlier: dict[str, Tensor]) -> None:
        # The confidences are scaled anew, on the new corpus.
        weights = {name: one for name, one in earlier.items() if name != "calibration.line"}
        for name in (name for name in earlier if name.endswith("feedback.weight")):
            weights[name] = widened_feedback(weights[name], self.label_count)
        super().inherit(weights)

    @contextmanager
    def remembering(self) -> Iterator[None]:
        self._known_candidates = {}
        try:
            with super().remembering():
                yield
        finally:
            self._known_candidates = None

    def train(self, draw: Draw[OnePassExample], dev: Sequence[Dialogue], context: Context) -> None:
        super().train(draw, dev, context)
        if self.settings.int8_weights:  # now, so that the scores are those of the saved model
            self.network.load_state_dict(unpacked(packed(self.network.state_dict())))
            self.encoder.forget()
        if errors := self.network.calibration.fit(dev, self._parse(dev)):
            context.notes["dev_calibration_error"] = errors

    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[OnePassExample]:
        settings, tokenizer = self.settings, self.encoder.tokenizer
        limit = min(settings.unit_tokens, self.encoder.max_tokens // 4)
        # The letters depend on the windows, and the windows on the sizes, so one stands for all.
        drafts = [_line(unit.speaker and LETTERS[0], unit.text) for unit in dialogue.units]
        limits = list(map(len, tokenizer.split(drafts, _SPEAKER_TOKENS + limit)))
        sizes = [limit + len(tokenizer.closing) for limit in limits]
        room = self.encoder.max_tokens - len(tokenizer.opening)
        parents = all_parents(dialogue.links, settings.backward)
        examples = []
        for window in split_windows(sizes, settings.window_units, settings.overlap, room):
            units = dialogue.units[window.start : window.stop]
            nodes = self._write(units, limits[window.start : window.stop], rng)
            examples.append(
                OnePassExample(
                    window,
                    [Tokens([token for node in nodes for token in node])],
                    self.graph_targets(window, parents, partial(_holds, window)),
                    [len(node) for node in nodes],
                    *self._candidates(units),
                )
            )
        return examples

    def _write(
        self, units: Sequence[Unit], limits: Sequence[int], rng: random.Random | None
    ) -> list[list[int]]:
        """The tokens of the root and of each unit. Letters start afresh in every window."""
        tokenizer, dropout = self.encoder.tokenizer, self.settings.word_dropout
        named = rename_speakers(units, LETTERS, rng, mentions=True)
        texts = [_line(unit.speaker, unit.text) for unit in named]
        nodes = [tokenizer.opening]
        for unit, ids, limit in zip(
            named, tokenizer.split(texts, max(limits)), limits, strict=True
        ):
            if rng is not None and dropout:
                for place in range(_SPEAKER_TOKENS if unit.speaker else 0, len(ids)):
                    ids[place] = tokenizer.mask_id if rng.random() < dropout else ids[place]
            nodes.append(ids[:limit] + tokenizer.closing)
        return nodes

    def _candidates(self, units: Sequence[Unit]) -> Candidates:
        known = {} if self._known_candidates is None else self._known_candidates
        if (key := tuple(units)) not in known:
            known[key] = self._describe_arcs(units)
        return known[key]

    def _describe_arcs(self, units: Sequence[Unit]) -> Candidates:
        """The overlap has arcs too, so that a head's earlier dependents are seen."""
        is_arc = np.tri(len(units) + 1, k=self.settings.backward, dtype=bool)
        is_arc[0] = False  # no link enters the root
        np.fill_diagonal(is_arc, False)
        dependents, heads = is_arc.nonzero()
        features, is_link = np.tile(ROOT_FEATURES, (len(heads), 1)), heads > 0
        describer = PairDescriber(units)
        features[is_link] = describer.describe_all(heads[is_link] - 1, dependents[is_link] - 1)
        arcs = list(zip(heads.tolist(), dependents.tolist(), strict=True))
        return arcs, torch.from_numpy(features)

    def summed_loss(self, batch: Sequence[OnePassExample]) -> Tensor:
        members = self.network(batch)
        passes = [scores for member in members for scores in member]
        gold = gold_mask(batch, passes[0].labelled)
        tree, backward = self.settings.tree, self.settings.backward > 0
        losses = [parent_loss(one.labelled, gold, batch, tree, backward) for one in passes]
        if self.settings.second_parents:
            losses += [shared_parent_loss(scores, gold).to(losses[0]) for scores in passes]
        return torch.stack(losses).sum() / len(members[0])

    def decode(self, batch: Sequence[OnePassExample]) -> list[list[Link]]:
        chosen = choose(
            average([passes[-1] for passes in self.network(batch)]), batch, self.settings
        )
        links = []
        for example, choices in zip(batch, chosen, strict=True):
            scaled = self.network.calibration(torch.tensor([one.probability for one in choices]))
            links.append(
                [
                    self.link(example.window, one.head, one.node, one.label, confidence)
                    for one, confidence in zip(choices, scaled.tolist(), strict=True)
                ]
            )
        return links


def _line(letter: str, text: str) -> str:
    """With the space, RoBERTa has one token for a letter as a speaker and as a mention."""
    return f" {letter}: {text}" if letter else f" {text}"


def _holds(window: Window, head: int, dependent: int) -> bool:
    return window.start <= head < window.stop

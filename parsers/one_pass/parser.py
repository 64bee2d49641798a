"""The `one-pass` parser: its input sequences, its training and its calibrated links."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from benchmark import Card, Context, Dialogue, Link, Unit
from parsers.common.neural.arcs import SequenceBatch, SequenceExample
from parsers.common.neural.compact import keep_word_pieces, packed, unpacked
from parsers.common.neural.parser import Draw
from parsers.common.neural.speakers import LETTERS, rename_speakers
from parsers.common.neural.tokenization import Tokens
from parsers.common.neural.window_parser import NeuralParser
from parsers.common.trees.targets import all_parents
from parsers.common.windows import Window, split_windows
from parsers.one_pass.loss_and_decoding import (
    Choice,
    average,
    choose,
    parent_loss,
    shared_parent_loss,
)
from parsers.one_pass.network import OnePassNetwork
from parsers.one_pass.pair_features import ROOT_FEATURES, PairDescriber
from parsers.one_pass.pair_network import narrowed_feedback, widened_feedback
from parsers.one_pass.settings import OnePassSettings

#: A speaker takes two tokens: a letter and a colon.
_SPEAKER_TOKENS = 2
#: Candidates are a window's (head, dependent) arcs and their [arc, feature] categories.
Candidates = tuple[list[tuple[int, int]], Tensor]


class OnePass(NeuralParser[SequenceExample]):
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
    #: During training, each window's candidates are cached under its units.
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
        # The calibration is not inherited, because it is fitted again on the new corpus.
        weights = {name: earlier[name] for name in earlier if name != "calibration.line"}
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

    def train(self, draw: Draw[SequenceExample], dev: Sequence[Dialogue], context: Context) -> None:
        super().train(draw, dev, context)
        if self.settings.int8_weights:  # Round now, so that the scores are the saved model's.
            self.network.load_state_dict(unpacked(packed(self.network.state_dict())))
            self.encoder.forget()
        if errors := self.network.calibration.fit(dev, self._parse(dev, "calibrating on dev")):
            context.notes["dev_calibration_error"] = errors

    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[SequenceExample]:
        settings, tokenizer = self.settings, self.encoder.tokenizer
        limit = min(settings.unit_tokens, self.encoder.max_tokens // 4)
        # Speakers get their letters after windowing, so measure units with a placeholder letter.
        drafts = [_line(unit.speaker and LETTERS[0], unit.text) for unit in dialogue.units]
        limits = list(map(len, tokenizer.split(drafts, _SPEAKER_TOKENS + limit)))
        sizes = [limit + len(tokenizer.closing) for limit in limits]
        room = self.encoder.max_tokens - len(tokenizer.opening)
        parents = all_parents(dialogue.links, settings.backward)
        examples = []
        for window in split_windows(sizes, settings.window_units, settings.overlap, room):
            units = dialogue.units[window.start : window.stop]
            nodes = self._write(units, limits[window.start : window.stop], rng)
            sequence = Tokens([token for node in nodes for token in node])
            targets = self.graph_targets(window, parents, partial(_holds, window))
            (arcs, features), lengths = self._candidates(units), list(map(len, nodes))
            examples.append(SequenceExample(window, [sequence], targets, arcs, features, lengths))
        return examples

    def _write(
        self, units: Sequence[Unit], limits: Sequence[int], rng: random.Random | None
    ) -> list[list[int]]:
        """Tokenise the root and each unit. Speakers get new letters in every window."""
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
        """List the arcs and their features. Those in the overlap show a head's earlier children."""
        is_arc = np.tri(len(units) + 1, k=self.settings.backward, dtype=bool)
        is_arc[0] = False  # no link enters the root
        np.fill_diagonal(is_arc, False)
        dependents, heads = is_arc.nonzero()
        features, is_link = np.tile(ROOT_FEATURES, (len(heads), 1)), heads > 0
        describer = PairDescriber(units)
        features[is_link] = describer.describe_all(heads[is_link] - 1, dependents[is_link] - 1)
        arcs = list(zip(heads.tolist(), dependents.tolist(), strict=True))
        return arcs, torch.from_numpy(features)

    def summed_loss(self, examples: Sequence[SequenceExample]) -> Tensor:
        """Return the losses, summed over the ensemble members and averaged over their passes."""
        batch = SequenceBatch(examples, self.encoder.device)
        members = self.network(batch)
        passes = [scores for member in members for scores in member]
        gold = batch.gold_mask(passes[0].labelled)
        tree, backward = self.settings.tree, self.settings.backward > 0
        losses = [parent_loss(scores.labelled, gold, batch, tree, backward) for scores in passes]
        if self.settings.second_parents:
            losses += [shared_parent_loss(scores, gold).to(losses[0]) for scores in passes]
        return torch.stack(losses).sum() / len(members[0])

    def decode(self, examples: Sequence[SequenceExample]) -> list[list[Link]]:
        """Choose links from the mean of the ensemble members' last passes."""
        batch = SequenceBatch(examples, self.encoder.device)
        scores = average([passes[-1] for passes in self.network(batch)])
        choices = choose(scores, batch, self.settings)
        return list(map(self._calibrated_links, batch.windows, choices))

    def _calibrated_links(self, window: Window, choices: list[Choice]) -> list[Link]:
        scaled = self.network.calibration(torch.tensor([choice.probability for choice in choices]))
        return [
            self.link(window, choice.head, choice.node, choice.label, confidence)
            for choice, confidence in zip(choices, scaled.tolist(), strict=True)
        ]


def _line(letter: str, text: str) -> str:
    """Write a unit. The leading space gives the letter the same RoBERTa token as in a mention."""
    return f" {letter}: {text}" if letter else f" {text}"


def _holds(window: Window, head: int, dependent: int) -> bool:
    return window.start <= head < window.stop

"""How `one-pass` cuts a dialogue up, what it learns from, and how it picks links."""

import random
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmark import Card, Context, Dialogue, Link, Unit
from parsers.neural.arcs import settle_other_nodes, unit_counts
from parsers.neural.base import NeuralParser
from parsers.neural.speakers import LETTERS, rename_speakers
from parsers.neural.tokenization import Tokens
from parsers.one_pass.network import ArcScores, OnePassExample, OnePassNetwork
from parsers.one_pass.pairs import PairDescriber
from parsers.one_pass.settings import OnePassSettings
from parsers.trees.decoding import best_heads
from parsers.trees.partition import FORBIDDEN, log_partition, log_sum, marginals
from parsers.trees.targets import all_parents
from parsers.windows import Window, split_windows

#: A speaker's letter and its colon.
_SPEAKER_TOKENS = 2


class OnePass(NeuralParser[OnePassExample]):
    card = Card(
        paper="ours, 2026",
        encoding="transformer on the dialogue; row and column LSTMs over pairs",
        decoding="independent choice of parent, and further parents",
        labels="separate",
        features="distance, speakers, turns, mentions, shared words, question marks",
    )
    settings: OnePassSettings = OnePassSettings()
    network: OnePassNetwork

    def build_network(self) -> nn.Module:
        return OnePassNetwork(self.encoder, self.label_count, self.settings)

    def train(
        self,
        draw: Callable[[random.Random], list[OnePassExample]],
        dev: Sequence[Dialogue],
        context: Context,
    ) -> None:
        super().train(draw, dev, context)
        found = self._parse([Dialogue(dialogue.id, dialogue.units) for dialogue in dev])
        if errors := self.network.calibration.fit(dev, found):
            context.notes["dev_calibration_error"] = errors

    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[OnePassExample]:
        settings, tokenizer = self.settings, self.encoder.tokenizer
        limit = min(settings.unit_tokens, self.encoder.max_tokens // 4)
        texts = tokenizer.split([unit.text for unit in dialogue.units], limit)
        limits = [len(text) + _SPEAKER_TOKENS for text in texts]
        sizes = [limit + len(tokenizer.closing) for limit in limits]
        room = self.encoder.max_tokens - len(tokenizer.opening)
        parents = all_parents(dialogue.links, settings.backward)
        examples = []
        for window in split_windows(sizes, settings.window_units, settings.overlap, room):
            units = dialogue.units[window.start : window.stop]
            nodes = self._write(units, limits[window.start : window.stop], rng)
            reachable = partial(self._is_candidate, window)
            describer = PairDescriber(units, settings)
            arcs, features = [], []
            for dependent in range(len(units)):
                arcs.append((0, dependent + 1))
                features.append(describer.root())
                for head in range(len(units)):
                    if reachable(window.start + head, window.start + dependent):
                        arcs.append((head + 1, dependent + 1))
                        features.append(describer.describe(head, dependent))
            examples.append(
                OnePassExample(
                    window,
                    [Tokens([token for node in nodes for token in node])],
                    self.graph_targets(window, parents, reachable),
                    [len(node) for node in nodes],
                    arcs,
                    torch.tensor(features),
                )
            )
        return examples

    def _write(
        self, units: Sequence[Unit], limits: Sequence[int], rng: random.Random | None
    ) -> list[list[int]]:
        """The tokens of the root and of each unit. Letters start afresh in every window."""
        tokenizer = self.encoder.tokenizer
        named = rename_speakers(units, LETTERS, rng, mentions=True)
        texts = [f"{unit.speaker}: {unit.text}" if unit.speaker else unit.text for unit in named]
        nodes = [tokenizer.opening]
        for ids, limit in zip(tokenizer.split(texts, max(limits)), limits, strict=True):
            if rng is not None and self.settings.word_dropout:
                mask = tokenizer.pretrained.mask_token_id
                ids = ids[:2] + [
                    mask if rng.random() < self.settings.word_dropout else t for t in ids[2:]
                ]
            nodes.append(ids[:limit] + tokenizer.closing)
        return nodes

    def _is_candidate(self, window: Window, head: int, dependent: int) -> bool:
        near = dependent - self.settings.reach <= head <= dependent + self.settings.backward
        return near and head != dependent and window.start <= head < window.stop

    def summed_loss(self, batch: Sequence[OnePassExample]) -> Tensor:
        outs = self.network(batch)
        gold = torch.zeros(outs[0][0].labelled.shape, dtype=torch.bool)
        view = gold.numpy()
        for index, example in enumerate(batch):
            for t in example.targets:
                view[index, t.head, t.dependent, slice(1, None) if t.label is None else t.label] = (
                    True
                )
        gold = gold.to(outs[0][0].labelled.device)
        total = (
            sum(self._loss(batch, scores, gold) for out in outs for scores in out)
            / len(outs)
            / len(outs[0])
        )
        if self.settings.aux:
            t = torch.cat([gold.any(1), gold.any(2)], 2).float()
            t = torch.cat([t[i, : len(e.node_tokens)] for i, e in enumerate(batch)])
            total = total + self.settings.aux * binary_cross_entropy_with_logits(
                self.network.heads[0].aux_scores - 2, t, reduction="sum"
            )
        return total

    def _loss(self, batch, scores: ArcScores, gold: Tensor) -> Tensor:
        s = self.settings
        taught = [[target.dependent for target in example.targets] for example in batch]
        table = settle_other_nodes(scores.labelled, taught)
        log_z = self._log_total(table, batch)
        is_parent = gold.any(dim=3)
        parents = is_parent.sum(dim=1, keepdim=True)
        gold_scores = log_sum(scores.labelled.masked_fill(~gold, FORBIDDEN), dim=3).masked_fill(
            ~is_parent, 0
        )
        if s.each_parent:
            loss = log_z - (gold_scores / parents.clamp(min=1)).sum()
        else:
            loss = log_z - self._log_total(
                settle_other_nodes(scores.labelled.masked_fill(~gold, FORBIDDEN), taught), batch
            )
        label_loss = gold_scores.neg() + log_sum(scores.labelled, dim=3).masked_fill(~is_parent, 0)
        if s.smoothing:
            lp = scores.labelled - log_sum(scores.labelled, dim=3)[..., None].masked_fill(
                ~is_parent[..., None], 0
            )
            lp = lp[:, 1:, :, 1:].masked_fill(~is_parent[:, 1:, :, None], 0)
            loss = loss - s.smoothing * lp.mean(3).sum()
        if s.second_parents:
            several = is_parent & (parents > 1)
            open_arcs = scores.shared.isfinite() & (parents > 0)
            odds = scores.shared.masked_fill(~open_arcs, 0)
            loss = (
                loss
                + (
                    binary_cross_entropy_with_logits(odds, several.float(), reduction="none")
                    * open_arcs
                ).sum()
            )
            loss = loss + 0.5 * (label_loss * several).sum()
        return loss

    def _log_total(self, table: Tensor, batch: Sequence[OnePassExample]) -> Tensor:
        arcs = log_sum(table, dim=3)
        if self.settings.tree:
            return log_partition(arcs, unit_counts(batch)).sum()
        return log_sum(arcs, dim=1).sum()

    def decode(self, batch: Sequence[OnePassExample]) -> list[list[Link]]:
        s = self.settings
        outs = [out[-1] for out in self.network(batch)]
        labelled = torch.stack([o.labelled for o in outs]).mean(0).cpu()
        shared = torch.stack([o.shared for o in outs]).mean(0).cpu().sigmoid()
        asked = [list(map(e.window.node, e.window.dependents)) for e in batch]
        table = settle_other_nodes(labelled, asked)
        arcs = log_sum(table, dim=3)
        chance = marginals(arcs, unit_counts(batch)) if s.tree else arcs.softmax(dim=1)
        best, labels = table.max(dim=3)
        label_chance = (best - arcs).exp().nan_to_num(0.0)
        w = s.link_weight if s.link_weight is not None else 0 if s.joint_labels else 1e6
        gains = (chance * (w + label_chance)).masked_fill(arcs.isneginf(), FORBIDDEN).numpy()
        further = (shared * label_chance > s.second_threshold).numpy()
        if s.second_parents:
            chance = torch.maximum(chance, shared)
        confidence, labels = self.network.calibration(chance).numpy(), labels.numpy()
        links = []
        for i, example in enumerate(batch):
            n = len(example.node_tokens)
            heads = best_heads(gains[i, :n, :n]) if s.tree else gains[i, :n, 1:n].argmax(0).tolist()
            found = []
            for node in asked[i]:
                first = heads[node - 1]
                if first == 0:
                    continue
                more = [
                    h
                    for h in range(1, node)
                    if s.second_parents and h != first and further[i, h, node]
                ]
                found += [
                    self.link(
                        example.window,
                        h,
                        node,
                        int(labels[i, h, node]),
                        float(confidence[i, h, node]),
                    )
                    for h in [first, *more]
                ]
            links.append(found)
        return links

"""How `deep-sequential` cuts a dialogue up, and what it learns from."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from benchmark import Card, Dialogue, Link
from parsers.common.neural.layers import summed_cross_entropy
from parsers.common.neural.speakers import same_speaker, same_turn
from parsers.common.neural.tokenization import Tokens
from parsers.common.neural.word_parser import WordParser
from parsers.common.transfer import indices
from parsers.common.trees.targets import all_parents
from parsers.common.windows import split_windows
from parsers.deep_sequential.network import (
    DeepSequentialSettings,
    Parse,
    SequentialNetwork,
    UnitsExample,
)


class DeepSequential(WordParser[UnitsExample]):
    """Each unit in turn takes its best parent and then a relation, given the links before it."""

    card = Card(
        paper="Shi and Huang 2019",
        encoding="GRUs over words, units and the tree so far",
        decoding="greedy, unit by unit",
        labels="separate",
        features="distance, same speaker, same turn",
    )
    settings: DeepSequentialSettings = DeepSequentialSettings()
    network: SequentialNetwork

    def build_network(self) -> nn.Module:
        return SequentialNetwork(self.vocabulary, self.label_count, self.settings)

    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[UnitsExample]:
        settings, vocabulary = self.settings, self.vocabulary
        sequences = [
            Tokens([*vocabulary.encode(unit.text, settings.unit_tokens), vocabulary.boundary])
            for unit in dialogue.units
        ]
        parents = all_parents(dialogue.links)
        sizes = [sequence.tokens for sequence in sequences]
        examples = []
        for window in split_windows(sizes, settings.reach + settings.chunk_units, settings.reach):
            units = dialogue.units[window.start : window.stop]
            names = [unit.speaker for unit in units]
            nodes = torch.arange(len(units) + 1)
            distance = (nodes - nodes[:, None]) * (nodes[:, None] > 0)
            allowed = (distance > 0) & (distance <= settings.reach)
            allowed[0, 1:] = settings.several_roots | (nodes[1:] == 1)
            features = torch.stack([distance, same_speaker(units), same_turn(units)], dim=2)
            examples.append(
                UnitsExample(
                    window,
                    sequences[window.start : window.stop],
                    self.graph_targets(window, parents, lambda h, d: d - h <= settings.reach),
                    torch.tensor([0, *map(list(dict.fromkeys(names)).index, names)]),
                    features.float(),
                    allowed,
                )
            )
        return examples

    def summed_loss(self, batch: Sequence[UnitsExample]) -> Tensor:
        parse: Parse = self.network(batch)
        device = parse.link_scores.device
        heads = {
            (i, node): head
            for i, example in enumerate(batch)
            for node, head in _link_targets(example).items()
        }
        examples, nodes = indices(list(heads), device).view(-1, 2).T
        loss = summed_cross_entropy(parse.link_scores[examples, :, nodes], list(heads.values()))
        gold = [
            (i, target)
            for i, example in enumerate(batch)
            for target in example.targets
            if target.head
        ]
        if gold:
            arcs = indices([(i, target.head, target.dependent) for i, target in gold], device)
            scores = self.network.relations.score(parse.relation_reading, *arcs.T)
            loss = loss + summed_cross_entropy(scores, [target.label for _, target in gold])
        return loss

    def decode(self, batch: Sequence[UnitsExample]) -> list[list[Link]]:
        parse: Parse = self.network(batch)
        confidences = parse.link_scores.softmax(dim=1).cpu()
        return list(
            map(self.links, [example.window for example in batch], parse.choices, confidences)
        )


def _link_targets(example: UnitsExample) -> dict[int, int]:
    """Each node's earliest gold head. Where only one root is allowed, others follow unit 0."""
    heads = {target.dependent: target.head for target in example.targets}
    allowed = example.allowed.numpy()
    for node, head in list(heads.items()):
        if allowed[head, node]:
            continue
        if example.window.start == 0 and allowed[1, node]:
            heads[node] = 1
        else:
            del heads[node]
    return heads

"""An example plugin: a biaffine scorer on discourse-bench's encoder, training loop and trees."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from benchmark import Card, Dialogue, Link
from parsers import toolkit


class BiaffineSettings(toolkit.TrainingSettings):
    epochs: int = 3
    encoder_rate: float = 1e-4
    batch_tokens: int = 400
    size: int = 64
    window_units: int = 16
    unit_tokens: int = 32


class Scorer(nn.Module):
    def __init__(self, encoder: toolkit.Encoder, labels: int, settings: BiaffineSettings) -> None:
        super().__init__()
        self.encoder = encoder
        self.root = nn.Parameter(torch.zeros(1, encoder.size))
        self.as_head = nn.Linear(encoder.size, settings.size)
        self.as_dependent = nn.Linear(encoder.size, settings.size)
        self.pairing = nn.Parameter(torch.zeros(labels, settings.size, settings.size))
        self.by_distance = nn.Embedding(settings.window_units + 1, labels)
        nn.init.zeros_(self.by_distance.weight)

    def forward(self, example: toolkit.WindowExample) -> Tensor:
        """[head, dependent, label] scores. Node 0 is the root, and label 0 is the root's."""
        nodes = torch.cat([self.root, self.encoder.first_states(example.sequences)])
        heads, dependents = self.as_head(nodes).tanh(), self.as_dependent(nodes).tanh()
        places = torch.arange(len(nodes), device=nodes.device)
        distances = places - places[:, None]
        scores: Tensor = torch.einsum("hi,lij,dj->hdl", heads, self.pairing, dependents)
        # The factor lets this small table learn as fast as the other layers.
        prior: Tensor = 10 * self.by_distance(distances.clamp(min=0))
        is_root_label = torch.arange(scores.shape[2], device=nodes.device) == 0
        allowed = (distances > 0)[..., None] & ((places == 0)[:, None, None] == is_root_label)
        return (scores + prior).masked_fill(~allowed, toolkit.FORBIDDEN)


class Biaffine(toolkit.NeuralParser[toolkit.WindowExample]):
    """`NeuralParser` does the rest: batches, selection on dev, resuming, saving and loading."""

    card = Card(encoding="transformer on each unit; biaffine", decoding="tree", labels="joint")
    settings: BiaffineSettings = BiaffineSettings()

    def build_network(self) -> nn.Module:
        return Scorer(self.encoder, self.label_count, self.settings)

    def prepare(self, dialogue: Dialogue, rng: random.Random | None) -> list[toolkit.WindowExample]:
        tokenizer, size = self.encoder.tokenizer, self.settings.window_units
        texts = tokenizer.split([unit.text for unit in dialogue.units], self.settings.unit_tokens)
        units = [toolkit.Tokens(tokenizer.wrap(ids)) for ids in texts]
        parents = toolkit.nearest_parents(dialogue.links)
        return [
            toolkit.WindowExample(
                window,
                units[window.start : window.stop],
                self.targets(window, parents, window.holds_earlier),
            )
            for window in toolkit.split_windows([1] * len(units), size, overlap=size // 2)
        ]

    def summed_loss(self, batch: Sequence[toolkit.WindowExample]) -> Tensor:
        # With forward arcs alone, the matrix-tree loss is a softmax for each dependent.
        losses = []
        for example in batch:
            scores = self.network(example)
            for target in example.targets:
                options = scores[:, target.dependent]
                gold = options[target.head]
                gold = gold.logsumexp(0) if target.label is None else gold[target.label]
                losses.append(options.flatten().logsumexp(0) - gold)
        return torch.stack(losses).sum()

    def decode(self, batch: Sequence[toolkit.WindowExample]) -> list[list[Link]]:
        links = []
        for example in batch:
            scores = self.network(example).cpu()
            lengths = torch.tensor([len(example.window)])
            [confidences] = toolkit.marginals(scores.logsumexp(2)[None], lengths)
            tree = toolkit.best_labelled_tree(scores.numpy())
            links.append(self.links(example.window, tree, confidences))
        return links

"""The loss of a batch's scores, and the links that they stand for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from parsers.common.neural.arcs import settle_other_nodes, unit_counts
from parsers.common.neural.window_parser import WindowExample
from parsers.common.transfer import send
from parsers.common.trees.decoding import best_heads
from parsers.common.trees.matrix_tree import FORBIDDEN, log_partition, log_sum, marginals
from parsers.one_pass.pair_network import ArcScores
from parsers.one_pass.settings import OnePassSettings

# The main loss is content with one of several gold links, so their labels get a loss of their own.
_SHARED_LABEL_WEIGHT = 0.5


class Choice(NamedTuple):
    """A link between two nodes of a window, with its unscaled probability."""

    head: int
    node: int
    label: int
    probability: float


def gold_mask(batch: Sequence[WindowExample], like: Tensor) -> Tensor:
    """True at each gold [example, head, dependent, label]."""
    gold = np.zeros(like.shape, dtype=bool)
    for index, example in enumerate(batch):
        for target in example.targets:
            labels = slice(1, None) if target.label is None else target.label
            gold[index, target.head, target.dependent, labels] = True
    return send(gold, like.device)


def parent_loss(
    labelled: Tensor,
    gold: Tensor,
    batch: Sequence[WindowExample],
    tree: bool,
    backward: bool | None = None,
) -> Tensor:
    """Minus the log-probability that every unit takes one of its gold links."""
    taught = [[target.dependent for target in example.targets] for example in batch]

    def log_total(scores: Tensor) -> Tensor:
        arcs = log_sum(settle_other_nodes(scores, taught), dim=3)
        totals = log_partition(arcs, unit_counts(batch), backward) if tree else log_sum(arcs, dim=1)
        return totals.sum()

    return log_total(labelled) - log_total(labelled.masked_fill(~gold, FORBIDDEN))


def shared_parent_loss(scores: ArcScores, gold: Tensor) -> Tensor:
    """For telling which candidates are one of several parents, and for their labels."""
    is_parent = gold.any(dim=3)
    parents = is_parent.sum(dim=1, keepdim=True)
    is_shared, is_taught = is_parent & (parents > 1), scores.shared.isfinite() & (parents > 0)
    # Masks, because indexing by them would make the host wait for a GPU.
    odds = scores.shared.masked_fill(~is_taught, 0.0)
    loss = binary_cross_entropy_with_logits(
        odds, is_shared.float(), weight=is_taught.float(), reduction="sum"
    )
    labels = scores.labelled.masked_fill(~is_shared[..., None], 0.0).log_softmax(dim=3)
    right = labels.masked_fill(is_shared[..., None] & ~gold, FORBIDDEN).logsumexp(dim=3)
    return loss - _SHARED_LABEL_WEIGHT * (right * is_shared).sum()


def average(members: Sequence[ArcScores]) -> ArcScores:
    """The mean in log space: a link needs the support of every member."""
    return ArcScores(*(torch.stack(tables).mean(dim=0) for tables in zip(*members, strict=True)))


def choose(
    scores: ArcScores, batch: Sequence[WindowExample], settings: OnePassSettings
) -> list[list[Choice]]:
    """Each dependent's best link, and further ones that are likely enough to raise the F1."""
    asked = [list(map(example.window.node, example.window.dependents)) for example in batch]
    table = settle_other_nodes(scores.labelled.cpu(), asked)
    arcs, (best, labels) = log_sum(table, dim=3), table.max(dim=3)
    chances = marginals(arcs, unit_counts(batch)) if settings.tree else arcs.softmax(dim=1)
    shared = scores.shared.cpu().sigmoid() * settings.second_parents
    is_further = (shared * (best - arcs).exp() > settings.second_threshold).triu(1).numpy()
    gains = (best if settings.joint_labels else arcs).numpy()
    probabilities, best_labels = torch.maximum(chances, shared).numpy(), labels.numpy()
    choices: list[list[Choice]] = []
    for index, example in enumerate(batch):
        own = gains[index, : len(example.window) + 1, : len(example.window) + 1]
        firsts = best_heads(own) if settings.tree else own[:, 1:].argmax(axis=0).tolist()
        choices.append([])
        for node in asked[index]:
            further = is_further[index, :, node].nonzero()[0].tolist()
            heads = dict.fromkeys([firsts[node - 1], *further]) if firsts[node - 1] else {}
            for head in filter(None, heads):
                place = index, head, node
                label, probability = int(best_labels[place]), float(probabilities[place])
                choices[-1].append(Choice(head, node, label, probability))
    return choices

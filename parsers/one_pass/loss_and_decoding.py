"""The losses of `one-pass`, and the decoding of its scores into links."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from parsers.common.neural.arcs import ArcBatch
from parsers.common.trees.decoding import best_heads
from parsers.common.trees.matrix_tree import FORBIDDEN, log_partition, log_sum, marginals
from parsers.one_pass.pair_network import ArcScores
from parsers.one_pass.settings import OnePassSettings

# `parent_loss` needs only one of a unit's gold links, so their labels get a separate loss.
_SHARED_LABEL_WEIGHT = 0.5


class Choice(NamedTuple):
    """A link between two nodes of a window, with its probability before calibration."""

    head: int
    node: int
    label: int
    probability: float


def parent_loss(
    labelled: Tensor, gold: Tensor, batch: ArcBatch, tree: bool, backward: bool
) -> Tensor:
    """Return minus the log-probability that every unit takes one of its gold links."""

    def log_z(scores: Tensor) -> Tensor:
        arcs = log_sum(batch.for_loss(scores), dim=3)
        totals = log_partition(arcs, batch.lengths, backward) if tree else log_sum(arcs, dim=1)
        return totals.sum()

    return log_z(labelled) - log_z(labelled.masked_fill(~gold, FORBIDDEN))


def shared_parent_loss(scores: ArcScores, gold: Tensor) -> Tensor:
    """Return the loss for recognising the parents of a unit that has several, and their labels."""
    is_parent = gold.any(dim=3)
    parents = is_parent.sum(dim=1, keepdim=True)
    is_shared, is_taught = is_parent & (parents > 1), scores.shared.isfinite() & (parents > 0)
    # The masks fill and multiply, because indexing by a mask makes the CPU wait for the GPU.
    odds = scores.shared.masked_fill(~is_taught, 0.0)
    loss = binary_cross_entropy_with_logits(
        odds, is_shared.float(), weight=is_taught.float(), reduction="sum"
    )
    labels = scores.labelled.masked_fill(~is_shared[..., None], 0.0).log_softmax(dim=3)
    right = labels.masked_fill(is_shared[..., None] & ~gold, FORBIDDEN).logsumexp(dim=3)
    return loss - _SHARED_LABEL_WEIGHT * (right * is_shared).sum()


def average(members: Sequence[ArcScores]) -> ArcScores:
    """Average the ensemble members in log space, so that a link needs the support of each."""
    return ArcScores(*(torch.stack(tables).mean(dim=0) for tables in zip(*members, strict=True)))


def choose(scores: ArcScores, batch: ArcBatch, settings: OnePassSettings) -> list[list[Choice]]:
    """Choose each dependent's best link, and any further ones above `second_threshold`."""
    table = batch.for_decoding(scores.labelled.cpu())
    arcs, (best, labels) = log_sum(table, dim=3), table.max(dim=3)
    as_parent = marginals(arcs, batch.lengths) if settings.tree else arcs.softmax(dim=1)
    shared = scores.shared.cpu().sigmoid() if settings.second_parents else torch.zeros_like(arcs)
    is_further = (shared * (best - arcs).exp() > settings.second_threshold).triu(1).numpy()
    probabilities, best_labels = torch.maximum(as_parent, shared).numpy(), labels.numpy()
    choices: list[list[Choice]] = []
    for index, gains in enumerate(batch.unpadded(best if settings.joint_labels else arcs)):
        parents = best_heads(gains.numpy()) if settings.tree else gains[:, 1:].argmax(0).tolist()
        choices.append([])
        for node, parent in enumerate(parents, 1):
            further = is_further[index, :, node].nonzero()[0].tolist()
            # A node that is attached to the root, as those of the overlap are, gets no link.
            for head in filter(None, dict.fromkeys([parent, *further]) if parent else ()):
                place = index, head, node
                label, probability = int(best_labels[place]), float(probabilities[place])
                choices[-1].append(Choice(head, node, label, probability))
    return choices

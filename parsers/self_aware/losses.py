"""The losses of a group of windows. A mean over a window's pairs counts once per decision."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from parsers.common.neural.layers import pad_squares, summed_cross_entropy
from parsers.common.transfer import indices, send
from parsers.self_aware.network import UNLABELLED, GraphExample, Group


def parsing_loss(group: Group, none_weight: float) -> Tensor:
    """The loss on the gold links, on their labels, and on "none" for the other candidates."""
    links, relations, _ = group.scores
    gold = [
        (row, target) for row, example in enumerate(group.examples) for target in example.targets
    ]
    arcs = [(row, target.dependent, target.head) for row, target in gold]
    rows, nodes, heads = indices(arcs, links.device).view(-1, 3).T
    loss = summed_cross_entropy(links[rows, nodes], [target.head for _, target in gold])
    labels = [target.label for _, target in gold]
    loss = loss + summed_cross_entropy(relations[rows, nodes, heads], labels)
    weights = send(pad_squares(list(map(_unlinked_weights, group.examples))), links.device)
    return loss - none_weight * (weights * relations.log_softmax(dim=3)[..., 0]).sum()


def recognition_loss(group: Group, classifier: nn.Module) -> Tensor:
    """The loss on each pair's relation, predicted from the edges of all rounds but the last."""
    early = torch.stack(group.scores.edges[:-1])
    gold = send(
        pad_squares([example.gold for example in group.examples]).clamp(min=0), early.device
    )
    weights = send(pad_squares(list(map(_pair_weights, group.examples))), early.device)
    wanted = gold.flatten().repeat(len(early))
    losses = cross_entropy(classifier(early).flatten(0, 3), wanted, reduction="none")
    return (weights.flatten() * losses.view(len(early), -1)).sum() / len(early)


def distillation_loss(group: Group, layers: nn.ModuleList) -> Tensor:
    """Squared error to the teacher's edges, summed over the rounds."""
    rounds, examples = group.scores.edges, group.examples
    taught = [
        example.teacher_edges.movedim(0, 2)
        for example in examples
        if example.teacher_edges is not None
    ]
    wanted = send(pad_squares(taught), rounds[0].device).float()
    student = torch.stack(
        [layer(edges) for layer, edges in zip(layers, rounds, strict=True)], dim=3
    )
    weights = [
        torch.full(example.gold.shape, example.decisions / example.gold.numel())
        for example in examples
    ]
    errors = (student - wanted).square().mean(dim=4).sum(dim=3)
    return (send(pad_squares(weights), student.device) * errors).sum()


def _unlinked_weights(example: GraphExample) -> Tensor:
    unlinked = (example.gold == 0).tril(-1)
    unlinked[
        [target.dependent for target in example.targets],
        [target.head for target in example.targets],
    ] = False
    return example.decisions * unlinked / unlinked.sum().clamp(min=1)


def _pair_weights(example: GraphExample) -> Tensor:
    weights = torch.where(example.gold == 0, 1 / len(example.window), example.gold != UNLABELLED)
    weights[0] = weights[:, 0] = 0
    return example.decisions * weights / weights.sum()

"""The matrix-tree theorem: the total weight of all spanning trees, and each arc's share of it."""

import torch
from torch import Tensor

from parsers.common.transfer import send

FORBIDDEN = float("-inf")


def log_sum(scores: Tensor, dim: int) -> Tensor:
    """`logsumexp` whose gradient is 0, not NaN, where every term is forbidden."""
    empty = scores.isneginf().all(dim, keepdim=True)
    total = scores.masked_fill(empty, 0.0).logsumexp(dim, keepdim=True)
    return total.masked_fill(empty, FORBIDDEN).squeeze(dim)


def full_precision(scores: Tensor) -> Tensor:
    """The scores in float64, which autocast leaves alone. MPS lacks it, so the CPU steps in."""
    return (scores.cpu() if scores.device.type == "mps" else scores).double()


def log_partition(scores: Tensor, lengths: Tensor, backward: bool | None = None) -> Tensor:
    """log Z of each item of a padded batch [batch, head, dependent], in float64.

    `lengths` counts units, without the root. The diagonal, the root's column and the padding
    may hold anything. An item that allows no tree gets minus infinity. `backward` says whether
    any arc may point backward; None looks at the scores, which on a GPU makes the host wait.
    """
    arcs = _mask_padding(full_precision(scores), lengths)
    if backward is None:
        backward = bool((~arcs.isneginf()).tril(-1).any())
    return _by_elimination(arcs) if backward else _by_determinant(arcs)


def marginals(scores: Tensor, lengths: Tensor) -> Tensor:
    """The probability that each arc is in the tree: the gradient of log Z."""
    with torch.inference_mode(False), torch.enable_grad():
        arcs = full_precision(scores.detach()).clone().requires_grad_()
        return torch.autograd.grad(log_partition(arcs, lengths.clone()).sum(), arcs)[0]


def _mask_padding(scores: Tensor, lengths: Tensor) -> Tensor:
    """Hang each padding node from the root with weight 1: an identity block in the Laplacian."""
    nodes = torch.arange(scores.shape[-1], device=scores.device)
    real = nodes <= send(lengths, scores.device)[:, None]
    allowed = real[:, :, None] & real[:, None, :] & (nodes[:, None] != nodes) & (nodes > 0)
    root_to_padding = (nodes == 0)[:, None] & ~real[:, None, :]
    return scores.masked_fill(~allowed, FORBIDDEN).masked_fill(root_to_padding, 0.0)


def _by_determinant(arcs: Tensor) -> Tensor:
    """Compute log Z as a determinant: exact for forward arcs, whose Laplacian is triangular."""
    columns = arcs[:, :, 1:]
    shift = columns.detach().amax(dim=1, keepdim=True).nan_to_num(neginf=0.0)
    weights = (columns - shift).exp()
    laplacian = torch.diag_embed(weights.sum(dim=1)) - weights[:, 1:, :]
    log_determinant: Tensor = torch.linalg.slogdet(laplacian).logabsdet
    return log_determinant + shift.sum(dim=(1, 2))


def _by_elimination(arcs: Tensor) -> Tensor:
    """Compute the same determinant one node at a time, without subtraction.

    A strong cycle makes the Laplacian singular to any float's precision; this stays exact.
    """
    total = arcs.new_zeros(len(arcs))
    for node in range(arcs.shape[-1] - 1, 0, -1):
        incoming, outgoing = arcs[:, :node, node], arcs[:, node, :node]
        degree = log_sum(incoming, dim=1)
        total = total + degree
        share = incoming - degree.masked_fill(degree.isneginf(), 0.0)[:, None]
        through_node = share[:, :, None] + outgoing[:, None, :]
        arcs = log_sum(torch.stack([arcs[:, :node, :node], through_node]), dim=0)
    return total

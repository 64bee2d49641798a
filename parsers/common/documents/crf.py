"""A linear-chain CRF over outside, begin and inside tags."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from parsers.common.documents.tags import INSIDE, OUTSIDE
from parsers.common.transfer import indices, send

_TAGS, _FORBIDDEN = 3, -1e4


class CRF(nn.Module):
    """A CRF in which any tag may come first, because a window may begin inside a connective."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(_TAGS, _TAGS))

    @property
    def transitions(self) -> Tensor:
        """The transition scores, as [previous tag, next tag]."""
        penalty = torch.zeros(_TAGS, _TAGS)
        penalty[OUTSIDE, INSIDE] = _FORBIDDEN
        return self.weights + send(penalty, self.weights.device)

    def summed_loss(self, scores: Tensor, gold: Sequence[Sequence[int]]) -> Tensor:
        """The negative log-likelihood of sequences whose [word, tag] scores lie end to end."""
        transitions, lengths = self.transitions, list(map(len, gold))
        device = scores.device
        padded = pad_sequence(list(scores.split(lengths)))
        is_real = torch.arange(1, len(padded))[:, None] < torch.tensor(lengths)
        # Each step is a matrix in log space. Padding, up to a power of two, is the identity.
        identity = send(_FORBIDDEN * (1 - torch.eye(_TAGS)), device)
        steps = transitions + padded[1:, :, None]
        steps = torch.where(send(is_real, device)[..., None, None], steps, identity)
        missing = 2 ** len(steps).bit_length() - len(steps)
        steps = torch.cat([steps, identity.expand(missing, len(gold), -1, -1)])
        # Multiplying neighbours takes log(length) calls, where the forward algorithm takes length.
        while len(steps) > 1:
            steps = (steps[::2, ..., None] + steps[1::2, :, None]).logsumexp(dim=3)
        total = (padded[0, :, :, None] + steps[0]).logsumexp(dim=(1, 2)).sum()
        wanted = indices([tag for sequence in gold for tag in sequence], device)
        before, after = (
            indices([tag for sequence in gold for tag in sequence[part]], device)
            for part in (slice(-1), slice(1, None))
        )
        return total - scores.gather(1, wanted[:, None]).sum() - transitions[before, after].sum()

    def best_tags(self, scores: Tensor) -> list[int]:
        """Viterbi's path through one sequence's [word, tag] scores."""
        transitions, emitted = (
            tensor.detach().cpu().double().numpy() for tensor in (self.transitions, scores)
        )
        totals, pointers = emitted[0], []
        for row in emitted[1:]:
            paths = totals[:, None] + transitions
            pointers.append(paths.argmax(axis=0))
            totals = paths.max(axis=0) + row
        path = [int(totals.argmax())]
        for previous in reversed(pointers):
            path.append(int(previous[path[-1]]))
        return path[::-1]

"""A linear-chain CRF over outside, begin and inside tags."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from parsers.disrpt.tags import INSIDE, OUTSIDE

_TAGS, _FORBIDDEN = 3, -1e4


class CRF(nn.Module):
    """Any tag may come first, because a window may begin inside a connective."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(_TAGS, _TAGS))

    @property
    def transitions(self) -> Tensor:
        """[previous, next]"""
        penalty = torch.zeros_like(self.weights)
        penalty[OUTSIDE, INSIDE] = _FORBIDDEN
        return self.weights + penalty

    def summed_loss(self, scores: Tensor, gold: Sequence[Sequence[int]]) -> Tensor:
        """The negative log-likelihood of sequences whose [word, tag] scores lie end to end."""
        transitions, lengths = self.transitions, list(map(len, gold))
        padded = pad_sequence(list(scores.split(lengths)))
        ends = torch.tensor(lengths, device=scores.device)[:, None]
        totals = padded[0]
        for step, emitted in enumerate(padded.unbind()[1:], 1):
            longer = (totals[:, :, None] + transitions).logsumexp(dim=1) + emitted
            totals = torch.where(step < ends, longer, totals)
        wanted = [tag for sequence in gold for tag in sequence]
        before, after = (
            [t for one in gold for t in one[part]] for part in (slice(-1), slice(1, None))
        )
        reached = scores[range(len(wanted)), wanted].sum() + transitions[before, after].sum()
        return totals.logsumexp(dim=1).sum() - reached

    def best_tags(self, scores: Tensor) -> list[int]:
        """Viterbi's path through one sequence's [word, tag] scores."""
        transitions, emitted = (
            t.detach().cpu().double().numpy() for t in (self.transitions, scores)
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

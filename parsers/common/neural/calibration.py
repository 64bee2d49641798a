"""Confidences that mean what they say: of the links at 0.8, about 80% are in the gold graph."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from benchmark import Dialogue, Link

BINS = 10
#: Fewer links than this, right or wrong, would fit noise.
MIN_LINKS = 20
_EDGE = 1e-6


class Calibration(nn.Module):
    """Platt scaling: a line through the log-odds. It changes nothing until it is fitted."""

    line: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("line", torch.tensor([1.0, 0.0]))

    def forward(self, probabilities: Tensor) -> Tensor:
        slope, intercept = self.line.tolist()
        return torch.sigmoid(slope * probabilities.logit(_EDGE) + intercept)

    def fit(self, gold: Sequence[Dialogue], found: Sequence[Sequence[Link]]) -> dict[str, float]:
        """Fit to links with unscaled confidences. Returns their error before and after."""
        confidences, right = [], []
        for dialogue, links in zip(gold, found, strict=True):
            pairs = {(link.head, link.dependent) for link in dialogue.links}
            confidences += [link.confidence for link in links]
            right += [(link.head, link.dependent) in pairs for link in links]
        if not right:
            return {}
        raw = torch.tensor(confidences)
        if min(right.count(True), right.count(False)) >= MIN_LINKS:
            from sklearn.linear_model import LogisticRegression  # slow, and only training needs it

            model = LogisticRegression().fit(raw.logit(_EDGE)[:, None].numpy(), right)
            self.line.copy_(torch.tensor([model.coef_.item(), model.intercept_.item()]))
        errors = {"unscaled": raw, "scaled": self(raw)}
        return {name: round(calibration_error(c.numpy(), right), 2) for name, c in errors.items()}


def calibration_error(confidences: ArrayLike, right: ArrayLike) -> float:
    """Expected calibration error in percent, over bins of equal width."""
    stated = np.asarray(confidences, dtype=np.float64)
    bins = np.minimum((stated * BINS).astype(int), BINS - 1)
    gaps = np.bincount(bins, weights=stated - np.asarray(right, dtype=np.float64))
    return float(100 * np.abs(gaps).sum() / len(stated))

"""Calibration of confidences: of the links at 0.8, about 80% should be in the gold graph."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from benchmark import Dialogue, Link

BINS = 10


def outcomes(
    gold: Sequence[Dialogue], found: Sequence[Sequence[Link]]
) -> tuple[list[float], list[bool]]:
    """For each link that was found: its confidence, and whether the gold graph has it."""
    confidences, right = [], []
    for dialogue, links in zip(gold, found, strict=True):
        pairs = {(link.head, link.dependent) for link in dialogue.links}
        confidences += [link.confidence or 0.0 for link in links]
        right += [(link.head, link.dependent) in pairs for link in links]
    return confidences, right


def platt_line(log_odds: ArrayLike, right: Sequence[bool]) -> tuple[float, float]:
    """The slope and the intercept that turn these log-odds into calibrated ones."""
    from sklearn.linear_model import LogisticRegression  # slow, and only training needs it

    model = LogisticRegression().fit(np.asarray(log_odds)[:, None], right)
    return model.coef_.item(), model.intercept_.item()


def calibration_error(confidences: ArrayLike, right: ArrayLike) -> float:
    """Expected calibration error in percent, over bins of equal width."""
    stated = np.asarray(confidences, dtype=np.float64)
    bins = np.minimum((stated * BINS).astype(int), BINS - 1)
    gaps = np.bincount(bins, weights=stated - np.asarray(right, dtype=np.float64))
    return float(100 * np.abs(gaps).sum() / len(stated))

"""Calibration as a part of a network, so that it is saved with the weights."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from benchmark import Dialogue, Link
from parsers.common.calibration import calibration_error, outcomes, platt_line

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
        confidences, right = outcomes(gold, found)
        if not right:
            return {}
        raw = torch.tensor(confidences)
        if min(right.count(True), right.count(False)) >= MIN_LINKS:
            self.line.copy_(torch.tensor(platt_line(raw.logit(_EDGE).numpy(), right)))
        errors = {"unscaled": raw, "scaled": self(raw)}
        return {name: round(calibration_error(c.numpy(), right), 2) for name, c in errors.items()}

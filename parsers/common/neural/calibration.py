"""Confidence calibration as a network layer, so that it is saved with the weights."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from benchmark import Dialogue, Link
from parsers.common.calibration import calibration_error, outcomes, platt_line

#: Fitting needs this many right links and this many wrong ones, or it would fit noise.
MIN_LINKS = 20
_EDGE = 1e-6


class Calibration(nn.Module):
    """Applies Platt scaling, a linear map of the log-odds. Until fitted, it is the identity."""

    line: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("line", torch.tensor([1.0, 0.0]))

    def forward(self, probabilities: Tensor) -> Tensor:
        slope, intercept = self.line.tolist()
        return torch.sigmoid(slope * probabilities.logit(_EDGE) + intercept)

    def fit(
        self, gold: Sequence[Dialogue], predicted: Sequence[Sequence[Link]]
    ) -> dict[str, float]:
        """Fit to links with unscaled confidences. Return the calibration error before and after."""
        confidences, right = outcomes(gold, predicted)
        if not right:
            return {}
        raw = torch.tensor(confidences)
        if min(right.count(True), right.count(False)) >= MIN_LINKS:
            self.line.copy_(torch.tensor(platt_line(raw.logit(_EDGE).numpy(), right)))
        stages = {"unscaled": raw.numpy(), "scaled": self(raw).numpy()}
        return {name: round(calibration_error(stages[name], right), 2) for name in stages}

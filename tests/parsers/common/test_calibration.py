import numpy as np
import pytest
import torch
from sklearn.calibration import calibration_curve

from benchmark import Link
from parsers.common.calibration import calibration_error
from parsers.one_pass.network import Calibration
from tests.helpers import dialogue


def overconfident(count):
    """Stated log-odds that are twice the true ones."""
    rng = np.random.default_rng(0)
    odds = rng.normal(0.5, 1.5, count)
    return 1 / (1 + np.exp(-2 * odds)), rng.random(count) < 1 / (1 + np.exp(-odds))


def fit(stated, right):
    gold = [dialogue(2, [(0, 1, "A")] if is_right else []) for is_right in right]
    calibration = Calibration()
    return calibration, calibration.fit(gold, [[Link(0, 1, "B", float(p))] for p in stated])


def test_the_error_equals_scikit_learns_bins():
    stated, right = overconfident(500)
    observed, means = calibration_curve(right, stated, n_bins=10)
    shares = np.histogram(stated, bins=10, range=(0, 1))[0] / len(stated)
    assert calibration_error(stated, right) == pytest.approx(100 * shares @ abs(observed - means))
    assert calibration_error([1.0, 1.0], [True, False]) == 50


def test_scaling_recovers_the_true_odds():
    calibration, errors = fit(*overconfident(4000))
    assert calibration.line.tolist() == pytest.approx([0.5, 0], abs=0.08)
    assert errors["scaled"] < 3 < 8 < errors["unscaled"]


@pytest.mark.parametrize("count", [0, 10])
def test_too_few_links_change_nothing(count):
    calibration, errors = fit(*overconfident(count))
    assert calibration(torch.tensor([0.2, 0.9])).tolist() == pytest.approx([0.2, 0.9])
    assert errors.get("scaled") == errors.get("unscaled")

"""The paired test on simulated parsers: how often it errs, and which gaps it finds.

`pytest tests/scoring/test_false_alarms.py -s` prints the rates that docs/comparing.md gives.
"""

import numpy as np
import pytest

from benchmark.scoring import significance
from benchmark.scoring.metric import f1

TRIALS = 1000
#: Near a score of 50, so many points are one unit of log-odds, once the groups' spread is counted.
POINTS = 23
#: Groups and their mean number of links, as in STAC's test split and in its folds.
TEST_SPLIT, GAMES, FOLDS = (111, 11), (41, 300), 5


def trained(rng, ease, sizes, skills):
    """A model's counts for each row of `skills`. All models of a parser favour the same groups."""
    taste = rng.normal(0, 0.3 if sizes.mean() < 100 else 0.08, len(sizes))
    hits = rng.binomial(sizes, 1 / (1 + np.exp(-(ease + taste + skills / POINTS))))
    return np.stack([hits, np.broadcast_to(2 * sizes, hits.shape)], axis=2).astype(float)


def with_seeds(rng, gap, deviations, seeds, groups=TEST_SPLIT):
    sizes, ease = rng.geometric(1 / groups[1], groups[0]) + 1, rng.normal(0, 0.5, groups[0])
    return [
        trained(rng, ease, sizes, rng.normal(skill, deviation, (count, 1)))
        for skill, deviation, count in zip((gap, 0), deviations, seeds, strict=True)
    ]


def with_folds(rng, gap, deviations):
    sizes, ease = (
        rng.poisson(rng.gamma(3, GAMES[1] / 3, GAMES[0])) + 1,
        rng.normal(0, 0.3, GAMES[0]),
    )
    folds = np.arange(GAMES[0]) % FOLDS
    first, second = (
        trained(rng, ease, sizes, rng.normal(skill, deviation, FOLDS)[None, folds])
        for skill, deviation in zip((gap, 0), deviations, strict=True)
    )
    sums = (significance.grouped(system, folds)[0] for system in (first, second))
    return first, second, np.subtract(*map(f1, sums)).tolist()


def rate(simulate, *arguments, trials=TRIALS, p_value=None):
    rng = np.random.default_rng(1)
    p_value = p_value or (lambda *case: significance.paired_test(*case).p_value)
    p_values = np.array([p_value(*simulate(rng, *arguments)) for _ in range(trials)])
    found = float(np.mean(p_values < significance.LEVEL))
    print(f"\n{simulate.__name__}{arguments}: told apart in {found:.1%}")
    return found


@pytest.mark.parametrize(
    ("deviations", "seeds"),
    [((0.2, 0.2), (3, 3)), ((1.8, 1.8), (3, 3)), ((1.8, 0), (3, 1)), ((1.8, 1.8), (2, 2))],
    ids=str,
)
def test_equal_parsers_are_seldom_told_apart_with_seeds(deviations, seeds):
    assert rate(with_seeds, 0, deviations, seeds) <= 0.07


@pytest.mark.parametrize("deviations", [(0.2, 0.2), (1.8, 1.8), (1.8, 0)], ids=str)
def test_equal_parsers_are_seldom_told_apart_in_folds(deviations):
    assert rate(with_folds, 0, deviations) <= 0.07


def test_a_handful_of_uneven_documents_raises_no_more_alarms():
    assert rate(with_seeds, 0, (0, 0), (1, 1), (6, 300)) <= 0.07


def test_a_test_that_holds_the_models_fixed_fails_this_simulation():
    def fixed(first, second, fold_gaps):
        return significance.permutation_p_value(first, second, rounds=1000)

    assert rate(with_folds, 0, (1.8, 1.8), trials=300, p_value=fixed) > 0.12


def test_real_gaps_are_found():
    assert rate(with_seeds, 6, (0.7, 0.7), (3, 3), trials=300) > 0.8
    assert rate(with_folds, 6, (0.7, 0.7), trials=300) > 0.95
    with_three_seeds = rate(with_seeds, 3, (0.7, 0.7), (3, 3), trials=300)
    assert with_three_seeds < 0.65 < rate(with_folds, 3, (0.7, 0.7), trials=300)

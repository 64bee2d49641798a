"""Intervals and the paired test, against SciPy, exhaustive swaps and simulation."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmark.scoring import significance
from benchmark.scoring.metric import Tallies

STAC_DIALOGUES = 111


def simulate(rng, skills, dialogues=STAC_DIALOGUES):
    """Systems on one test set: a few long dialogues, and difficulty that all systems feel."""
    sizes = rng.geometric(0.1, dialogues) + 1
    ease = rng.normal(0, 0.7, dialogues)
    systems = []
    for seeds in skills:
        taste = rng.normal(0, 0.3, dialogues)  # the seeds of one parser err alike
        hits = [rng.binomial(sizes, 1 / (1 + np.exp(-skill - ease - taste))) for skill in seeds]
        extra = rng.binomial(sizes, 0.05)
        systems.append(np.array([np.stack([h, 2 * sizes + extra], 1) for h in hits], dtype=float))
    return systems


def f1(counts):
    return 200 * counts[:, 0].sum() / counts[:, 1].sum()


def test_the_interval_is_scipys():
    [system] = simulate(np.random.default_rng(0), [[0.2, 0.4]])
    expected = stats.bootstrap(
        [np.arange(STAC_DIALOGUES)],
        lambda picks: np.mean([f1(seed[picks]) for seed in system]),
        method="percentile",
        vectorized=False,
        random_state=0,
    ).confidence_interval
    assert significance.interval(system) == pytest.approx(tuple(expected), abs=0.3)


@pytest.mark.parametrize("seed", range(5))
def test_p_is_that_of_all_swaps(seed):
    a, b = simulate(np.random.default_rng(seed), [[0.6], [0.2]], dialogues=9)
    gaps = [
        abs(f1(np.where(swap, b[0], a[0])) - f1(np.where(swap, a[0], b[0])))
        for swap in np.array(list(itertools.product([False, True], repeat=9)))[:, :, None]
    ]
    exact = np.mean(np.array(gaps) >= gaps[0] - 1e-9)
    assert significance.permutation_p_value(a, b) == pytest.approx(exact, abs=0.015)


@pytest.mark.parametrize("seeds", [(1, 1), (3, 1)], ids=str)
def test_equal_parsers_are_told_apart_one_time_in_twenty(seeds):
    rng = np.random.default_rng(1)
    p_values = [
        significance.permutation_p_value(*simulate(rng, [[0.3] * n for n in seeds]), rounds=1000)
        for _ in range(2000)
    ]
    rate = np.mean(np.array(p_values) < significance.LEVEL)
    print(f"false positives with {seeds} seeds: {rate:.1%}")
    assert 0.035 < rate < 0.065


def test_a_real_gap_is_found():
    rng = np.random.default_rng(2)
    found = [
        significance.permutation_p_value(*simulate(rng, [[0.7], [0.3]])) < 0.05 for _ in range(50)
    ]
    assert sum(found) >= 45


def test_intervals_cover_the_true_score():
    rng = np.random.default_rng(3)
    truth = f1(simulate(rng, [[0.3]], dialogues=400_000)[0][0])
    intervals = [significance.interval(*simulate(rng, [[0.3]])) for _ in range(1000)]
    coverage = np.mean([low <= truth <= high for low, high in intervals])
    print(f"coverage: {coverage:.1%}")
    assert 0.92 < coverage < 0.97


def test_the_seed_decides_the_draws_and_the_order_of_systems_does_not():
    a, b = simulate(np.random.default_rng(4), [[0.35], [0.3]])
    p = significance.permutation_p_value(a, b, seed=7)
    assert (
        p
        == significance.permutation_p_value(b, a, seed=7)
        != significance.permutation_p_value(a, b, 8)
    )
    assert significance.permutation_p_value(a, a) == 1
    assert significance.paired_test(a, a) == (None, 1)


def test_where_only_seeds_vary_the_test_is_welchs():
    first, second = [60, 62, 67], [50, 51, 53, 58]
    a, b = (np.array([[[hits, 200.0]] * 30 for hits in seeds]) for seeds in (first, second))
    expected = stats.ttest_ind(first, second, equal_var=False)
    found = significance.paired_test(a, b)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))


def test_where_folds_vary_most_the_test_is_the_paired_t():
    gaps = [1, 7, -2, 5, 4]
    a = np.array([[[50 + gap, 200.0] for gap in gaps for _ in range(20)]])
    expected = stats.ttest_1samp(gaps, 0)
    found = significance.paired_test(a, np.full((1, 100, 2), [50, 200.0]), gaps)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()))


def test_grouping_undoes_the_false_certainty_of_repeats():
    [system] = simulate(np.random.default_rng(5), [[0.3, 0.3]])
    fourfold = np.tile(system, (1, 4, 1))
    assert np.ptp(significance.interval(fourfold)) < 0.6 * np.ptp(significance.interval(system))
    regrouped = significance.grouped(fourfold, [*range(STAC_DIALOGUES)] * 4)
    assert significance.interval(regrouped) == pytest.approx(significance.interval(system))


def test_examples_with_nothing_to_count():
    system = significance.as_system([Tallies(hits=[0, 2], gold=[0, 2], predicted=[0, 2])])
    assert significance.interval(system) == (0, 100)


@given(st.lists(st.floats(0, 1), max_size=6), st.floats(0.001, 0.999))
def test_holm_rejects_what_the_step_down_procedure_rejects(p_values, level):
    rejected = []
    for rank, value in enumerate(sorted(p_values)):
        if value * (len(p_values) - rank) > level:
            break
        rejected.append(value)
    adjusted = zip(p_values, significance.holm(p_values), strict=True)
    assert sorted(value for value, corrected in adjusted if corrected <= level) == rejected

"""How far a score, or a difference between two, may be due to chance: intervals and a paired test.

A system is an array [seed, example, statistic]. Its score is the `formula` of each seed's sums,
averaged over the seeds.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from benchmark.scoring.metric import Array, Formula, Tallies, f1

Interval = tuple[float, float]

LEVEL = 0.05
RESAMPLES = 2_000
PERMUTATIONS = 10_000
DEFAULT_SEED = 1
_BLOCK = 250
#: A smaller variance is only rounding error.
_NO_VARIANCE = 1e-12
#: Draws for more examples than this are not kept between calls.
_CACHED_EXAMPLES = 2_000


class PairedTest(NamedTuple):
    """The 95% interval of a difference, or None if nothing varies, and its two-sided p-value."""

    interval: Interval | None
    p_value: float


class _Variance(NamedTuple):
    """An estimate of how far chance moves a difference, with its degrees of freedom."""

    value: float
    freedom: float


def as_system(seeds: Sequence[Tallies]) -> Array:
    """One metric's tallies for each seed, as an array [seed, example, statistic]."""
    columns = [list(tallies.columns.values()) for tallies in seeds]
    return np.array(columns, dtype=np.float64).transpose(0, 2, 1)


def grouped(system: Array, groups: Sequence[int]) -> Array:
    """The system with each group's examples summed, so that they are resampled together."""
    names, places = np.unique(groups, return_inverse=True)
    sums = np.zeros((len(system), len(names), system.shape[2]))
    np.add.at(sums.swapaxes(0, 1), places, system.swapaxes(0, 1))
    return sums


def interval(system: Array, formula: Formula = f1) -> Interval | None:
    """The 95% percentile bootstrap interval of the score."""
    return _middle(_resampled(system, DEFAULT_SEED, formula))


def mean_interval(corpora: Sequence[Array], formula: Formula = f1) -> Interval | None:
    """The 95% bootstrap interval of a system's mean over corpora, each resampled on its own."""
    scores = [
        _resampled(system, seed, formula) for seed, system in enumerate(corpora, DEFAULT_SEED)
    ]
    return _middle(np.mean(scores, axis=0))


def paired_test(
    first: Array,
    second: Array,
    fold_gaps: Sequence[float] = (),
    seed: int = DEFAULT_SEED,
    formula: Formula = f1,
) -> PairedTest:
    """Student's t for `first` minus `second`, against chance in the examples and in training.

    The variance of the paired bootstrap and each system's variance between seeds add up. In a
    cross-validation, `fold_gaps` has the difference in each fold. Their variance covers both
    kinds of chance, but rests on few values, so the wider of the two estimates counts.
    """
    from scipy.special import stdtr, stdtrit  # slow to import, and most commands test nothing

    scores = [formula(system.sum(axis=1)) for system in (first, second)]
    gap = float(scores[0].mean() - scores[1].mean())
    sources = [_over_examples(first, second, seed, formula), *map(_of_mean, scores)]
    estimates = [_satterthwaite(sources), _of_mean(np.array(fold_gaps))]
    # Student's t errs with a handful of uneven examples, for which the permutation test is exact.
    p_value, margin = permutation_p_value(first, second, seed, formula=formula), 0.0
    for variance, freedom in estimates:
        if variance > _NO_VARIANCE:
            error = math.sqrt(variance)
            p_value = max(p_value, 2 * float(stdtr(freedom, -abs(gap) / error)))
            margin = max(margin, error * float(stdtrit(freedom, 1 - LEVEL / 2)))
    return PairedTest((gap - margin, gap + margin) if margin else None, p_value)


def permutation_p_value(
    first: Array,
    second: Array,
    seed: int = DEFAULT_SEED,
    rounds: int = PERMUTATIONS,
    formula: Formula = f1,
) -> float:
    """The two-sided p-value: how often swapping systems on random examples gives as large a gap."""
    ours, theirs = first.mean(axis=0), second.mean(axis=0)
    our_total, their_total = ours.sum(axis=0), theirs.sum(axis=0)
    observed = abs(formula(our_total) - formula(their_total))
    as_large = 0
    for swaps in _draws(_swaps, len(ours), rounds, seed):
        moved = swaps @ (theirs - ours)
        gaps = abs(formula(our_total + moved) - formula(their_total - moved))
        as_large += int((gaps >= observed - 1e-9).sum())
    # The observed split counts as one of the permutations, so p is never too small.
    return (as_large + 1) / (rounds + 1)


def _over_examples(first: Array, second: Array, seed: int, formula: Formula) -> _Variance:
    count = first.shape[1]
    if count < 2:
        return _Variance(0.0, 1)
    gaps = _resampled(first, seed, formula) - _resampled(second, seed, formula)
    return _Variance(float(gaps.var()) * count / (count - 1), count - 1)


def _of_mean(values: Array) -> _Variance:
    """The variance of these values' mean. One value alone shows none."""
    if len(values) < 2:
        return _Variance(0.0, 1)
    return _Variance(float(values.var(ddof=1)) / len(values), len(values) - 1)


def _satterthwaite(sources: Sequence[_Variance]) -> _Variance:
    """The sum of independent variances, with Satterthwaite's degrees of freedom."""
    total = sum(source.value for source in sources)
    spread = sum(source.value**2 / source.freedom for source in sources)
    return _Variance(total, total**2 / spread if spread else 1)


def _resampled(system: Array, seed: int, formula: Formula) -> Array:
    blocks = _draws(_repeats, system.shape[1], RESAMPLES, seed)
    return np.concatenate([formula(repeats @ system).mean(axis=0) for repeats in blocks])


def _middle(values: Array) -> Interval | None:
    """The middle 95% of the values; None if they do not vary, as with too few kinds of example."""
    low, high = np.quantile(values, [LEVEL / 2, 1 - LEVEL / 2])
    return (float(low), float(high)) if high - low > 1e-6 else None


_Draw = Callable[[np.random.RandomState, int, int], Array]


def _repeats(random: np.random.RandomState, rounds: int, examples: int) -> Array:
    picks = random.randint(examples, size=(rounds, examples), dtype=np.int32)
    return np.array([np.bincount(row, minlength=examples) for row in picks], dtype=np.float64)


def _swaps(random: np.random.RandomState, rounds: int, examples: int) -> Array:
    return random.randint(2, size=(rounds, examples), dtype=np.int32).astype(np.float64)


def _draws(draw: _Draw, examples: int, rounds: int, seed: int) -> Iterator[Array]:
    source = _kept_blocks if examples <= _CACHED_EXAMPLES else _blocks
    return iter(source(draw, examples, rounds, seed))


def _blocks(draw: _Draw, examples: int, rounds: int, seed: int) -> Iterator[Array]:
    # NumPy promises never to change this generator's stream, so published pages stay as they are.
    random = np.random.RandomState(seed)
    for start in range(0, rounds, _BLOCK):
        yield draw(random, min(_BLOCK, rounds - start), examples)


@lru_cache(maxsize=4)
def _kept_blocks(draw: _Draw, examples: int, rounds: int, seed: int) -> list[Array]:
    return list(_blocks(draw, examples, rounds, seed))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction: the p-values of several tests, adjusted so that each meets LEVEL alone."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - rank) * p_values[place])
        adjusted[place] = min(highest, 1.0)
    return adjusted

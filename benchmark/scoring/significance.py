"""How far a score depends on which examples are in the test set: intervals and a paired test.

A system is an array [seed, example, (hits, gold + predicted)], and its score is the mean over
seeds of the micro F1. The trained models count as fixed.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from benchmark.scoring.analysis import Tallies

Array = NDArray[np.float64]
Interval = tuple[float, float]

LEVEL = 0.05
RESAMPLES = 2_000
PERMUTATIONS = 10_000
DEFAULT_SEED = 1
_BLOCK = 250
#: Draws for more examples than this are not kept between calls.
_CACHED_EXAMPLES = 2_000


def as_system(seeds: Sequence[Tallies]) -> Array:
    """The array of one metric's tallies."""
    columns = [(one.hits, np.add(one.gold, one.predicted)) for one in seeds]
    return np.array(columns, dtype=np.float64).transpose(0, 2, 1)


def grouped(system: Array, groups: Sequence[int]) -> Array:
    """With each group of examples added up to one, so that they are resampled together."""
    names, places = np.unique(groups, return_inverse=True)
    sums = np.zeros((len(system), len(names), 2))
    np.add.at(sums.swapaxes(0, 1), places, system.swapaxes(0, 1))
    return sums


def interval(system: Array, seed: int = DEFAULT_SEED) -> Interval:
    """The 95% percentile bootstrap interval of the score."""
    return _middle(_resampled_scores(system, seed))


def mean_interval(corpora: Sequence[Array], seed: int = DEFAULT_SEED) -> Interval:
    """The same for a system's mean over corpora, each resampled on its own."""
    scores = [_resampled_scores(system, seed + place) for place, system in enumerate(corpora)]
    return _middle(np.mean(scores, axis=0))


def difference_interval(first: Array, second: Array, seed: int = DEFAULT_SEED) -> Interval:
    """The same for `first` minus `second`, with both scored on each resample."""
    return _middle(_resampled_scores(first, seed) - _resampled_scores(second, seed))


def paired_p_value(
    first: Array, second: Array, seed: int = DEFAULT_SEED, rounds: int = PERMUTATIONS
) -> float:
    """Two-sided: how often swapping the systems on random examples makes as large a gap."""
    ours, theirs = first.mean(axis=0), second.mean(axis=0)
    our_total, their_total = ours.sum(axis=0), theirs.sum(axis=0)
    observed = abs(f1(our_total) - f1(their_total))
    as_large = 0
    for swaps in _draws(_swaps, len(ours), rounds, seed):
        moved = swaps @ (theirs - ours)
        gaps = abs(f1(our_total + moved) - f1(their_total - moved))
        as_large += int((gaps >= observed - 1e-9).sum())
    # The observed split counts as one of the permutations, so p is never too small.
    return (as_large + 1) / (rounds + 1)


def f1(counts: Array) -> Array:
    """In percent, from a last axis of (hits, gold + predicted)."""
    hits, sizes = counts[..., 0], counts[..., 1]
    return 200 * hits / np.where(sizes > 1e-9, sizes, 1)


def _resampled_scores(system: Array, seed: int) -> Array:
    blocks = _draws(_repeats, system.shape[1], RESAMPLES, seed)
    return np.concatenate([f1(repeats @ system).mean(axis=0) for repeats in blocks])


def _middle(values: Array) -> Interval:
    low, high = np.quantile(values, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)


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

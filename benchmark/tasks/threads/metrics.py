"""The metrics of Kummerfeld et al. (2019), pooled over logs.

Each statistic is spread over the messages that it concerns. So it can be summed over any stretch of
a log, and stretches can be resampled.
"""

import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmark.data.readers.options import Labels
from benchmark.data.threads import thread_numbers
from benchmark.data.types import Dialogue, Link
from benchmark.scoring.metric import Array
from benchmark.tasks.threads.labels import labels_of
from benchmark.tasks.threads.logs import context_of

TITLES = {
    "link_f1": "Link F1",
    "vi": "VI",
    "ari": "ARI",
    "one_to_one": "One-to-one",
    "exact_f1": "Exact F1",
}
STRETCH_MESSAGES = 100
#: The last bits of a logarithm differ between machines, and must not fail `verify`.
_DIGITS = 8
_Numbers = NDArray[np.int64]


def measurable(log: Dialogue) -> list[str]:
    """Return the metrics that the log's labels allow."""
    allowed = {Labels.LINKS: slice(None), Labels.THREADS: slice(1, None), Labels.REPLIES: slice(1)}
    return list(TITLES)[allowed[labels_of(log)]]


def stretch_starts(log: Dialogue) -> list[int]:
    """Return where each of the equally long stretches starts, from the first scored message."""
    size = len(log.units) - context_of(log)
    count = max(1, round(size / STRETCH_MESSAGES))
    return [size * number // count for number in range(count)]


def by_stretch(log: Dialogue, links: Sequence[Link]) -> dict[str, dict[str, list[float]]]:
    """Each metric's statistics, with an entry for each stretch; 0 where it is not measurable."""
    cuts, measured = stretch_starts(log)[1:], measurable(log)
    return {
        metric: {
            name: [
                round(part.sum().item(), _DIGITS)
                for part in np.split(values * (metric in measured), cuts)
            ]
            for name, values in statistics.items()
        }
        for metric, statistics in _by_message(log, links).items()
    }


def compute(metric: str, totals: Mapping[str, Array]) -> Any:
    """Return a metric in percent, from the sums of its statistics."""
    if metric in ("link_f1", "exact_f1"):
        return 200 * totals["hits"] / (totals["gold"] + totals["predicted"])
    size = totals["messages"]
    if metric == "one_to_one":
        return 100 * totals["matched"] / size
    if metric == "vi":
        share = totals["bits"] / size / np.log2(np.maximum(size, 2))
        return np.round(100 * (1 - share), _DIGITS)
    gold, predicted = totals["gold_pairs"], totals["predicted_pairs"]
    expected = gold * predicted / np.maximum(size * (size - 1), 1)
    room = (gold + predicted) / 2 - expected
    return np.where(room > 0, 100 * ((totals["shared_pairs"] - expected) / room), 100)


def with_starts(log: Dialogue, links: Sequence[Link]) -> set[tuple[int, int]]:
    """Return the links as (message, parent) pairs, in which a start is its own parent."""
    arcs = {(link.dependent, link.head) for link in links}
    starts = set(range(context_of(log), len(log.units))) - {message for message, _ in arcs}
    return arcs | {(start, start) for start in starts}


def scored_arcs(log: Dialogue, links: Sequence[Link]) -> set[tuple[int, int]]:
    """Return the (message, parent) pairs of the messages whose gold parents are known."""
    arcs, labels = with_starts(log, links), labels_of(log)
    if labels == Labels.LINKS:
        return arcs
    labelled = {link.dependent for link in log.links if labels == Labels.REPLIES}
    return {arc for arc in arcs if arc[0] in labelled}


def _by_message(log: Dialogue, links: Sequence[Link]) -> dict[str, dict[str, NDArray[Any]]]:
    context, size = context_of(log), len(log.units)
    expected, given = scored_arcs(log, log.links), scored_arcs(log, links)
    arcs = {"hits": expected & given, "gold": expected, "predicted": given}
    # Threads are joined through the context lines, which are then left out.
    gold, predicted = (
        np.array(thread_numbers(size, side)[context:], np.int64) for side in (log.links, links)
    )
    (in_gold, opens_gold), (in_predicted, opens_predicted) = _sizes(gold), _sizes(predicted)
    in_both, ones = _sizes(gold * size + predicted)[0], np.ones(size - context, np.int64)
    is_exact = (in_both == in_gold) & (in_both == in_predicted)
    return {
        "link_f1": {
            name: np.bincount(np.array([line for line, _ in pairs], int), minlength=size)[context:]
            for name, pairs in arcs.items()
        },
        "vi": {"bits": np.log2(in_gold * in_predicted / in_both**2), "messages": ones},
        # These statistics count ordered pairs of messages.
        "ari": {
            "shared_pairs": in_both - 1,
            "gold_pairs": in_gold - 1,
            "predicted_pairs": in_predicted - 1,
            "messages": ones,
        },
        "one_to_one": {"matched": _is_matched(gold, predicted), "messages": ones},
        "exact_f1": {
            "hits": opens_gold & (in_gold > 1) & is_exact,
            "gold": opens_gold & (in_gold > 1),
            "predicted": opens_predicted & (in_predicted > 1),
        },
    }


def _sizes(threads: _Numbers) -> tuple[_Numbers, NDArray[np.bool_]]:
    """For each message: the size of its thread, and whether it is the first of it."""
    _, firsts, places, sizes = np.unique(threads, True, True, True)
    return sizes[places], firsts[places] == np.arange(len(threads))


def _is_matched(gold: _Numbers, predicted: _Numbers) -> NDArray[np.bool_]:
    """Whether the best one-to-one matching pairs a message's two threads."""
    from scipy.sparse import csr_matrix, hstack, identity
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not len(gold):
        return np.zeros(0, bool)
    (rows, columns), overlaps = np.unique([gold, predicted], axis=1, return_counts=True)
    count, rng = gold.max() + 1, random.Random(0)
    # The nudges are too small to outweigh a message, but make every solver break ties alike.
    nudges = np.array([int(rng.random() * 2**16) for _ in overlaps])
    weights = csr_matrix((1 + nudges + overlaps * count * 2.0**16, (rows, columns)))
    # A gold thread may stay unmatched, by taking a column of its own.
    _, partners = min_weight_full_bipartite_matching(
        hstack([weights, identity(count)]).tocsr(), True
    )
    return np.asarray(partners[gold] == predicted)

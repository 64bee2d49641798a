"""Where two rows differ: a paired test for each bucket of a breakdown, such as each relation."""

from typing import Any

import numpy as np

from benchmark.results.rescoring import GoldCache
from benchmark.results.rows import Row
from benchmark.scoring import significance
from benchmark.scoring.metric import Array, f1
from benchmark.suggestions import unknown_name
from benchmark.tasks import Task


def breakdown_name(task: Task[Any, Any], by: str) -> str:
    """The breakdown that a user's word names. Of several, as for "length", it is the last."""
    known = [name for name, kind in task.breakdowns.items() if kind.measure == "f1"]
    names = {name.partition("_")[0]: name for name in known} | {name: name for name in known}
    if by not in names:
        raise unknown_name("breakdown", by, names)
    return names[by]


def compare_buckets(a: Row, b: Row, name: str, gold: GoldCache, seed: int) -> list[dict[str, Any]]:
    """For each bucket with gold answers: both scores, and the test of `a` minus `b`."""
    buckets = [bucket for bucket, counts in a.breakdowns[name].items() if counts.gold]
    first, second = (_counts(row, name, buckets, gold) for row in (a, b))
    folds = [len(gold.examples(record)) for record in a.finished] if a.folds else []
    groups = a.groups if len(a.groups or ()) == first.shape[1] else None
    found: list[dict[str, Any]] = []
    for place, bucket in enumerate(buckets):
        sides = [first[:, :, place], second[:, :, place]]
        scores = [float(f1(side.sum(axis=1)).mean()) for side in sides]
        gaps = _fold_gaps(sides[0][0], sides[1][0], folds)
        size = int(sides[0][0, :, 1].sum())
        ours, theirs = (significance.grouped(side, groups) if groups else side for side in sides)
        test = significance.paired_test(ours, theirs, gaps, seed)
        if test.interval:  # Student's t is unbounded, and two scores differ by 100 at most
            low, high = test.interval
            test = test._replace(interval=(max(low, -100.0), min(high, 100.0)))
        entry = {"bucket": bucket, "gold": size, "a": scores[0], "b": scores[1]}
        found.append(entry | {"difference": scores[0] - scores[1], **test._asdict()})
    if not a.task.breakdowns[name].is_scale:
        found.sort(key=lambda entry: -entry["gold"])
    corrected = significance.holm([entry["p_value"] for entry in found])
    return [entry | {"p_holm": p_value} for entry, p_value in zip(found, corrected, strict=True)]


def _counts(row: Row, name: str, buckets: list[str], gold: GoldCache) -> Array:
    """Recount [seed, example, bucket, (hits, gold, predicted)], as records keep only the sums."""
    seeds = []
    for records in [row.finished] if row.folds else [[record] for record in row.finished]:
        examples = []
        for record in records:
            for example, answer in zip(gold.examples(record), gold.answers(record), strict=True):
                counts = row.task.analyse([example], [answer]).breakdowns[name]
                examples.append([counts.get(bucket, (0, 0, 0)) for bucket in buckets])
        seeds.append(examples)
    return np.array(seeds, dtype=np.float64)


def _fold_gaps(first: Array, second: Array, sizes: list[int]) -> list[float]:
    """The difference in each fold that has any gold answer in the bucket."""
    if not sizes:
        return []
    ours, theirs = (np.add.reduceat(side, np.cumsum([0, *sizes[:-1]])) for side in (first, second))
    gaps = zip(f1(ours) - f1(theirs), ours[:, 1], strict=True)
    return [float(gap) for gap, size in gaps if size]

"""Several records of a row as one: its folds pooled, or its seeds averaged. None is ever stored."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from benchmark.files import digest_json
from benchmark.results.record import Record
from benchmark.scoring.analysis import Analysis
from benchmark.scoring.metric import Tallies
from benchmark.tasks import get_task
from benchmark.tasks.splits import DataSummary

_Combine = Callable[[Sequence[int]], int]


def pooled(folds: Sequence[Record]) -> Record:
    """A record that counts the examples of all folds. Its scores follow from the summed counts."""
    first, task = folds[0], get_task(folds[0].task)
    analysis = _pooled_analysis([fold.analysis for fold in folds if fold.analysis])
    scored = [fold.data["scored"] for fold in folds]
    size, digests = sum(part.size for part in scored), [part.digest for part in scored]
    changes = {
        "analysis": analysis,
        "scores": {key: task.value(key, tallies) for key, tallies in analysis.by_example.items()},
        "data": first.data | {"scored": DataSummary(size=size, digest=digest_json(digests))},
    }
    return first.model_copy(update=changes | _qualifications(folds, sum))


def averaged(seeds: Sequence[Record]) -> Record:
    """The first seed's record, with the mean of each count that qualifies a result, rounded up."""
    means = _qualifications(seeds, lambda counts: math.ceil(sum(counts) / len(seeds)))
    return seeds[0].model_copy(update=means)


def _qualifications(records: Sequence[Record], combine: _Combine) -> dict[str, Any]:
    """The fields from which caveats are made, with each count combined over the records."""
    leakages = [record.leakage for record in records if record.leakage]
    fields: dict[str, Any] = {
        "leakage": tuple(map(combine, zip(*leakages, strict=True))) or None,
        "unchecked": any(record.unchecked for record in records),
    }
    for key in ("unseen_labels", "unmapped_labels", "omissions"):
        fields[key] = _combined([getattr(record, key) or {} for record in records], combine)
    for stage in ("training", "prediction"):
        if costs := [cost for record in records if (cost := getattr(record, stage))]:
            notes = _combined([cost.notes for cost in costs], combine)
            fields[stage] = costs[0].model_copy(update={"notes": notes})
    return fields


def _combined(entries: Sequence[Mapping[str, Any]], combine: _Combine) -> dict[str, Any]:
    """Counts are combined, and texts are joined. Of any other value, the first stays."""
    combined: dict[str, Any] = {}
    for key in dict.fromkeys(key for entry in entries for key in entry):
        values = [entry[key] for entry in entries if key in entry]
        if all(type(value) is int for value in values):
            combined[key] = combine(values)
        elif all(isinstance(value, str) for value in values):
            combined[key] = "; ".join(dict.fromkeys(text.rstrip(".") for text in values))
        else:
            combined[key] = values[0]
    return combined


def _pooled_analysis(analyses: Sequence[Analysis]) -> Analysis:
    """Join the folds' analyses, without the breakdowns, which a row adds up by itself."""
    metrics = [
        key
        for key in analyses[0].by_example
        if all(key in analysis.by_example for analysis in analyses)
    ]
    groups: list[int] = []
    for analysis in analyses:
        offset = max(groups, default=-1) + 1
        groups += [offset + group for group in analysis.groups or ()]
    return Analysis(
        by_example={
            key: Tallies.joined([analysis.by_example[key] for analysis in analyses])
            for key in metrics
        },
        groups=groups or None,
        parts=[count for analysis in analyses for count in analysis.parts or ()] or None,
    )

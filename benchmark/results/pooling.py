"""The records of a cross-validation's folds, as one record that counts all their examples."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from benchmark.files import digest_json
from benchmark.results.record import Record
from benchmark.scoring.analysis import Analysis
from benchmark.scoring.metric import Tallies
from benchmark.tasks import get_task
from benchmark.tasks.splits import DataSummary


def pooled(folds: Sequence[Record]) -> Record:
    """A record for reports, which is never stored. Its scores follow from the summed counts."""
    first, task = folds[0], get_task(folds[0].task)
    analysis = _pooled_analysis([fold.analysis for fold in folds if fold.analysis])
    scored = [fold.data["scored"] for fold in folds]
    size, digests = sum(part.size for part in scored), [part.digest for part in scored]
    leakages = [fold.leakage for fold in folds if fold.leakage]
    notes = _summed_notes(fold.prediction.notes for fold in folds if fold.prediction)
    changes = {
        "analysis": analysis,
        "scores": {key: task.value(key, tallies) for key, tallies in analysis.by_example.items()},
        "data": first.data | {"scored": DataSummary(size=size, digest=digest_json(digests))},
        "leakage": tuple(map(sum, zip(*leakages, strict=True))) or None,
        "unchecked": any(fold.unchecked for fold in folds),
        "prediction": first.prediction and first.prediction.model_copy(update={"notes": notes}),
    }
    for key in ("unseen_labels", "unmapped_labels", "omissions"):
        changes[key] = dict(sum((Counter(getattr(fold, key)) for fold in folds), Counter()))
    return first.model_copy(update=changes)


def _pooled_analysis(analyses: Sequence[Analysis]) -> Analysis:
    """Without the breakdowns, which a row adds up over folds as it does over seeds."""
    metrics = [key for key in analyses[0].by_example if all(key in x.by_example for x in analyses)]
    groups: list[int] = []
    for analysis in analyses:
        offset = max(groups, default=-1) + 1
        groups += [offset + group for group in analysis.groups or ()]
    return Analysis(
        by_example={key: Tallies.joined([x.by_example[key] for x in analyses]) for key in metrics},
        groups=groups or None,
        parts=[count for analysis in analyses for count in analysis.parts or ()] or None,
    )


def _summed_notes(notes_of_folds: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Counts, such as a prompted model's calls, add up. Of any other note, the first stays."""
    summed: dict[str, Any] = {}
    for notes in notes_of_folds:
        for key, value in notes.items():
            if type(value) is int and type(summed.get(key)) is int:
                summed[key] += value
            else:
                summed.setdefault(key, value)
    return summed

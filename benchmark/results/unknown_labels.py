"""Predicted labels that the corpus lacks. They may quote a message, so pages only count them."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from benchmark.results.record import Record
from benchmark.scoring.analysis import Triple
from benchmark.tasks import Task

UNKNOWN = "(unknown)"
#: Several unknown labels of one link count as several wrong answers, so they need several names.
_NUMBERED = "(unknown {})"


def quoting_labels(counts: Mapping[str, int] | None) -> list[str]:
    """The labels among a record's `unmapped_labels` that are still the parser's own words."""
    return [label for label in counts or () if not label.startswith(UNKNOWN[:-1])]


def anonymous_answers(
    task: Task[Any, Any], examples: Sequence[Any], answers: Sequence[Any]
) -> list[Any]:
    """The answers with UNKNOWN for each unknown label. Their scores do not change."""
    labels = quoting_labels(task.unmapped_labels(examples, answers))
    if not labels:
        return list(answers)
    merged = dict.fromkeys(labels, UNKNOWN)
    numbered = {label: _NUMBERED.format(number) for number, label in enumerate(labels, 1)}
    renamed = []
    for example, answer in zip(examples, answers, strict=True):
        plain = task.relabel_answer(answer, merged)
        is_same = task.count(example, plain) == task.count(example, answer)
        renamed.append(plain if is_same else task.relabel_answer(answer, numbered))
    return task.validate(examples, renamed)


def anonymous_counts(record: Record) -> Record:
    """The record with UNKNOWN for each unknown label in its counts, breakdowns and confusions."""
    if not (labels := set(quoting_labels(record.unmapped_labels))):
        return record
    changes: dict[str, Any] = {"unmapped_labels": _merged(record.unmapped_labels or {}, labels)}
    if analysis := record.analysis:
        breakdowns = {
            name: _merged_buckets(buckets, labels) for name, buckets in analysis.breakdowns.items()
        }
        confusion = {gold: _merged(given, labels) for gold, given in analysis.confusion.items()}
        update = {"breakdowns": breakdowns, "confusion": confusion}
        changes["analysis"] = analysis.model_copy(update=update)
    return record.model_copy(update=changes)


def _merged(counts: Mapping[str, int], labels: Collection[str]) -> dict[str, int]:
    merged = Counter[str]()
    for label, count in counts.items():
        merged[UNKNOWN if label in labels else label] += count
    return dict(merged)


def _merged_buckets(buckets: Mapping[str, Triple], labels: Collection[str]) -> dict[str, Triple]:
    """Merge the unknown labels' buckets. A bucket with gold items stays, even if named like one."""
    unknown = {name for name, (_, gold, _) in buckets.items() if name in labels and not gold}
    kept = {name: counts for name, counts in buckets.items() if name not in unknown}
    predicted = sum(buckets[name][2] for name in unknown)
    return kept | ({UNKNOWN: (0, 0, predicted)} if unknown else {})

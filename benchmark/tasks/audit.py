"""The flaws that a corpus of any task can have: repeats, and labels that training lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchmark.tasks.base import Task


@dataclass(frozen=True)
class Finding:
    """A finding lists all cases of one kind in one split, by their positions in its file."""

    split: str
    kind: str
    cases: list[str]


def audit_splits(task: Task[Any, Any], splits: Mapping[str, Sequence[Any]]) -> list[Finding]:
    """Check each split by itself, and against the splits before it."""
    findings = [
        Finding(split, task.examples, [*map(str, range(len(splits[split])))]) for split in splits
    ]
    firsts: dict[str, dict[str, int]] = {}
    for split, examples in splits.items():
        marks = list(map(task.fingerprint, examples))
        firsts[split] = {mark: position for position, mark in reversed(list(enumerate(marks)))}
        for other, first in firsts.items():
            cases = [
                f"{position} = {other} {first[mark]}"
                for position, mark in enumerate(marks)
                if mark in first and (other, first[mark]) != (split, position)
            ]
            kind = "repeats within the split" if other == split else f"repeats of {other}"
            findings.append(Finding(split, kind, cases))
    known = task.label_counts(splits.get("train", ()))
    for split in (split for split in splits if known and split != "train"):
        counts = task.label_counts(splits[split])
        cases = [f"{label} ({counts[label]})" for label in sorted(counts.keys() - known.keys())]
        findings.append(Finding(split, "labels that train lacks", cases))
    return findings

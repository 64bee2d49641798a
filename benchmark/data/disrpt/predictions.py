"""Our own predictions files for documents: answers and fingerprints, without any text."""

import json
from collections.abc import Sequence
from typing import Any

from benchmark.data.reading import Source, json_values, without_code_fence
from benchmark.errors import BenchmarkError

FORMAT_VERSION = 1


def format_predictions(task: str, key: str, marks: Sequence[str], answers: Sequence[Any]) -> str:
    """A line for each document, with its fingerprint and its answer under `key`."""
    entries = ",\n".join(
        json.dumps({"fingerprint": mark, key: answer}, separators=(",", ":"))
        for mark, answer in zip(marks, answers, strict=True)
    )
    head = json.dumps({"format_version": FORMAT_VERSION, "task": task})[:-1]
    return f'{head}, "documents": [\n{entries}\n]}}\n'


def is_json(source: Source) -> bool:
    """As opposed to the shared task's formats."""
    return without_code_fence(source.text).lstrip()[:1] in ("{", "[")


def stated_task(source: Source) -> str | None:
    """The task that a file of ours says it is for."""
    content = json_values(source)[0]
    return str(content["task"]) if isinstance(content, dict) and "task" in content else None


def read_answers(source: Source, key: str, marks: Sequence[str]) -> list[Any]:
    """In gold's order. Fingerprints are optional; with them, the order may differ."""
    content = json_values(source)[0]
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BenchmarkError(
            f"{source.name} has predictions format {version}, newer than this release reads. "
            "Upgrade discourse-bench."
        )
    entries = content.get("documents") if isinstance(content, dict) else content
    if not isinstance(entries, list) or not all(isinstance(e, dict) and key in e for e in entries):
        raise BenchmarkError(
            f'{source.name} needs "documents", a list of objects that each have "{key}". '
            "Check that it is for this task."
        )
    if len(entries) != len(marks):
        raise BenchmarkError(
            f"{source.name} has {len(entries):,} documents, and the gold data {len(marks):,}. "
            "Check the corpus and the split, and name the run's --profile if it has caps."
        )
    found = [
        str(entry.get("fingerprint", mark)) for entry, mark in zip(entries, marks, strict=True)
    ]
    if found != list(marks) and sorted(set(found)) == sorted(marks):
        by_mark = dict(zip(found, entries, strict=True))
        return [by_mark[mark][key] for mark in marks]
    for position, (ours, theirs) in enumerate(zip(marks, found, strict=True)):
        if ours != theirs:
            raise BenchmarkError(
                f"{source.name}, document {position}: it was predicted for another text. "
                "Check the corpus and the split."
            )
    return [entry[key] for entry in entries]

"""The predictions file of any task that has none of its own: answers and fingerprints, no text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from benchmark.data.json_text import json_values, without_code_fence
from benchmark.data.readers import ReadOptions, as_text
from benchmark.data.reading import STANDARD_INPUT, Source
from benchmark.errors import BenchmarkError

FORMAT_VERSION = 1
Entry = dict[str, Any]
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Imported(Generic[Answer]):
    """A user's predictions in normal form, and counts of what was left out, as in a record."""

    answers: list[Answer]
    omissions: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class ImportOptions:
    """What a user has said about their predictions."""

    #: New names for their labels.
    labels: Mapping[str, str] = field(default_factory=dict)
    allow_missing: bool = False
    #: Whether their text may differ from the gold's, as a translation does.
    allow_other_text: bool = False
    #: For answers with ids of their own: the file that has the text of each id.
    texts_from: Path | None = None
    #: The gold file's, which hold for a table of predictions too.
    reading: ReadOptions = field(default_factory=ReadOptions)

    def refuse_matching(self, task: str) -> None:
        """For a task that finds an answer's example by neither its id nor another file's text."""
        if self.texts_from or self.allow_other_text:
            flag = "--texts-from" if self.texts_from else "--allow-other-text"
            raise BenchmarkError(f"The task {task} matches no ids. Leave out {flag}.")


def name_of(given: Path | Sequence[Any]) -> str:
    """What messages call a user's predictions."""
    if isinstance(given, Path):
        return "standard input" if given == STANDARD_INPUT else str(given)
    return "The list of predictions"


def format_entries(task: str, plural: str, entries: Sequence[Entry]) -> str:
    """A line for each example, in a list that is named `plural`."""
    lines = ",\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries)
    head = json.dumps({"format_version": FORMAT_VERSION, "task": task})[:-1]
    return f'{head}, "{plural}": [\n{lines}\n]}}\n'


def is_json(source: Source) -> bool:
    """As opposed to a task's official format."""
    return without_code_fence(source.text).lstrip()[:1] in ("{", "[")


def stated_task(path: Path) -> str | None:
    """The task that a file of ours says it is for. A pipe is not read: that works only once."""
    source = as_text(path, ReadOptions()) if path.is_file() else None
    # Only an object can say so, and a text that begins with "[" need not be JSON.
    if source is None or not without_code_fence(source.text).lstrip().startswith("{"):
        return None
    content = json_values(source)[0]
    return str(content["task"]) if "task" in content else None


def read_entries(source: Source, task: str, plural: str, key: str) -> list[Entry]:
    """The entries of a file for `task`. Each has its answer under `key`."""
    content = json_values(source)[0]
    content = content if isinstance(content, dict) else {plural: content}
    version, entries = content.get("format_version"), content.get(plural)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise BenchmarkError(
            f"{source.name} has predictions format {version}, newer than this release reads. "
            "Upgrade discourse-bench."
        )
    if content.get("task", task) != task:
        raise BenchmarkError(
            f"{source.name} was predicted for {content['task']}, not for {task}. Change --task."
        )
    if not isinstance(entries, list) or not all(isinstance(e, dict) and key in e for e in entries):
        raise BenchmarkError(
            f'{source.name} needs "{plural}", a list of objects that each have "{key}". '
            "Check that it is for this task."
        )
    return entries


def in_gold_order(source: Source, entries: list[Entry], gold: list[str]) -> list[Entry]:
    """By the gold data's fingerprints. Entries need none; with them, their order may differ."""
    found = [str(one.get("fingerprint", mark)) for one, mark in zip(entries, gold, strict=True)]
    if found != gold and sorted(set(found)) == sorted(gold):
        by_fingerprint = dict(zip(found, entries, strict=True))
        return [by_fingerprint[mark] for mark in gold]
    for position in (i for i, mark in enumerate(gold) if mark != found[i]):
        raise BenchmarkError(
            f"{source.name}, entry {position}: it was predicted for another text. "
            "Check the corpus and the split."
        )
    return entries

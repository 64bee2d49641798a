"""The default format of a predictions file holds answers and fingerprints, but no text."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from benchmark.data.json_text import json_values, without_code_fence
from benchmark.data.readers import ReadOptions, as_text
from benchmark.data.reading import Source
from benchmark.data.reading import name_of as name_of_file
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

    #: New names for the predicted labels.
    labels: Mapping[str, str] = field(default_factory=dict)
    allow_missing: bool = False
    #: Whether the predictions' text may differ from the gold text, as a translation does.
    allow_other_text: bool = False
    #: For answers with ids of their own: the file that has the text of each id.
    texts_from: Path | None = None
    #: The gold file's reading options, which also apply to a table of predictions.
    reading: ReadOptions = field(default_factory=ReadOptions)

    def refuse_matching(self, task: str) -> None:
        """Refuse --texts-from and --allow-other-text, for a task that does not match by id."""
        if self.texts_from or self.allow_other_text:
            flag = "--texts-from" if self.texts_from else "--allow-other-text"
            raise BenchmarkError(f"The task {task} does not match answers by id. Leave out {flag}.")


def name_of(given: Path | Sequence[Any]) -> str:
    """Return the name by which messages refer to a user's predictions."""
    return name_of_file(given) if isinstance(given, Path) else "The list of predictions"


def format_entries(task: str, plural: str, entries: Sequence[Entry]) -> str:
    """Return a JSON object whose list under the key `plural` has one line for each example."""
    lines = ",\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries)
    head = json.dumps({"format_version": FORMAT_VERSION, "task": task})[:-1]
    return f'{head}, "{plural}": [\n{lines}\n]}}\n'


def is_json(source: Source) -> bool:
    """Whether the source looks like JSON rather than a task's official format."""
    return without_code_fence(source.text).lstrip()[:1] in ("{", "[")


def stated_task(path: Path) -> str | None:
    """Return the task that a predictions file names. Skip a pipe, which can be read only once."""
    source = as_text(path, ReadOptions()) if path.is_file() else None
    # Only a JSON object can name a task, and a text that begins with "[" need not be JSON.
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
    if not isinstance(entries, list) or not all(
        isinstance(entry, dict) and key in entry for entry in entries
    ):
        raise BenchmarkError(
            f'{source.name} needs "{plural}", a list of objects that each have "{key}". '
            "Check that it is for this task."
        )
    return entries


def in_gold_order(source: Source, entries: list[Entry], gold: list[str]) -> list[Entry]:
    """Sort entries by the gold fingerprints. An entry without a fingerprint goes by position."""
    found = [str(entry.get("fingerprint", mark)) for entry, mark in zip(entries, gold, strict=True)]
    if found != gold and sorted(set(found)) == sorted(gold):
        by_fingerprint = dict(zip(found, entries, strict=True))
        return [by_fingerprint[mark] for mark in gold]
    if differing := [position for position, mark in enumerate(gold) if mark != found[position]]:
        raise BenchmarkError(
            f"{source.name}, entry {differing[0]}: it was predicted for another text. "
            "Check the corpus and the split."
        )
    return entries

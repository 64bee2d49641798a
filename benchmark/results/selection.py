"""Choosing results: by filters, or a row by NAME, NAME:KEY=VALUE,... for a variant, or NAME@ID."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

from benchmark.errors import BenchmarkError
from benchmark.results.record import Record
from benchmark.results.rows import REDUCED, SWEPT, Row, group_key
from benchmark.suggestions import unknown_name
from benchmark.tasks import JOIN, task_names

_Names = str | Sequence[str] | None
#: The marks that tables print after a name.
_MARKS = re.compile(r"(\s*(, published|≈|\(!\)))+\s*$")
_KINDS = {"train": "training corpus", "test": "test corpus"}


@dataclass(frozen=True)
class Scope:
    """The results that a command is about. Each field has one or more names, or None for all."""

    task: _Names = None
    profile: _Names = None
    train: _Names = None
    test: _Names = None
    parser: _Names = None

    @cached_property
    def wanted(self) -> dict[str, list[str]]:
        """The values that a record may have, by field."""
        given = {k: [v] if isinstance(v, str) else list(v or ()) for k, v in asdict(self).items()}
        given["task"] = [name for subject in given["task"] for name in task_names(subject)]
        given["train"] = [JOIN.join(sorted(corpora.split(JOIN))) for corpora in given["train"]]
        return {key: names for key, names in given.items() if names}

    def holds(self, record: Record) -> bool:
        return all(_value(record, key) in names for key, names in self.wanted.items())

    def filter(self, records: Sequence[Record]) -> list[Record]:
        """The records in this scope, with their tables' baselines. Unknown names are refused."""
        for key in self.wanted.keys() - {"task"}:
            known = {_value(record, key) for record in records}
            for name in sorted(set(self.wanted[key]) - known):
                raise unknown_name(_KINDS.get(key, key), name, known)
        if not (tables := {group_key(record) for record in records if self.holds(record)}):
            raise BenchmarkError("No result fits all of these filters. Leave one out.")
        return [r for r in records if self.holds(r) or (r.is_baseline and group_key(r) in tables)]


def selector(row: Row) -> str:
    """The usual way to name the row."""
    return row.first.parser + (f":{','.join(row.differences)}" if row.differences else "")


def select(rows: Iterable[Row], name: str) -> list[Row]:
    """The rows of that name. A table's own wording works too, and so does `file.py:Class`."""
    file, _, attribute = name.rpartition(":")
    wanted = _compact(attribute if file.endswith(".py") else _MARKS.sub("", name))
    return [row for row in rows if wanted in map(_compact, _names(row))]


def select_loosely(rows: Sequence[Row], name: str) -> list[Row]:
    """The rows of just that name, or else all rows of the system that it names."""
    bare = _compact(_MARKS.sub("", name)).rstrip(REDUCED + SWEPT)
    return select(rows, name) or [
        row for row in rows if bare in map(_compact, (row.system, row.first.parser))
    ]


def unknown_row(name: str, rows: Iterable[Row]) -> BenchmarkError:
    """An error that lists the valid names."""
    return unknown_name("row", name, set(map(selector, rows)))


def ambiguous_row(name: str, rows: Iterable[Row]) -> BenchmarkError:
    """An error that says how to name each of the rows alone."""
    names = {row.identifier: selector(row) for row in rows}
    repeats = Counter(names.values())
    choices = sorted(
        f"{choice}@{key}" if repeats[choice] > 1 else choice for key, choice in names.items()
    )
    return BenchmarkError(
        f"Several rows of one table fit the name {name}, as their code, settings or origin "
        f"differ. Name one of: {'; '.join(choices)}."
    )


def _value(record: Record, key: str) -> str:
    return record.profile.name if key == "profile" else str(getattr(record, key))


def _names(row: Row) -> list[str]:
    names = [selector(row), row.name, row.full_name]
    if row.is_swept:
        names.append(row.full_name + SWEPT)
    if row.first.own_differences:
        names.append(f"{row.first.parser}:{','.join(row.first.own_differences)}")
    return [*names, *(f"{name}@{row.identifier}" for name in (row.first.parser, *names))]


def _compact(name: str) -> str:
    return "".join(name.split())

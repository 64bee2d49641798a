"""How a command line names a row: NAME, NAME:KEY=VALUE,... for a variant, or NAME@ID."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from benchmark.data.catalogue import JOIN
from benchmark.errors import BenchmarkError
from benchmark.harness.records import Record
from benchmark.messages import unknown_name
from benchmark.report.rows import Row, group_key
from benchmark.tasks import get_task, task_names


@dataclass(frozen=True)
class Scope:
    """The tables that a command is about. None stands for all."""

    task: str | None = None
    profile: str | None = None
    train: str | None = None
    test: str | None = None

    def holds(self, record: Record) -> bool:
        train = self.train and JOIN.join(sorted(self.train.split(JOIN)))
        wanted = (self.task, self.profile, train, self.test)
        found = (record.task, record.profile.name, record.train, record.test)
        return all(one in (None, other) for one, other in zip(wanted, found, strict=True))


def filtered(
    records: Sequence[Record],
    tasks: Sequence[str] = (),
    profiles: Sequence[str] = (),
    parsers: Sequence[str] = (),
    trains: Sequence[str] = (),
    tests: Sequence[str] = (),
) -> list[Record]:
    """Those that fit one value of every filter that has any. A table keeps its floor."""
    filters: dict[str, tuple[Sequence[str], Callable[[Record], str]]] = {
        "task": ([name for one in tasks for name in task_names(one)], lambda one: one.task),
        "profile": (profiles, lambda one: one.profile.name),
        "training corpus": (
            [JOIN.join(sorted(x.split(JOIN))) for x in trains],
            lambda one: one.train,
        ),
        "test corpus": (tests, lambda one: one.test),
        "parser": (parsers, lambda one: one.parser),
    }
    kept = list(records)
    for kind, (wanted, value_of) in filters.items():
        known = set(map(value_of, records))
        for name in sorted(set(wanted) - known) if kind != "task" else ():
            raise unknown_name(kind, name, known)
        kept = [record for record in kept if not wanted or value_of(record) in wanted]
    if not kept:
        raise BenchmarkError("No result fits all of these filters. Leave one out.")
    tables = set(map(group_key, kept))
    floors = [r for r in records if r.parser == get_task(r.task).floor and r.parser not in parsers]
    return kept + [r for r in floors if parsers and not r.variant and group_key(r) in tables]


def selector(row: Row) -> str:
    """The usual way to name the row."""
    return row.first.parser + (f":{','.join(row.differences)}" if row.differences else "")


def select(rows: Iterable[Row], name: str) -> list[Row]:
    """The rows of that name. A table's own wording works too, and so does `file.py:Class`."""
    file, _, attribute = name.rpartition(":")
    wanted = _compact(attribute if file.endswith(".py") else name)
    return [row for row in rows if wanted in map(_compact, _names(row))]


def unknown_row(name: str, rows: Iterable[Row]) -> BenchmarkError:
    """An error that lists the valid names."""
    return unknown_name("row", name, set(map(selector, rows)))


def ambiguous_row(name: str, rows: Iterable[Row]) -> BenchmarkError:
    """An error that says how to name each of the rows alone."""
    choices = sorted({f"{row.first.parser}@{row.identifier}" for row in rows})
    return BenchmarkError(
        f"Several rows of one table are named {name}, as their code, settings or origin differ. "
        f"Name one of: {', '.join(choices)}."
    )


def _names(row: Row) -> list[str]:
    names = [selector(row), row.name]
    return [*names, *(f"{name}@{row.identifier}" for name in (row.first.parser, *names))]


def _compact(name: str) -> str:
    return "".join(name.split())

"""The page's views of systems and settings, and the address of each."""

import re
from dataclasses import dataclass, field

from benchmark.report.ranked_table import named_rows, system_name
from benchmark.results.rows import Groups, Row, group_key


@dataclass
class System:
    """A system's rows in every setting of one profile, each with its table and its name there."""

    address: str
    name: str
    rows: list[tuple[list[Row], str, Row]] = field(default_factory=list)


class Addresses:
    """The addresses of views. They are made of names, so links survive when rows are added."""

    def __init__(self, groups: Groups) -> None:
        self._taken: set[str] = set()
        self._settings: dict[object, str] = {}
        self._systems: dict[tuple[str, ...], dict[str, System]] = {}
        for rows in groups:
            first = rows[0].first
            place = (first.task, first.profile.label, first.train, first.test, first.split)
            self._settings[group_key(first)] = self._new("setting", *place)
            for name, row in named_rows(rows):
                systems = self._systems.setdefault(_section(row), {})
                shown = system_name(row, name)
                if shown not in systems:
                    systems[shown] = System(self._new("system", *_section(row), shown), shown)
                systems[shown].rows.append((rows, name, row))

    @property
    def systems(self) -> list[System]:
        return [system for by_name in self._systems.values() for system in by_name.values()]

    def of_setting(self, rows: list[Row]) -> str:
        """The address of a ranked table; empty if the page has no such view."""
        return self._settings.get(group_key(rows[0].first), "")

    def of_systems(self, row: Row) -> dict[str, str]:
        """The addresses of the systems in the row's task and profile, by name."""
        return {
            name: system.address
            for system in self._systems.get(_section(row), {}).values()
            for name in (system.name, *(name for _, name, _ in system.rows))
        }

    def _new(self, *parts: str) -> str:
        address = "/".join(re.sub(r"[^A-Za-z0-9.+]+", "-", part).strip("-")[:60] for part in parts)
        while address in self._taken:
            address += "_"
        self._taken.add(address)
        return address


def _section(row: Row) -> tuple[str, ...]:
    return row.task.suite or row.task.name, row.first.profile.label

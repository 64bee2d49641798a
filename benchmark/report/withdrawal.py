"""The note that lets a killed `publish --withdraw` be repeated."""

import json
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel

from benchmark.files import write_atomically
from benchmark.harness.records import read_versioned
from benchmark.harness.store import Slot


class Withdrawal(BaseModel):
    """It lies in the folder until the rows are gone and the pages are rewritten."""

    FILE: ClassVar[str] = ".withdrawing.json"

    names: list[str] = []
    records: list[str] = []

    @classmethod
    def unfinished(cls, target: Path) -> Self:
        path = target / cls.FILE
        return read_versioned(path, cls, "withdrawal", 1, "Delete it.") if path.exists() else cls()

    @classmethod
    def begin(cls, target: Path, names: list[str], slots: set[Slot]) -> None:
        records = sorted(slot.record.relative_to(target).as_posix() for slot in slots)
        write_atomically(target / cls.FILE, json.dumps({"names": names, "records": records}))

    def slots(self, target: Path) -> set[Slot]:
        paths = (target / name for name in self.records)
        return {Slot.of(path) for path in paths if path.resolve().is_relative_to(target.resolve())}

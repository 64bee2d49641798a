"""The note that lets a killed `publish --withdraw` be repeated."""

import json
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel

from benchmark.files import write_atomically
from benchmark.results.record import read_versioned
from benchmark.results.store import ResultFiles


class Withdrawal(BaseModel):
    """A note that stays in the folder until the rows are removed and the pages are rewritten."""

    FILE: ClassVar[str] = ".withdrawing.json"

    names: list[str] = []
    records: list[str] = []

    @classmethod
    def unfinished(cls, target: Path) -> Self:
        path = target / cls.FILE
        return read_versioned(path, cls, "withdrawal", 1, "Delete it.") if path.exists() else cls()

    @classmethod
    def begin(cls, target: Path, names: list[str], results: set[ResultFiles]) -> None:
        records = sorted(files.record.relative_to(target).as_posix() for files in results)
        write_atomically(target / cls.FILE, json.dumps({"names": names, "records": records}))

    def results(self, target: Path) -> set[ResultFiles]:
        paths = (target / name for name in self.records)
        return {
            ResultFiles.of(path)
            for path in paths
            if path.resolve().is_relative_to(target.resolve())
        }

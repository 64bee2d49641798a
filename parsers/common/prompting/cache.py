"""A model's answers on disk, so that no call is paid for twice."""

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from benchmark import BenchmarkError

FILE_NAME = "answers.sqlite"
_BUSY_SECONDS = 60


@dataclass(frozen=True)
class Reply:
    """An answer, and what it cost."""

    text: str
    prompt_tokens: int
    answer_tokens: int
    is_cut: bool = False
    is_prompt_cut: bool = False


class AnswerCache:
    """Replies by request digest, shared by threads and processes. Without a folder, it is off."""

    def __init__(self, folder: Path | None) -> None:
        self._path = folder and folder / FILE_NAME

    def get(self, key: str) -> Reply | None:
        is_there = self._path and self._path.is_file()
        found = self._execute("SELECT reply FROM answers WHERE key = ?", key) if is_there else []
        return Reply(**json.loads(found[0][0])) if found else None

    def put(self, key: str, reply: Reply) -> None:
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._execute("REPLACE INTO answers VALUES (?, ?)", key, json.dumps(asdict(reply)))

    def _execute(self, statement: str, *values: str) -> list[Any]:
        try:
            with closing(sqlite3.connect(str(self._path), _BUSY_SECONDS)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS answers (key PRIMARY KEY, reply)")
                return database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise BenchmarkError(
                f"The cache {self._path} cannot be used ({error}). Move it away, or set "
                "DISCOURSE_BENCH_CACHE to another folder."
            ) from error

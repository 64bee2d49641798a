"""Where users' own corpora lie. Records hold no absolute path, so the output folder notes it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from benchmark.files import write_atomically
from benchmark.harness.records import Record

_FILE = "corpora.json"


def note_folders(out: Path, folders: Mapping[str, Path]) -> None:
    """Add them to those that the output folder knows."""
    if folders:
        with FileLock(out / "locks" / "corpora.lock"):
            known = _noted(out) | {name: str(path.resolve()) for name, path in folders.items()}
            write_atomically(out / _FILE, json.dumps(known, indent=1) + "\n")


def find_test_folder(record: Record) -> Path | None:
    """Where the run found it, or else where the record's command looks for it."""
    roots = record.location.resolve().parents[4:5] if record.location else ()
    places = [*(_noted(root).get(record.test) for root in roots), record.test_folder]
    return next((Path(place) for place in places if place and Path(place).is_dir()), None)


def _noted(out: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, AttributeError):  # it is only a hint
        return {name: str(path) for name, path in json.loads((out / _FILE).read_bytes()).items()}
    return {}

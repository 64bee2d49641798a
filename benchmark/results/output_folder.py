"""The two files at the top of an output folder: its page, and where the user's corpora lie."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from benchmark.errors import BenchmarkError
from benchmark.files import digest_file, digest_json, write_atomically
from benchmark.results.record import Record
from benchmark.tasks import Catalogue

RUN_PAGE = "LEADERBOARD.md"
#: `verify` checks only pages of the layout that this release writes.
LAYOUT_MARK = "<!-- discourse-bench layout 4 -->"
#: Every page of a run, in any layout, has one of these phrases.
_OUR_WORDS = ("<!-- discourse-bench layout ", "Rows are ranked by")
_FILE = "corpora.json"


def check_output_folder(out: Path) -> None:
    """Refuse a folder in which a run would overwrite the user's own page or corpora.json."""
    page, noted = out / RUN_PAGE, _noted(out)
    foreign = [page] if page.exists() and not is_run_page(page) else []
    is_ours = bool(noted) and all(Path(place).is_absolute() for place in noted.values())
    if (out / _FILE).exists() and not (is_ours and (out / "locks").is_dir()):
        foreign.append(out / _FILE)
    for path in foreign:
        raise BenchmarkError(
            f"{path} is not a run's own file, and would be overwritten. Move it, or change --out."
        )


def is_run_page(page: Path) -> bool:
    """Whether a run wrote the page, with this release or an earlier one."""
    text = page.read_text("utf-8-sig", "replace") if page.is_file() else ""
    return any(words in text for words in _OUR_WORDS) or text == "# Leaderboard\n"


def note_folders(out: Path, folders: Mapping[str, Path]) -> None:
    """Add these corpus folders to those that the output folder lists in corpora.json."""
    if folders:
        with FileLock(out / "locks" / "corpora.lock"):
            known = _noted(out) | {name: str(path.resolve()) for name, path in folders.items()}
            write_atomically(out / _FILE, json.dumps(known, indent=1) + "\n")
            for name, path in folders.items():
                write_atomically(_digest_file(out, name), _digest_corpus(path))


def catalogue_for(out: Path) -> Catalogue:
    """A catalogue in which no corpus takes the name of another whose records the folder holds."""
    noted = {name: Path(place) for name, place in _noted(out).items()}

    def is_free(name: str, folder: Path) -> bool:
        if folder in noted.values():
            return noted.get(name) == folder
        if name not in noted:
            return True
        # A corpus that has only moved keeps its name, and with it its results.
        stored = _digest_file(out, name)
        is_same = not stored.is_file() or stored.read_text() == _digest_corpus(folder)
        return is_same and not noted[name].exists()

    return Catalogue(is_free=is_free)


def find_test_folder(record: Record) -> Path | None:
    """The test corpus's folder: where the run found it, or else where the command names it."""
    roots = record.location.resolve().parents[4:5] if record.location else ()
    places = [*(_noted(root).get(record.test) for root in roots), record.test_folder]
    return next((Path(place) for place in places if place and Path(place).exists()), None)


def _digest_file(out: Path, name: str) -> Path:
    return out / "locks" / f"{name}.corpus"


def _digest_corpus(folder: Path) -> str:
    """The digest of the files that hold a corpus's splits."""
    splits = Catalogue({"": folder}).get("").splits.values()
    paths = (part.path for split in splits for part in (split, *split.layers.values()) if part.path)
    files = (file for path in paths for file in (path, *sorted(path.rglob("*"))) if file.is_file())
    return digest_json(list(map(digest_file, files)))


def _noted(out: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, AttributeError):  # the file is only a hint
        return {name: str(path) for name, path in json.loads((out / _FILE).read_bytes()).items()}
    return {}

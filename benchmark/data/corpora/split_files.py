"""Which file of a user's folder holds which split."""

import logging
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from benchmark.data.readers import ReadOptions, read_dialogues, rsd, without_notices
from benchmark.data.reading import ends_in
from benchmark.errors import BenchmarkError

SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt")
#: Any other file is preferred to these, as it may have been exported from them.
BINARY_SUFFIXES = (".xlsx", ".parquet")
_WORDS = {
    "train": {"train", "training"},
    "dev": {"dev", "devel", "development", "val", "valid", "validation"},
    "test": {"test", "testing"},
}
#: These words also name scores and logs, so they mean dev only if no other file is dev.
_EVAL = {"eval", "evaluation"}

log = logging.getLogger(__name__)


def visible(folder: Path) -> list[Path]:
    """A folder's entries, without hidden files and editors' lock files. A file has no entries."""
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in entries if path.name[0] not in ".~"]


def find_split(folder: Path, split: str, options: ReadOptions) -> Path | None:
    """The file of a split's dialogues, or its folder of .rsd files."""
    words = _WORDS[split]
    ranks = _candidates(folder, words, SUFFIXES)
    # Notes and raw text have such names too, so other files are preferred to a .txt without links.
    if sum(map(len, ranks)) > 1 and any(map(_is_txt, ranks[0])):
        plain = {p for rank in ranks for p in rank if _is_exact(p, words) and not _is_txt(p)}
        linked = ([p for p in rank if p in plain or _has_links(p, options)] for rank in ranks)
        return _only(next(filter(None, linked), ranks[0]), split)
    if split == "dev" and (not ranks or all(map(_is_txt, ranks[0]))):
        others = _candidates(folder, words | _EVAL, SUFFIXES)
        if sum(map(len, others)) > sum(map(len, ranks)):
            linked = ([p for p in rank if _has_links(p, options)] for rank in ranks + others)
            ranks = [next(filter(None, linked), []) or next(iter(ranks), [])]
    return _only(next(iter(ranks), []), split)


def only_file(place: Path) -> Path | None:
    """The file that is a whole corpus: `place` itself, or the only one with dialogues in it."""
    if place.is_file():
        return place
    files = [path for path in visible(place) if ends_in(path.name, *SUFFIXES, *BINARY_SUFFIXES)]
    notes = ("license", "licence", "readme")
    files = [path for path in files if path.name.lower().partition(".")[0] not in notes]
    return files[0] if len(files) == 1 and files[0].is_file() else None


def find_layer(folder: Path, split: str, suffix: str) -> Path | None:
    """The file of a split in a task's own format."""
    ranks = _candidates(folder, _WORDS[split], (suffix,))
    if split == "dev" and not ranks:
        found = _candidates(folder, _WORDS[split] | _EVAL, (suffix,))
        ranks = [[path for rank in found for path in rank if _is_exact(path, _EVAL)]]
    return _only(next(iter(ranks), []), split)


def _candidates(folder: Path, words: set[str], suffixes: tuple[str, ...]) -> list[list[Path]]:
    """The files that could hold a split, in ranks with the best first.

    The folder's own files rank above those in the split's subfolder.
    """
    entries = visible(folder)
    subfolders = [path for path in entries if path.name.lower() in words and path.is_dir()]
    inside = [path for subfolder in subfolders for path in visible(subfolder)]
    ranks = _named(entries, words, suffixes) + _named(inside, words, suffixes)
    if suffixes == SUFFIXES:
        ranks += _named(entries, words, (rsd.SUFFIX,))
        ranks.append(list(filter(rsd.files_in, subfolders)))
        # The split may be an export of many files, in a zip or in a folder.
        ranks += _named(entries, words, (".zip",))
        ranks.append(
            [subfolder for subfolder in subfolders if (subfolder / "users.json").is_file()]
        )
        ranks += _named(entries, words, BINARY_SUFFIXES) + _named(inside, words, BINARY_SUFFIXES)
    return list(filter(None, ranks))


def _named(paths: Iterable[Path], words: set[str], suffixes: tuple[str, ...]) -> list[list[Path]]:
    found = [path for path in paths if _names_split(path, words, suffixes) and path.is_file()]
    exact = [path for path in found if _is_exact(path, words)]
    return [exact, [path for path in found if path not in exact]]


def _names_split(path: Path, words: set[str], suffixes: tuple[str, ...]) -> bool:
    """Whether a file is named for the split, as in train.csv or chats_train.jsonl.gz.

    If the name mentions several splits, the last one decides.
    """
    name = path.name.lower().removesuffix(".gz")
    parts, known = re.findall("[a-z]+", name), set().union(*_WORDS.values())
    mentioned = [word for word in parts if word in known] or [
        word for word in parts if word in _EVAL
    ]
    return name.endswith(suffixes) and bool(mentioned) and mentioned[-1] in words


def _is_exact(path: Path, words: set[str]) -> bool:
    return path.name.lower().partition(".")[0] in words


def _is_txt(path: Path) -> bool:
    return ends_in(path.name, ".txt")


def _has_links(path: Path, options: ReadOptions) -> bool:
    status = path.stat()
    return _try_reading(path, options, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=64)
def _try_reading(path: Path, options: ReadOptions, _version: object) -> bool:
    """Whether the file has links. This is cached, as a command looks at its corpus many times."""
    try:
        with without_notices():
            if any(dialogue.links for dialogue in read_dialogues(path, options=options)):
                return True
        reason = "It has no links."
    except BenchmarkError as error:
        reason = "It is no table or JSON with links." if _is_txt(path) else str(error)
    log.info("Passed over %s. %s", path, reason)
    return False


def _only(found: list[Path], split: str) -> Path | None:
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise BenchmarkError(
            f"{found[0].parent}: {names} could each be the {split} file. Keep one."
        )
    return next(iter(found), None)

"""A user's folder as a corpus: which of its files holds which split."""

import re
from collections.abc import Sequence
from pathlib import Path

from benchmark.data.corpora.manifest import Corpus, SplitSource
from benchmark.data.reading import read_text
from benchmark.errors import BenchmarkError

_SPLIT_WORDS = {
    "train": {"train", "training"},
    "dev": {"dev", "devel", "development", "val", "valid", "validation"},
    "test": {"test", "testing"},
}


_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt")


def folder_corpus(name: str, folder: Path, own_suffixes: Sequence[str]) -> Corpus:
    """`own_suffixes` are those of the tasks' own formats, beside the usual ones."""
    files = [
        path for path in sorted(folder.iterdir()) if path.is_file() and path.name[0] not in ".~"
    ]
    splits = {}
    for split in _SPLIT_WORDS:
        layers = {
            layer: SplitSource(path=path)
            for layer in own_suffixes
            if (path := _split_file(files, split, (f".{layer}",)))
        }
        usual = _split_file(files, split, _SUFFIXES)
        if usual or layers:
            splits[split] = SplitSource(path=usual, layers=layers)
    if not splits.keys() & {"train", "test"}:
        raise BenchmarkError(
            f"{folder} has no train or test file. Name them as train.json, dev.json and test.json; "
            f"they may also end in {', '.join(_SUFFIXES[1:])} or .gz, and for some tasks in "
            f".{', .'.join(own_suffixes)}."
        )
    licences = (path for path in files if path.stem.lower() in ("license", "licence"))
    terms = next((read_text(path).strip().partition("\n")[0][:200] for path in licences), "")
    return Corpus(
        name=name,
        description="A folder of the user's",
        licence=terms.strip() or "not stated",
        citation="",
        domain=name,
        folder=folder,
        splits=splits,
    )


def _split_file(files: list[Path], split: str, suffixes: tuple[str, ...]) -> Path | None:
    words = _SPLIT_WORDS[split]
    found = [path for path in files if _names_split(path, words, suffixes)]
    found = [path for path in found if path.name.lower().partition(".")[0] in words] or found
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise BenchmarkError(
            f"{found[0].parent}: {names} could each be the {split} file. Keep one."
        )
    return next(iter(found), None)


def _names_split(path: Path, words: set[str], suffixes: tuple[str, ...]) -> bool:
    """As train.csv, chats_train.jsonl.gz or TRAIN_307.json. The last such word decides."""
    name = path.name.lower().removesuffix(".gz")
    known = set().union(*_SPLIT_WORDS.values())
    mentioned = [word for word in re.findall("[a-z]+", name) if word in known]
    return name.endswith(suffixes) and bool(mentioned) and mentioned[-1] in words

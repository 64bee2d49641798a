"""The corpora that a command can name: the registered ones, and a user's folders."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from benchmark.data.manifest import LAYERS, Corpus, SplitSource, registered_corpora
from benchmark.data.reading import read_text
from benchmark.errors import BenchmarkError
from benchmark.messages import unknown_name

#: Joins the corpora of a model that trains on several.
JOIN = "+"
_SPLIT_WORDS = {
    "train": {"train", "training"},
    "dev": {"dev", "devel", "development", "val", "valid", "validation"},
    "test": {"test", "testing"},
}
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt")


class Catalogue:
    """Records know a folder by its name alone. This knows where it is."""

    def __init__(self, folders: Mapping[str, Path] | None = None) -> None:
        self.folders = dict(folders or {})

    def name(self, reference: str) -> str:
        """For a registered name, a folder, or several joined by "+", in one fixed order."""
        parts, names = reference.split(JOIN), set()
        while parts:  # a folder's path may have a "+" of its own
            ends = range(len(parts), 1, -1)
            end = next((end for end in ends if os.path.isdir(JOIN.join(parts[:end]))), 1)  # noqa: PTH112
            names.add(self._admit(JOIN.join(parts[:end])))
            parts = parts[end:]
        return JOIN.join(sorted(names))

    def one_name(self, reference: str) -> str:
        """`name`, where only one corpus will do."""
        name = self.name(reference)
        if JOIN in name:
            raise BenchmarkError(f"{reference} joins corpora, which only --train can. Name one.")
        return name

    def get(self, name: str) -> Corpus:
        """The corpus of a name that `name` gave."""
        if name in self.folders:
            return _folder_corpus(name, self.folders[name])
        if name not in registered_corpora():
            advice = "Or name a folder with train, dev and test files."
            raise unknown_name("corpus", name, registered_corpora(), advice)
        return registered_corpora()[name]

    def _admit(self, reference: str) -> str:
        path = Path(reference)
        if reference not in registered_corpora() and path.is_file():
            raise BenchmarkError(
                f"{reference} is a file, and a corpus is a folder. Put it in one, as "
                f"train{path.suffix} or test{path.suffix}."
            )
        if reference in registered_corpora() or not reference or not path.is_dir():
            return self.get(reference).name
        name = re.sub(r"[^\w.-]", "_", path.resolve().name) or "root"
        name += "-folder" * (name in registered_corpora())
        if self.folders.setdefault(name, path).resolve() != path.resolve():
            raise BenchmarkError(
                f"{self.folders[name]} and {path} would both be called {name}. Rename one."
            )
        return self.get(name).name


def is_in_domain(train: str, test: str) -> bool:
    """Whether any of the training corpora has the test corpus's domain. A folder is its own."""
    domains = {name: corpus.domain for name, corpus in registered_corpora().items()}
    return domains.get(test, test) in {domains.get(name, name) for name in train.split(JOIN)}


def is_bundled(name: str) -> bool:
    """Whether it is one of the sample's corpora."""
    return name in registered_corpora() and not registered_corpora()[name].files


def _folder_corpus(name: str, folder: Path) -> Corpus:
    files = [
        path for path in sorted(folder.iterdir()) if path.is_file() and path.name[0] not in ".~"
    ]
    splits = {}
    for split in _SPLIT_WORDS:
        layers = {
            layer: SplitSource(path=path)
            for layer in LAYERS
            if (path := _split_file(files, split, (f".{layer}",)))
        }
        dialogues = _split_file(files, split, _SUFFIXES)
        if dialogues or layers:
            splits[split] = SplitSource(path=dialogues, layers=layers)
    if not splits.keys() & {"train", "test"}:
        raise BenchmarkError(
            f"{folder} has no train or test file. Name them as train.json, dev.json and test.json; "
            f"they may also end in {', '.join(_SUFFIXES[1:])} or .gz, and for the DISRPT tasks "
            "in .tok, .conllu or .rels."
        )
    licences = (path for path in files if path.stem.lower() in ("license", "licence"))
    terms = next((read_text(path).strip().partition("\n")[0][:200] for path in licences), "")
    return Corpus(
        name=name,
        description="A folder of the user's",
        licence=terms.strip() or "not stated",
        citation="",
        domain=name,
        # A file such as notes_on_test.txt does not make dialogues of a DISRPT corpus.
        tasks=("dialogue",) if splits.get("train", splits.get("test", SplitSource())).path else (),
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

"""A user's folder or file as a corpus: its splits, its licence, and how it is to be read."""

import tomllib
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from benchmark.data.corpora.manifest import SPLITS, Corpus, SplitSource
from benchmark.data.corpora.split_files import (
    BINARY_SUFFIXES,
    SUFFIXES,
    find_layer,
    find_split,
    only_file,
    visible,
)
from benchmark.data.readers import ReadOptions, rsd
from benchmark.data.reading import read_text
from benchmark.errors import BenchmarkError
from benchmark.suggestions import unknown_name

OPTIONS_FILE = "corpus.toml"
#: The keys of that file that describe the corpus. Its other keys say how to read the files.
_FACTS = ("group", "units", "inputs")
_UNITS = get_args(Corpus.model_fields["units"].annotation)


def folder_corpus(name: str, folder: Path, own_suffixes: Sequence[str]) -> Corpus:
    """Describe a user's folder or file as a corpus.

    `own_suffixes` are the suffixes of the tasks' own formats, which count beside the usual ones.
    """
    options, facts = _read_options(folder / OPTIONS_FILE)
    splits = {}
    for split in SPLITS:
        layers = {
            layer: SplitSource(path=path)
            for layer in own_suffixes
            if (path := find_layer(folder, split, f".{layer}"))
        }
        usual = find_split(folder, split, options)
        if usual or layers:
            splits[split] = SplitSource(path=usual, layers=layers)
    is_undivided = False
    if not splits and (path := only_file(folder)):
        splits, is_undivided = {"train": SplitSource(path=path)}, True
    if not splits.keys() & {"train", "test"}:
        suffixes = ", ".join([*SUFFIXES[1:], *BINARY_SUFFIXES, rsd.SUFFIX])
        raise BenchmarkError(
            f"{folder} has no train or test file. Name them as train.json, dev.json and test.json; "
            f"they may also end in {suffixes}, .zip or .gz, and for "
            f"some tasks in .{', .'.join(own_suffixes)}."
        )
    licences = (
        path
        for path in visible(folder)
        if path.is_file() and path.stem.lower() in ("license", "licence")
    )
    terms = next((read_text(path).strip().partition("\n")[0][:200] for path in licences), "")
    return Corpus(
        name=name,
        description="A folder of the user's",
        licence=terms.strip() or "not stated",
        citation="",
        domain=name,
        folder=folder,
        splits=splits,
        is_undivided=is_undivided,
        reading=options,
        **facts,
    )


def own_files(corpus: Corpus, path: Path) -> list[Path]:
    """The files that are needed to read the split at `path` of a user's folder."""
    options = list(corpus.folder.glob(OPTIONS_FILE)) if corpus.folder else []
    inside = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
    return options + (rsd.files_in(path) or inside)


def _read_options(path: Path) -> tuple[ReadOptions, dict[str, Any]]:
    """The reading options and the `_FACTS` of a corpus.toml.

    An option may have the name of its flag or of its field in `ReadOptions`.
    """
    if not path.is_file():
        return ReadOptions(), {}
    known, text = [*(field.name for field in fields(ReadOptions)), *_FACTS], read_text(path)
    try:
        table = tomllib.loads(text)
        given = {key.replace("-", "_").removeprefix("input_"): table[key] for key in table}
        for key in given.keys() - known:
            raise unknown_name("key", key, known)
        facts = {key: given.pop(key) for key in _FACTS if key in given}
        if not isinstance(group := facts.get("group", "id"), str):
            raise BenchmarkError(f'The group is {group!r}. Name a field, as in group = "meeting".')
        if (units := facts.get("units", "messages")) not in _UNITS:
            raise unknown_name("size of units", str(units), _UNITS)
        inputs = facts.get("inputs", [])
        if not (isinstance(inputs, list) and all(isinstance(name, str) for name in inputs)):
            raise BenchmarkError(f'The inputs are {inputs!r}. Write inputs = ["addressee"].')
        return ReadOptions(**given), facts
    except tomllib.TOMLDecodeError as error:
        raise BenchmarkError(
            f'{path} is not valid TOML ({error}). Write a line as columns = "speaker,text".'
        ) from error
    except BenchmarkError as error:
        raise BenchmarkError(f"{path}: {error}") from error

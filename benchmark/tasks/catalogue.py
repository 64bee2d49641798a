"""The corpora that a command can name: the registered ones, and a user's folders."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path

from benchmark.data.corpora.folders import folder_corpus
from benchmark.data.corpora.manifest import Corpus
from benchmark.errors import BenchmarkError
from benchmark.files import portable
from benchmark.suggestions import unknown_name
from benchmark.tasks.registry import registered_tasks

#: Joins the corpora of a model that trains on several.
JOIN = "+"


@cache
def registered_corpora() -> dict[str, Corpus]:
    """Return the corpora of all tasks, by name. Tasks that name the same corpus share it."""
    corpora: dict[str, Corpus] = {}
    for corpus in (corpus for task in registered_tasks().values() for corpus in task.corpora()):
        known = corpora.setdefault(corpus.name, corpus)
        if more := [task for task in corpus.tasks if task not in known.tasks]:
            corpora[corpus.name] = known.model_copy(update={"tasks": (*known.tasks, *more)})
    return corpora


def get_corpus(name: str, advice: str = "") -> Corpus:
    """Return a registered corpus, or raise an error that lists the registered ones."""
    if name not in registered_corpora():
        raise unknown_name("corpus", name, registered_corpora(), advice)
    return registered_corpora()[name]


class Catalogue:
    """A catalogue maps the names of corpus folders, which records store, to their paths."""

    def __init__(
        self,
        folders: Mapping[str, Path] | None = None,
        is_free: Callable[[str, Path], bool] = lambda name, folder: True,
    ) -> None:
        """`is_free` says whether a folder may take a name. An earlier run may have used it."""
        self.folders, self._is_free = dict(folders or {}), is_free

    def name(self, reference: str) -> str:
        """Return the name of a registered corpus, a folder, or several joined by "+" (sorted)."""
        parts, names = reference.split(JOIN), set()
        while parts:  # a folder's path may have a "+" of its own
            ends = range(len(parts), 1, -1)
            end = next((end for end in ends if os.path.exists(JOIN.join(parts[:end]))), 1)  # noqa: PTH110
            names.add(self._admit(JOIN.join(parts[:end])))
            parts = parts[end:]
        return JOIN.join(sorted(names))

    def one_name(self, reference: str) -> str:
        """Return the name as `name` does, but refuse several corpora joined by "+"."""
        name = self.name(reference)
        if JOIN in name:
            raise BenchmarkError(
                f"{reference} is several corpora, which only --train takes. Name one."
            )
        return name

    def get(self, name: str) -> Corpus:
        """Return the corpus for a name that the method `name` returned."""
        if name in self.folders:
            layers = (layer for task in registered_tasks().values() for layer in task.layers)
            return folder_corpus(name, self.folders[name], list(dict.fromkeys(layers)))
        return get_corpus(name, "Or name an annotated file, or a folder of splits.")

    def find(self, reference: str | Path) -> Corpus:
        """The one corpus that a name or a folder stands for."""
        return self.get(self.one_name(str(reference)))

    def reference(self, names: str) -> str:
        """Turn names back into what `--corpus` or `--train` takes, without absolute paths."""

        def reference(name: str) -> str:
            if name not in self.folders:
                return name
            path = portable(self.folders[name].as_posix())
            return f"./{path}" if path in registered_corpora() else path

        return JOIN.join(map(reference, names.split(JOIN)))

    def _admit(self, reference: str) -> str:
        path = Path(reference)
        if reference in registered_corpora() or not reference or not path.exists():
            return self.get(reference).name
        folder = path.resolve()
        for name in _possible_names(folder):
            if self.folders.get(name, path).resolve() == folder and self._is_free(name, folder):
                self.folders.setdefault(name, path)
                return self.get(name).name
        raise BenchmarkError(f"Other corpora have all names that {path} could get. Rename it.")


def _possible_names(folder: Path) -> Iterator[str]:
    """Yield the folder's name, then that name after more and more parents, as in globex-data."""
    named = folder.with_suffix("") if folder.is_file() else folder
    parts = [re.sub(r"[^\w.-]", "_", part) for part in named.parts[1:]] or ["root"]
    for start in reversed(range(len(parts))):
        name = "-".join(parts[start:])
        yield f"{name}-folder" if name in registered_corpora() else name


def is_in_domain(train: str, test: str) -> bool:
    """Whether a training corpus has the test corpus's domain. Each folder is its own domain."""
    domains = {name: corpus.domain for name, corpus in registered_corpora().items()}
    return domains.get(test, test) in {domains.get(name, name) for name in train.split(JOIN)}


def is_sample(name: str) -> bool:
    """Whether the corpus only shows the workflow, so that its results rank nothing."""
    return name.startswith("sample-") and name in registered_corpora()

"""`load_corpus`, and what else the command `data` does with a corpus."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmark.api.arguments import Name, as_list, library_call
from benchmark.data.corpora.manifest import SPLITS, Corpus
from benchmark.data.readers import rsd
from benchmark.errors import BenchmarkError
from benchmark.files import write_atomically
from benchmark.profiles import load_profile
from benchmark.tasks import DEFAULT_TASK, Catalogue, Datasets, get_task, registered_corpora
from benchmark.tasks.audit import audit_splits
from benchmark.tasks.partitions import Fold, Partition, check_folds
from benchmark.tasks.splits import check_covered, tasks_of


class Split(list[Any]):
    """A list of examples that knows its task and where it comes from."""

    def __init__(
        self, examples: Iterable[Any], task: str, corpus: Corpus | None = None, name: str = ""
    ) -> None:
        super().__init__(examples)
        self.task, self.corpus, self.name = task, corpus, name

    def __repr__(self) -> str:
        size = f"{len(self):,} {get_task(self.task).examples}"
        return f"<{self.source}: {size}>" if self.corpus else super().__repr__()

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Split(found, self.task) if isinstance(index, slice) else found

    @property
    def source(self) -> str:
        """The split's name in a signature. File names are left out, so equal data matches."""
        return f"{self.corpus.name}:{self.name}" if self.corpus else "file"


class LoadedCorpus:
    """A corpus for one task. Each split is fetched and read when it is first used.

    Attributes:
        train, dev, test: Lists of `Dialogue`s or `Document`s, with their gold answers.
        about: The corpus's `name`, `description`, `licence` and `citation`.
    """

    def __init__(self, about: Corpus, datasets: Datasets) -> None:
        self.about, self.task, self.datasets = about, datasets.task, datasets

    def __repr__(self) -> str:
        about = self.about
        return (
            f"<{about.name} ({', '.join(about.all_splits)}): {about.description}; {about.licence}>"
        )

    @library_call
    def split(self, name: str) -> Split:
        """Return the split with this name."""
        return Split(
            self.datasets.examples(self.about.name, name), self.task.name, self.about, name
        )

    train = property(lambda self: self.split("train"))
    dev = property(lambda self: self.split("dev"))
    test = property(lambda self: self.split("test"))


@library_call
def load_corpus(
    name: Name, task: str | None = None, profile: Name | None = None, allow_masked: bool = False
) -> LoadedCorpus:
    """Return a corpus with the splits `train`, `dev` and `test`.

    Args:
        name: A registered corpus, or a folder with train, dev and test files.
        task: By default, the first task that the corpus is labelled for.
        profile: Cap the splits as this profile does.
        allow_masked: Take a corpus whose licensed text is replaced by underscores.

    Example:
        >>> stac = benchmark.load_corpus("stac")
        >>> len(stac.test), stac.test[0].links[0]
    """
    catalogue = Catalogue()
    corpus = catalogue.find(*as_list(name))
    chosen = get_task(task or next(iter(tasks_of(corpus)), DEFAULT_TASK))
    caps = load_profile(*as_list(profile)).for_task(chosen.name).caps if profile else {}
    return LoadedCorpus(corpus, Datasets(chosen, caps, catalogue, allow_masked))


def split_reference(reference: str) -> tuple[str, str] | None:
    """Return the two parts of CORPUS:SPLIT, or None if the reference names a file."""
    corpus, colon, split = reference.rpartition(":")
    is_corpus = reference in registered_corpora() or _is_corpus_folder(Path(reference))
    if is_corpus and not Path(reference).is_file():
        raise BenchmarkError(f"Say which split of {reference} you mean, as in {reference}:test.")
    return (corpus, split) if colon and split.isalpha() and not Path(reference).exists() else None


def _is_corpus_folder(path: Path) -> bool:
    """Whether a folder is a corpus with splits, and not one input (an export, .rsd files)."""
    if not path.is_dir() or rsd.files_in(path):
        return False
    try:
        return not Catalogue().find(path).is_undivided
    except BenchmarkError:
        return False


def count_splits(name: str, task: str | None) -> dict[str, dict[str, int]]:
    """Count each split for `task`, or else for the corpus's first task and its suite."""
    corpus = Catalogue().find(name)
    first, *others = map(get_task, [task] if task else tasks_of(corpus) or [DEFAULT_TASK])
    counts: dict[str, dict[str, int]] = {split: {} for split in corpus.all_splits}
    same_suite = [other for other in others if other.suite and other.suite == first.suite]
    for counted_task in (first, *same_suite):
        loaded = load_corpus(name, counted_task.name, allow_masked=True)
        for split, sizes in counts.items():
            for counted, count in counted_task.statistics(loaded.split(split)).items():
                sizes.setdefault(counted, count)
    return counts


def export_corpus(corpus: LoadedCorpus, folder: Path, folds: int | None = None) -> list[Path]:
    """Write each split for a system that runs elsewhere. The test split lacks its answers.

    With folds, each fold gets its splits in a folder of its own.
    """
    about, datasets = corpus.about, corpus.datasets
    partitions, splits = {folder: Partition(datasets)}, about.all_splits
    if folds is not None:
        check_folds(folds)
        partitions = {folder / f"fold-{k}": Fold(datasets, folds, k) for k in range(1, folds + 1)}
        splits = [split for split in SPLITS if split != "dev" or split in splits]
    contents = {
        place / file: content
        for place, partition in partitions.items()
        for split in splits
        for file, content in corpus.task.export(
            about, split, partition.by_source(about.name, split)
        ).items()
    }
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content.encode():
            raise BenchmarkError(f"{path} holds something else. Remove it, or change --to.")
    for path, content in contents.items():
        write_atomically(path, content)
    return list(contents)


def audit(name: str, task: str | None = None) -> list[Any]:
    """The flaws of a corpus's files as they were published."""
    corpus = load_corpus(name, task)
    corpus_task, about = corpus.task, corpus.about
    check_covered(corpus_task, about)
    if corpus_task.audit is not None:
        return corpus_task.audit(about)
    return audit_splits(
        corpus_task, {split: corpus_task.load(about, split) for split in about.splits}
    )

"""The argument GOLD: a file, or CORPUS:SPLIT."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmark.data.catalogue import Catalogue
from benchmark.data.disrpt.masking import MaskedTextError
from benchmark.data.manifest import Corpus, registered_corpora
from benchmark.errors import BenchmarkError
from benchmark.harness.datasets import Datasets
from benchmark.harness.profile import load_profile
from benchmark.tasks import get_task
from benchmark.tasks.base import Task
from benchmark.tasks.detection import detect_task

GoldArgument = Annotated[str, typer.Argument(help="A corpus file, or CORPUS:SPLIT, as stac:test.")]
TaskOption = Annotated[
    str | None, typer.Option(metavar="T", help="What was predicted. Default: as the files show.")
]
CapsOption = Annotated[
    str | None, typer.Option(metavar="P", help="Cap CORPUS:SPLIT as this profile does.")
]
AllowMasked = Annotated[
    bool, typer.Option("--allow-masked", help="Take DISRPT gold data whose text is underscores.")
]


@dataclass(frozen=True)
class GoldData:
    """The examples, and the corpus and split that they are, unless they are a file's."""

    task: Task[Any, Any]
    examples: list[Any]
    corpus: Corpus | None = None
    split: str = ""

    @property
    def source(self) -> str:
        """For the signature. Not a file's name: equal data must have equal signatures."""
        return f"{self.corpus.name}:{self.split}" if self.corpus else "file"


def named_split(datasets: Datasets, reference: str) -> list[Any] | None:
    """The examples of CORPUS:SPLIT; None if the reference is a file's."""
    parts = _split_reference(reference)
    return parts and datasets.examples(datasets.catalogue.one_name(parts[0]), parts[1])


def _split_reference(reference: str) -> tuple[str, str] | None:
    corpus, colon, split = reference.rpartition(":")
    is_corpus = reference in registered_corpora() or Path(reference).is_dir()
    if is_corpus and not Path(reference).is_file():
        raise BenchmarkError(f"Say which split of {reference} you mean, as in {reference}:test.")
    return (corpus, split) if colon and split.isalpha() and not Path(reference).exists() else None


def load_gold(
    gold: str, predictions: Path, task_name: str | None, profile: str | None, allow_masked: bool
) -> GoldData:
    """Without a task's name, the files say which it is."""
    try:
        return _load_gold(gold, predictions, task_name, profile, allow_masked)
    except MaskedTextError as error:
        raise BenchmarkError(
            f"{error} To use its labels as they are, pass --allow-masked."
        ) from error


def _load_gold(
    gold: str, predictions: Path, task_name: str | None, profile: str | None, allow_masked: bool
) -> GoldData:
    if (parts := _split_reference(gold)) is not None:
        catalogue = Catalogue()
        corpus, split = catalogue.get(catalogue.one_name(parts[0])), parts[1]
        task = get_task(task_name or detect_task(corpus, predictions))
        caps = load_profile(profile).for_task(task.name).caps if profile else {}
        examples = Datasets(task, caps, catalogue, allow_masked).examples(corpus.name, split)
        return GoldData(task, examples, corpus, split)
    if profile:
        raise BenchmarkError("--profile caps a CORPUS:SPLIT, not a file. Leave it out.")
    task = get_task(task_name or detect_task(Path(gold), predictions))
    examples = task.read_gold(Path(gold))
    if not allow_masked:
        task.refuse_masked(examples, gold)
    return GoldData(task, examples)

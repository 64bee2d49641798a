"""Which of a run's corpora a task can use: those labelled for it, and not masked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from benchmark.data.catalogue import JOIN, Catalogue
from benchmark.data.disrpt.masking import MaskedTextError
from benchmark.data.manifest import registered_corpora
from benchmark.errors import BenchmarkError
from benchmark.harness.datasets import Datasets, tasks_of
from benchmark.harness.request import RunRequest
from benchmark.tasks.base import Task


def narrowed(request: RunRequest, task: Task[Any, Any]) -> RunRequest | None:
    """One task's part of a request for several; None if it has none of the named corpora."""
    kept = {}
    for option in ("corpora", "train", "test"):
        named: Sequence[str] = getattr(request, option)
        kept[option] = [one for one in named if task.name in _tasks_of(one)]
        if named and not kept[option]:
            return None
    corpora, train, test = kept.values()
    return replace(request, task=task.name, corpora=corpora, train=train, test=test)


def check_all_used(request: RunRequest, parts: Sequence[RunRequest]) -> None:
    """No corpus that the user named is dropped in silence."""
    used = {one for part in parts for one in (*part.corpora, *part.train, *part.test)}
    for reference in (*request.corpora, *request.train, *request.test):
        if reference not in used:
            raise BenchmarkError(
                f"No task of {request.task} fits {reference} together with the run's parsers and "
                f"other corpora. It has gold data for: {', '.join(_tasks_of(reference)) or 'none'}."
            )


def masked_corpora(request: RunRequest, datasets: Datasets) -> list[str]:
    """Those that --all skips, as the user names them."""
    if not request.all_parsers or request.train:
        return []
    if not request.corpora:
        corpora = registered_corpora().values()
        return [one.name for one in corpora if one.is_masked and datasets.task.covers(one)]
    found = []
    for reference in request.corpora:
        corpus = datasets.catalogue.get(datasets.catalogue.one_name(reference))
        if corpus.is_masked or (corpus.folder and datasets.task.suite):
            try:
                for split in corpus.all_splits:
                    if split != "test" or not (request.dev_only or request.test):
                        datasets.whole(corpus.name, split)
            except MaskedTextError:
                found.append(reference)
    return found


def _tasks_of(reference: str) -> list[str]:
    catalogue = Catalogue()
    first, *others = (tasks_of(catalogue.get(one)) for one in catalogue.name(reference).split(JOIN))
    return [task for task in first if all(task in other for other in others)]

"""Splits as a profile caps them."""

from collections.abc import Sequence
from typing import Any

from benchmark.data.manifest import get_corpus
from benchmark.harness.profile import Caps
from benchmark.harness.records import DataSummary
from benchmark.tasks.base import Task

#: Joins the corpora of a model that trains on several.
JOIN = "+"


def joined(corpora: str) -> str:
    """One order for "a+b" and "b+a", so that they are one model."""
    return JOIN.join(sorted(set(corpora.split(JOIN))))


def is_in_domain(train: str, test: str) -> bool:
    """Whether any of the training corpora has the test corpus's domain."""
    return get_corpus(test).domain in {get_corpus(name).domain for name in train.split(JOIN)}


class Datasets:
    """Loads each split when it is first asked for, and only then."""

    def __init__(self, task: Task[Any, Any], caps: Caps) -> None:
        self._task = task
        self._caps: dict[str, int] = {str(split): cap for split, cap in caps.items()}
        self._loaded: dict[tuple[str, str], list[Any]] = {}
        self._summaries: dict[tuple[str, str], DataSummary] = {}

    def examples(self, corpora: str, split: str) -> list[Any]:
        """The capped split of a corpus, or of several joined as in "stac+molweni"."""
        for name in corpora.split(JOIN):
            if (name, split) not in self._loaded:
                examples = self._task.load(get_corpus(name), split)
                self._loaded[name, split] = self._capped(examples, self._caps.get(split))
        return [example for name in corpora.split(JOIN) for example in self._loaded[name, split]]

    def summary(self, corpora: str, split: str) -> DataSummary:
        """Size and digest of what `examples` returns."""
        if (corpora, split) not in self._summaries:
            examples = self.examples(corpora, split)
            summary = DataSummary(size=len(examples), digest=self._task.digest(examples))
            self._summaries[corpora, split] = summary
        return self._summaries[corpora, split]

    def _capped(self, examples: Sequence[Any], cap: int | None) -> list[Any]:
        """The lowest fingerprints: as good as random, yet fixed by the data alone."""
        if cap is None:
            return list(examples)
        ranked = sorted(range(len(examples)), key=lambda i: self._task.fingerprint(examples[i]))
        return [examples[index] for index in sorted(ranked[:cap])]

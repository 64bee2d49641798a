"""Which examples a job trains on, selects on and is scored on.

There are three cases: a corpus's fixed splits, a few shots, and one fold of a cross-validation.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from benchmark.data.corpora.manifest import Corpus
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.tasks.base import Task
from benchmark.tasks.catalogue import JOIN, is_in_domain
from benchmark.tasks.folds import numbered
from benchmark.tasks.splits import Datasets, DataSummary

#: With --shots, there is one dev example for this many training examples.
SHOTS_PER_DEV = 5
CorpusSplit = tuple[str, str]


@dataclass(frozen=True)
class Subset:
    """The examples that have one role in a job."""

    task: Task[Any, Any]
    examples: list[Any]
    #: Whether all the examples come from registered corpora, whose files cannot change.
    is_pinned: bool

    @cached_property
    def summary(self) -> DataSummary:
        return DataSummary(size=len(self.examples), digest=self.task.digest(self.examples))

    @cached_property
    def details(self) -> str | None:
        """A digest of the whole examples, with ids and extra fields. Pinned files need none."""
        return None if self.is_pinned else digest_json([repr(self.examples)])


class Partition:
    """The fixed splits of each corpus, as the profile caps them.

    A model learns nothing that repeats an example of the (corpus, split) pairs in `unseen`.
    """

    def __init__(self, datasets: Datasets, unseen: Sequence[CorpusSplit] = ()) -> None:
        self.datasets, self.task, self.unseen = datasets, datasets.task, unseen
        #: Partitions with the same key have the same examples, which `Datasets` then keeps once.
        self.key: tuple[object, ...] = tuple(unseen)

    def learned(self, corpora: str, split: str) -> Subset:
        """Return the examples that a model trains on ("train") or is selected on ("dev")."""
        return self._subset("learned", corpora, split, self._learned)

    def scored(self, name: str, split: str) -> Subset:
        """Return the examples that a model is scored on when a run asks for this split."""
        return self._subset("scored", name, split, self._scored)

    def recut(self, corpora: str, seed: int) -> Subset:
        """The copies that --resegment adds to the training examples. The seed chooses them."""

        def copies(name: str, split: str) -> list[Any]:
            examples = self.learned(name, split).examples
            shuffled = [examples[position] for position in self._shuffled(examples, seed)]
            return self.task.recut_copies(self.datasets.catalogue.get(name), shuffled)

        return self._subset(f"recut with seed {seed}", corpora, "train", copies)

    def signature(self, name: str, split: str) -> str:
        """The signature of the table in which the scores stand."""
        return self.task.signature(f"{name}:{split}", self.scored(name, split).examples)

    def ceiling(self, name: str, split: str) -> dict[str, float]:
        """Return the task's ceiling on the scored examples of this split."""
        return self.task.ceiling(self.scored(name, split).examples)

    def groups(self, name: str, split: str) -> list[int] | None:
        """Each scored example's group, if intervals and tests have to resample groups."""
        if not self.datasets.catalogue.get(name).has_near_repeats:
            return None
        return self.task.repeat_groups(self.scored(name, split).examples)

    def sources(self, corpus: Corpus, split: str) -> list[str]:
        """The splits of the corpus's own files from which this partition's split is drawn."""
        return [corpus.stored_split(split)]

    def by_source(self, name: str, split: str) -> dict[str, list[Any]]:
        """A split's examples, under the split of the corpus that they were drawn from."""
        return {split: self.scored(name, split).examples}

    def leakage(self, train: str, test: str, split: str) -> tuple[int, int] | None:
        """Count the scored examples that repeat, and that nearly repeat, a train or dev example.

        Return None if there are none, or if the corpora are known not to leak.
        """
        if self.is_audited(train, test):
            return None

        def count() -> tuple[int, int]:
            splits = (other for other in ("train", "dev") if other != split)
            seen = [example for other in splits for example in self.learned(train, other).examples]
            return self.task.overlap(seen, self.scored(test, split).examples)

        counts = self.datasets.remember((*self.key, "leakage", train, test, split), count)
        return counts if any(counts) else None

    def left_out(self, corpora: str) -> int:
        """How many training and dev examples of these corpora repeat one that must stay unseen."""
        splits = [(name, split) for name in corpora.split(JOIN) for split in ("train", "dev")]
        return sum(len(self._source(*split)) - len(self._learnable(*split)) for split in splits)

    def is_audited(self, train: str, test: str) -> bool:
        """Whether the corpora are known not to leak, as the registered ones are."""
        return self._are_pinned([test, *train.split(JOIN)])

    def unseen_labels(self, train: str, test: str, split: str) -> dict[str, int]:
        """How often each label that training never saw occurs in the scored examples."""
        seen = self.task.label_counts(self.learned(train, "train").examples)
        counts = self.task.label_counts(self.scored(test, split).examples)
        return {label: counts[label] for label in sorted(counts.keys() - seen.keys())}

    def _source(self, name: str, split: str) -> list[Any]:
        """All the examples that a split may draw on."""
        return self.datasets.whole(name, split)

    def _learnable(self, name: str, split: str) -> list[Any]:
        """Return the examples of a split, except repeats of examples that must stay unseen."""
        examples, keys_of = self._source(name, split), self.task.repeat_keys
        unseen = [
            (other_name, other_split)
            for other_name, other_split in self.unseen
            if (other_name, other_split) != (name, split) and not self.is_audited(name, other_name)
        ]

        def others() -> list[Any]:
            scored = (example for other in unseen for example in self._source(*other))
            taken = {key for example in scored for key in keys_of(example)}
            return [example for example in examples if taken.isdisjoint(keys_of(example))]

        if not unseen:
            return examples
        if not (kept := self.datasets.remember((*self.key, "learnable", name, split), others)):
            raise BenchmarkError(
                f"All the {split} {self.task.examples} of {name} repeat ones that are to be "
                f"scored, which would inflate the score. Give it other data to learn from."
            )
        return kept

    def _learned(self, name: str, split: str) -> list[Any]:
        return self.datasets.cap(self._learnable(name, split), split)

    def _scored(self, name: str, split: str) -> list[Any]:
        return self.datasets.cap(self._source(name, split), split)

    def _subset(
        self, role: str, corpora: str, split: str, choose: Callable[[str, str], list[Any]]
    ) -> Subset:
        def subset() -> Subset:
            names = corpora.split(JOIN)
            examples = [example for name in names for example in choose(name, split)]
            return Subset(self.task, examples, self._are_pinned(names))

        return self.datasets.remember((*self.key, role, corpora, split), subset)

    def _shuffled(self, examples: list[Any], seed: int) -> list[int]:
        """Return the examples' positions, in an order that depends only on the seed and data."""
        ranks = [digest_json([seed, self.task.fingerprint(example)]) for example in examples]
        return sorted(range(len(examples)), key=ranks.__getitem__)

    def _are_pinned(self, names: Iterable[str]) -> bool:
        return self.datasets.catalogue.folders.keys().isdisjoint(names)


class FewShots(Partition):
    """`count` training examples of each corpus, and a dev split to match.

    For one seed, a smaller subset is a part of every larger one.
    """

    def __init__(
        self, datasets: Datasets, count: int, seed: int, unseen: Sequence[CorpusSplit] = ()
    ) -> None:
        super().__init__(datasets, unseen)
        self.count, self.seed, self.key = count, seed, (*self.key, "shots", count, seed)

    def _learned(self, name: str, split: str) -> list[Any]:
        examples = self._learnable(name, split)
        size = self.count if split == "train" else math.ceil(self.count / SHOTS_PER_DEV)
        chosen = self._shuffled(examples, self.seed)[:size]
        return [examples[position] for position in sorted(chosen)]


class Fold(Partition):
    """Fold `number` of each corpus's pool is scored, and its other folds are trained on.

    The dev split does not change: every fold selects its model on it, and it is never scored. All
    folds share one table, so the signature and the ceiling cover all the folds together.
    """

    def __init__(
        self, datasets: Datasets, count: int, number: int, unseen: Sequence[CorpusSplit] = ()
    ) -> None:
        check_folds(count, [number])
        super().__init__(datasets, unseen)
        self.count, self.number, self.key = count, number, (*self.key, "fold", count, number)

    def signature(self, name: str, split: str) -> str:
        source = f"{name}:{self.count}-folds"
        return self.datasets.remember(
            ("signature", source),
            lambda: self.task.signature(source, self._scored_in_any_fold(name)),
        )

    def ceiling(self, name: str, split: str) -> dict[str, float]:
        return self.datasets.remember(
            ("ceiling", name, self.count), lambda: self.task.ceiling(self._scored_in_any_fold(name))
        )

    def groups(self, name: str, split: str) -> list[int]:
        pool = self.datasets.pool(name)
        group_of = dict(zip(map(id, pool.examples), pool.groups, strict=True))
        return numbered(group_of[id(example)] for example in self.scored(name, split).examples)

    def sources(self, corpus: Corpus, split: str) -> list[str]:
        return super().sources(corpus, split) if split == "dev" else corpus.pooled_splits

    def by_source(self, name: str, split: str) -> dict[str, list[Any]]:
        if split == "dev":
            return super().by_source(name, split)
        chosen = set(map(id, self.scored(name, split).examples))
        parts = {
            source: [
                example for example in self.datasets.whole(name, source) if id(example) in chosen
            ]
            for source in self.datasets.catalogue.get(name).pooled_splits
        }
        return {source: part for source, part in parts.items() if part}

    def is_audited(self, train: str, test: str) -> bool:
        """Two corpora of one domain share examples, but need not put them in the same fold."""
        others = (name for name in train.split(JOIN) if name != test)
        shares_domain = (is_in_domain(name, test) for name in others)
        return super().is_audited(train, test) and not any(shares_domain)

    def _source(self, name: str, split: str) -> list[Any]:
        if split == "dev":
            return super()._source(name, split)
        examples, folds = self.datasets.pool(name).examples, self.datasets.folds(name, self.count)
        pairs = zip(examples, folds, strict=True)
        return [example for example, fold in pairs if (fold == self.number) == (split == "test")]

    def _scored_in_any_fold(self, name: str) -> list[Any]:
        folds = (Fold(self.datasets, self.count, number) for number in range(1, self.count + 1))
        return [example for fold in folds for example in fold.scored(name, "test").examples]


def partition_for(
    datasets: Datasets,
    seed: int,
    shots: int | None = None,
    folds: int | None = None,
    unseen: Sequence[CorpusSplit] = (),
) -> Partition:
    """The partition of a job with this seed. With folds, the seed is the number of the fold."""
    if folds is not None:
        return Fold(datasets, folds, seed, unseen)
    return Partition(datasets, unseen) if shots is None else FewShots(datasets, shots, seed, unseen)


def check_folds(count: int, numbers: Iterable[int] = ()) -> None:
    """Refuse fewer than two folds, and a seed that is not the number of a fold."""
    if count < 2:
        raise BenchmarkError(f"Cross-validation needs 2 folds or more, not {count}. Try --folds 5.")
    for number in numbers:
        if not 1 <= number <= count:
            raise BenchmarkError(
                f"There is no fold {number}. With folds, --seed chooses among them, from 1 to "
                f"{count}. Leave it out for all of them."
            )

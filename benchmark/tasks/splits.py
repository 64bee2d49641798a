"""The splits of corpora, as a profile caps them."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, PositiveInt

from benchmark.data.corpora.manifest import Corpus
from benchmark.data.readers.tally import counted
from benchmark.errors import BenchmarkError
from benchmark.tasks.base import MaskedTextError, Task
from benchmark.tasks.catalogue import JOIN, Catalogue
from benchmark.tasks.folds import TooFewGroupsError, assign_folds, join_by_keys
from benchmark.tasks.registry import registered_tasks

#: The largest number of examples that is taken from a corpus, by split.
Caps = dict[Literal["train", "dev", "test"], PositiveInt]
#: Without a dev file, one in this many training examples is held out.
HELD_OUT_EVERY = 10

T = TypeVar("T")


class DataSummary(BaseModel):
    """The size and digest of a split after the profile's cap."""

    size: int
    digest: str


class Pool(NamedTuple):
    """What cross-validation divides: a corpus's train and test splits together."""

    examples: list[Any]
    fingerprints: list[str]
    #: Each example's group. A group never lies in two folds.
    groups: list[int]


def tasks_of(corpus: Corpus) -> list[str]:
    """The tasks for which the corpus has gold data."""
    return [name for name, task in registered_tasks().items() if task.covers(corpus)]


def check_covered(task: Task[Any, Any], corpus: Corpus) -> None:
    """Refuse a corpus that has gold data only for other tasks.

    A folder that fits no task passes, so that its reader can say what is missing.
    """
    if not task.covers(corpus) and (others := tasks_of(corpus)):
        raise BenchmarkError(
            f"{corpus.folder or corpus.name} has no gold data for the task {task.name}, only for: "
            f"{', '.join(others)}. Change the corpus or the task."
        )


class Datasets:
    """Loads each split when it is first asked for, and only then."""

    def __init__(
        self,
        task: Task[Any, Any],
        caps: Caps,
        catalogue: Catalogue | None = None,
        allow_masked: bool = False,
        label_map: Mapping[str, str] | None = None,
    ) -> None:
        self.task, self._allow_masked = task, allow_masked
        self.catalogue = catalogue or Catalogue()
        self.caps: dict[str, int] = {str(split): cap for split, cap in caps.items()}
        self._label_map = label_map
        self._checked: set[str] = set()
        self._whole: dict[tuple[str, str], list[Any]] = {}
        self._remembered: dict[Hashable, Any] = {}

    def share_registered(self, other: "Datasets") -> None:
        """Take the splits of registered corpora that `other` has read. They cannot change."""
        self._whole |= {
            (name, split): examples
            for (name, split), examples in other._whole.items()
            if other.catalogue.get(name).folder is None
        }

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something about these corpora once, however many jobs ask for it."""
        if key not in self._remembered:
            self._remembered[key] = compute()
        value: T = self._remembered[key]
        return value

    def examples(self, corpora: str, split: str) -> list[Any]:
        """The capped split of a corpus, or of several joined as in "stac+molweni"."""
        return [example for name in corpora.split(JOIN) for example in self._capped(name, split)]

    def cap(self, examples: list[Any], split: str) -> list[Any]:
        """Apply the split's cap by keeping the examples with the lowest fingerprints.

        This is as good as a random sample, yet it depends only on the data.
        """
        if len(examples) <= self.caps.get(split, len(examples)):
            return examples
        fingerprints = list(map(self.task.fingerprint, examples))
        ranked = sorted(range(len(examples)), key=fingerprints.__getitem__)
        return [examples[position] for position in sorted(ranked[: self.caps[split]])]

    def whole(self, name: str, split: str) -> list[Any]:
        """One corpus's split without its cap."""
        if (name, split) not in self._whole:
            corpus = self.catalogue.get(name)
            if corpus.holds_dev_out and split in ("train", "dev"):
                self._whole[name, "train"], self._whole[name, "dev"] = self._hold_out(corpus)
            else:
                self._whole[name, split] = self._load(corpus, split)
        return self._whole[name, split]

    def pool(self, name: str) -> Pool:
        """One corpus's pool, without any cap."""

        def pool() -> Pool:
            corpus = self.catalogue.get(name)
            examples = [
                example for split in corpus.pooled_splits for example in self.whole(name, split)
            ]
            groups = join_by_keys(self.task.group_keys(corpus, example) for example in examples)
            return Pool(examples, list(map(self.task.fingerprint, examples)), groups)

        return self.remember(("pool", name), pool)

    def pool_summary(self, corpora: str) -> DataSummary:
        """Size and digest of these corpora's pools together."""
        examples = [example for name in corpora.split(JOIN) for example in self.pool(name).examples]
        digest = self.remember(("pool digest", corpora), lambda: self.task.digest(examples))
        return DataSummary(size=len(examples), digest=digest)

    def folds(self, name: str, count: int) -> list[int]:
        """The fold of each example of the pool, from 1 to `count`."""
        examples, fingerprints, groups = self.pool(name)
        if (group_count := len(set(groups))) < count:
            advice = "Lower --folds" if group_count > 1 else "Choose another corpus"
            if self.catalogue.get(name).folder:
                advice += ', or name another field as group = "FIELD" in its folder\'s corpus.toml'
            raise TooFewGroupsError(
                f"{name} is too small for {count} folds. Those of its {len(examples):,} "
                f"{self.task.examples} that share an id or repeat each other must stay in one "
                f"fold, which leaves {counted(group_count, 'group')}. {advice}."
            )
        return self.remember(
            ("folds", name, count), lambda: assign_folds(groups, fingerprints, count)
        )

    def inputs(self, corpora: str) -> list[str]:
        """The extra fields that these corpora let `predict` see."""
        names = corpora.split(JOIN)
        return sorted({field for name in names for field in self.catalogue.get(name).inputs})

    def held_out(self, corpora: str) -> list[str]:
        """Return the corpora whose dev split is held out from their training file."""
        return [name for name in corpora.split(JOIN) if self.catalogue.get(name).holds_dev_out]

    def _load(self, corpus: Corpus, split: str) -> list[Any]:
        if corpus.name not in self._checked:
            check_covered(self.task, corpus)
            if corpus.is_masked and not self._allow_masked:
                finding = f"Licensed text of {corpus.name} is masked with underscores."
                raise MaskedTextError(f"{finding} {self.task.unmasking_advice}")
            self._checked.add(corpus.name)
        examples = self.task.load(corpus, split)
        if corpus.inputs:
            self.task.check_inputs(corpus, examples, split)
        if self._label_map and corpus.folder:
            examples = [self.task.relabel_gold(example, self._label_map) for example in examples]
        if not self._allow_masked:
            self.task.refuse_masked(examples, f"{corpus.folder or corpus.name} ({split})")
        return examples

    def _hold_out(self, corpus: Corpus) -> tuple[list[Any], list[Any]]:
        """Divide the training file into train and dev.

        Unless the task holds out the ends of its examples, the fingerprints decide, so repeats stay
        together and the file's order does not matter.
        """
        examples = self._load(corpus, "train")
        if all(parts := self.task.held_out_ends(examples)):
            return parts
        fingerprints = list(map(self.task.fingerprint, examples))
        distinct = sorted(set(fingerprints))
        if len(distinct) < 2:
            raise BenchmarkError(
                f"{corpus.folder} has no dev file, and too few {self.task.examples} in train to "
                f"hold any out. Add a dev file, or divide train into several {self.task.examples}."
            )
        first_held_out = distinct[-max(1, len(distinct) // HELD_OUT_EVERY)]
        pairs = list(zip(examples, fingerprints, strict=True))
        train = [example for example, mark in pairs if mark < first_held_out]
        return train, [example for example, mark in pairs if mark >= first_held_out]

    def _capped(self, name: str, split: str) -> list[Any]:
        return self.remember(
            ("capped", name, split), lambda: self.cap(self.whole(name, split), split)
        )


def describe_unseen(counts: dict[str, int]) -> str:
    """A sentence on the labels that training never saw."""
    commonest = sorted(counts, key=lambda label: -counts[label])
    listing = ", ".join(f"{label} ({counts[label]:,})" for label in commonest[:10])
    more = f" and {len(counts) - 10} more" if len(counts) > 10 else ""
    return f"Labels that training never saw count as errors: {listing}{more}."

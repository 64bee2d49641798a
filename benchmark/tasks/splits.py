"""The splits of corpora, as a profile caps them."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, PositiveInt

from benchmark.data.corpora.manifest import Corpus
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json
from benchmark.tasks.base import Task
from benchmark.tasks.catalogue import JOIN, Catalogue
from benchmark.tasks.interface.examples import MaskedTextError
from benchmark.tasks.registry import registered_tasks

#: The most examples of a corpus, by split.
Caps = dict[Literal["train", "dev", "test"], PositiveInt]
#: Without a dev file, one in so many training examples is held out.
HELD_OUT_EVERY = 10
#: With --shots, there is one dev example for so many training examples.
SHOTS_PER_DEV = 5


class DataSummary(BaseModel):
    """A split after the profile's cap."""

    size: int
    digest: str


def tasks_of(corpus: Corpus) -> list[str]:
    """Those that it has gold data for."""
    return [name for name, task in registered_tasks().items() if task.covers(corpus)]


def check_covered(task: Task[Any, Any], corpus: Corpus) -> None:
    """A folder that fits no task passes, so that its reader can say what is missing."""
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
        self._caps: dict[str, int] = {str(split): cap for split, cap in caps.items()}
        self._label_map = label_map
        #: Where scored splits come from: these datasets, or those that `few` was called on.
        self.full = self
        self._seed: int | None = None
        self._checked: set[str] = set()
        self._whole: dict[tuple[str, str], list[Any]] = {}
        self._capped: dict[tuple[str, str], list[Any]] = {}
        self._summaries: dict[tuple[str, str], DataSummary] = {}
        self._leakage: dict[tuple[str, str, str], tuple[int, int]] = {}

    def few(self, shots: int | None, seed: int) -> "Datasets":
        """To learn from: `shots` training examples of each corpus, and a dev split to match.

        For one seed, a smaller subset is a part of every larger one.
        """
        if shots is None:
            return self
        few = copy.copy(self)
        few._caps, few._seed = {"train": shots, "dev": math.ceil(shots / SHOTS_PER_DEV)}, seed
        few._capped, few._summaries, few._leakage = {}, {}, {}
        return few

    def examples(self, corpora: str, split: str) -> list[Any]:
        """The capped split of a corpus, or of several joined as in "stac+molweni"."""
        for name in corpora.split(JOIN):
            if (name, split) not in self._capped:
                whole = self.whole(name, split)
                self._capped[name, split] = self._cap(whole, self._caps.get(split))
        return [example for name in corpora.split(JOIN) for example in self._capped[name, split]]

    def whole(self, name: str, split: str) -> list[Any]:
        """One corpus's split without its cap."""
        if (name, split) not in self._whole:
            corpus = self.catalogue.get(name)
            if corpus.holds_dev_out and split in ("train", "dev"):
                self._whole[name, "train"], self._whole[name, "dev"] = self._hold_out(corpus)
            else:
                self._whole[name, split] = self._load(corpus, split)
        return self._whole[name, split]

    def summary(self, corpora: str, split: str) -> DataSummary:
        """Size and digest of what `examples` returns."""
        if (corpora, split) not in self._summaries:
            examples = self.examples(corpora, split)
            summary = DataSummary(size=len(examples), digest=self.task.digest(examples))
            self._summaries[corpora, split] = summary
        return self._summaries[corpora, split]

    def details(self, corpora: str, split: str) -> str | None:
        """A digest of all that a parser gets, ids and extra fields too. Pinned files need none."""
        own = [name for name in corpora.split(JOIN) if name in self.catalogue.folders]
        return digest_json([repr(self.examples(name, split)) for name in own]) if own else None

    def leakage(self, train: str, test: str, split: str) -> tuple[int, int] | None:
        """The scored examples that repeat, and nearly repeat, one that made the model.

        None if there are none, or if all the corpora are registered, and so audited.
        """
        if not self.catalogue.folders.keys() & {test, *train.split(JOIN)}:
            return None
        if (train, test, split) not in self._leakage:
            seen = [
                e for one in ("train", "dev") if one != split for e in self.examples(train, one)
            ]
            self._leakage[train, test, split] = self.task.overlap(
                seen, self.full.examples(test, split)
            )
        return counts if any(counts := self._leakage[train, test, split]) else None

    def held_out(self, corpora: str) -> list[str]:
        """Those whose dev split is a part of their training file."""
        return [name for name in corpora.split(JOIN) if self.catalogue.get(name).holds_dev_out]

    def unseen_labels(self, train: str, test: str, split: str) -> dict[str, int]:
        """How often each label that training never saw occurs in the scored split."""
        seen = self.task.label_counts(self.examples(train, "train"))
        counts = self.task.label_counts(self.full.examples(test, split))
        return {label: counts[label] for label in sorted(counts.keys() - seen.keys())}

    def _load(self, corpus: Corpus, split: str) -> list[Any]:
        if corpus.name not in self._checked:
            check_covered(self.task, corpus)
            if corpus.is_masked and not self._allow_masked:
                finding = f"Licensed text of {corpus.name} is masked with underscores."
                raise MaskedTextError(f"{finding} {self.task.unmasking_advice}")
            self._checked.add(corpus.name)
        examples = self.task.load(corpus, split)
        if self._label_map and corpus.folder:
            examples = [self.task.relabel_gold(one, self._label_map) for one in examples]
        if not self._allow_masked:
            self.task.refuse_masked(examples, f"{corpus.folder or corpus.name} ({split})")
        return examples

    def _hold_out(self, corpus: Corpus) -> tuple[list[Any], list[Any]]:
        """By fingerprint, so that repeats stay together and the file's order does not matter."""
        examples = self._load(corpus, "train")
        if all(parts := self.task.held_out_ends(examples)):
            return parts
        prints = list(map(self.task.fingerprint, examples))
        distinct = sorted(set(prints))
        if len(distinct) < 2:
            raise BenchmarkError(
                f"{corpus.folder} has no dev file, and too few {self.task.examples} in train to "
                f"hold any out. Add a dev file, or divide train into several {self.task.examples}."
            )
        first_held_out = distinct[-max(1, len(distinct) // HELD_OUT_EVERY)]
        pairs = list(zip(examples, prints, strict=True))
        train = [example for example, mark in pairs if mark < first_held_out]
        return train, [example for example, mark in pairs if mark >= first_held_out]

    def _cap(self, examples: Sequence[Any], cap: int | None) -> list[Any]:
        """The lowest fingerprints: as good as random, yet fixed by the data alone."""
        if cap is None:
            return list(examples)
        marks = list(map(self.task.fingerprint, examples))
        if self._seed is not None:
            marks = [digest_json([self._seed, mark]) for mark in marks]
        ranked = sorted(range(len(examples)), key=marks.__getitem__)
        return [examples[index] for index in sorted(ranked[:cap])]


def describe_unseen(counts: dict[str, int]) -> str:
    """A sentence on the labels that training never saw."""
    commonest = sorted(counts, key=lambda label: -counts[label])
    listing = ", ".join(f"{label} ({counts[label]:,})" for label in commonest[:10])
    more = f" and {len(counts) - 10} more" if len(counts) > 10 else ""
    return f"Labels that training never saw count as errors: {listing}{more}."

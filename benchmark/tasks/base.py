"""What a task must tell the harness."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from benchmark.data.manifest import Corpus
from benchmark.scoring.analysis import Analysis, Breakdown

Example = TypeVar("Example")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Scores:
    """The task's metrics in percent, and the counts behind them as JSON."""

    metrics: dict[str, float]
    counts: dict[str, Any]


class Task(ABC, Generic[Example, Answer]):
    """Its examples, how to hide the gold answer, and how to check, store and score a prediction."""

    name: str
    title: str
    #: Tasks of one suite share a page, and are ranked by their mean over corpora.
    suite: str = ""
    #: What its examples are called, in the plural.
    examples: str
    #: Each metric's key and column heading.
    metrics: dict[str, str]
    #: The metric that selects on dev and ranks the tables.
    main_metric: str
    #: The metrics of a cell of the summary table, by the names that papers give them.
    summary_metrics: Mapping[str, str] = {}
    #: The registered parser that joins every table, if there is one.
    floor: str = ""
    #: For signatures: the scoring conventions, and a number that rises when a score could change.
    conventions: tuple[str, ...]
    scorer_version: int
    predictions_version: int
    #: For the leaderboard: what the metrics mean, and what `ceiling` stands for.
    legend: str
    ceiling_title: str = ""
    #: What `analyse` breaks the scores down by, and what its confusion matrix counts.
    breakdowns: Mapping[str, Breakdown]
    confusion_legend: str = ""

    @abstractmethod
    def load(self, corpus: Corpus, split: str) -> list[Example]:
        """A split of a corpus that the task covers."""

    @abstractmethod
    def read_gold(self, path: Path) -> list[Example]:
        """The examples of a user's file."""

    @abstractmethod
    def fingerprint(self, example: Example) -> str:
        """Identifies an example by its input alone."""

    @abstractmethod
    def digest(self, examples: Sequence[Example]) -> str:
        """Changes with any input or gold answer."""

    @abstractmethod
    def statistics(self, examples: Sequence[Example]) -> dict[str, int]:
        """The sizes that `data stats` prints."""

    @abstractmethod
    def label_counts(self, examples: Sequence[Example]) -> Counter[str]:
        """How often each label occurs."""

    @abstractmethod
    def hide_gold(self, example: Example) -> Example:
        """The example as `predict` may see it."""

    @abstractmethod
    def validate(self, examples: Sequence[Example], answers: Any) -> list[Answer]:
        """What `predict` returned, in normal form, or an error that names the example."""

    @abstractmethod
    def format_predictions(self, examples: Sequence[Example], answers: Sequence[Answer]) -> str:
        """The content of a predictions file. It holds no corpus text."""

    @abstractmethod
    def read_predictions(self, path: Path, examples: Sequence[Example]) -> list[Answer]:
        """The validated answers of a predictions file."""

    @abstractmethod
    def score(self, examples: Sequence[Example], answers: Sequence[Answer]) -> Scores:
        """Score validated answers."""

    @abstractmethod
    def analyse(self, examples: Sequence[Example], answers: Sequence[Answer]) -> Analysis:
        """The counts behind `score`, by example and by whatever else explains them."""

    @abstractmethod
    def describe(self, example: Example) -> str:
        """A line by which a reader recognises the example. It may quote the corpus."""

    @abstractmethod
    def export(self, corpus: Corpus, split: str, examples: Sequence[Example]) -> dict[str, str]:
        """The content of a split's files, by their names. Test lacks its gold answers."""

    @abstractmethod
    def score_rows(self, scores: Scores) -> list[dict[str, Any]]:
        """A row for each metric, in their order, for the terminal."""

    def covers(self, corpus: Corpus) -> bool:
        """Whether the corpus has gold data for this task."""
        return self.name in corpus.tasks

    def refuse_masked(self, examples: Sequence[Example], source: str) -> None:
        """An error if their text is withheld, which in most tasks it never is."""
        return

    def hide_speakers(self, example: Example) -> Example:
        """The example with its gold answer, but without who speaks, if it says that."""
        return example

    def labels(self, examples: Sequence[Example]) -> tuple[str, ...]:
        """The labels that occur, sorted."""
        return tuple(sorted(self.label_counts(examples)))

    @abstractmethod
    def overlap(self, earlier: Sequence[Example], later: Sequence[Example]) -> tuple[int, int]:
        """How many of `later` repeat one of `earlier`, and how many more nearly do."""

    def unmapped_labels(
        self, examples: Sequence[Example], answers: Sequence[Answer]
    ) -> dict[str, int]:
        """How often the answers have each label that neither the task nor the gold data knows."""
        return {}

    def repeat_groups(self, examples: Sequence[Example]) -> list[int]:
        """A number for each example, shared by those that nearly repeat each other."""
        return list(range(len(examples)))

    def ceiling(self, examples: Sequence[Example]) -> dict[str, float]:
        """The best metrics within reach of the usual kind of system, if that is short of 100."""
        return {}

    def selection_score(self, examples: Sequence[Example], answers: Sequence[Any]) -> float:
        """The main metric, for choices on dev."""
        return self.score(examples, self.validate(examples, answers)).metrics[self.main_metric]

    def signature(self, source: str, examples: Sequence[Example]) -> str:
        """Scores can be compared only if their signatures are equal."""
        return (
            f"{source}|data:{self.digest(examples)[:12]}"
            f"|{'+'.join(self.conventions)}|scorer:{self.scorer_version}"
        )

"""Scoring: from answers to metrics, and to the statistics that intervals and tests resample."""

from abc import abstractmethod
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from benchmark.scoring.analysis import Analysis, Breakdown
from benchmark.scoring.counts import Counts
from benchmark.scoring.metric import Array, Formula, Tallies
from benchmark.tasks.interface.answers import Answer, Answers
from benchmark.tasks.interface.examples import Example


@dataclass(frozen=True)
class Scores:
    """The value of each metric, and the counts behind them as JSON."""

    metrics: dict[str, float]
    counts: dict[str, Any]


class Scoring(Answers[Example, Answer]):
    """This part of a task scores answers. It needs `metrics`, `main_metric` and `count`."""

    #: Each metric's key and column heading. Higher is better, so negate an error.
    metrics: dict[str, str]
    #: The metrics as other people's scorers count them, with keys such as SCORER_las.
    other_metrics: Mapping[str, str] = {}
    #: The metric that selects on dev and ranks the tables.
    main_metric: str
    #: The metric that replaces `main_metric` on data that lacks the labels for it.
    #: `tally` then leaves the main metric out.
    fallback_metric = ""
    #: The metrics that compare labels, and so mean nothing for a model with other labels.
    labelled_metrics: tuple[str, ...] = ()
    #: For signatures: the scoring conventions, and a number that rises when a score could change.
    conventions: tuple[str, ...] = ()
    scorer_version = 1
    #: The breakdowns of the scores that `analyse` returns.
    breakdowns: Mapping[str, Breakdown] = {}

    @abstractmethod
    def count(self, example: Example, answer: Answer) -> Mapping[str, Counts | Mapping[str, float]]:
        """Return each metric's statistics for one example, as numbers that add up over examples.

        For example, `{"f1": {"hits": 2, "gold": 3, "predicted": 4}}`.
        """

    def compute(self, metric: str, totals: Mapping[str, Array]) -> Any:
        """Return a metric from the sums of its statistics. The default is micro F1 in percent.

        Each sum may be a NumPy array of many resamples, so use NumPy's functions and no `if`.
        """
        return 200 * totals["hits"] / (totals["gold"] + totals["predicted"])

    def tally(self, examples: Sequence[Example], answers: Sequence[Answer]) -> dict[str, Tallies]:
        """Run `count` on all examples, and return the statistics by metric."""
        counts = [self.count(*case) for case in zip(examples, answers, strict=True)]
        return {
            metric: Tallies.of([example_counts[metric] for example_counts in counts])
            for metric in self.metrics
        }

    def count_others(self, example: Example, answer: Answer, /) -> Mapping[str, Counts]:
        """Return one example's statistics for the `other_metrics`, as `count` does."""
        return {}

    def tally_others(
        self, examples: Sequence[Example], answers: Sequence[Answer]
    ) -> dict[str, Tallies]:
        """Return all examples' statistics for the `other_metrics`, as `tally` does."""
        counts = [self.count_others(*case) for case in zip(examples, answers, strict=True)]
        return {
            name: Tallies.of([example_counts[name] for example_counts in counts])
            for name in self.other_metrics
        }

    def formula(self, metric: str, tallies: Tallies) -> Formula:
        """Wrap `compute` for confidence intervals and significance tests."""
        return tallies.formula(partial(self.compute, metric))

    def value(self, metric: str, tallies: Tallies) -> float:
        """The metric over all examples."""
        return float(self.formula(metric, tallies)(np.array([*tallies.totals.values()], float)))

    def score(self, examples: Sequence[Example], answers: Sequence[Answer]) -> Scores:
        """Score validated answers."""
        return self.summed(self.tally(examples, answers))

    def summed(self, tallies: Mapping[str, Tallies]) -> Scores:
        """The scores that follow from some metrics' statistics."""
        metrics = {metric: self.value(metric, tally) for metric, tally in tallies.items()}
        return Scores(
            metrics, self.report({metric: tally.totals for metric, tally in tallies.items()})
        )

    def report(self, totals: dict[str, dict[str, Any]]) -> dict[str, Any]:
        """The `counts` of a record and of `score --json`, from each metric's sums."""
        return totals

    def analyse(self, examples: Sequence[Example], answers: Sequence[Answer]) -> Analysis:
        """Return each example's statistics. A task with `breakdowns` adds their counts."""
        return Analysis(by_example=self.tally(examples, answers))

    def ceiling(self, examples: Sequence[Example]) -> dict[str, float]:
        """Return the best scores that the usual kind of system can reach, if they are below 100."""
        return {}

    def selection_score(self, examples: Sequence[Example], answers: Sequence[Any]) -> float:
        """Validate the answers and return the ranking metric, for model selection on dev."""
        scores = self.score(examples, self.validate(examples, answers)).metrics
        return scores[self.ranking_metric(scores)]

    def ranking_metric(self, measured: Container[str]) -> str:
        """Return the main metric's name, or the fallback's if only the fallback was measured."""
        is_lacking = self.main_metric not in measured and self.fallback_metric in measured
        return self.fallback_metric if is_lacking else self.main_metric

    def signature(self, source: str, examples: Sequence[Example]) -> str:
        """Return the signature of the data and scorer. Only scores that share it are comparable."""
        return (
            f"{source}|data:{self.digest(examples)[:12]}"
            f"|{'+'.join(self.conventions) or self.name}|scorer:{self.scorer_version}"
        )

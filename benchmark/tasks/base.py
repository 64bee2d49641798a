"""The interface of a task. Four methods are required, and the others have defaults."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.tasks.checks import Check
from benchmark.tasks.interface.answers import Answer
from benchmark.tasks.interface.examples import Example
from benchmark.tasks.interface.parsing import Parsing
from benchmark.tasks.interface.scoring import Scores, Scoring
from benchmark.tasks.references import References


class Task(Scoring[Example, Answer], Parsing[Example, Answer]):
    """Something to predict: its examples, its answers and its metrics.

    A subclass sets `name`, `title`, `metrics` and `main_metric`, and writes `read_gold`,
    `hide_gold`, `check_answer` and `count`. Examples are dataclasses, or anything else that
    pydantic can turn into JSON, without sets. docs/tasks.md has a whole task.

    The classes in `interface/` cover reading, answers, scoring and parsing. This class says how a
    task is listed and shown.
    """

    title: str
    #: The metrics in a cell of the summary, with their names in `reference_scores.tsv`.
    summary_metrics: Mapping[str, str] = {}
    #: The name of the parts that confidence intervals resample, if `tally` cuts the examples up.
    resampled = ""

    #: Tasks of one suite share a page, and are ranked by their mean over corpora.
    suite = ""
    #: A name for this task together with others, in `--task` and in profiles.
    group = ""
    #: The registered parser that joins every table, if there is one.
    baseline = ""
    #: The further baselines that `evaluate` adds.
    other_baselines: tuple[str, ...] = ()
    #: The task's section for built-in profiles that lack one, such as {"quick": {"caps": {...}}}.
    profiles: Mapping[str, Mapping[str, Any]] = {}
    #: What `parsers check` tries besides the promises that hold for every task.
    checks: Mapping[str, Check] = {}

    #: Markdown for the leaderboard: its front page, the metrics, the confusion matrix, the ceiling.
    introduction = legend = confusion_legend = ceiling_title = ""

    @property
    def template(self) -> Path:
        """The parser that `parsers new` writes, with ${class_name} and ${task} to fill in."""
        return self.folder / "parser.py.template"

    @cached_property
    def references(self) -> References:
        """Other people's published scores."""
        return References.read(self.folder, self.name)

    def short_name(self, name: str) -> str:
        """Return the name by which sentences refer to a metric of the reference scores."""
        return self.metrics.get(name, name.upper())

    def describe_labels(self, examples: Sequence[Example]) -> str:
        """Return a sentence on what was scored, if gold data can be labelled in several ways."""
        return ""

    def score_rows(self, scores: Scores) -> list[dict[str, Any]]:
        """Return a row of the terminal's table for each metric, in the order of `metrics`."""
        return [
            {"score": title, **scores.counts[metric], "value": scores.metrics[metric]}
            for metric, title in self.metrics.items()
        ]

    def answer_rows(
        self, examples: Sequence[Example], answers: Sequence[Answer]
    ) -> list[dict[str, Any]]:
        """Return a table row for each gold or predicted link, for error analysis."""
        raise BenchmarkError(f"The task {self.name} has no links to list. Filter by another task.")

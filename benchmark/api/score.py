"""`score`: any predictions against gold data."""

import copy
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tabulate import tabulate

from benchmark.api.arguments import Name, as_list, as_path, library_call
from benchmark.api.data import Split, load_corpus, split_reference
from benchmark.data.readers import ReadOptions
from benchmark.errors import BenchmarkError, without_controls
from benchmark.output.text import span
from benchmark.results.caveats import MARK, omission_caveats
from benchmark.scoring import significance
from benchmark.scoring.significance import Interval
from benchmark.suggestions import unknown_name
from benchmark.tasks import DEFAULT_TASK, Catalogue, MaskedTextError, get_task
from benchmark.tasks.labels import read_label_map
from benchmark.tasks.predictions import ImportOptions
from benchmark.tasks.registry import detect_task


class ScoreResult(dict[str, float]):
    """The value of each metric, by its key. Printed, it is a table.

    Attributes:
        counts: The counts behind the values, as in a record.
        signature: Scores can be compared only if their signatures are equal.
        omissions: The number of "dropped_links" and of "unanswered" examples, where it is not 0.
    """

    def __init__(
        self,
        gold: Split,
        answers: list[Any],
        omissions: Mapping[str, int] | None = None,
        all_conventions: bool = False,
    ) -> None:
        self.omissions = dict(omissions or {})
        self._task = task = get_task(gold.task)
        self._answer_rows = partial(task.answer_rows, gold, answers)
        self._scores, self._tallies = task.score(gold, answers), task.tally(gold, answers)
        if all_conventions and task.other_metrics:
            self._tallies |= task.tally_others(gold, answers)
            self._scores = task.summed(self._tallies)
        super().__init__(self._scores.metrics)
        self.counts, self.signature = self._scores.counts, task.signature(gold.source, gold)
        is_grouped = gold.corpus and gold.corpus.has_near_repeats
        self._groups = task.repeat_groups(gold) if is_grouped else None

    def __repr__(self) -> str:
        rows = zip(self, self._task.score_rows(self._scores), strict=True)
        lines = [
            row | {"95% interval": span(self.interval(metric)) or "none"} for metric, row in rows
        ]
        caveats = omission_caveats(self.omissions, self._task.examples)
        notes = "".join(f"{MARK} {text}.\n" for text in caveats)
        table = tabulate(lines, "keys", floatfmt=".2f")
        return without_controls(f"{table}\n\n{notes}Signature: {self.signature}")

    def interval(self, metric: str) -> Interval | None:
        """Return the metric's 95% bootstrap interval as (low, high), or None if it has no width."""
        if metric not in self:
            raise unknown_name("metric", metric, self)
        tallies = self._tallies[metric]
        system = significance.as_system([tallies])
        system = significance.grouped(system, self._groups) if self._groups else system
        return significance.interval(system, formula=self._task.formula(metric, tallies))

    def only(self, metrics: Sequence[str]) -> "ScoreResult":
        """Return a copy that has just these metrics."""
        narrowed = copy.copy(self)
        for metric in self.keys() - set(metrics):
            del narrowed[metric]
        narrowed._scores = self._task.summed({key: self._tallies[key] for key in narrowed})
        narrowed.counts = narrowed._scores.counts
        return narrowed

    def links(self) -> list[dict[str, Any]]:
        """Return a dict for each gold or predicted link, as `Results.links` does."""
        return self._answer_rows()

    def to_dict(self) -> dict[str, Any]:
        """Return what `score --json` prints."""
        intervals = {metric: self.interval(metric) for metric in self}
        scores = {"scores": dict(self), "intervals": intervals}
        return {**self.counts, **scores, "omissions": self.omissions, "signature": self.signature}


@library_call
def score(
    gold: Any,
    predictions: Any,
    task: str | None = None,
    profile: Name | None = None,
    allow_masked: bool = False,
    label_map: Name | dict[str, str] | None = None,
    allow_missing: bool = False,
    reading: ReadOptions | None = None,
    all_conventions: bool = False,
    texts_from: Name | None = None,
    allow_other_text: bool = False,
) -> ScoreResult:
    """Score predictions against gold data.

    Args:
        gold: A split of `load_corpus`, a list of examples, a file, or "CORPUS:SPLIT".
        predictions: A predictions file, or an answer for each example. For a dialogue, that is a
            list of `Link`s, a link string such as "QAP(0,1) ACK(1,2)", or what
            `Model.parse_all` returned for it.
        task: By default, the one that the gold data and the predictions show.
        profile: Cap "CORPUS:SPLIT" as this profile does.
        allow_masked: Take gold data whose licensed text is replaced by underscores.
        label_map: A dict or a JSON file with our names for the labels of the predictions, and of
            gold data that is not a registered corpus's split.
        allow_missing: Score a dialogue without an answer as one without predicted links.
        reading: How to read the files, as `ReadOptions(columns="text,head,relation")`.
        all_conventions: Also score as other papers do: first-root and one-parent.
        texts_from: For predictions with ids of their own, a file that has the text of each id.
        allow_other_text: Match predictions by id or position although their text is not the
            gold's, as that of a translation is not.

    Example:
        >>> test = benchmark.load_corpus("stac").test
        >>> scores = benchmark.score(test, model.predict(test))
        >>> scores["rooted_las"], scores.interval("rooted_las")
    """
    file = Path(predictions).expanduser() if isinstance(predictions, (str, Path)) else None
    split = load_gold(gold, file, task, profile, allow_masked, reading)
    scorer = get_task(split.task)
    labels = read_label_map(label_map, scorer)
    split = with_new_labels(split, labels)
    given = file or as_list(predictions)
    options = ImportOptions(
        labels, allow_missing, allow_other_text, as_path(texts_from), reading or ReadOptions()
    )
    imported = scorer.import_with(given, split, options)
    return ScoreResult(split, imported.answers, imported.omissions, all_conventions)


def with_new_labels(gold: Split, labels: Mapping[str, str]) -> Split:
    """Apply a label map to a user's own gold data. A registered corpus stays as it is."""
    if not labels or (gold.corpus and not gold.corpus.folder):
        return gold
    relabelled = (get_task(gold.task).relabel_gold(example, labels) for example in gold)
    return Split(relabelled, gold.task, gold.corpus, gold.name)


def convert(gold: Split, gold_file: Path, predictions: Path, out: Path | None) -> str:
    """The predictions in their task's official format, as the content of `out`."""
    task = get_task(gold.task)
    return task.convert(gold_file, gold, task.read_predictions(predictions, gold), out)


def load_gold(
    gold: Any,
    predictions: Path | None,
    task: str | None,
    profile: Name | None,
    allow_masked: bool,
    reading: ReadOptions | None = None,
) -> Split:
    """Return the gold examples that `score` was given, as a Split that knows their task."""
    parts = split_reference(str(gold)) if isinstance(gold, (str, Path)) else None
    if profile and not parts:
        raise BenchmarkError("--profile caps a CORPUS:SPLIT, not a file. Leave it out.")
    if reading and not predictions and (parts or not isinstance(gold, (str, Path))):
        raise BenchmarkError("Reading options are for a file. A folder has a corpus.toml.")
    try:
        if parts:
            if predictions and not task:
                task = detect_task(Catalogue().find(parts[0]), predictions)
            return load_corpus(parts[0], task, profile, allow_masked).split(parts[1])
        if isinstance(gold, Split) and task in (None, gold.task):
            return gold
        if not isinstance(gold, (str, Path)):
            name = task or DEFAULT_TASK
            return Split(get_task(name).check_examples(gold or None), name)
        path = Path(gold).expanduser()
        reader = get_task(task or detect_task(path, predictions or Path()))
        examples = reader.read_gold_with(path, reading or ReadOptions())
        if not allow_masked:
            reader.refuse_masked(examples, str(gold))
        return Split(examples, reader.name)
    except MaskedTextError as error:
        raise BenchmarkError(
            f"{error} To use its labels as they are, pass --allow-masked."
        ) from None
    except BenchmarkError as error:
        if not (reading and parts):
            raise
        raise BenchmarkError(f"{error} A folder takes such options from its corpus.toml.") from None

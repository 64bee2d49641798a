"""A record's scores from its predictions file and the gold data."""

import math
from pathlib import Path
from typing import Any

from benchmark.data.corpora.download import CorpusUnavailableError
from benchmark.errors import BenchmarkError
from benchmark.results.output_folder import find_test_folder
from benchmark.results.record import Record
from benchmark.results.store import has_intact_predictions, predictions_beside
from benchmark.tasks import Catalogue, Datasets, get_task, registered_corpora
from benchmark.tasks.partitions import Partition


def score_record(record: Record, predictions: Path, partition: Partition) -> Record:
    """A copy of the record with everything that follows from its predictions."""
    examples = partition.scored(record.test, record.split).examples
    answers = get_task(record.task).read_predictions(predictions, examples)
    return score_answers(record, answers, partition)


def score_answers(record: Record, answers: list[Any], partition: Partition) -> Record:
    """A copy of the record with everything that follows from answers that are already read."""
    task, examples = get_task(record.task), partition.scored(record.test, record.split).examples
    scores = task.score(examples, answers)
    analysis = task.analyse(examples, answers)
    analysis.other_scorers = task.tally_others(examples, answers)
    if groups := partition.groups(record.test, record.split):
        analysis.groups = analysis.for_each_part(groups)
    results = {
        "scores": scores.metrics,
        "counts": scores.counts,
        "ceiling": partition.ceiling(record.test, record.split),
        "analysis": analysis,
        "unmapped_labels": task.unmapped_labels(examples, answers),
        "unchecked": False,
    }
    return record.model_copy(update=results)


def lacks_analysis(record: Record) -> bool:
    """Whether a finished record has less than `score_record` would give it."""
    corpus = registered_corpora().get(record.test)
    if record.analysis is None:
        return record.status == "ok"
    return bool(corpus and corpus.has_near_repeats) and record.analysis.groups is None


def lacks_breakdowns(record: Record) -> bool:
    """Whether the record's task has gained a breakdown since the record was written."""
    known = get_task(record.task).breakdowns.keys()
    return bool(record.analysis and known - record.analysis.breakdowns.keys())


def lacks_other_scorers(record: Record) -> bool:
    """Whether the record's analysis lacks one of its task's `other_metrics`."""
    known = get_task(record.task).other_metrics.keys()
    return bool(record.analysis and known - record.analysis.other_scorers.keys())


def with_all_conventions(record: Record) -> Record:
    """A copy for display, in which other scorers' metrics stand beside ours."""
    if not record.analysis:
        return record
    task, others = get_task(record.task), record.analysis.other_scorers
    scores = record.scores | {
        metric: task.value(metric, tallies) for metric, tallies in others.items()
    }
    analysis = record.analysis.model_copy(
        update={"by_example": record.analysis.by_example | others}
    )
    return record.model_copy(update={"scores": scores, "analysis": analysis})


def check_own_counts(record: Record) -> None:
    """Check that the record's scores follow from its own counts. This needs no gold data."""
    for metric, tallies in record.analysis.by_example.items() if record.analysis else ():
        found = get_task(record.task).value(metric, tallies)
        if not math.isclose(stated := record.scores.get(metric, -1), found, abs_tol=1e-6):
            raise MismatchError(f"it says {metric} {stated}, but its own counts give {found}")


class MismatchError(BenchmarkError):
    """A record does not say what its predictions and the gold data give."""


class GoldCache:
    """The gold data that records were scored on. Each split is tried once."""

    def __init__(self, catalogue: Catalogue | None = None) -> None:
        self._catalogue = catalogue or Catalogue()
        self._datasets: dict[tuple[Any, ...], Datasets] = {}
        self._unavailable: dict[tuple[str, str], CorpusUnavailableError] = {}

    def examples(self, record: Record) -> list[Any]:
        """The examples that the record was scored on. Raises an error if the data differs."""
        return self.partition(record).scored(record.test, record.split).examples

    def partition(self, record: Record) -> Partition:
        """The record's partition, after checking that its scored examples are unchanged."""
        caps, split = record.profile.caps, (record.test, record.split)
        if split in self._unavailable:
            raise self._unavailable[split]
        folders = {record.test: self._folder(record)} if record.test_folder else {}
        fresh = Datasets(get_task(record.task), caps, Catalogue(folders), False, record.label_map)
        key = (record.task, *sorted(caps.items()), *folders.values(), str(record.label_map))
        partition = record.partition(self._datasets.setdefault(key, fresh))
        try:
            summary = partition.scored(*split).summary
        except CorpusUnavailableError as error:
            self._unavailable[split] = error
            raise
        if summary != record.data["scored"]:
            raise MismatchError(f"it was scored on other data than {record.test} {record.split}")
        return partition

    def answers(self, record: Record) -> list[Any]:
        """The predictions of a finished record that was read from a file."""
        assert record.location is not None
        path = predictions_beside(record, record.location)
        return get_task(record.task).read_predictions(path, self.examples(record))

    def _folder(self, record: Record) -> Path:
        given = self._catalogue.folders
        # A corpus whose name was taken in its output folder has its parent's name before its own.
        alike = (path for name, path in given.items() if record.test.endswith(f"-{name}"))
        folder = given.get(record.test) or find_test_folder(record) or next(alike, None)
        if folder is None:
            raise CorpusUnavailableError(
                f"The corpus {record.test} is not at {record.test_folder}. Work in the folder "
                "that it lies in, or give `verify` its path with --corpus."
            )
        return folder

    def rescored(self, record: Record, path: Path) -> Record:
        """The record at `path` with its analysis, after checking all that it claims."""
        if not has_intact_predictions(record, path):
            raise MismatchError("its predictions are missing or were edited")
        partition = self.partition(record)
        fresh = score_record(record, predictions_beside(record, path), partition)
        fresh.signature = partition.signature(record.test, record.split)
        for metric in sorted(record.scores.keys() | fresh.scores.keys()):
            stated, found = record.scores.get(metric), fresh.scores.get(metric)
            if stated != found:
                raise MismatchError(f"it says {metric} {stated}, but its predictions give {found}")
        if record.analysis and fresh.analysis:
            # A record claims nothing about the parts that its release did not store.
            completed = {
                "groups": record.analysis.groups or fresh.analysis.groups,
                "breakdowns": fresh.analysis.breakdowns | record.analysis.breakdowns,
                "other_scorers": fresh.analysis.other_scorers | record.analysis.other_scorers,
            }
            analysis = record.analysis.model_copy(update=completed)
            record = record.model_copy(update={"analysis": analysis})
        claims = [
            "counts",
            "signature",
            *(key for key in ("ceiling", "analysis") if getattr(record, key)),
        ]
        if record.unmapped_labels is not None:
            claims.append("unmapped_labels")
        if wrong := [key for key in claims if getattr(record, key) != getattr(fresh, key)]:
            raise MismatchError(f"its predictions give other values for {' and '.join(wrong)}")
        return fresh

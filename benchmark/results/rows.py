"""A table's row: the records of one parser's seeds or folds, and what follows from them."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from benchmark.files import digest_json
from benchmark.results.caveats import MARK, caveats
from benchmark.results.pooling import averaged, pooled
from benchmark.results.record import Record
from benchmark.results.rescoring import GoldCache
from benchmark.scoring import significance
from benchmark.scoring.analysis import Analysis
from benchmark.scoring.counts import Counts
from benchmark.scoring.metric import Array, Formula
from benchmark.tasks import JOIN, Task, get_task

#: The notes of a prediction that tables show.
USAGE = ("calls", "tokens")
#: The marks of a variant that stands in for its system.
REDUCED, SWEPT = "‡", "*"
_SHARED_KEYS = ("task", "parser", "variant", "origin", "train", "test", "split", "signature")


@dataclass(frozen=True)
class Row:
    """Records that differ in nothing but their seed, which in a cross-validation is their fold."""

    records: list[Record]
    #: The p-value of the paired test against the group's first row, with Holm's correction for
    #: the other ranked rows. It is None for the first row and for rows that are not ranked.
    p_against_best: float | None = None
    #: A digest that tells this row from one whose seeds read other versions of the same files.
    edition: str = ""
    #: Whether the row is the variant that is ranked for a system without a usual run.
    stands_in: bool = False

    @property
    def first(self) -> Record:
        """The first record, which stands for all the records in the fields that they share."""
        return self.records[0]

    @property
    def task(self) -> Task[Any, Any]:
        return get_task(self.first.task)

    @property
    def metrics(self) -> dict[str, str]:
        """The headings of the task's metrics, except those that the test data has no labels for."""
        known = self.results[0].scores if self.results else self.task.metrics
        return {metric: title for metric, title in self.task.metrics.items() if metric in known}

    @property
    def main_metric(self) -> str:
        return self.task.ranking_metric(self.metrics)

    @property
    def main_score(self) -> float:
        """The score that ranks the row. A row without a finished seed comes last."""
        return self.scores.get(self.main_metric, -math.inf)

    @property
    def finished(self) -> list[Record]:
        return [record for record in self.records if record.status == "ok"]

    @property
    def failed(self) -> list[Record]:
        return [record for record in self.records if record.status != "ok"]

    @property
    def folds(self) -> int | None:
        """How many folds the row should have, if it is a cross-validation."""
        return self.first.profile.folds

    @property
    def missing_folds(self) -> list[int]:
        done = {record.seed for record in self.finished}
        return [fold for fold in range(1, (self.folds or 0) + 1) if fold not in done]

    @property
    def is_complete(self) -> bool:
        """Whether the row has a score on all of its table's data."""
        return bool(self.finished) and not self.missing_folds

    @property
    def is_ranked(self) -> bool:
        """Whether the row is a stand-in, or else is no variant and has all of its folds."""
        return self.stands_in or not (self.is_variant or self.missing_folds)

    @cached_property
    def results(self) -> list[Record]:
        """A record for each pass over the scored data: one for each seed, or all folds pooled."""
        return [pooled(self.finished)] if self.folds and self.finished else self.finished

    @cached_property
    def typical(self) -> Record | None:
        """The row's `results` averaged into one record, for statements about the whole row."""
        return averaged(self.results) if self.results else None

    def examples(self, gold: GoldCache) -> list[Any]:
        """The gold examples that each of the row's `results` counts, in that order."""
        return [example for record in self._first_pass for example in gold.examples(record)]

    def answers(self, gold: GoldCache) -> list[Any]:
        """The answers for `examples`: those of the first seed, or those of all folds in turn."""
        return [answer for record in self._first_pass for answer in gold.answers(record)]

    @property
    def scores(self) -> dict[str, float]:
        """Means over the finished seeds, or the scores of the folds' pooled counts."""
        first = self.results[0].scores if self.results else {}
        metrics = [name for name in first if all(name in result.scores for result in self.results)]
        return {metric: statistics.fmean(self._values(metric)) for metric in metrics}

    @property
    def spread(self) -> dict[str, float]:
        """Sample standard deviations over seeds; empty with one seed, or if deterministic."""
        metrics = self.scores if len(self.results) > 1 and not self.is_deterministic else {}
        return {metric: statistics.stdev(self._values(metric)) for metric in metrics}

    @property
    def is_deterministic(self) -> bool:
        """Whether the parser declares itself deterministic, or several seeds predicted alike."""
        digests = [record.predictions.sha256 for record in self.finished if record.predictions]
        return self.first.deterministic or (len(digests) > 1 and len(set(digests)) == 1)

    @property
    def is_one_model(self) -> bool:
        """Whether the row is one trained model, which another seed would have changed."""
        return len(self.finished) == 1 and self.first.trains and not self.is_deterministic

    @cached_property
    def caveats(self) -> list[str]:
        """The caveats of the row's result. A count in them is the mean over seeds."""
        texts = list(caveats(self.typical)) if self.typical else []
        if self.finished and self.missing_folds:
            texts.insert(0, f"only {len(self.finished)} of the {self.folds} folds, so not ranked")
        return list(dict.fromkeys(texts))

    @property
    def mark(self) -> str:
        """The mark beside the row's name or score if it has caveats; otherwise empty."""
        return MARK if self.caveats else ""

    @property
    def is_variant(self) -> bool:
        return self.first.is_variant

    @property
    def is_swept(self) -> bool:
        """Whether the row is the test result of the settings that a sweep chose on dev."""
        return self.first.split == "test" and bool(self.finished and self.settings_tried)

    @property
    def is_tuned(self) -> bool:
        """Whether the row is a variant only in settings that a sweep chose on dev."""
        first = self.first
        return self.is_variant and self.is_swept and first.variant.keys() <= first.settings.keys()

    @property
    def is_reduced(self) -> bool:
        """Whether the row stands in with less data, or with settings that no sweep chose."""
        return self.stands_in and not self.is_tuned

    @property
    def settings_tried(self) -> int | None:
        """The largest `settings_tried` of the row's records."""
        return max(
            (record.settings_tried for record in self.records if record.settings_tried),
            default=None,
        )

    @property
    def system(self) -> str:
        """The row's name, without the differences that make it a variant."""
        first = self.first
        naming = {key: value for key, value in first.variant.items() if key in first.card.named_by}
        return Row([first.model_copy(update={"variant": naming})]).full_name

    @property
    def usage(self) -> tuple[float, float] | None:
        """For a prompted model: the calls and the tokens of its answers, as means over seeds."""
        notes = [result.prediction.notes for result in self.results if result.prediction]
        if not notes or not all(isinstance(note.get(key), int) for note in notes for key in USAGE):
            return None
        calls, tokens = (statistics.fmean(note[key] for note in notes) for key in USAGE)
        return calls, tokens

    @property
    def identifier(self) -> str:
        """A short digest that tells rows of one name apart, and is the same in every table."""
        key = row_key(self.first)
        return (digest_json([key, self.edition]) if self.edition else key)[:8]

    @property
    def differences(self) -> list[str]:
        """Each difference from the profile, as KEY=VALUE."""
        return self.first.differences

    @property
    def name(self) -> str:
        """The row's name in every table, plot and menu."""
        return f"{self.system} {self.stand_in_mark}" if self.stands_in else self.full_name

    @property
    def stand_in_mark(self) -> str:
        if not self.stands_in:
            return ""
        return REDUCED if self.is_reduced else SWEPT

    @property
    def full_name(self) -> str:
        """The parser, with its kind and each of its differences from the profile."""
        first = self.first
        kinds = {"baseline": first.card.floor, "submitted": first.origin == "submitted"}
        remarks = [*(kind for kind, holds in kinds.items() if holds), *self.differences]
        return first.parser + (f" ({', '.join(remarks)})" if remarks else "")

    @property
    def command(self) -> str:
        """The command that repeats all seeds: one line, unless they differ beyond `--seed`."""
        seeds_by_rest: dict[tuple[str, ...], list[str]] = {}
        for record in self.records:
            before, seed, after = record.command.partition(f" --seed {record.seed}")
            seeds_by_rest.setdefault((before, after), []).append(seed)
        return "\n".join(a + "".join(seeds) + b for (a, b), seeds in seeds_by_rest.items())

    @property
    def commits(self) -> list[str]:
        return sorted({record.code.commit for record in self.records if record.code.commit})

    @property
    def is_tied_with_best(self) -> bool:
        return self.p_against_best is not None and self.p_against_best >= significance.LEVEL

    @cached_property
    def systems(self) -> dict[str, Array]:
        """Each metric's counts by seed and example; empty unless every seed has them."""
        if len(self._analyses) < len(self.results):
            return {}
        return {
            metric: significance.as_system(
                [analysis.by_example[metric] for analysis in self._analyses]
            )
            for metric in self.scores
            if all(metric in analysis.by_example for analysis in self._analyses)
        }

    @property
    def groups(self) -> list[int] | None:
        """Each example's group, if whole groups are resampled."""
        return next((analysis.groups for analysis in self._analyses if analysis.groups), None)

    def formula(self, metric: str) -> Formula:
        """The function that turns sums of `systems[metric]` into scores."""
        return self.task.formula(metric, self._analyses[0].by_example[metric])

    def resampled(self, metric: str, groups: list[int] | None) -> Array:
        """The array `systems[metric]`, summed by group if there are groups."""
        system = self.systems[metric]
        return significance.grouped(system, groups) if groups else system

    def against(self, other: "Row", metric: str) -> significance.PairedTest:
        """The paired test of this row minus the other, over the groups that either has."""
        # Ranking copies rows, so a row is recognised by its records.
        for records, tested_metric, test in self._tests:
            if records is other.records and tested_metric == metric:
                return test
        groups = self.groups or other.groups
        test = self.against_by_groups(other, metric, groups, significance.DEFAULT_SEED)
        self._tests.append((other.records, metric, test))
        return test

    def against_by_groups(
        self, other: "Row", metric: str, groups: list[int] | None, seed: int
    ) -> significance.PairedTest:
        """The paired test over these groups. In a cross-validation, the folds must be the same."""
        pairs = zip(self.finished, other.finished, strict=True) if self.folds else ()
        fold_gaps = [ours.scores[metric] - theirs.scores[metric] for ours, theirs in pairs]
        first, second = (row.resampled(metric, groups) for row in (self, other))
        return significance.paired_test(first, second, fold_gaps, seed, self.formula(metric))

    @cached_property
    def intervals(self) -> dict[str, significance.Interval | None]:
        """The 95% bootstrap intervals of `scores`."""
        return {
            metric: significance.interval(
                self.resampled(metric, self.groups), formula=self.formula(metric)
            )
            for metric in self.systems
        }

    @cached_property
    def breakdowns(self) -> dict[str, dict[str, Counts]]:
        """The counts of each breakdown's buckets, summed over seeds or folds."""
        totals: dict[str, dict[str, Counts]] = {}
        for analysis in filter(None, (record.analysis for record in self.finished)):
            for name, buckets in analysis.breakdowns.items():
                sums = totals.setdefault(name, {})
                for bucket, counts in buckets.items():
                    sums[bucket] = sums.get(bucket, Counts()) + Counts(*counts)
        return totals if self.systems else {}

    @cached_property
    def confusion(self) -> dict[str, Counter[str]]:
        """The confusion matrix, summed over seeds or folds."""
        totals: dict[str, Counter[str]] = {}
        for analysis in filter(None, (record.analysis for record in self.finished)):
            for label, given in analysis.confusion.items():
                totals.setdefault(label, Counter()).update(given)
        return totals if self.systems else {}

    @property
    def is_trained_on_gpu(self) -> bool:
        trainings = [record.training for record in self.finished if record.training]
        return any(training.hardware.get("device", "cpu") != "cpu" for training in trainings)

    @property
    def training_seconds(self) -> float | None:
        """CPU time, since wall time grows when jobs share the cores; on a GPU, wall time."""
        return self.training("wall_seconds" if self.is_trained_on_gpu else "cpu_seconds")

    def training(self, field: str) -> float | None:
        """The mean of a field of the training records, where they have it."""
        values = [getattr(record.training, field, None) for record in self.finished]
        known = [value for value in values if value is not None]
        return statistics.fmean(known) if known else None

    def as_json(self) -> dict[str, Any]:
        """One entry of `leaderboard --format json`."""
        first, parameters = self.first, self.training("parameters")
        return {
            **{key: getattr(first, key) for key in _SHARED_KEYS},
            "profile": first.profile.name,
            "status": "ok" if self.finished else "failed",
            "seeds": [record.seed for record in self.finished],
            "folds": self.folds,
            "ranked": self.is_ranked,
            "failed_seeds": [record.seed for record in self.failed],
            "errors": [record.error for record in self.failed],
            "scores": self.scores,
            "spread": self.spread,
            "intervals": self.intervals,
            "p_against_best": self.p_against_best,
            "tied_with_best": self.is_tied_with_best,
            "parameters": None if parameters is None else round(parameters),
            "train_seconds": self.training("wall_seconds"),
            "train_cpu_seconds": self.training("cpu_seconds"),
            **dict(zip(USAGE, self.usage or (None, None), strict=True)),
            "settings_tried": self.settings_tried,
            "caveats": self.caveats,
            "id": self.identifier,
            "command": self.command,
            "commands": [record.command for record in self.records],
            "commits": self.commits,
            "plugin_code": first.code.digest if first.is_plugin else None,
            "plugin_package": first.code.package,
            "breakdowns": {
                name: {bucket: counts.as_json() for bucket, counts in buckets.items()}
                for name, buckets in self.breakdowns.items()
            },
            "confusion": self.confusion,
        }

    @cached_property
    def _tests(self) -> list[tuple[list[Record], str, significance.PairedTest]]:
        """The tests that `against` has run, each after the other row's records and the metric."""
        return []

    @property
    def _first_pass(self) -> list[Record]:
        return self.finished if self.folds else self.finished[:1]

    @property
    def _analyses(self) -> list[Analysis]:
        return [record.analysis for record in self.results if record.analysis]

    def _values(self, metric: str) -> list[float]:
        return [record.scores[metric] for record in self.results]


#: The rows of several ranked tables.
Groups = Sequence[list[Row]]


def shown_metrics(rows: Sequence[Row]) -> dict[str, str]:
    """The headings of the metrics that a row has, those of other scorers included."""
    return {
        metric: title
        for row in rows
        for metric, title in (row.task.metrics | dict(row.task.other_metrics)).items()
        if metric in row.scores
        or (metric in row.metrics and not any(other.finished for other in rows))
    }


def caveat_notes(rows: Iterable[Row], with_setting: bool = False) -> list[str]:
    """The footnotes for `Row.mark`: one for each caveat, with the rows that have it."""
    names: dict[str, dict[str, None]] = {}
    for row in rows:
        corpora = dict.fromkeys([row.first.train, row.first.test])
        setting = f" on {' → '.join(corpora)}" if with_setting else ""
        for text in row.caveats:
            names.setdefault(text, {})[row.name + setting] = None
    return [f"{MARK} {', '.join(rows)}: {text}." for text, rows in names.items()]


def group_title(record: Record) -> str:
    """The title of the table of this record's group."""
    split = "" if record.split == "test" else f" {record.split}"
    task = f"{record.task}, " if get_task(record.task).suite else ""
    return f"{record.train} → {record.test}{split} ({task}{record.profile.title})"


def profile_key(record: Record) -> tuple[str, ...]:
    """A key for the record's task and profile. A profile edited between runs gets two keys."""
    profile = record.profile
    caps = str(sorted(profile.caps.items()))
    protocol = f"{profile.folds or 0} {profile.resegment}"
    return record.task, profile.name, profile.encoder, caps, protocol


def group_key(record: Record) -> tuple[Any, ...]:
    """A key that is equal for the records that may be ranked together."""
    section = (record.split != "test", JOIN in record.train, not record.in_domain)
    data = digest_json([split.digest for split in record.table_data])
    return *profile_key(record), *section, record.train, record.test, record.signature, data


def row_key(record: Record) -> str:
    """A key that is equal for the records of one row."""
    encoder = record.encoder and record.encoder.revision
    identity = [record.parser, record.origin, record.variant]
    return digest_json([*identity, record.settings, record.code.digest, encoder])

"""Records gathered into rows, and rows into the groups that may be ranked together."""

import logging
import statistics
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from benchmark.files import digest_json
from benchmark.harness.datasets import JOIN
from benchmark.harness.records import Record
from benchmark.tasks import get_task

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Row:
    """Records that differ in nothing but their seed."""

    records: list[Record]

    @property
    def first(self) -> Record:
        """It stands for all in what they share."""
        return self.records[0]

    @property
    def finished(self) -> list[Record]:
        return [record for record in self.records if record.status == "ok"]

    @property
    def failed(self) -> list[Record]:
        return [record for record in self.records if record.status != "ok"]

    @property
    def scores(self) -> dict[str, float]:
        """Means over the finished seeds."""
        metrics = self.finished[0].scores if self.finished else {}
        return {metric: statistics.fmean(self._values(metric)) for metric in metrics}

    @property
    def spread(self) -> dict[str, float]:
        """Sample standard deviations over seeds; empty with fewer than two."""
        metrics = self.scores if len(self.finished) > 1 else {}
        return {metric: statistics.stdev(self._values(metric)) for metric in metrics}

    def training(self, field: str) -> float | None:
        """The mean of a field of the training records, where they have it."""
        values = [getattr(record.training, field, None) for record in self.finished]
        known = [value for value in values if value is not None]
        return statistics.fmean(known) if known else None

    def as_json(self) -> dict[str, Any]:
        """One entry of `leaderboard --format json`."""
        first, parameters = self.first, self.training("parameters")
        return {
            "task": first.task,
            "profile": first.profile.name,
            "parser": first.parser,
            "variant": first.variant,
            "origin": first.origin,
            "train": first.train,
            "test": first.test,
            "split": first.split,
            "status": "ok" if self.finished else "failed",
            "seeds": [record.seed for record in self.finished],
            "failed_seeds": [record.seed for record in self.failed],
            "errors": [record.error for record in self.failed],
            "scores": self.scores,
            "spread": self.spread,
            "parameters": None if parameters is None else round(parameters),
            "train_seconds": self.training("wall_seconds"),
            "train_cpu_seconds": self.training("cpu_seconds"),
            "signature": first.signature,
            "commands": [record.command for record in self.records],
        }

    def _values(self, metric: str) -> list[float]:
        return [record.scores[metric] for record in self.finished]


def ranked_groups(records: Iterable[Record]) -> list[list[Row]]:
    """Rows that share task, profile, training data and signature, best first in each group."""
    groups: defaultdict[tuple[Any, ...], defaultdict[str, dict[int, Record]]]
    groups = defaultdict(lambda: defaultdict(dict))
    for record in records:
        seeds = groups[_group_key(record)][_row_key(record)]
        kept = seeds.setdefault(record.seed, record)
        if kept.status != "ok":
            seeds[record.seed] = record
        elif record.status == "ok" and record.scores != kept.scores:
            log.warning("Two results differ for `%s`; the first is shown.", record.command)
    return [
        sorted((Row([seeds[seed] for seed in sorted(seeds)]) for seeds in rows.values()), key=_rank)
        for _, rows in sorted(groups.items())
    ]


def profile_key(record: Record) -> tuple[str, ...]:
    """A profile that was edited between two runs counts as two."""
    profile = record.profile
    return record.task, profile.name, profile.encoder, str(sorted(profile.caps.items()))


def _group_key(record: Record) -> tuple[Any, ...]:
    section = (record.split != "test", JOIN in record.train, not record.in_domain)
    data = digest_json([record.data[name].digest for name in ("train", "dev")])
    return *profile_key(record), *section, record.train, record.test, record.signature, data


def _row_key(record: Record) -> str:
    encoder = record.encoder and record.encoder.revision
    identity = [record.parser, record.origin, record.variant]
    return digest_json([*identity, record.settings, record.code.digest, encoder])


def _rank(row: Row) -> tuple[float, str, str]:
    score = row.scores.get(get_task(row.first.task).main_metric, -1.0)
    return -score, row.first.parser, _row_key(row.first)

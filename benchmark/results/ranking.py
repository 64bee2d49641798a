"""Records gathered into rows, and rows ranked within the groups that share a table."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from benchmark.files import digest_json
from benchmark.plugins.inputs import FRESH
from benchmark.results.record import Record
from benchmark.results.rows import Row, group_key, row_key
from benchmark.scoring import significance

#: A variant with one of these options is a different experiment, and never stands in for a system.
_OTHER_EXPERIMENTS = {"encoder", "no_speakers", "init", "resegment"}
#: --shots shrinks dev too, and on fewer examples than this a high score is mostly luck.
_TELLING_DEV_SIZE = 100

log = logging.getLogger(__name__)


def ranked_groups(records: Iterable[Record]) -> list[list[Row]]:
    """Group the rows that share task, profile, data and signature: best first, variants last."""
    groups: dict[tuple[Any, ...], dict[str, list[Record]]] = {}
    for record in without_superseded(list(records)):
        groups.setdefault(group_key(record), {}).setdefault(row_key(record), []).append(record)
    return [
        _ranked([row for alike in rows.values() for row in _rows(alike)])
        for _, rows in sorted(groups.items())
    ]


def without_superseded(records: Sequence[Record]) -> list[Record]:
    """Leave out a sweep's winner once its settings have run again as the parser's defaults."""

    def setup(record: Record) -> tuple[Any, ...]:
        return group_key(record), record.parser, digest_json(record.settings)

    swept = [record for record in records if record.settings_tried and record.split == "test"]
    usual = {setup(record) for record in swept if not record.is_variant}
    winners = (record for record in swept if Row([record]).is_tuned)
    superseded = {id(record) for record in winners if setup(record) in usual}
    return [record for record in records if id(record) not in superseded]


def _rows(records: list[Record]) -> list[Row]:
    """The records as one row, or as several if a file that the parser reads was edited."""
    versions: defaultdict[str, set[str | None]] = defaultdict(set)
    for record in records:
        for name, digest in record.code.inputs.items():
            if not str(digest).startswith(FRESH):
                versions[name].add(digest)
    edited = sorted(name for name in versions if len(versions[name]) > 1)
    editions: dict[str, dict[int, Record]] = {}
    for record in records:
        edition = digest_json([record.code.inputs.get(name) for name in edited]) if edited else ""
        seeds = editions.setdefault(edition, {})
        kept = seeds.setdefault(record.seed, record)
        if kept.status != "ok":
            seeds[record.seed] = record
        elif record.status == "ok" and record.scores != kept.scores:
            log.warning("Two results differ for `%s`; the first is shown.", record.command)
    return [
        Row([by_seed[seed] for seed in sorted(by_seed)], edition=key)
        for key, by_seed in editions.items()
    ]


def _ranked(rows: list[Row]) -> list[Row]:
    best, *others = sorted(_with_stand_ins(rows), key=_rank)
    metric = best.main_metric
    ranked = (row for row in others if row.is_ranked)
    rivals = [row for row in ranked if metric in best.systems and metric in row.systems]
    p_values = significance.holm([best.against(row, metric).p_value for row in rivals])
    corrected = dict(zip(map(id, rivals), p_values, strict=True))
    return [best, *(replace(row, p_against_best=corrected.get(id(row))) for row in others)]


def _rank(row: Row) -> tuple[bool, bool, float, str, str]:
    kind = (row.is_variant and not row.stands_in, bool(row.missing_folds))
    return *kind, -row.main_score, row.first.parser, row_key(row.first) + row.edition


def _with_stand_ins(rows: list[Row]) -> list[Row]:
    """A system without a usual run is ranked by its variant that is best on dev.

    A suite's systems are ranked by their means over corpora, which must not mix variants.
    """
    if rows[0].task.suite:
        return rows
    has_run = {row.system for row in rows if row.finished and not row.is_variant}
    candidates = [
        row
        for row in rows
        if row.is_variant and row.is_complete and not row.first.variant.keys() & _OTHER_EXPERIMENTS
    ]
    best = {row.system: row for row in sorted(candidates, key=_claim)}
    chosen = {id(row) for system, row in best.items() if system not in has_run}
    return [replace(row, stands_in=True) if id(row) in chosen else row for row in rows]


def _claim(row: Row) -> tuple[int, float, bool, str]:
    """The sort key for choosing a stand-in. The name breaks a tie, so test scores never do."""
    dev = fmean(
        record.dev_scores.get(row.task.ranking_metric(record.dev_scores), 0)
        for record in row.finished
    )
    return min(row.first.data["dev"].size, _TELLING_DEV_SIZE), dev, row.is_tuned, row.full_name

"""Two rows on the same test data: their difference, a paired test, and where it comes from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmark.errors import BenchmarkError
from benchmark.results.loading import packaged_records
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import Record
from benchmark.results.rescoring import GoldCache
from benchmark.results.rows import Row, group_key, group_title
from benchmark.results.selection import Scope, ambiguous_row, select, select_loosely, unknown_row

PUBLISHED = "published:"


@dataclass(frozen=True)
class Comparison:
    """A comparison of row `a` with row `b` of the same table."""

    a: Row
    b: Row
    seed: int
    #: Whether each of the two is a row of the package's leaderboard, not of the user's folder.
    are_published: tuple[bool, bool]

    def metrics(self, gold: GoldCache, group_repeats: bool | None) -> dict[str, dict[str, Any]]:
        """Both scores, a minus b with its 95% interval, and the paired test's p.

        If `group_repeats` is None, near repeats are resampled together in corpora known for them.
        """
        results = {}
        groups = None if group_repeats is False else self.a.groups or self.b.groups
        if group_repeats and not groups:
            groups = self.a.task.repeat_groups(self.a.examples(gold))
            analysis = self.a.results[0].analysis
            groups = analysis.for_each_part(groups) if analysis else groups
        for metric in self.a.metrics:
            a, b = self.a.scores[metric], self.b.scores[metric]
            results[metric] = {
                "a": a,
                "b": b,
                "difference": a - b,
                **self.a.against_by_groups(self.b, metric, groups, self.seed)._asdict(),
            }
        return results

    def largest_gaps(self, count: int, gold: GoldCache) -> list[dict[str, Any]]:
        """The examples that differ most in the first statistic, such as hits, over all seeds."""
        first = self.a.results[0]
        assert first.analysis is not None
        starts = np.cumsum([0, *(first.analysis.parts or [1] * first.data["scored"].size)])[:-1]
        hits = (row.systems[row.main_metric][..., 0].mean(axis=0) for row in (self.a, self.b))
        a, b = (np.add.reduceat(side, starts) for side in hits)
        order = np.argsort(-abs(a - b).round(6), kind="stable")[:count].tolist()
        examples = None
        with suppress(BenchmarkError):  # without the corpus, only positions are shown
            examples = self.a.examples(gold)
        sizes = first.analysis.by_example[self.a.main_metric].columns.get("gold")
        sizes = sizes and np.add.reduceat(sizes, starts).tolist()
        return [
            {
                "position": index,
                "a_hits": float(a[index]),
                "b_hits": float(b[index]),
                "gold": sizes and sizes[index],
                "description": self.a.task.describe(examples[index]) if examples else "",
            }
            for index in order
            if not np.isclose(a[index], b[index])
        ]


def compare_rows(
    records: Sequence[Record], a: str, b: str, scope: Scope, seed: int
) -> list[Comparison]:
    """A comparison for each table that holds both rows.

    If no table of `records` does, published rows fill in: for a name that `records` lack, or for
    one of the two rows in a table where the other comes from `records`.
    """
    user_rows = _rows(records)
    mine = set(map(id, user_rows))
    needs_own = bool(select(user_rows, a) and select(user_rows, b))

    def tables(others: list[Row]) -> tuple[Any, Any, list[Any]]:
        ours, theirs = (_by_table(name, user_rows, others) for name in (a, b))
        shared = [k for k in ours if k in theirs and scope.holds(ours[k][0].first)]
        kept = [k for k in shared if not needs_own or mine & {id(ours[k][0]), id(theirs[k][0])}]
        return ours, theirs, kept

    ours, theirs, shared = tables([]) if needs_own else ({}, {}, [])
    if not shared:
        ours, theirs, shared = tables(_rows(packaged_records()))
    if needs_own and not shared:  # their published tables are not what the user asked about
        ours, theirs, _ = tables([])
    if not shared:
        raise BenchmarkError(
            f"{a} and {b} share no table{'' if scope == Scope() else ' among those chosen'}. "
            f"{a} is in: {_titles(ours)}. {b} is in: {_titles(theirs)}. "
            "Run both with one profile on the same corpora. The published rows have the profiles "
            "folds and cpu."
        )
    pairs = [(_only(a, ours[key]), _only(b, theirs[key])) for key in shared]
    return [
        Comparison(row_a, row_b, seed, (id(row_a) not in mine, id(row_b) not in mine))
        for row_a, row_b in pairs
    ]


def against_all(
    records: Sequence[Record], name: str, scope: Scope, seed: int
) -> list[list[Comparison]]:
    """For each table that holds the row, compare it with the other rows, published ones too."""
    user_rows = _rows(records)
    published = _rows([record for record in packaged_records() if scope.holds(record)])
    mine, found = set(map(id, user_rows)), []
    tables = _by_table(name, user_rows, [] if select_loosely(user_rows, name) else published)
    for key, rows in tables.items():
        if not scope.holds(rows[0].first):
            continue
        row = _only(name, rows)
        table = [
            other
            for other in (*user_rows, *published)
            if group_key(other.first) == key and other.systems and not other.missing_folds
        ]
        taken = {other.name for other in table if id(other) in mine} | {row.name}
        others = [
            other
            for other in table
            if other is not row
            and (id(other) in mine or (other.is_ranked and other.name not in taken))
        ]
        others.sort(key=lambda other: -other.main_score)
        sides = ((id(row) not in mine, id(other) not in mine) for other in others)
        found.append(
            [Comparison(row, other, seed, side) for other, side in zip(others, sides, strict=True)]
        )
    if not any(found):
        raise BenchmarkError(f"{name} shares no table with another row. Run one beside it.")
    return list(filter(None, found))


def _rows(records: Sequence[Record]) -> list[Row]:
    return [row for rows in ranked_groups(records) for row in rows]


def _by_table(name: str, user_rows: list[Row], published: list[Row]) -> dict[Any, list[Row]]:
    bare = name.removeprefix(PUBLISHED)
    stand_ins = (
        [row for row in source if row.stands_in and select_loosely([row], bare)]
        for source in (user_rows, published)
    )
    rows: list[Row] = []
    for candidates in (select(user_rows, name), select(published, bare), *stand_ins):
        taken = {group_key(row.first) for row in rows}
        rows += [row for row in candidates if group_key(row.first) not in taken]
    rows = rows or select_loosely(user_rows, name) or select_loosely(published, bare)
    if not rows:
        raise unknown_row(bare, published if bare != name else user_rows + published)
    tables: dict[Any, list[Row]] = {}
    for row in rows:
        if row.finished:
            tables.setdefault(group_key(row.first), []).append(row)
    if not tables:
        raise BenchmarkError(f"Every job of {name} failed. Its logs say why; run it again.")
    return tables


def _titles(tables: dict[Any, list[Row]]) -> str:
    return ", ".join(group_title(rows[0].first) for rows in tables.values())


def _only(name: str, rows: list[Row]) -> Row:
    if len(rows) > 1:
        raise ambiguous_row(name, rows)
    if missing := rows[0].missing_folds:
        seeds = " ".join(f"--seed {fold}" for fold in missing)
        raise BenchmarkError(
            f"{name} lacks {len(missing)} of its folds in {group_title(rows[0].first)}, so it "
            f"cannot be compared there. Add them with {seeds}, or choose other tables."
        )
    if rows[0].systems.keys() != rows[0].metrics.keys():
        raise BenchmarkError(
            f"The records of {name} lack the counts of each example, and cannot be rescored. "
            f"Repeat `{rows[0].first.command}`."
        )
    return rows[0]

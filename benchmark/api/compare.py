"""`compare`: whether two parsers differ by more than chance, and where."""

from itertools import groupby
from typing import Any

from pydantic import InstanceOf, NonNegativeInt

from benchmark.api.arguments import Names, library_call, name_of
from benchmark.api.results import Results, load_results
from benchmark.errors import BenchmarkError
from benchmark.harness.config import ParserReference
from benchmark.report.difference import (
    describe_against_all,
    describe_comparison,
    difference_table,
    differences_as_csv,
)
from benchmark.report.leaderboard import render_as
from benchmark.report.ranked_table import caveat, row_names
from benchmark.results.by_bucket import breakdown_name, compare_buckets
from benchmark.results.comparison import PUBLISHED, Comparison, against_all, compare_rows
from benchmark.results.rescoring import GoldCache
from benchmark.results.rows import Row, group_key, group_title
from benchmark.results.selection import Scope, select
from benchmark.runtime.seeds import check_seeds
from benchmark.scoring.significance import DEFAULT_SEED, holm


class Comparisons(list[dict[str, Any]]):
    """A dict for each table that holds both parsers, as `compare --json` gives them."""

    def table(self, format: str = "markdown") -> str:
        """Return each comparison's metrics, or its buckets, as "markdown", "latex" or "csv"."""
        if format == "csv":
            return differences_as_csv(self)
        return render_as(list(map(difference_table, self)), format)

    def __repr__(self) -> str:
        if self and "buckets" in self[0]:
            return "\n\n\n".join(difference_table(result).terminal() for result in self)
        if any("p_holm" in test for result in self[:1] for test in result["metrics"].values()):
            tables = groupby(self, lambda result: result["table"])
            return "\n\n\n".join(describe_against_all(list(results)) for _, results in tables)
        return "\n\n\n".join(map(describe_comparison, self))


@library_call
def compare(
    results: InstanceOf[Results] | Names,
    a: ParserReference,
    b: ParserReference | None = None,
    *,
    task: str | None = None,
    profile: str | None = None,
    train: str | None = None,
    test: str | None = None,
    top: NonNegativeInt = 5,
    seed: int = DEFAULT_SEED,
    group_repeats: bool | None = None,
    by: str | None = None,
) -> Comparisons:
    """Test the difference between two parsers, in every table that holds both.

    Args:
        results: What `run` or `load_results` returned, or folders of results.
        a, b: Classes, or rows' names: "one-pass", or "one-pass:tree=true" for a variant. A row of
            our leaderboard fills in for a name that `results` lacks. Without `b`, `a` is tested
            against every other row of its tables.
        task, profile, train, test: Compare only in the tables that match these.
        top: How many of the examples on which they differ most to list.
        seed: The seed of the resampling.
        group_repeats: Resample examples that nearly repeat each other together. By default, that
            is done for corpora with known near repeats, and folds resample their groups.
        by: Also test each bucket of a breakdown: "relation", "distance" or "length". Its
            entries are under "buckets". That needs `b`, and the corpus.

    Returns:
        A dict for each table. Under "metrics", each metric has both scores, their "difference"
        with its "interval", and the "p_value" of a paired test. Printed, it is a short report.
        Without `b`, a dict for each other row, whose "p_holm" is corrected for the number of
        ranked rivals. Where "a" or "b" is "one_model", a test says nothing about its parser.

    Example:
        >>> [found] = benchmark.compare("runs/cpu", "Mine", "one-pass", train="stac", test="stac")
        >>> found["metrics"]["rooted_las"]["p_value"]
    """
    check_seeds([seed])
    if by and b is None:
        raise BenchmarkError("--by compares two rows. Name the second one too.")
    loaded = results if isinstance(results, Results) else load_results(results)
    scope, gold = Scope(task, profile, train, test), GoldCache()
    if b is None:
        families = against_all(loaded.own, name_of(a), scope, seed)
    else:
        comparisons = compare_rows(loaded.own, name_of(a), name_of(b), scope, seed)
        families = [[comparison] for comparison in comparisons]
    tables = set(map(group_key, loaded.records))
    families = [
        family
        for family in families
        if not loaded.is_filtered or group_key(family[0].a.first) in tables
    ]
    if not families:
        other = "another row" if b is None else name_of(b)
        raise BenchmarkError(f"No table that the filter left has {name_of(a)} and {other}.")
    found = Comparisons()
    for family in families:
        names = row_names([comparison.b for comparison in family]) if b is None else [name_of(b)]
        entries = []
        for comparison, name in zip(family, names, strict=True):
            record = comparison.a.first
            entry: dict[str, Any] = {
                **{key: getattr(record, key) for key in ("task", "train", "test", "split")},
                "profile": record.profile.name,
                "table": group_title(record),
                "a": _side(name_of(a), comparison.a, comparison.are_published[0]),
                "b": _side(name, comparison.b, comparison.are_published[1]),
                "examples": comparison.a.results[0].data["scored"].size,
                "folds": comparison.a.folds,
                "seed": seed,
                "metrics": comparison.metrics(gold, group_repeats),
                "caveat": caveat(record, group_repeats),
                "largest_gaps": comparison.largest_gaps(top, gold),
            }
            entries.append(entry | _buckets(comparison, by, gold) if by else entry)
        if b is None:
            for metric in family[0].a.metrics:
                _add_holm(entries, metric)
        found += entries
    return found


def _buckets(comparison: Comparison, by: str, gold: GoldCache) -> dict[str, Any]:
    name = breakdown_name(comparison.a.task, by)
    buckets = compare_buckets(comparison.a, comparison.b, name, gold, comparison.seed)
    return {"by": name, "buckets": buckets}


def _add_holm(entries: list[dict[str, Any]], metric: str) -> None:
    """Add "p_holm". Variants are corrected apart, so that they change no ranked rival's verdict."""
    for is_ranked in (True, False):
        tests = [entry["metrics"][metric] for entry in entries if entry["b"]["ranked"] == is_ranked]
        for test, p_value in zip(tests, holm([test["p_value"] for test in tests]), strict=True):
            test["p_holm"] = p_value


def _side(name: str, row: Row, is_published: bool) -> dict[str, Any]:
    seeds = [record.seed for record in row.finished]
    name = name if select([row], name.removeprefix(PUBLISHED)) else row.name
    facts = {"published": is_published, "ranked": row.is_ranked, "one_model": row.is_one_model}
    return {"name": name, "seeds": seeds, **facts, "caveats": row.caveats}

"""`compare`: whether two parsers differ by more than chance, and where."""

from typing import Any

from pydantic import InstanceOf, NonNegativeInt

from benchmark.api.arguments import Names, library_call, name_of
from benchmark.api.results import Results, load_results
from benchmark.errors import BenchmarkError
from benchmark.harness.config import ParserReference
from benchmark.report.difference import describe_comparison
from benchmark.report.ranked_table import caveat
from benchmark.results.comparison import compare_rows
from benchmark.results.rescoring import GoldCache
from benchmark.results.rows import Row, group_key, group_title
from benchmark.results.selection import Scope
from benchmark.runtime.seeds import check_seeds
from benchmark.scoring.significance import DEFAULT_SEED


class Comparisons(list[dict[str, Any]]):
    """A dict for each table that holds both parsers, as `compare --json` gives them."""

    def __repr__(self) -> str:
        return "\n\n\n".join(map(describe_comparison, self))


@library_call
def compare(
    results: InstanceOf[Results] | Names,
    a: ParserReference,
    b: ParserReference,
    *,
    task: str | None = None,
    profile: str | None = None,
    train: str | None = None,
    test: str | None = None,
    top: NonNegativeInt = 5,
    seed: int = DEFAULT_SEED,
    group_repeats: bool | None = None,
) -> Comparisons:
    """Test the difference between two parsers, in every table that holds both.

    Args:
        results: What `run` or `load_results` returned, or folders of results.
        a, b: Classes, or rows' names: "one-pass", or "one-pass:tree=true" for a variant. A row of
            our leaderboard fills in for a name that `results` lacks.
        task, profile, train, test: Only the tables of these.
        top: How many of the examples on which they differ most to list.
        seed: Of the resampling.
        group_repeats: Resample examples that nearly repeat each other together. By default, that
            is done for the corpora that are known for them.

    Returns:
        A dict for each table. Under "metrics", each metric has both scores, their "difference"
        with its "interval", and the "p_value" of a paired test. Printed, it is a short report.

    Example:
        >>> [found] = benchmark.compare("runs/cpu", "Mine", "one-pass", train="stac", test="stac")
        >>> found["metrics"]["rooted_las"]["p_value"]
    """
    check_seeds([seed])
    loaded = results if isinstance(results, Results) else load_results(results)
    names, scope, gold = (name_of(a), name_of(b)), Scope(task, profile, train, test), GoldCache()
    found = compare_rows(loaded.own, *names, scope, seed)
    tables = set(map(group_key, loaded.records))
    found = [x for x in found if not loaded.is_filtered or group_key(x.a.first) in tables]
    if not found:
        raise BenchmarkError(f"{' and '.join(names)} share no table that the filter left.")
    return Comparisons(
        {
            **{key: getattr(one.a.first, key) for key in ("task", "train", "test", "split")},
            "profile": one.a.first.profile.name,
            "table": group_title(one.a.first),
            "a": _side(names[0], one.a, one.are_published[0]),
            "b": _side(names[1], one.b, one.are_published[1]),
            "examples": one.a.first.data["scored"].size,
            "seed": seed,
            "metrics": one.metrics(gold, group_repeats),
            "caveat": caveat(one.a.first, group_repeats),
            "largest_gaps": one.largest_gaps(top, gold),
        }
        for one in found
    )


def _side(name: str, row: Row, is_published: bool) -> dict[str, Any]:
    seeds = [record.seed for record in row.finished]
    return {"name": name, "seeds": seeds, "published": is_published, "caveats": row.caveats}

"""Where a system is right: at the starts of threads, and by the distance of a link."""

from bisect import bisect_left
from collections.abc import Sequence

from benchmark.data.types import Dialogue, Link
from benchmark.scoring.analysis import Breakdown, Triple, count_buckets
from benchmark.tasks.threads.metrics import scored_arcs

BREAKDOWNS = {
    "distance": Breakdown(
        "F1 of starts, and by link distance",
        "Distance counts lines, those of the server included.",
        "Distance",
        "Gold links",
        is_scale=True,
    )
}
#: Each bucket's name stands under the largest distance that it holds.
_BUCKETS = {0: "start", 1: "1", 2: "2", 4: "3-4", 8: "5-8", 16: "9-16", 32: "17-32", 10**9: "33+"}


def count(logs: Sequence[Dialogue], answers: Sequence[list[Link]]) -> dict[str, dict[str, Triple]]:
    """The counts of all BREAKDOWNS."""
    limits = list(_BUCKETS)

    def bucket(arc: tuple[int, int, int]) -> str:
        return _BUCKETS[limits[bisect_left(limits, arc[1] - arc[2])]]

    gold, given = (
        {(i, *arc) for i, links in enumerate(side) for arc in scored_arcs(logs[i], links)}
        for side in ([log.links for log in logs], answers)
    )
    return {"distance": count_buckets(gold, given, bucket, _BUCKETS.values())}

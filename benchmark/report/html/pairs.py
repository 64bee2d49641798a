"""For any two rows of a table, a sentence on whether one of them is better."""

from itertools import combinations
from typing import Any

from benchmark.report.ranked_table import row_names, system_name
from benchmark.results.rows import Row
from benchmark.scoring.significance import LEVEL


class Pairs:
    """A cache of the sentences, because a summary shows those of its columns again."""

    def __init__(self) -> None:
        self._verdicts: dict[int, dict[str, Any]] = {}

    def of_table(self, rows: list[Row]) -> dict[str, Any]:
        """The names of the rows that can be tested, and under "i j" a sentence on rows i < j."""
        if id(rows) not in self._verdicts:
            named = zip(row_names(rows), rows, strict=True)
            tested = [(name, row) for name, row in named if row.is_complete and row.systems]
            self._verdicts[id(rows)] = {
                "names": [system_name(row, name) for name, row in tested],
                "sentences": {
                    f"{i} {j}": _verdict(tested[i], tested[j])
                    for i, j in combinations(range(len(tested)), 2)
                },
            }
        return self._verdicts[id(rows)]


def _verdict(*pair: tuple[str, Row]) -> str:
    (ahead, a), (behind, b) = sorted(pair, key=lambda named: -named[1].main_score)
    test = a.against(b, a.main_metric)
    gap = f"{a.main_score - b.main_score:.1f} points of {a.metrics[a.main_metric]}"
    if test.interval:
        gap += " (95% interval {:+z.1f} to {:+z.1f})".format(*test.interval)
    if test.p_value >= LEVEL:
        return f"The gap is within noise: {ahead} is ahead of {behind} by {gap}."
    if a.is_one_model or b.is_one_model:
        return f"As trained here, with one seed, {ahead} is better than {behind}, by {gap}."
    return f"{ahead} is better than {behind}, by {gap}."

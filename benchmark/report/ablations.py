"""What each variant changes, against the same parser with the profile's own settings."""

import statistics
from collections.abc import Iterator, Sequence

from benchmark.report.rows import Row
from benchmark.report.tables import describe_variant
from benchmark.report.text import escape, table
from benchmark.tasks import get_task

_OTHER_CODE = "‡"
_HOW_TO_READ = (
    "Each cell is the variant's score minus that of the same parser with the profile's settings "
    "and the same seed. With several seeds, it is their mean ± standard deviation. "
    f"{_OTHER_CODE} marks a variant whose code differs too."
)


def ablations(groups: Sequence[Sequence[Row]]) -> str:
    """One table for a profile's groups; empty if no variant has a row to be compared with."""
    task = get_task(groups[0][0].first.task)
    lines = [line for rows in groups for line in sorted(_lines(rows, list(task.metrics)))]
    headers = ["Corpora", "Parser", "Variant", *task.metrics.values(), "Seeds"]
    return f"{_HOW_TO_READ}\n\n{table(headers, lines, text_columns=3)}" if lines else ""


def _lines(rows: Sequence[Row], metrics: list[str]) -> Iterator[list[str]]:
    for row in rows:
        first = row.first
        plain = [one for one in rows if one.first.parser == first.parser and not one.first.variant]
        if not first.variant or not plain:
            continue
        base = next((one for one in plain if one.first.code.digest == first.code.digest), plain[0])
        before = {record.seed: record.scores for record in base.finished}
        pairs = [(before[one.seed], one.scores) for one in row.finished if one.seed in before]
        if pairs:
            split = "" if first.split == "test" else f" {first.split}"
            variant = ", ".join(describe_variant(first))
            if base.first.code.digest != first.code.digest:
                variant += f" {_OTHER_CODE}"
            names = [f"{first.train} → {first.test}{split}", first.parser, variant]
            changes = [_change([new[m] - old[m] for old, new in pairs]) for m in metrics]
            yield [*map(escape, names), *changes, str(len(pairs))]


def _change(differences: list[float]) -> str:
    spread = f" ± {statistics.stdev(differences):.1f}" if len(differences) > 1 else ""
    return f"{statistics.fmean(differences):+z.1f}{spread}"

"""What each variant changes, against the same parser with the profile's own settings."""

import statistics
from collections.abc import Iterator, Sequence

from benchmark.output.text import span
from benchmark.report.table import Table
from benchmark.results.caveats import MARK
from benchmark.results.rows import Row
from benchmark.scoring.significance import difference_interval

_OTHER_CODE = "‡"
_HOW_TO_READ = (
    "Each cell is the variant's score minus that of the same parser with the profile's settings "
    "and the same seed. With several seeds, it is their mean ± standard deviation. In "
    "brackets is the paired 95% bootstrap interval of the change in the ranking's metric. "
    f"{_OTHER_CODE} marks a variant whose code differs too."
)


def ablations(groups: Sequence[Sequence[Row]]) -> str:
    """One table for a profile's groups; empty if no variant has a row to be compared with."""
    task = groups[0][0].task
    lines = [line for rows in groups for line in sorted(_lines(rows))]
    headers = ["Corpora", "Parser", "Variant", *task.metrics.values(), "Seeds"]
    is_marked = any(line[2].endswith(MARK) for line in lines)
    notes = [f"{MARK} One of the two rows has a caveat, under its own table."] * is_marked
    table = Table(headers, lines, text_columns=3, footnotes=notes)
    return f"{_HOW_TO_READ}\n\n{table.markdown()}" if lines else ""


def _lines(rows: Sequence[Row]) -> Iterator[list[str]]:
    task = rows[0].task
    for row in rows:
        first = row.first
        plain = [one for one in rows if not one.is_variant and one.first.parser == first.parser]
        if not first.variant or not plain:
            continue
        base = next((one for one in plain if one.first.code.digest == first.code.digest), plain[0])
        before = {record.seed: record for record in base.finished}
        pairs = [(before[one.seed], one) for one in row.finished if one.seed in before]
        if pairs:
            split = "" if first.split == "test" else f" {first.split}"
            variant = ", ".join(row.differences)
            if base.first.code.digest != first.code.digest:
                variant += f" {_OTHER_CODE}"
            variant = f"{variant} {row.mark or base.mark}".strip()
            names = [f"{first.train} → {first.test}{split}", first.parser, variant]
            old, new = (Row(list(records)) for records in zip(*pairs, strict=True))
            changes = [_change(old, new, m, m == task.main_metric) for m in task.metrics]
            yield [*names, *changes, str(len(pairs))]


def _change(old: Row, new: Row, metric: str, with_interval: bool) -> str:
    pairs = zip(old.records, new.records, strict=True)
    differences = [after.scores[metric] - before.scores[metric] for before, after in pairs]
    varies = len(differences) > 1 and not (old.is_deterministic and new.is_deterministic)
    spread = f" ± {statistics.stdev(differences):.1f}" if varies else ""
    text = f"{statistics.fmean(differences):+z.1f}{spread}"
    if with_interval and metric in old.systems and metric in new.systems:
        text += " " + span(new.against(old, metric, difference_interval), True)
    return text

"""The leaderboard as CSV, with a line for each row."""

from collections.abc import Sequence
from typing import Any

from benchmark.output.serialise import as_csv
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import Record
from benchmark.results.rows import USAGE, Row, shown_metrics

_LEADING = ("task", "profile", "train", "test", "split", "parser", "variant", "origin", "status")
_TRAILING = ("p_against_best", "tied_with_best", "parameters", "train_seconds", "train_cpu_seconds")


def flat_rows(records: Sequence[Record]) -> list[dict[str, Any]]:
    """A dict for each row. A metric has four columns: mean, deviation and interval ends."""
    rows = [row for group in ranked_groups(records) for row in group]
    metrics = list(shown_metrics(rows))
    return [_line(row, metrics) for row in rows]


def render_csv(records: Sequence[Record]) -> str:
    """The lines of `flat_rows` as CSV, under a header."""
    lines = flat_rows(records)
    return as_csv([list(lines[0]) if lines else [], *(line.values() for line in lines)])


def rounded(line: dict[str, Any]) -> dict[str, Any]:
    """The line with its floats rounded to four decimals."""
    return {
        key: round(value, 4) if isinstance(value, float) else value for key, value in line.items()
    }


def _line(row: Row, metrics: list[str]) -> dict[str, Any]:
    facts = row.as_json() | {"variant": ", ".join(row.differences)}
    line = {key: facts[key] for key in _LEADING} | {"seeds": " ".join(map(str, facts["seeds"]))}
    for metric in metrics:
        low, high = row.intervals.get(metric) or (None, None)
        line[metric], line[f"{metric}_sd"] = row.scores.get(metric), row.spread.get(metric)
        line[f"{metric}_low"], line[f"{metric}_high"] = low, high
    line |= {key: facts[key] for key in _TRAILING}
    line |= {"signature": row.first.signature, "command": row.command}
    line |= {key: facts[key] for key in (*USAGE, "settings_tried")}
    line["caveats"] = "; ".join(row.caveats)
    line |= {key: facts[key] for key in ("folds", "ranked")}
    return rounded(line)

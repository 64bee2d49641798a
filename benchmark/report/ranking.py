"""What a ranked table says, whatever the format that shows it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.data.manifest import registered_corpora
from benchmark.harness.cells import describe_unseen
from benchmark.harness.records import Record
from benchmark.harness.rescoring import lacks_analysis
from benchmark.report.loading import is_packaged
from benchmark.report.rows import Row
from benchmark.report.text import count, duration
from benchmark.scoring.significance import Interval
from benchmark.tasks import get_task

BELOW_FLOOR, TIED = "†", "≈"
COST_HEADERS = ("Seeds", "Parameters", "Training", "CPU time")


@dataclass(frozen=True)
class Cell:
    """One score."""

    score: float
    spread: float | None
    interval: Interval | None
    is_best: bool
    is_below_floor: bool


def score_cells(rows: Sequence[Row]) -> list[list[Cell | None]]:
    """By row and metric; None where every seed failed. Scores compare as they are printed."""
    metrics = get_task(rows[0].first.task).metrics
    systems = [row for row in rows if not row.is_variant]
    best = {m: max((round(r.scores.get(m, -1), 1) for r in systems), default=-1) for m in metrics}
    floor = next((row.scores for row in rows if row.first.card.floor and row.finished), {})

    def cell(row: Row, metric: str) -> Cell | None:
        if metric not in row.scores:
            return None
        score = round(row.scores[metric], 1)
        is_below = score < round(floor.get(metric, 0), 1)
        spread, interval = row.spread.get(metric), row.intervals.get(metric)
        is_best = score == best[metric] and not row.is_variant
        return Cell(score, spread, interval, is_best, is_below)

    return [[cell(row, metric) for metric in metrics] for row in rows]


def row_names(rows: Sequence[Row]) -> list[str]:
    """Plain text, and distinct."""
    repeats = Counter(row.name for row in rows)
    from_package = [is_packaged(row.first) for row in rows]
    return [
        row.name
        if repeats[row.name] == 1
        else f"{row.name} @{row.identifier}" + ", published" * (packaged > all(from_package))
        for row, packaged in zip(rows, from_package, strict=True)
    ]


def marked_names(rows: Sequence[Row]) -> list[str]:
    """`row_names`, each with the mark of its row's caveats."""
    return [f"{name} {row.mark}".strip() for name, row in zip(row_names(rows), rows, strict=True)]


def costs(row: Row) -> list[str]:
    """The cells under COST_HEADERS."""
    return [
        f"{len(row.finished)}" + (f" ({len(row.failed)} failed)" if row.failed else ""),
        count(row.training("parameters")),
        duration(row.training("wall_seconds")) + " (GPU)" * row.is_trained_on_gpu,
        duration(row.training("cpu_seconds")),
    ]


def ceiling(rows: Sequence[Row]) -> dict[str, float]:
    """The task's upper bound on this data, if it has one."""
    return next((record.ceiling for row in rows for record in row.finished), {})


def caveat(record: Record, is_grouped: bool | None = None) -> str:
    """What a reader must know about the corpus that was scored."""
    corpus = registered_corpora().get(record.test)
    if not (corpus and corpus.has_near_repeats):
        return corpus.caveat if corpus else ""
    if is_grouped is None:
        is_grouped = not lacks_analysis(record)
    effect = "intervals and tests resample whole groups of them"
    if not is_grouped:
        effect = "these intervals, which take them one by one, are too narrow and p is too small"
    return f"Most of {corpus.title}'s dialogues nearly repeat another, so {effect}."


def sizes(rows: Sequence[Row]) -> str:
    """A few sentences on the data, in plain text."""
    first = rows[0].first
    trained, scored = (f"{first.data[name].size:,}" for name in ("train", "scored"))
    examples, origins = get_task(first.task).examples, {row.first.origin for row in rows}
    sentences = [f"Trained on {trained} {examples}, scored on {scored}."]
    if "submitted" in origins:  # nobody here knows what those learned from
        sentences = [f"Scored on {scored} {examples}."]
        sentences += [f"The rows that ran here trained on {trained}."] * ("run" in origins)
    for name in first.held_out:
        sentences.append(f"{name} has no dev file, so a fixed tenth of train is held out as dev.")
    if unseen := next(
        (one.unseen_labels for r in rows for one in r.records if one.unseen_labels), None
    ):
        sentences.append(describe_unseen(unseen))
    return " ".join(sentences)

"""Other people's published scores, in tables of their own."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from benchmark.output.text import paragraphs
from benchmark.report.published_figures import footnotes
from benchmark.report.summary import summaries
from benchmark.report.table import DASH, Cell, Table
from benchmark.results.record import Record
from benchmark.results.rows import Groups
from benchmark.tasks import Task
from benchmark.tasks.references import References


def reference_means(task: Task[Any, Any], corpora: Sequence[str] = ()) -> str:
    """A table of a suite's published means over `corpora`, or by default over all of them.

    The result is empty if one of `corpora` has no published score.
    """
    references, systems = task.references, dict[str, dict[str, float]]()
    for entry in references.scores:
        systems.setdefault(entry["system"], {})[entry["test"]] = float(entry["value"])
    if not systems or not set(corpora) <= set(references.corpora):
        return ""
    columns = corpora or references.corpora
    rows = {name: [scores[corpus] for corpus in columns] for name, scores in systems.items()}
    lines = [
        [_marked(name, references), *(Cell(f"{score:.1f}") for score in (fmean(scores), *scores))]
        for name, scores in sorted(rows.items(), key=lambda row: -fmean(row[1]))
    ]
    scope = "on the same corpora" if corpora else "on all of their corpora"
    notes = [note for name, note in references.footnotes.items() if name in systems]
    table = Table(["System", "Mean", *columns], lines, footnotes=notes)
    return f"*{references.title}, {scope}:*\n\n{table.markdown()}"


def reference_section(task: Task[Any, Any], records: Sequence[Record], groups: Groups) -> str:
    """The published scores of a task outside a suite; empty if no record is on their corpora."""
    references = task.references

    def is_comparable(record: Record) -> bool:
        is_on_their_data = record.is_on_test_split and record.test in references.corpora
        return record.task == task.name and is_on_their_data

    records = list(filter(is_comparable, records))
    groups = [rows for rows in groups if is_comparable(rows[0].first)]
    if not records:
        return ""
    settings = {(entry["train"], entry["test"]) for entry in references.scores}
    columns = sorted(settings, key=lambda setting: (setting[0] != setting[1], setting))
    systems: dict[tuple[str, str], dict[tuple[str, str], dict[str, str]]] = {}
    for entry in references.scores:
        scores = systems.setdefault((entry["system"], entry["source"]), {})
        scores.setdefault((entry["train"], entry["test"]), {})[entry["metric"]] = entry["value"]
    names = list(dict.fromkeys(entry["metric"] for entry in references.scores))

    def cell(scores: dict[str, str] | None) -> Cell:
        return Cell(" / ".join(scores.get(name, DASH) for name in names) if scores else "")

    has_scorers = bool(references.scorers)
    lines = [
        [_marked(system, references), Cell(source)]
        + ([Cell(references.scorers.get(system, "not known"))] if has_scorers else [])
        + [cell(scores.get(column)) for column in columns]
        for (system, source), scores in systems.items()
    ]
    about = ["System", "Source", "Scorer"] if has_scorers else ["System", "Source"]
    headers = [*about, *(f"{train} → {test}" for train, test in columns)]
    ours = [summary for summary in summaries(groups) if summary.systems and not summary.added]
    ours.sort(key=lambda summary: not summary.has_paper_figures)
    notes = footnotes(references.footnotes, references, ours[0] if ours else None)
    metrics = " / ".join(map(task.short_name, names))
    return paragraphs(
        f"## {references.title}",
        references.set_up,
        f"Each cell is {metrics}; each column is training corpus → test corpus.",
        Table(headers, lines, len(about), footnotes=notes).markdown(),
        _baseline_remark(task, records) if references.baseline else "",
    )


def _marked(system: str, references: References) -> Cell:
    return Cell(system, after=references.footnotes.get(system, "")[:1])


def _baseline_remark(task: Task[Any, Any], records: Sequence[Record]) -> str:
    metric, name = next(iter(task.summary_metrics.items()))
    baselines = (r for r in records if r.is_baseline and "test" not in r.profile.caps)
    least = {
        record.test: round(record.scores[metric], 1)
        for record in baselines
        if metric in record.scores
    }
    if not least:
        return ""
    across = [e for e in task.references.scores if e["metric"] == name and e["train"] != e["test"]]
    above = sum(float(e["value"]) > least[e["test"]] for e in across if e["test"] in least)
    scores = " and ".join(f"{score} on {corpus}" for corpus, score in sorted(least.items()))
    return (
        f"For scale, {task.references.baseline} has a {task.metrics[metric]} of {scores}, measured "
        f"here. Published cross-domain scores above that baseline: {above or 'none'}."
    )

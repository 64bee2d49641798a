"""Other people's published scores, in tables of their own."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from benchmark.output.text import paragraphs
from benchmark.report.published_figures import footnotes
from benchmark.report.summary import summaries
from benchmark.report.table import DASH, Cell, Table
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import Record
from benchmark.tasks import Task
from benchmark.tasks.references import References


def reference_means(task: Task[Any, Any], corpora: Sequence[str] = ()) -> str:
    """For a suite: over those corpora if all have a score, or by default over all that have."""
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


def reference_section(task: Task[Any, Any], records: Sequence[Record]) -> str:
    """For any other task: a column for each setting, if a record is for one of their corpora."""
    references = task.references
    records = [one for one in records if one.task == task.name and one.is_on_test_split]
    records = [one for one in records if one.test in references.corpora]
    if not records:
        return ""
    settings = {(entry["train"], entry["test"]) for entry in references.scores}
    columns = sorted(settings, key=lambda one: (one[0] != one[1], one))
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
        + [Cell(references.scorers.get(system, "not known"))] * has_scorers
        + [cell(scores.get(column)) for column in columns]
        for (system, source), scores in systems.items()
    ]
    about = ["System", "Source", *["Scorer"] * has_scorers]
    headers = [*about, *(f"{train} → {test}" for train, test in columns)]
    ours = [one for one in summaries(ranked_groups(records)) if one.systems and not one.added]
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
    own = (r for r in records if r.is_baseline and "test" not in r.profile.caps)
    if not (
        least := {one.test: round(one.scores[metric], 1) for one in own if metric in one.scores}
    ):
        return ""
    across = [e for e in task.references.scores if e["metric"] == name and e["train"] != e["test"]]
    above = sum(float(e["value"]) > least[e["test"]] for e in across if e["test"] in least)
    scores = " and ".join(f"{score} on {corpus}" for corpus, score in sorted(least.items()))
    return (
        f"For scale, {task.references.baseline} has a {task.metrics[metric]} of {scores}, measured "
        f"here. Published cross-domain scores above that baseline: {above or 'none'}."
    )

"""Published figures in a table: their cells, and footnotes that name each one's scorer."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from benchmark.report.summary import Summary
from benchmark.report.table import DASH, Cell
from benchmark.results.rescoring import with_all_conventions
from benchmark.results.rows import Row
from benchmark.suggestions import listed
from benchmark.tasks.references import Figure, References

UNKNOWN_SCORER, BEST = "?", "best published"


def marks(system: str, references: References) -> str:
    """Of its footnotes."""
    is_unknown = bool(references.scorers) and system not in references.scorers
    return references.footnotes.get(system, "")[:1] + UNKNOWN_SCORER * is_unknown


def paper_line(summary: Summary, parser: str) -> list[Cell]:
    """It stands under its parser's line, and names the parser if that has not run."""
    references, has_run = summary.task.references, parser in summary.systems
    label = "published" if has_run else f"{parser}, published"
    mark = marks(references.systems[parser], references)
    figures = (Cell(_text(summary, one), is_italic=True) for one in summary.paper_figures(parser))
    return [Cell(label, is_italic=True, is_indented=has_run, after=mark), *figures]


def best_line(summary: Summary) -> list[Cell]:
    """Its cells may be of several systems, so each has its own mark."""
    references = summary.task.references
    figures = (
        Cell(
            _text(summary, one), is_italic=True, after=marks(one.system, references) if one else ""
        )
        for one in summary.best_figures
    )
    return [Cell(BEST, is_italic=True), *figures]


def summary_notes(summary: Summary) -> Iterator[str]:
    """The footnotes of those lines."""
    references, settings = summary.task.references, dict[str, list[str]]()
    best = [(one, at) for one, at in zip(summary.best_figures, summary.headers, strict=True) if one]
    for figure, header in best:
        settings.setdefault(f"{figure.system}, from {figure.source},", []).append(header)
    systems = [*references.systems.values(), *(figure.system for figure, _ in best)]
    yield from footnotes(systems, references, summary)
    parts = (f"{name} on {listed(headers)}" for name, headers in settings.items())
    yield f"{BEST.capitalize()}: {'; '.join(parts)}."


def footnotes(systems: Iterable[str], references: References, ours: Summary | None) -> list[str]:
    """Each with our score under that system's scorer, if we have that scorer."""
    shown = set(systems)
    notes = [
        " ".join(filter(None, [note, _like_scores(ours, system) if ours else ""]))
        for system, note in references.footnotes.items()
        if system in shown
    ]
    is_unknown = any(UNKNOWN_SCORER in marks(system, references) for system in shown)
    return notes + [f"{UNKNOWN_SCORER} Its scorer is not known."] * is_unknown


def under_scorer(summary: Summary, row: Row, scorer: str | None) -> tuple[Row, dict[str, str]]:
    """The row with that scorer's metrics, and those by ours. Ours stand in if it lacks them."""
    if metrics := summary.other_scorers.get(scorer or ""):
        widened = Row(list(map(with_all_conventions, row.records)))
        if widened.scores.keys() >= set(metrics.values()):
            return widened, metrics
    return row, {metric: metric for metric in summary.metrics}


def as_json(summary: Summary, place: int) -> dict[str, Any]:
    """One column's figures, by the parser that re-implements them, and the "best"."""
    if not summary.has_paper_figures:
        return {}
    lines = {parser: summary.paper_figures(parser) for parser in summary.task.references.systems}
    figures = {name: line[place] for name, line in (lines | {"best": summary.best_figures}).items()}
    return {name: figure.model_dump() for name, figure in figures.items() if figure}


def _like_scores(summary: Summary, system: str) -> str:
    """Of the parser that re-implements the system, or of our leader if none does."""
    references = summary.task.references
    own = (parser for parser, name in references.systems.items() if name == system)
    parser = next(own, next(iter(summary.systems), ""))
    scores = []
    for place, row in sorted(summary.systems.get(parser, {}).items()):
        like, metrics = under_scorer(summary, row, references.scorers.get(system))
        if like is not row and system in references.figures(row.first.train, row.first.test):
            text = _joined([like.scores[metric] for metric in metrics.values()])
            scores.append(f"{text} on {summary.headers[place]}")
    profile = f" with the {summary.first.profile.name} profile" * (not summary.has_paper_figures)
    return f"Scored that way, our {parser}{profile} has {listed(scores)}." if scores else ""


def _text(summary: Summary, figure: Figure | None) -> str:
    return (
        _joined([figure.scores.get(name) for name in summary.metrics.values()]) if figure else DASH
    )


def _joined(scores: Sequence[float | None]) -> str:
    return " / ".join(DASH if score is None else f"{score:.1f}" for score in scores)

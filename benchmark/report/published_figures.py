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
    """The marks of a published system's footnotes."""
    is_unknown = references.is_scorer_unknown(system)
    return references.footnotes.get(system, "")[:1] + (UNKNOWN_SCORER if is_unknown else "")


def paper_line(summary: Summary, parser: str) -> list[Cell]:
    """The line of a parser's published figures. It names the parser only if that has not run."""
    references, has_run = summary.task.references, parser in summary.systems
    label = "published" if has_run else f"{parser}, published"
    mark = marks(references.systems[parser], references)
    figures = (
        Cell(_text(summary, figure), is_italic=True) for figure in summary.paper_figures(parser)
    )
    key = "" if has_run else references.bibtex_key(references.systems[parser])
    return [Cell(label, is_italic=True, is_indented=has_run, after=mark, citation=key), *figures]


def best_line(summary: Summary) -> list[Cell]:
    """The line of the best published figures. Each cell has the marks of its own system."""
    references = summary.task.references
    figures = (
        Cell(
            _text(summary, figure),
            is_italic=True,
            after=marks(figure.system, references) if figure else "",
        )
        for figure in summary.best_figures
    )
    return [Cell(BEST, is_italic=True), *figures]


def literature(summary: Summary) -> dict[str, list[Figure | None]]:
    """Each column's figure for each published system that no parser of ours re-implements."""
    references, settings = summary.task.references, [rows[0].first for rows in summary.columns]
    if not summary.view.with_literature or not summary.first.is_on_test_split:
        return {}
    columns = [references.figures(record.train, record.test) for record in settings]
    names = dict.fromkeys(name for column in columns for name in column)
    ours = references.systems.values()
    return {name: [column.get(name) for column in columns] for name in names if name not in ours}


def literature_lines(summary: Summary) -> Iterator[list[Cell]]:
    """A line for each system of `literature`, labelled with its scorer."""
    references = summary.task.references
    for name, figures in literature(summary).items():
        scorer = references.scorers.get(name, "not known" if references.scorers else "ours")
        label = name.replace(f" ({references.citation(name)})", "") + f"; scorer: {scorer}"
        mark, key = references.footnotes.get(name, "")[:1], references.bibtex_key(name)
        cells = (Cell(_text(summary, figure), is_italic=True) for figure in figures)
        yield [Cell(label, is_italic=True, after=mark, citation=key), *cells]


def summary_notes(summary: Summary) -> Iterator[str]:
    """The footnotes of a summary's published lines."""
    references, settings = summary.task.references, dict[str, list[str]]()
    has_figures, others = summary.has_paper_figures, literature(summary)
    columns = zip(summary.best_figures, summary.headers, strict=True) if has_figures else ()
    best = [(figure, header) for figure, header in columns if figure]
    for figure, header in best:
        settings.setdefault(f"{figure.system}, from {figure.source},", []).append(header)
    systems = list(references.systems.values()) if has_figures else []
    systems += [figure.system for figure, _ in best]
    noted = (name for name in others if name in references.footnotes)
    yield from footnotes([*systems, *noted], references, summary)
    if best:
        parts = (f"{name} on {listed(headers)}" for name, headers in settings.items())
        yield f"{BEST.capitalize()}: {'; '.join(parts)}."
    if sources := dict.fromkeys(
        figure.source for line in others.values() for figure in line if figure
    ):
        yield f"The last lines are as published, and were not run here: {'; '.join(sources)}."


def sources(summary: Summary) -> Iterator[tuple[str, str]]:
    """The papers of the systems that have a published line, each with what it is cited for."""
    references = summary.task.references
    for parser, system in references.systems.items() if summary.has_paper_figures else ():
        yield references.citation(system), parser
    for system in literature(summary):
        yield references.citation(system), "its published score"


def footnotes(systems: Iterable[str], references: References, ours: Summary | None) -> list[str]:
    """The systems' footnotes, each with our score under that system's scorer if we have it."""
    shown = set(systems)
    notes = [
        " ".join(filter(None, [note, _like_scores(ours, system) if ours else ""]))
        for system, note in references.footnotes.items()
        if system in shown
    ]
    if any(UNKNOWN_SCORER in marks(system, references) for system in shown):
        notes.append(f"{UNKNOWN_SCORER} Its scorer is not known.")
    return notes


def under_scorer(summary: Summary, row: Row, scorer: str | None) -> tuple[Row, dict[str, str]]:
    """The row with that scorer's metrics added, and a map from our metrics to that scorer's.

    If the row lacks that scorer's metrics, it is returned as it is, and ours map to themselves.
    """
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
    """A sentence on our scores under the system's scorer.

    They are those of the parser that re-implements the system, or else of our best parser.
    """
    references = summary.task.references
    parsers = (parser for parser, name in references.systems.items() if name == system)
    parser = next(parsers, next(iter(summary.systems), ""))
    scores = []
    for place, row in sorted(summary.systems.get(parser, {}).items()):
        like, metrics = under_scorer(summary, row, references.scorers.get(system))
        if like is not row and system in references.figures(row.first.train, row.first.test):
            text = _joined([like.scores[metric] for metric in metrics.values()])
            scores.append(f"{text} on {summary.headers[place]}")
    profile = "" if summary.has_paper_figures else f" with the {summary.first.profile.name} profile"
    return f"Scored that way, our {parser}{profile} has {listed(scores)}." if scores else ""


def _text(summary: Summary, figure: Figure | None) -> str:
    return (
        _joined([figure.scores.get(name) for name in summary.metrics.values()]) if figure else DASH
    )


def _joined(scores: Sequence[float | None]) -> str:
    return " / ".join(DASH if score is None else f"{score:.1f}" for score in scores)

"""A summary as a table: a line for each system, and a column for each setting."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from benchmark.output.text import count
from benchmark.report import published_figures as published
from benchmark.report.bibtex import sources
from benchmark.report.ranked_table import (
    COST_HEADERS,
    TIED,
    USAGE_HEADERS,
    training_time,
    usage_cells,
)
from benchmark.report.summary import Line, Summary
from benchmark.report.table import DASH, SLASH, Cell, Table
from benchmark.report.titles import (
    corpus_title,
    inputs_remark,
    profile_title,
    scored_on,
    seed_counts,
    seeds_remark,
    table_label,
)
from benchmark.results.rows import REDUCED, SWEPT, Row, caveat_notes
from benchmark.suggestions import listed

PARTLY_FAILED = "§"
_TIED_NOTE = f"{TIED} Not told apart from the best of its column by a paired test."
_RESEGMENTED_NOTE = "With resegment=true, a parser also trains on recut copies, and is not ranked."
#: A longer list of settings is left to the ranked tables.
_FOOTNOTE_CHARACTERS = 120


def systems_table(summary: Summary) -> Table:
    """The table of systems. With the paper's profile, published systems appear even if not run."""
    has_figures = summary.has_paper_figures
    parsers = summary.task.references.systems if has_figures else {}
    shown, lines = summary.shown, []
    for name, line in shown.items():
        lines += [_cells(summary, name, line), *_other_scorers(summary, name, line)]
        lines += [published.paper_line(summary, name)] if name in parsers else []
    unrun = (name for name in reversed(parsers) if name not in shown)
    lines += [published.paper_line(summary, name) for name in unrun]
    lines += [published.best_line(summary)] if has_figures else []
    others = list(published.literature_lines(summary))
    rows = _rows(shown.values())
    notes = [_RESEGMENTED_NOTE] if summary.resegmented else []
    table = _table(
        summary, "Parser", rows, lines + others, [*notes, *published.summary_notes(summary)]
    )
    return replace(
        table,
        apart_from=len(lines) if others else None,
        sources=[*sources(rows), *published.sources(summary)],
    )


def variants_table(summary: Summary) -> Table:
    """The table of variants, each under the name of its settings."""
    variants = summary.variants
    lines = [_cells(summary, name, line) for name, line in variants.items()]
    return _table(summary, "Variant", _rows(variants.values()), lines, [])


def short_paper_table(summary: Summary) -> Table:
    """A table of the main metric alone, with the published figure in brackets."""
    task, rows = summary.task, _rows(summary.systems.values())
    metric = summary.metrics[task.main_metric]
    lines = []
    for name, line in summary.systems.items():
        cells = [Cell(name)]
        for place, figure in enumerate(summary.paper_figures(name)):
            row = line.get(place)
            ours = f"{row.main_score:.1f}" if row and row.finished else DASH
            marks = [REDUCED] if row and row.is_reduced else []
            marks += [f"({figure.scores[metric]:.1f})"] if figure else []
            cells.append(Cell(ours, is_bold=_is_best(summary, row, place), after=" ".join(marks)))
        lines.append(cells)
    caption = (
        f"Our {task.short_name(metric)} {scored_on(summary.first)}{seeds_remark(rows)}; in "
        f"brackets, as published by {task.references.authors}."
    )
    if any(row.is_reduced for row in rows):
        caption += f" {REDUCED} A reduced run."
    title = profile_title(summary.subject, summary.first)
    return Table(["Parser", *summary.headers], lines, title=title, caption=caption)


def _rows(lines: Iterable[Line]) -> list[Row]:
    return [row for line in lines for row in line.values()]


def _cells(summary: Summary, name: str, line: Line) -> list[Cell]:
    cells = [_cell(summary, line.get(place), place) for place in range(len(summary.columns))]
    train = summary.columns[0][0].first.train
    row = next((row for row in line.values() if row.first.train == train and row.finished), None)
    costs = [count(row.training("parameters")), training_time(row)] if row else ["", ""]
    costs += usage_cells(line.values()) if _has_usage(summary) else []
    costs.append(seed_counts(line.values()))
    key = summary.task.references.bibtex_key(next(iter(line.values())).first.card.paper)
    return [Cell(name, citation=key), *cells, *(Cell(cost or DASH) for cost in costs)]


def _other_scorers(summary: Summary, name: str, line: Line) -> Iterator[list[Cell]]:
    """A line for each other scorer, if the rows were given other scorers' metrics."""
    if any(row.scores.keys() & summary.task.other_metrics for row in line.values()):
        complete = {place: row for place, row in line.items() if row.is_complete}
        rows = [complete.get(place) for place in range(len(summary.columns))]
        for scorer, metrics in summary.other_scorers.items():
            texts = (_text(row, metrics.values()) if row else "" for row in rows)
            yield [
                Cell(f"{name}, {scorer}", is_indented=True),
                *(Cell(text or DASH) for text in texts),
            ]


def _cell(summary: Summary, row: Row | None, place: int) -> Cell:
    if row is None or not row.finished:
        return Cell(DASH if row is None else "failed")
    if row.missing_folds:
        return Cell(f"{len(row.finished)} of {row.folds} folds")
    marks = {
        TIED: row.is_tied_with_best,
        REDUCED: row.is_reduced,
        SWEPT: row.is_swept,
        PARTLY_FAILED: row.failed,
    }
    metrics = list(summary.metrics)
    return Cell(
        _text(row, metrics),
        is_bold=_is_best(summary, row, place),
        # The best row's other scores may be below the baseline's.
        bold_part=metrics.index(row.main_metric) if row.main_metric in metrics else 0,
        after="".join(mark for mark, applies in marks.items() if applies) + row.mark,
    )


def _is_best(summary: Summary, row: Row | None, place: int) -> bool:
    """Whether the row is the best of its column. Scores are compared as they are printed."""
    ranking = summary.ranking(place)
    if row is None or not row.is_ranked or len(ranking) < 2:
        return False
    return round(row.main_score, 1) == round(ranking[0].main_score, 1)


def _text(row: Row, metrics: Iterable[str]) -> str:
    texts = [f"{row.scores[metric]:.1f}" if metric in row.scores else DASH for metric in metrics]
    return SLASH.join(texts) if set(texts) - {DASH} else ""


def _has_usage(summary: Summary) -> bool:
    return any(row.usage for rows in summary.groups for row in rows)


def mark_notes(rows: list[Row]) -> Iterator[str]:
    """The footnotes for rows that were tuned or reduced, or that lack a seed."""
    for tried in sorted({row.settings_tried or 0 for row in rows if row.is_swept}):
        swept = (row for row in rows if row.is_swept and row.settings_tried == tried)
        yield f"{SWEPT} The best of {tried} settings on dev{_changes(swept)}."
    if reduced := [row for row in rows if row.is_reduced]:
        yield f"{REDUCED} A reduced run, with less data or other settings{_changes(reduced)}."
    if any(row.failed and row.is_complete for row in rows):
        yield f"{PARTLY_FAILED} Some seeds failed, and the mean leaves them out."


def _changes(rows: Iterable[Row]) -> str:
    runs = {
        ", ".join([f"{row.first.parser} on {corpus_title(row.first.train)}", *row.differences])
        for row in rows
    }
    listing = "; ".join(sorted(runs))
    return f": {listing}" if len(listing) <= _FOOTNOTE_CHARACTERS else ""


def _table(
    summary: Summary, kind: str, rows: list[Row], lines: list[list[Cell]], notes: Iterable[str]
) -> Table:
    first, task = summary.first, summary.task
    headers = [*summary.headers, *COST_HEADERS]
    headers += USAGE_HEADERS if _has_usage(summary) else []
    places = {header: summary.view.place(header) for header in headers}
    chosen = sorted(
        (header for header in headers if places[header] is not None),
        key=lambda header: places[header] or 0,
    )
    shown = chosen or headers
    metrics = SLASH.join(task.metrics[metric] for metric in summary.metrics)
    sentences = [f"{metrics} {scored_on(first)}{seeds_remark(rows)}."]
    best = (column[0] for column in summary.columns)
    if lacking := {
        corpus_title(row.first.test) for row in best if row.main_metric != task.main_metric
    }:
        sentences.append(
            f"On {listed(sorted(lacking))}, which cannot give {task.metrics[task.main_metric]}, "
            f"{task.metrics[task.fallback_metric]} ranks."
        )
    if set(COST_HEADERS) & set(shown):
        trained_on = corpus_title(summary.columns[0][0].first.train)
        model = f"one fold's model of {trained_on}" if first.profile.folds else trained_on
        sentences.append(f"Parameters and CPU time are for {model}.")
    if summary.has_paper_figures and kind == "Parser":
        sentences.append(f"Published figures are from {task.references.paper}.")
    if set(USAGE_HEADERS) & set(shown):
        sentences.append("Calls and tokens are those of the whole line.")
    scored = (row for row in rows if not row.missing_folds)
    caveats = caveat_notes(scored, with_setting=len(summary.columns) > 1)
    ties = [_TIED_NOTE] if any(row.is_tied_with_best for row in rows) else []
    title = profile_title(summary.subject, first)
    table = Table(
        [kind, *headers, "Seeds"],
        lines,
        title=f"{title}, variants" if kind == "Variant" else title,
        caption=" ".join(filter(None, [*sentences, inputs_remark(rows), first.profile.note])),
        footnotes=[*ties, *mark_notes(rows), *notes, *caveats],
        label=table_label("-".join([task.name, *summary.added]), first),
    )
    # The caption has the number of seeds where all rows share it.
    return table.with_columns([*shown, "Seeds"] if " to " in seed_counts(rows) else shown)

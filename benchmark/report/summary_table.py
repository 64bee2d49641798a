"""A summary as a table: a line for each system, and a column for each setting."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from benchmark.output.text import count, duration
from benchmark.report import published_figures as published
from benchmark.report.ranked_table import USAGE_HEADERS, usage_cells
from benchmark.report.stand_ins import REDUCED, SWEPT, is_reduced, stand_in_notes
from benchmark.report.summary import Line, Summary
from benchmark.report.table import DASH, Cell, Table
from benchmark.report.titles import (
    corpus_title,
    profile_title,
    scored_on,
    seeds_remark,
    table_label,
)
from benchmark.results.rows import Row, caveat_notes
from benchmark.suggestions import listed

PARTLY_FAILED = "§"


def systems_table(summary: Summary) -> Table:
    """With the paper's profile, every published system has its line, whether it has run or not."""
    has_figures = summary.has_paper_figures
    parsers = summary.task.references.systems if has_figures else {}
    lines = []
    for name, line in summary.systems.items():
        lines += [_cells(summary, name, line, is_ranked=True), *_other_scorers(summary, name, line)]
        lines += [published.paper_line(summary, name)] if name in parsers else []
    unrun = (name for name in reversed(parsers) if name not in summary.systems)
    lines += [published.paper_line(summary, name) for name in unrun]
    rows = _rows(summary.systems.values())
    notes = list(stand_in_notes(rows))
    lines += [published.best_line(summary)] if has_figures else []
    others = list(published.literature_lines(summary))
    notes += published.summary_notes(summary)
    table = _table(summary, "Parser", rows, lines + others, notes)
    return replace(table, apart_from=len(lines)) if others else table


def variants_table(summary: Summary) -> Table:
    """The same shape for the variants, each under the name of its settings."""
    variants = summary.variants
    lines = [_cells(summary, name, line, is_ranked=False) for name, line in variants.items()]
    rows = _rows(variants.values())
    return _table(
        summary, "Variant", rows, lines, list(stand_in_notes(x for x in rows if x.is_swept))
    )


def _rows(lines: Iterable[Line]) -> list[Row]:
    return [row for line in lines for row in line.values()]


def _cells(summary: Summary, name: str, line: Line, is_ranked: bool) -> list[Cell]:
    cells = [_cell(summary, line.get(at), at, is_ranked) for at in range(len(summary.columns))]
    train = summary.columns[0][0].first.train
    row = next((x for x in line.values() if x.first.train == train and x.finished), None)
    size = row and count(row.training("parameters"))
    on_gpu = bool(row and row.is_trained_on_gpu)
    # Wall time grows when jobs share the cores, as they do by default.
    seconds = row.training("wall_seconds" if on_gpu else "cpu_seconds") if row else None
    time = duration(seconds) + " (GPU)" * on_gpu
    costs = [size, time, *usage_cells(line.values()) * _has_usage(summary)]
    key = summary.task.references.bibtex_key(next(iter(line.values())).first.card.paper)
    return [Cell(name, citation=key), *cells, *(Cell(cost or DASH) for cost in costs)]


def _other_scorers(summary: Summary, name: str, line: Line) -> Iterator[list[Cell]]:
    """A line for each, if the rows were given other scorers' metrics."""
    if any(row.scores.keys() & summary.task.other_metrics for row in line.values()):
        complete = {place: row for place, row in line.items() if row.is_complete}
        rows = [complete.get(place) for place in range(len(summary.columns))]
        for scorer, metrics in summary.other_scorers.items():
            texts = (_text(row, metrics.values()) if row else "" for row in rows)
            yield [
                Cell(f"{name}, {scorer}", is_indented=True),
                *(Cell(text or DASH) for text in texts),
            ]


def _cell(summary: Summary, row: Row | None, place: int, is_ranked: bool) -> Cell:
    if row is None or not row.finished:
        return Cell(DASH if row is None else "failed")
    if row.missing_folds:
        return Cell(f"{len(row.finished)} of {row.folds} folds")
    rivals = [x[place] for x in summary.systems.values() if place in x and x[place].is_complete]
    best = max((round(one.main_score, 1) for one in rivals), default=None)
    is_best = is_ranked and len(rivals) > 1 and round(row.main_score, 1) == best
    marks = SWEPT if row.is_swept else REDUCED * (is_ranked and is_reduced(row))
    marks += PARTLY_FAILED * bool(row.failed)
    return Cell(_text(row, summary.metrics), is_bold=is_best, after=marks + row.mark)


def _text(row: Row, metrics: Iterable[str]) -> str:
    texts = [f"{row.scores[metric]:.1f}" if metric in row.scores else DASH for metric in metrics]
    return " / ".join(texts) if set(texts) - {DASH} else ""


def _has_usage(summary: Summary) -> bool:
    return any(row.usage for rows in summary.groups for row in rows)


def _table(
    summary: Summary, kind: str, rows: list[Row], lines: list[list[Cell]], footnotes: list[str]
) -> Table:
    first, task, has_usage = summary.first, summary.task, _has_usage(summary)
    if any(row.failed and row.is_complete for row in rows):
        footnotes.append(f"{PARTLY_FAILED} Some seeds failed, and the mean leaves them out.")
    scored = (row for row in rows if not row.missing_folds)
    footnotes += caveat_notes(scored, with_setting=len(summary.columns) > 1)
    metrics = " / ".join(task.metrics[metric] for metric in summary.metrics)
    headers = [*summary.headers, "Parameters", "Training", *USAGE_HEADERS * has_usage]
    places = {header: summary.view.place(header) for header in headers}
    chosen = sorted((x for x in headers if places[x] is not None), key=lambda x: places[x] or 0)
    trained_on = corpus_title(summary.columns[0][0].first.train)
    sentences = [f"{metrics} {scored_on(first)}{seeds_remark(rows)}."]
    best = (column[0] for column in summary.columns)
    if lacking := {corpus_title(x.first.test) for x in best if x.main_metric != task.main_metric}:
        sentences.append(
            f"On {listed(sorted(lacking))}, which cannot give {task.metrics[task.main_metric]}, "
            f"{task.metrics[task.fallback_metric]} ranks."
        )
    if {"Parameters", "Training"} & set(chosen or headers):
        model = f"one fold's model of {trained_on}" if first.profile.folds else trained_on
        sentences.append(f"Parameters and CPU time are for {model}.")
    if summary.has_paper_figures and kind == "Parser":
        sentences.append(f"Published figures are from {task.references.paper}.")
    if set(USAGE_HEADERS) & set(chosen or headers):
        sentences.append("Calls and tokens are those of the whole line.")
    table = Table(
        [kind, *headers],
        lines,
        title=profile_title(summary.subject, first) + ", variants" * (kind == "Variant"),
        caption=" ".join([*sentences, first.profile.note]).strip(),
        footnotes=footnotes,
        label=table_label("-".join([task.name, *summary.added]), first),
    )
    return table.with_columns(chosen) if chosen else table

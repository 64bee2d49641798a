"""One group of rows as a ranked table, whatever the format that shows it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from benchmark.output.text import count, duration, span
from benchmark.report.table import DASH, Cell, Table
from benchmark.report.titles import inputs_remark, seeds_header
from benchmark.results.loading import is_packaged
from benchmark.results.record import Record
from benchmark.results.rescoring import lacks_analysis
from benchmark.results.rows import Row, caveat_notes, shown_metrics
from benchmark.tasks import registered_corpora
from benchmark.tasks.splits import describe_unseen

BELOW_BASELINE, TIED = "†", "≈"
COST_HEADERS = ("Parameters", "Training")
USAGE_HEADERS = ("Calls", "Tokens")


def ranking_tables(rows: Sequence[Row], cost_columns: int | None = None) -> list[Table]:
    """One group's ranked systems, and apart from them its variants and its unfinished folds."""
    task, has_usage = rows[0].task, any(row.usage for row in rows)
    metrics, names = shown_metrics(rows), dict(zip(map(id, rows), row_names(rows), strict=True))
    costs = [seeds_header(rows[0]), *COST_HEADERS][:cost_columns]
    headers = [*metrics.values(), *costs]
    if has_usage:
        headers += USAGE_HEADERS

    def line(row: Row) -> list[Cell | str]:
        tied = TIED if row.is_tied_with_best else ""
        label = Cell(names[id(row)], after=f"{tied} {row.mark}".strip())
        scores = (_score(row, metric, rows) for metric in metrics)
        usage = usage_cells([row]) if has_usage else []
        return [label, *scores, *_costs(row)[:cost_columns], *usage]

    unfinished = [row for row in rows if row.missing_folds and not row.is_variant]
    kinds = [
        ("Parser", "", [row for row in rows if row.is_ranked]),
        ("Unfinished", "Rows that lack a fold, not ranked", unfinished),
        (
            "Variant",
            "Variants, not ranked",
            [row for row in rows if row.is_variant and not row.stands_in],
        ),
    ]
    tables: list[Table] = []
    for kind, title, table_rows in (kind for kind in kinds if kind[-1]):
        lines = list(map(line, table_rows))
        notes = [*_setting_notes(table_rows), *caveat_notes(table_rows)]
        ceiling = next(
            (record.ceiling for row in rows for record in row.finished if record.ceiling), {}
        )
        if ceiling and not tables:
            bounds = [task.ceiling_title, *(f"{ceiling[metric]:.1f}" for metric in task.metrics)]
            lines.append([Cell(text, is_italic=True) for text in bounds])
        tables.append(Table([kind, *headers], lines, title=title, footnotes=notes))
    return tables


def usage_cells(rows: Iterable[Row]) -> list[str]:
    """The calls and the tokens of all these rows together; empty texts if none has any."""
    used = [row.usage for row in rows if row.usage]
    calls, tokens = sum(usage[0] for usage in used), sum(usage[1] for usage in used)
    return [f"{calls:,.0f}", count(tokens)] if used else ["", ""]


def training_time(row: Row) -> str:
    """The row's training time, as every column named "Training" shows it."""
    time = duration(row.training_seconds)
    return f"{time} (GPU)" if row.is_trained_on_gpu else time


def _setting_notes(rows: Iterable[Row]) -> Iterator[str]:
    """A footnote for each row whose settings are not in its name, or were chosen by a sweep."""
    for row in rows:
        facts = [", ".join(row.differences)] if row.stands_in else []
        if row.is_swept:
            facts.append(f"the best of {row.settings_tried} settings on dev")
        if facts:
            yield f"{row.name}: {', '.join(facts)}."


def row_names(rows: Sequence[Row]) -> list[str]:
    """A distinct name for each row, in plain text."""
    repeats = Counter(row.name for row in rows)
    from_package = [is_packaged(row.first) for row in rows]
    names = []
    for row, packaged in zip(rows, from_package, strict=True):
        origin = ", published" if packaged and not all(from_package) else ""
        is_unique = repeats[row.name] == 1
        names.append(row.name if is_unique else f"{row.name} @{row.identifier}{origin}")
    return names


def named_rows(rows: Sequence[Row]) -> list[tuple[str, Row]]:
    """Each row with its name from `row_names`."""
    return list(zip(row_names(rows), rows, strict=True))


def system_name(row: Row, name: str) -> str:
    """A row's `name` without a stand-in's mark, so that it holds in each of the system's tables."""
    return row.system if row.stands_in else name


def marked_names(rows: Sequence[Row]) -> list[str]:
    """`row_names`, each with the mark of its row's caveats."""
    return [f"{name} {row.mark}".strip() for name, row in named_rows(rows)]


def caveat(record: Record, is_grouped: bool | None = None) -> str:
    """A warning about the corpus that was scored; empty if there is none."""
    corpus = registered_corpora().get(record.test)
    if record.profile.folds and is_grouped is False:
        return "Related examples are not grouped, so intervals are too narrow and p is too small."
    if not (corpus and corpus.has_near_repeats):
        return corpus.caveat if corpus else ""
    if is_grouped is None:
        is_grouped = not lacks_analysis(record)
    effect = "intervals and tests resample whole groups of them"
    if not is_grouped:
        effect = "these intervals, which take them one by one, are too narrow and p is too small"
    return f"Most of {corpus.title}'s dialogues nearly repeat another, so {effect}."


def sizes(rows: Sequence[Row]) -> str:
    """A few sentences on the training data and the scored data, in plain text."""
    first = rows[0].first
    trained, scored = f"{first.table_data[0].size:,}", f"{first.data['scored'].size:,}"
    examples, origins = rows[0].task.examples, {row.first.origin for row in rows}
    sentences = [f"Trained on {trained} {examples}, scored on {scored}."]
    if first.profile.folds:
        sentences = [_fold_sizes(rows)]
    elif "submitted" in origins:  # the training data of submitted rows is unknown
        sentences = [f"Scored on {scored} {examples}."]
        if "run" in origins:
            sentences.append(f"The rows that ran here trained on {trained}.")
    if any(row.first.shots for row in rows):
        sentences.append("A row with shots=N trained on only N.")
    if left_out := max(record.repeats_left_out for row in rows for record in row.records):
        where = " of one fold" if first.profile.folds else ""
        sentences.append(f"Left out of training{where}, as repeats of scored ones: {left_out:,}.")
    for name in first.held_out:
        sentences.append(f"{name} has no dev file, so a fixed tenth of train is held out as dev.")
    return " ".join(filter(None, [*sentences, inputs_remark(rows), *_unseen_labels(rows)]))


def _fold_sizes(rows: Sequence[Row]) -> str:
    row = max(rows, key=lambda row: len(row.finished))
    trained = [record.data["train"].size for record in row.records]
    sizes = " to ".join(f"{size:,}" for size in sorted({min(trained), max(trained)}))
    sentence = f"Each of the {row.folds} folds has {sizes} {row.task.examples} to train on."
    if not row.is_complete:
        return sentence
    scored, groups = row.results[0].data["scored"].size, len(set(row.groups or ()))
    return f"{sentence} All folds together score {scored:,}, in {groups:,} groups."


def _unseen_labels(rows: Sequence[Row]) -> list[str]:
    """A sentence for each set of labels that training never saw.

    A sentence names its rows, unless it holds for all of them.
    """
    names: dict[str, list[str]] = {}
    for name, row in named_rows(rows):
        if unseen := (row.typical or row.first).unseen_labels:
            names.setdefault(describe_unseen(unseen), []).append(name)
    return [
        text
        if len(affected) == len(rows)
        else f"For {', '.join(affected)}, {text[0].lower()}{text[1:]}"
        for text, affected in names.items()
    ]


def _score(row: Row, metric: str, rows: Sequence[Row]) -> Cell:
    """The cell of one score. Scores are compared after rounding, as they are printed."""
    if metric not in row.scores:
        return Cell(DASH if row.finished else "failed")
    score = round(row.scores[metric], 1)
    systems = [
        round(other.scores[metric], 1)
        for other in rows
        if metric in other.scores and other.is_ranked
    ]
    baselines = (
        other.scores
        for other in rows
        if other.first.card.floor and other.is_complete and row.is_complete
    )
    baseline = next(baselines, {})
    return Cell(
        f"{score:.1f}",
        is_bold=row.is_ranked and score == max(systems),
        before=BELOW_BASELINE if score < round(baseline.get(metric, score), 1) else "",
        after=f"± {row.spread[metric]:.1f}" if metric in row.spread else "",
        interval=span(row.intervals.get(metric)),
    )


def _costs(row: Row) -> list[str]:
    return [
        f"{len(row.finished)}" + (f" ({len(row.failed)} failed)" if row.failed else ""),
        count(row.training("parameters")),
        training_time(row),
    ]

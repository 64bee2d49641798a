"""The Markdown tables of measured results."""

from collections.abc import Sequence

from benchmark.harness.records import Record
from benchmark.report import ranking as content
from benchmark.report.rows import Row, caveat_notes, group_title
from benchmark.report.table import Cell, Table
from benchmark.report.text import code_block, escape, folded, paragraphs, printable, span
from benchmark.tasks import get_task

_ERROR_CHARACTERS = 400


def ranking_tables(rows: Sequence[Row], cost_columns: int | None = None) -> list[Table]:
    """One group's systems, and apart from them its variants."""
    task = get_task(rows[0].first.task)
    systems: list[list[Cell | str]] = []
    variants: list[list[Cell | str]] = []
    names, scores = content.row_names(rows), content.score_cells(rows)
    for name, row, cells in zip(names, rows, scores, strict=True):
        label = Cell(name, after=f"{content.TIED * row.is_tied_with_best} {row.mark}".strip())
        costs = content.costs(row)[:cost_columns]
        (variants if row.is_variant else systems).append([label, *map(_score, cells), *costs])
    if ceiling := content.ceiling(rows):
        bounds = [task.ceiling_title, *(f"{ceiling[metric]:.1f}" for metric in task.metrics)]
        (systems or variants).append([Cell(text, is_italic=True) for text in bounds])
    headers = [*task.metrics.values(), *content.COST_HEADERS[:cost_columns]]
    notes = {kind: caveat_notes(r for r in rows if r.is_variant == kind) for kind in (False, True)}
    tables = [
        Table(["Parser", *headers], systems, footnotes=notes[False]),
        Table(["Variant", *headers], variants, 1, "Variants, not ranked", footnotes=notes[True]),
    ]
    return [table for table in tables if table.lines]


def ranking(rows: Sequence[Row]) -> str:
    """One group's tables, with its sizes, signature and failures."""
    names = list(map(escape, content.row_names(rows)))
    signature = printable(rows[0].first.signature).replace("`", "")
    failures = [
        f"- {name}, seed {record.seed}, failed: {escape(str(record.error)[:_ERROR_CHARACTERS])}"
        for name, row in zip(names, rows, strict=True)
        for record in row.failed
    ]
    sizes = f"{escape(content.sizes(rows))} Signature: `{signature}`"
    grids = [table.markdown() for table in ranking_tables(rows)]
    return paragraphs(*grids, sizes, content.caveat(rows[0].first), "\n".join(failures))


def commands(rows: Sequence[Row]) -> str:
    """How to repeat each row."""
    lines = []
    for name, row in zip(content.row_names(rows), rows, strict=True):
        lines += [
            f"# {printable(', '.join(filter(None, [name, _provenance([row])])))}",
            row.command,
        ]
    return folded("The command that repeats each row", code_block("\n".join(lines), "sh"))


def cell_commands(rows: Sequence[Row]) -> str:
    """How to repeat the cells of a matrix, and why any failed."""
    code = _provenance(rows)
    lines = [f"# {printable(code)}"] * bool(code) + [row.command for row in rows]
    failures = [
        f"- {escape(f'{row.name}, {group_title(record)}')}, failed: "
        f"{escape(str(record.error)[:_ERROR_CHARACTERS])}"
        for row in rows
        for record in row.failed
    ]
    block = folded("The command that repeats each cell", code_block("\n".join(lines), "sh"))
    return paragraphs("\n".join(failures), block)


def methods(records: Sequence[Record]) -> str:
    """How the parsers differ, from their cards; empty if none has one."""
    cards = {
        record.parser: [card.paper, card.encoding, card.decoding, card.labels, card.features]
        for record in sorted(records, key=lambda record: (record.card.paper[-4:], record.parser))
        for card in [record.card]
    }
    lines = [[name, *card] for name, card in cards.items() if any(card)]
    headers = ["Parser", "Paper", "Encoding", "Decoding", "Labels", "Hand-made features"]
    return Table(headers, lines, len(headers)).markdown() if lines else ""


def _provenance(rows: Sequence[Row]) -> str:
    """Which code made them. A commit holds the harness and our parsers, but no plugin."""
    commits = " or ".join(sorted({commit[:10] for row in rows for commit in row.commits}))
    plugins = ", ".join(sorted({row.first.code.digest[:12] for row in rows if row.is_plugin}))
    if not plugins:
        return f"at commit {commits}" if commits else ""
    harness = f"; the harness was {commits}" if commits else ""
    return f"with a plugin whose code is not published here (digest {plugins}){harness}"


def _score(cell: content.Cell | None) -> Cell:
    if cell is None:
        return Cell("failed")
    return Cell(
        f"{cell.score:.1f}",
        is_bold=cell.is_best,
        before=content.BELOW_FLOOR * cell.is_below_floor,
        after="" if cell.spread is None else f"± {cell.spread:.1f}",
        interval=span(cell.interval) if cell.interval else "",
    )

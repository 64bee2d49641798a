"""The Markdown tables of measured results."""

from collections.abc import Sequence

from benchmark.harness.records import Record
from benchmark.report import ranking as content
from benchmark.report.rows import Row, group_title
from benchmark.report.text import code_block, escape, folded, paragraphs, printable, span, table
from benchmark.tasks import get_task

_ERROR_CHARACTERS = 400


def ranking(rows: Sequence[Row]) -> str:
    """One group's table, with its sizes, signature and failures."""
    task = get_task(rows[0].first.task)
    names = list(map(escape, content.row_names(rows)))
    lines = [
        [
            name + f" {content.TIED}" * row.is_tied_with_best,
            *map(_score, cells),
            *content.costs(row),
        ]
        for name, row, cells in zip(names, rows, content.score_cells(rows), strict=True)
    ]
    if ceiling := content.ceiling(rows):
        lines.append([f"*{task.ceiling_title}*", *(f"*{ceiling[m]:.1f}*" for m in task.metrics)])
    headers = ["Parser", *task.metrics.values(), *content.COST_HEADERS]
    lines = [line + [""] * (len(headers) - len(line)) for line in lines]
    signature = printable(rows[0].first.signature).replace("`", "")
    failures = [
        f"- {name}, seed {record.seed}, failed: {escape(str(record.error)[:_ERROR_CHARACTERS])}"
        for name, row in zip(names, rows, strict=True)
        for record in row.failed
    ]
    sizes = f"{escape(content.sizes(rows))} Signature: `{signature}`"
    return paragraphs(
        table(headers, lines), sizes, content.caveat(rows[0].first), "\n".join(failures)
    )


def commands(rows: Sequence[Row]) -> str:
    """How to repeat each row."""
    lines = []
    for name, row in zip(content.row_names(rows), rows, strict=True):
        commits = " or ".join(commit[:10] for commit in row.commits)
        lines += [
            f"# {printable(name + (f', at commit {commits}' if commits else ''))}",
            row.command,
        ]
    return folded("The command that repeats each row", code_block("\n".join(lines), "sh"))


def cell_commands(rows: Sequence[Row]) -> str:
    """How to repeat the cells of a matrix, and why any failed."""
    commits = " or ".join(sorted({commit[:10] for row in rows for commit in row.commits}))
    lines = [f"# at commit {printable(commits)}"] * bool(commits) + [row.command for row in rows]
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
    lines = [list(map(escape, [name, *card])) for name, card in cards.items() if any(card)]
    headers = ["Parser", "Paper", "Encoding", "Decoding", "Labels", "Hand-made features"]
    return table(headers, lines, text_columns=len(headers)) if lines else ""


def _score(cell: content.Cell | None) -> str:
    if cell is None:
        return "failed"
    parts = [
        content.BELOW_FLOOR * cell.is_below_floor,
        f"**{cell.score:.1f}**" if cell.is_best else f"{cell.score:.1f}",
        "" if cell.spread is None else f"± {cell.spread:.1f}",
        span(cell.interval) if cell.interval else "",
    ]
    return " ".join(filter(None, parts))

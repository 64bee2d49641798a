"""The Markdown tables of measured results."""

import shlex
from collections.abc import Sequence

from benchmark.output.text import code_block, escape, folded, paragraphs, printable
from benchmark.report.ranked_table import caveat, ranking_tables, row_names, sizes
from benchmark.report.table import Table
from benchmark.results.record import Record
from benchmark.results.rows import Row, group_title


def ranking(rows: Sequence[Row]) -> str:
    """One group's tables, with its sizes, signature and failures."""
    signature = printable(rows[0].first.signature).replace("`", "")
    about = f"{escape(sizes(rows))} Signature: `{signature}`"
    grids = [table.markdown() for table in ranking_tables(rows)]
    return paragraphs(*grids, about, caveat(rows[0].first), _failures(row_names(rows), rows))


def commands(rows: Sequence[Row]) -> str:
    """A folded section with the command that repeats each row."""
    script = "\n".join(map(repeating, row_names(rows), rows))
    return folded("The command that repeats each row", code_block(script))


def repeating(name: str, row: Row) -> str:
    """The row's command, under a comment on the code that it needs."""
    return f"# {printable(', '.join(filter(None, [name, _provenance([row])])))}\n{row.command}"


def cell_commands(rows: Sequence[Row]) -> str:
    """The reasons why any cells of a matrix failed, and the commands that repeat the cells."""
    code = _provenance(rows)
    lines = [f"# {printable(code)}"] if code else []
    lines += [row.command for row in rows]
    names = [f"{row.name}, {group_title(row.first)}" for row in rows]
    block = folded("The command that repeats each cell", code_block("\n".join(lines)))
    return paragraphs(_failures(names, rows), block)


def methods(records: Sequence[Record]) -> str:
    """A table of how the parsers differ, from their cards; empty if none has a card."""
    cards = {
        record.parser: [card.paper, card.encoding, card.decoding, card.labels, card.features]
        for record in sorted(records, key=lambda record: (record.card.paper[-4:], record.parser))
        for card in [record.card]
    }
    lines = [[name, *card] for name, card in cards.items() if any(card)]
    headers = ["Parser", "Paper", "Encoding", "Decoding", "Labels", "Hand-made features"]
    return Table(headers, lines, len(headers)).markdown() if lines else ""


def _failures(names: Sequence[str], rows: Sequence[Row]) -> str:
    return "\n".join(
        "- " + escape(f"{name}, {record.seed_title}, failed: {record.error}.")
        for name, row in zip(names, rows, strict=True)
        for record in row.failed
    )


def _provenance(rows: Sequence[Row]) -> str:
    """Name the code that made the rows. A commit holds the harness and our parsers, no plugin."""
    commits = " or ".join(sorted({commit[:10] for row in rows for commit in row.commits}))
    plugins = ", ".join(sorted({row.first.code.digest[:12] for row in rows if row.first.is_plugin}))
    if not plugins:
        return f"at commit {commits}" if commits else ""
    harness = f"; the harness was {commits}" if commits else ""
    if packages := sorted(
        {record.code.package or "" for row in rows for record in row.records} - {""}
    ):
        return f"after `pip install {shlex.join(packages)}` (digest {plugins}){harness}"
    return f"with a plugin whose code is not published here (digest {plugins}){harness}"

"""The tables as LaTeX floats. They need booktabs and nothing else."""

from collections.abc import Sequence
from dataclasses import replace

from benchmark.report.ablations import ablation_tables
from benchmark.report.bibtex import sources
from benchmark.report.curves import curves_beside_tables
from benchmark.report.latex_float import latex_float
from benchmark.report.overview import overviews
from benchmark.report.ranked_table import caveat, ranking_tables, sizes
from benchmark.report.table import Table
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import Record
from benchmark.results.rows import Row, group_title

_PREAMBLE = r"% Needs \usepackage{booktabs}. For names in other scripts, use xelatex or lualatex."
#: LaTeX stops with an error when too many floats wait for a page.
_WAITING_FLOATS = 16
_MARKS = (
    "±: standard deviation over seeds. Below each score: its 95% bootstrap interval. "
    "≈: a paired test with Holm's correction cannot tell the row from the first; with one seed, "
    "it compares trained models and not parsers. †: below the baseline."
)


def all_tables(records: Sequence[Record]) -> list[Table]:
    """The summaries, then each ranked table, learning curve and ablation study."""
    groups = ranked_groups(records)
    tables = [overview.table for overview in overviews(groups)]
    tables += [table for rows in groups for table in _tables(rows)]
    return [
        *tables,
        *(curves.table() for curves in curves_beside_tables(groups)),
        *ablation_tables(groups),
    ]


def latex_floats(tables: Sequence[Table]) -> str:
    """The tables as LaTeX source, ready for `\\input`."""
    floats = [
        latex_float(table, is_alone=len(tables) == 1)
        + ("\n\\clearpage" if number % _WAITING_FLOATS == 0 else "")
        for number, table in enumerate(tables, 1)
    ]
    return "\n\n".join([_PREAMBLE, *floats]) + "\n"


def _tables(rows: list[Row]) -> list[Table]:
    first = rows[0].first
    about = [sizes(rows), first.profile.note, caveat(first).replace("`", "")]
    commands = [command for row in rows for command in row.command.splitlines()]
    title = f"{rows[0].task.title}, {group_title(first)}"
    return [
        replace(
            table,
            title=". ".join(filter(None, [title, table.title])),
            caption=" ".join([*about, _MARKS]),
            comments=[*commands, first.signature],
            sources=list(sources(rows)),
        )
        for table in ranking_tables(rows, cost_columns=1)
    ]

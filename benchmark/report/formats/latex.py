"""The ranked tables as LaTeX floats. They need booktabs and nothing else."""

from collections.abc import Sequence

from benchmark.harness.records import Record
from benchmark.report import ranking
from benchmark.report.rows import Row, group_title, ranked_groups
from benchmark.report.text import printable
from benchmark.tasks import get_task

_PREAMBLE = r"% Needs \usepackage{booktabs}. For names in other scripts, use xelatex or lualatex."
_SPECIALS = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        # In braces, because a row's first bracket or star would belong to the \\ before it.
        **{mark: f"{{{mark}}}" for mark in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "→": r"$\rightarrow$",
        "\ufffd": "?",
    }
)
_MARKS = (
    r"$\pm$: standard deviation over seeds. Below each score: its 95\% bootstrap interval. "
    r"$\approx$: a paired test cannot tell the row from the first. $\dagger$: below the floor."
)


def render_latex(records: Sequence[Record]) -> str:
    """One float for each table."""
    return "\n\n".join([_PREAMBLE, *map(_table, ranked_groups(records))]) + "\n"


def _escape(text: str) -> str:
    return printable(text).translate(_SPECIALS).replace("--", "-{}-")


def _table(rows: list[Row]) -> str:
    first = rows[0].first
    task = get_task(first.task)
    # The name's column wraps, so that a variant's settings cannot push the table off the page.
    columns = r"@{}p{0.25\linewidth}" + "r" * (len(task.metrics) + 1) + "@{}"
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        _line("Parser", *task.metrics.values(), "Seeds"),
        r"\midrule",
    ]
    for name, row, cells in zip(
        ranking.row_names(rows), rows, ranking.score_cells(rows), strict=True
    ):
        lines += [f"% {printable(command)}" for command in row.command.splitlines()]
        label = rf"\raggedright {_escape(name)}" + r"~$\approx$" * row.is_tied_with_best
        lines.append(
            _line(label, *map(_cell, cells), str(len(row.finished))) + r" \addlinespace[2pt]"
        )
    if ceiling := ranking.ceiling(rows):
        bounds = [f"{ceiling[metric]:.1f}" for metric in task.metrics]
        lines += [r"\midrule", _line(task.ceiling_title, *bounds, "")]
    about = f"{task.title}, {group_title(first)}. {ranking.sizes(rows)} {first.profile.note}"
    about += " " + ranking.caveat(first).replace("`", "")
    lines += [
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{{_escape(about)} {_MARKS}}}",
        f"% {printable(first.signature)}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: ranking.Cell | None) -> str:
    if cell is None:
        return "failed"
    text = rf"\textbf{{{cell.score:.1f}}}" if cell.is_best else f"{cell.score:.1f}"
    text = r"$\dagger$\," * cell.is_below_floor + text
    if cell.spread is not None:
        text += rf"\,$\pm$\,{cell.spread:.1f}"
    if cell.interval is None:
        return text
    interval = r"\scriptsize {:.1f}--{:.1f}".format(*cell.interval)
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{text}\\{interval}\end{{tabular}}"

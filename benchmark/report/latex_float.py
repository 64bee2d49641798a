"""One table as a LaTeX float that fits its line, and needs booktabs and nothing else."""

import math
import textwrap
from collections.abc import Sequence

from benchmark.report.bibtex import cited_keys
from benchmark.report.table import SLASH, Cell, Table
from benchmark.report.templating import escape_latex, render

# Widths are in em, so that they hold for any font and size.
_GAP, _CITATION = 0.7, 11
_NARROWEST_NAME, _WIDEST_NAME, _WIDEST_CITED_NAME = 8, 12.5, 17
#: These are the widths of a plain article's line in \scriptsize and in \tiny, and of the column
#: and the text of an ACL paper.
_ARTICLE, _ARTICLE_TINY, _ACL_COLUMN, _ACL_TEXT, _ACL_TEXT_TINY = 43, 50, 27, 56, 75
_HEADER_CHARACTERS = 11
_BOLD = 1.15
_WIDTHS = {**dict.fromkeys(" .,:;'!ijl", 0.31), **dict.fromkeys("()-ftr", 0.39)}
_WIDTHS |= {**dict.fromkeys("mw±≈%+=", 0.8), "→": 1.0, "M": 0.92, "W": 1.03}


def latex_float(table: Table, is_alone: bool) -> str:
    """The table as a float. Columns that do not fit the page go into a second grid.

    A table that `is_alone` is sized for an ACL paper, and any other for a plain article.
    """
    headers = [
        textwrap.wrap(header, _HEADER_CHARACTERS, break_long_words=False)
        for header in table.headers
    ]
    widths = [
        max([*map(_text_width, header), *map(_cell_width, cells)], default=0)
        for header, *cells in zip(headers, *table.cells, strict=True)
    ]
    cites = is_alone and any(line[0].citation for line in table.cells)
    names = [
        _cell_width(line[0]) + _CITATION * bool(cites and line[0].citation) for line in table.cells
    ]
    natural, rest = max([widths[0], *names]), sum(width + _GAP for width in widths[1:])
    name = min(natural, _WIDEST_CITED_NAME if is_alone else _WIDEST_NAME)
    if is_alone and rest + _NARROWEST_NAME <= _ACL_COLUMN:  # names wrap to fit one column
        name = min(natural, _ACL_COLUMN - rest)

    def width(columns: Sequence[int]) -> float:
        return name + sum(widths[column] + _GAP for column in columns)

    limit = _ACL_TEXT_TINY if is_alone else _ARTICLE_TINY if table.label else _ARTICLE
    grids: list[list[int]] = [[]]
    for column in range(1, len(widths)):
        if grids[-1] and width([*grids[-1], column]) > limit:
            grids.append([])
        grids[-1].append(column)
    widest, name_width = max(map(width, grids)), f"{name:.1f}em"
    if is_alone and _ACL_COLUMN < round(widest) <= _ACL_TEXT and len(grids) == 1:
        name_width = rf"\dimexpr\linewidth-{rest:.1f}em\relax"  # names get the remaining width
    beside_names = {line[0].citation for line in table.cells} if cites else set()
    return render(
        "table.tex",
        table=table,
        headers=headers,
        grids=grids,
        width=math.ceil(widest - 0.01),
        name_width=name_width if natural > name else None,
        cites=cites,
        in_caption=[key for key in cited_keys(table) if key not in beside_names],
        lines_of=_latex_lines,
        environment="table*" if table.label and round(widest) > _ACL_COLUMN else "table",
    )


def _latex_lines(cell: Cell) -> list[str]:
    parts = ((escape_latex(text), is_bold) for text, is_bold in cell.parts)
    return _lines_of(
        SLASH.join(rf"\textbf{{{text}}}" if is_bold else text for text, is_bold in parts)
    )


def _lines_of(text: str) -> list[str]:
    """Split a cell of four scores into two lines. Any other text stays on one line."""
    scores = text.split(SLASH)
    return [SLASH.join(scores[:2]), SLASH.join(scores[2:])] if len(scores) == 4 else [text]


def _cell_width(cell: Cell) -> float:
    marks = sum(_text_width(mark) + 0.17 for mark in (cell.before, cell.after) if mark)
    line = (
        max(map(_text_width, _lines_of(cell.text))) * (_BOLD if cell.is_bold else 1)
        + marks
        + cell.is_indented
    )
    return max(line, _text_width(cell.interval[1:-1]))


def _text_width(text: str) -> float:
    return sum(_WIDTHS.get(character, 0.72 if character.isupper() else 0.51) for character in text)

"""A table of plain text, which every task fills and every format shows."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace

from benchmark.output import text
from benchmark.output.serialise import as_csv

_TERMINAL_WIDTH = 100
DASH, SLASH = "\N{EN DASH}", " / "


@dataclass(frozen=True)
class Cell:
    """A cell's text, with its emphasis and marks. Emphasis covers `text` alone."""

    text: str
    is_bold: bool = False
    is_italic: bool = False
    #: Which of several scores, as in "UAS / LAS", `is_bold` applies to. None means all of them.
    bold_part: int | None = None
    #: Whether the line that this cell names belongs to the line above.
    is_indented: bool = False
    before: str = ""
    after: str = ""
    #: The interval is set smaller and below the text, in the formats that can do that.
    interval: str = ""
    #: For LaTeX: the BibTeX key of the system that it names.
    citation: str = ""

    @property
    def parts(self) -> list[tuple[str, bool]]:
        """The text's scores, which SLASH joins, each with whether it is bold."""
        if self.bold_part is None:
            return [(self.text, self.is_bold)]
        scores = enumerate(self.text.split(SLASH))
        return [(score, self.is_bold and place == self.bold_part) for place, score in scores]

    def plain(self) -> str:
        """The cell as text without emphasis."""
        return " ".join(filter(None, [self.before, self.text, self.after, self.interval]))

    def markdown(self) -> str:
        """The cell as Markdown, with emphasis."""
        scores = ((text.escape(score), is_bold) for score, is_bold in self.parts)
        middle = SLASH.join(
            f"**{score}**" if is_bold and score else score for score, is_bold in scores
        )
        if self.is_italic and middle:
            middle = f"*{middle}*"
        parts = [text.escape(self.before), middle, text.escape(self.after), self.interval]
        return " ".join(filter(None, parts))


@dataclass(frozen=True)
class Table:
    """A table whose first columns are text and the rest numbers. Short lines are padded."""

    headers: Sequence[str]
    lines: Sequence[Sequence[Cell | str]]
    text_columns: int = 1
    title: str = ""
    #: Sentences on the whole table, and footnotes that begin with their mark.
    caption: str = ""
    footnotes: Sequence[str] = ()
    #: For LaTeX: the key of \\ref, and remarks in the source.
    label: str = ""
    comments: Sequence[str] = ()
    #: For LaTeX and BibTeX: each work behind it, as author and year, with what it is cited for.
    sources: Sequence[tuple[str, str]] = ()
    #: The first of the lines that stand apart below the others, if any do.
    apart_from: int | None = None

    @property
    def cells(self) -> list[list[Cell]]:
        full = ([*line, *[""] * (len(self.headers) - len(line))] for line in self.lines)
        return [[Cell(cell) if isinstance(cell, str) else cell for cell in line] for line in full]

    def with_columns(self, headers: Sequence[str]) -> "Table":
        """A copy of the table with its first column, and then the columns with these headers."""
        places = [0, *(self.headers.index(header, 1) for header in headers)]
        lines = [[line[place] for place in places] for line in self.cells]
        return replace(self, headers=[self.headers[place] for place in places], lines=lines)

    def markdown(self) -> str:
        """The table, its caption and its footnotes as Markdown. The page adds the title."""
        lines = [[cell.markdown() for cell in line] for line in self.cells]
        grid = text.table(list(map(text.escape, self.headers)), lines, self.text_columns)
        return text.paragraphs(grid, *map(text.escape, [self.caption, *self.footnotes]))

    def terminal(self, with_caption: bool = True) -> str:
        """The table as plain text under its title. Footnotes follow even without the caption."""
        lines = [[text.printable(cell.plain()) for cell in line] for line in self.cells]
        # A variant's settings can make a heading wider than the screen.
        wide = [header for header in self.headers if len(header) > _TERMINAL_WIDTH // 2]
        marks = {header: f"({number})" for number, header in enumerate(wide, 1)}
        headers = [text.printable(marks.get(header, header)) for header in self.headers]
        grid = text.table(headers, lines, self.text_columns)
        notes = [self.caption] if with_caption else []
        notes += [*(f"{mark} {header}" for header, mark in marks.items()), *self.footnotes]
        notes = [textwrap.fill(text.printable(note), _TERMINAL_WIDTH) for note in notes]
        return "\n".join(filter(None, [text.printable(self.title), grid, *notes]))

    def csv(self) -> str:
        """The table as CSV, followed by a line for each footnote."""
        lines = [self.headers, *([cell.plain() for cell in line] for line in self.cells)]
        return as_csv([*lines, *([footnote] for footnote in self.footnotes)])

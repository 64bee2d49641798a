"""Numbers and users' text as Markdown."""

import html
import math
import re
from collections.abc import Sequence

from tabulate import tabulate

# An underscore inside a word is plain text to Markdown.
_MARKUP = re.compile(r"[\\`*\[\]|<>&~$]|(?<![^\W_])_|_(?![^\W_])")


def escape(text: object) -> str:
    """The text on one line, with Markdown's special characters escaped."""
    return _MARKUP.sub(lambda match: "\\" + match[0], printable(text))


def table(headers: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """A pipe table whose first columns are text, and the others numbers."""
    sides = ["left" if index < text_columns else "right" for index in range(len(headers))]
    return str(tabulate(rows, headers, "pipe", disable_numparse=True, colalign=rows and sides))


def code_block(text: str) -> str:
    """A block of shell commands whose fence is longer than any run of backticks in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}sh\n{text}\n{fence}"


def folded(summary: str, content: str) -> str:
    """A section that opens on a click. The summary is plain text."""
    title = html.escape(printable(summary))
    return f"<details><summary>{title}</summary>\n\n{content}\n\n</details>"


def paragraphs(*parts: str) -> str:
    """The parts that are not empty, joined by blank lines."""
    return "\n\n".join(filter(None, parts))


def printable(text: object) -> str:
    """The text on one line, without control characters that a terminal or file would act on."""
    return re.sub(
        r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", " ".join(str(text).split())
    )


def span(interval: tuple[float, float] | None, signed: bool = False) -> str:
    """An interval of scores, or of their differences; nothing for None."""
    if interval is None:
        return ""
    low, high = interval
    return f"({low:+z.1f} to {high:+z.1f})" if signed else f"({low:.1f}\N{EN DASH}{high:.1f})"


def probability(value: float) -> str:
    """A p-value, rounded down so that it shows on which side of 0.05 it lies."""
    return "< 0.001" if value < 0.001 else f"{math.floor(value * 1000) / 1000:.3f}"


def duration(seconds: float | None) -> str:
    """A time in seconds, minutes or hours, whichever is easiest to read; empty for None."""
    if seconds is None:
        return ""
    if seconds < 1:
        return "under 1 s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 3 * 3600 else f"{seconds / 3600:.1f} h"


def count(number: float | None) -> str:
    """A number, shortened with k or M if it is large; empty for None."""
    if number is None:
        return ""
    if number >= 1e6:
        return f"{number / 1e6:.1f}M"
    return f"{number / 1e3:.0f}k" if number >= 1e3 else f"{number:.0f}"

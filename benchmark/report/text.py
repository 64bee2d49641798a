"""Numbers and users' text as Markdown."""

import re
from collections.abc import Sequence

from tabulate import tabulate

# An underscore inside a word is plain text to Markdown.
_MARKUP = re.compile(r"[\\`*\[\]|<>&~$]|(?<![^\W_])_|_(?![^\W_])")


def escape(text: object) -> str:
    """Text that stays text, on one line."""
    return _MARKUP.sub(lambda match: "\\" + match[0], " ".join(str(text).split()))


def table(headers: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """A pipe table whose first columns are text, and the others numbers."""
    alignment = ["left" if index < text_columns else "right" for index in range(len(headers))]
    return str(tabulate(rows, headers, "pipe", disable_numparse=True, colalign=alignment))


def duration(seconds: float | None) -> str:
    """As precise as a reader cares for."""
    if seconds is None:
        return ""
    if seconds < 1:
        return "under 1 s"
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 3 * 3600 else f"{seconds / 3600:.1f} h"


def count(number: float | None) -> str:
    """With k or M where it is large."""
    if number is None:
        return ""
    if number >= 1e6:
        return f"{number / 1e6:.1f}M"
    return f"{number / 1e3:.0f}k" if number >= 1e3 else f"{number:.0f}"

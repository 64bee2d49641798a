"""Tab-separated lines, without quoting."""

from collections.abc import Iterator

from benchmark.data.json_text import without_code_fence
from benchmark.data.reading import Source

EMPTY = "_"


def numbered_lines(source: Source) -> Iterator[tuple[int, str]]:
    """Yield each line with its number. `splitlines` would also break inside some word forms."""
    text = without_code_fence(source.text).replace("\r\n", "\n").replace("\r", "\n")
    for number, line in enumerate(text.split("\n"), 1):
        # Files that were joined have a byte order mark inside, and spreadsheets pad with tabs.
        yield number, line.lstrip("\ufeff").strip("\t ")

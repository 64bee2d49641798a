"""Whether a file holds links that somebody annotated, as opposed to those that `parse` wrote."""

import re
from pathlib import Path

from benchmark.data.readers import ReadOptions, as_text, read_dialogues, without_notices
from benchmark.errors import BenchmarkError

#: Matches links in JSON, or a table's header with a column for links.
_LINKS = re.compile(r'"relations"\s*:\s*\[\s*\{|\A[^\n<{]*[,;\t|]"?(head|parent)\b', re.IGNORECASE)
#: Matches a first row with a number in a cell, which no header of ours has.
_NO_HEADER = re.compile(r"\A[^\n<{]*[,;\t|]\d+[,;\t|]")
#: `parse` gives every link this field, even if it is empty.
_OUR_FIELD = re.compile(r'"confidence"|\bhead,relation,confidence\b')


def holds_annotation(path: Path) -> bool:
    """Whether the file holds annotated links.

    A parse in which only some links lack a confidence was corrected by hand, and so counts too.
    """
    text = ""
    with without_notices():
        try:
            source = as_text(path, ReadOptions())
            text = source.text if source else ""
            links = [link for dialogue in read_dialogues(path) for link in dialogue.links]
        except BenchmarkError:  # an annotation may have a fault, or need reading options
            may_have_links = bool(_LINKS.search(text) or _NO_HEADER.search(text))
            return may_have_links and not _OUR_FIELD.search(text)
    if not _OUR_FIELD.search(text):
        return bool(links)
    return len({link.confidence is None for link in links if not link.known}) > 1

"""The rows that a spreadsheet adds to a table of messages."""

import re

from benchmark.data.readers.table_links import Columns, Row
from benchmark.data.readers.tally import Tally

_NUMBER = re.compile(r"[\d.,\s]*")
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum|count):?", re.IGNORECASE)


def only_messages(rows: list[Row], columns: Columns, tally: Tally) -> list[Row]:
    """Remove rows of totals.

    Heads may count rows, so a table with heads can lose only its last row.
    """
    if len(rows) < 2 or columns.is_ours:
        return rows
    text, speaker = columns.fields.text[0], next(iter(columns.fields.speaker), None)
    has_speakers = all(row.cells.get(speaker or "") for row in rows[:-1])

    def is_total(row: Row) -> bool:
        cells, is_last = row.cells, row is rows[-1]
        if columns.head and not is_last:
            return False
        if speaker and not cells.get(speaker) and not cells.get(text):
            return True
        words = [cell for cell in cells.values() if not _NUMBER.fullmatch(cell)]
        if len(words) != 1 or not _NUMBER.fullmatch(cells.get(text, "")):
            return False
        # In another language, a total is known by being the only row without a speaker.
        is_unsigned = is_last and has_speakers and not cells.get(speaker or "")
        return is_unsigned or bool(_TOTAL.fullmatch(words[0]))

    kept = [row for row in rows if not is_total(row)]
    tally.left_out["row without a message"] += len(rows) - len(kept)
    return kept

"""Chooses a parent for each message from the probabilities of its candidates."""

from collections.abc import Iterable, Iterator, Mapping

from parsers.threads.messages import Array
from parsers.threads.passes import Candidates

#: A message's row, its parent's, and the chance of that link.
Choice = tuple[int, int, float]


def likeliest_links(blocks: Iterable[tuple[Candidates, Array]]) -> Iterator[Choice]:
    """Give each message its likeliest parent, independently of the other messages."""
    for block, chances in blocks:
        for row, columns, row_chances in zip(
            block.rows.tolist(), block.columns, chances, strict=True
        ):
            if column := int(columns[row_chances.argmax()]):
                yield row, row - column, float(row_chances.max())


def likeliest_threads(
    blocks: Iterable[tuple[Candidates, Array]], stated: Mapping[int, int]
) -> Iterator[Choice]:
    """In order, each message takes its likeliest thread, and then its likeliest parent in that."""
    threads: dict[int, int] = {}
    for block, chances in blocks:
        parents = (block.rows[:, None] - block.columns).tolist()
        for (row, *earlier), (start, *parent_chances) in zip(
            parents, chances.tolist(), strict=True
        ):
            totals = {row: start}
            best: dict[int, tuple[float, int]] = {}
            for parent, chance in zip(earlier, parent_chances, strict=True):
                thread = threads.get(parent, parent)
                totals[thread] = totals.get(thread, 0) + chance
                best[thread] = max(best.get(thread, (0, 0)), (chance, parent))
            chance, parent = best.get(max(totals, key=totals.__getitem__), (0, row))
            if row in stated:
                chance, parent = 1, stated[row]
            if parent != row:
                threads[row] = threads.get(parent, parent)
                yield row, parent, chance

"""Matches entries that have no text to gold dialogues by their ids."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from benchmark.data.readers.replies import as_key
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError
from benchmark.tasks.dialogue.entries import Entry

_ADD_TEXT = "Add their text, or name a file that has it for these ids with --texts-from FILE."


def match_ids(
    entries: Sequence[Entry], gold: Sequence[Dialogue], name: str
) -> dict[int, int] | None:
    """Map each answered gold position to its entry's. Return None if all go by position."""
    theirs = [as_key(entry.id) for entry in entries]
    ours = [as_key(dialogue.id) for dialogue in gold]
    if not any(theirs) or theirs == ours:
        return None
    counts = Counter(filter(None, ours))
    strangers = [position for position, key in enumerate(theirs) if key not in counts]
    if strangers and len(entries) == len(gold):
        numbers = _numbers(theirs)
        if numbers and sorted(numbers) in ([*range(len(gold))], [*range(1, len(gold) + 1)]):
            first = min(numbers)
            return {number - first: position for position, number in enumerate(numbers)}
        # If the gold data has no ids, a system's ids matter only when they are out of order.
        if not counts and numbers == sorted(numbers) and all(entry.is_record for entry in entries):
            return None
    for position in strangers:
        fault = f"the id {entries[position].id!r} is not a gold dialogue's"
        raise BenchmarkError(
            f"{name}, entry {position}: {fault if theirs[position] else 'it has no id'}, so its "
            f"entries cannot be matched for certain. {_ADD_TEXT} If they are in the gold order, "
            "remove their ids."
        )
    given, places = Counter(theirs), {key: position for position, key in enumerate(ours)}
    for position, key in enumerate(theirs):
        if counts[key] > 1 or given[key] > 1:
            who = f"{counts[key]} gold dialogues" if counts[key] > 1 else f"{given[key]} entries"
            raise BenchmarkError(
                f"{name}, entry {position}: {who} have the id {entries[position].id!r}, and the "
                f"entries are not the gold dialogues in order. Sort them that way. {_ADD_TEXT}"
            )
    return {places[key]: position for position, key in enumerate(theirs)}


def _numbers(ids: list[str]) -> list[int]:
    """Return the number in each id, as in 7 or dialogue_7, if the ids differ in nothing else."""
    parts = [re.fullmatch(r"(\D*)(\d{1,15})(\D*)", key) for key in ids]
    if not all(parts) or len({part.group(1, 3) for part in parts if part}) > 1:
        return []
    return [int(part[2]) for part in parts if part]


def with_texts(
    entries: Sequence[Entry], texts: Sequence[Dialogue], name: str, file: str
) -> list[Entry]:
    """The entries, each with the text that the dialogues of `file` have for its id."""
    by_id: dict[str, list[Dialogue]] = {}
    for dialogue in texts:
        by_id.setdefault(as_key(dialogue.id), []).append(dialogue)
    completed = []
    for position, entry in enumerate(entries):
        found = by_id.get(as_key(entry.id), []) if entry.id is not None else []
        if len(found) != 1:
            raise BenchmarkError(
                f"{name}, entry {position}: {file} has {len(found) or 'no'} dialogues with the id "
                f"{entry.id!r}. Give --texts-from the file that the system read."
            )
        units = found[0].units
        completed.append(replace(entry, units=units, unit_count=entry.unit_count or len(units)))
    return completed

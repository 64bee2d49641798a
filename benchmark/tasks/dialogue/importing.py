"""Predictions as users bring them, turned into an answer for each gold dialogue."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark.data.link_checks import name_dialogue
from benchmark.data.readers.json_dialogues import read_links
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError
from benchmark.tasks.base import Task
from benchmark.tasks.chats.known_links import without_copied_links
from benchmark.tasks.dialogue.alignment import align, listing
from benchmark.tasks.dialogue.entries import Entry, as_entries, entries_in
from benchmark.tasks.dialogue.ids import with_texts
from benchmark.tasks.dialogue.link_strings import read_link_string
from benchmark.tasks.dialogue.predictions import check_answer, check_same_dialogue
from benchmark.tasks.predictions import Imported, ImportOptions, name_of

_DUMMY_ROOT = "Special"

log = logging.getLogger(__name__)


def import_links(
    task: Task[Dialogue, list[Link]],
    given: Path | Sequence[Any],
    gold: Sequence[Dialogue],
    options: ImportOptions,
    texts: Sequence[Dialogue] | None,
) -> Imported[list[Link]]:
    """Return the checked links in gold order, with their labels unchanged.

    `texts` are the dialogues of the file that --texts-from names, if it names one.
    """
    name, allow_missing = name_of(given), options.allow_missing
    if isinstance(given, Path):
        entries = entries_in(given, gold, options.reading)
    else:
        entries = as_entries(given, name)
    if all(entry.answer == () for entry in entries) and isinstance(given, Path):
        raise _no_links(name, [])
    if texts is not None:
        entries = with_texts(entries, texts, name, str(options.texts_from))
    if _DUMMY_ROOT not in task.labels(gold):
        entries = _without_dummy_root(entries)
    matched = align(entries, gold, name, options.allow_other_text)
    if matched is None:
        matched = _by_position(task, len(entries), gold, name, allow_missing)
    answers: list[list[Link]] = [[] for _ in gold]
    missing, dropped = [], []
    for position, dialogue in enumerate(gold):
        if position not in matched or (entry := entries[matched[position]]).is_null:
            missing.append(position)
            continue
        place = name_dialogue(position, dialogue.id)
        if matched[position] != position:
            place = f"entry {matched[position]} for {place}"
        answers[position], items = _links(entry, dialogue, f"{name}, {place}")
        dropped += [(item, place) for item in items]
    _report_missing(missing, gold, name, allow_missing)
    if not any(answers) and (dropped or isinstance(given, Path)):
        raise _no_links(name, dropped)
    if dropped:
        log.warning(
            "%s: dropped %s malformed or invalid, such as %s in %s.",
            name,
            "1 link that is" if len(dropped) == 1 else f"{len(dropped):,} links that are",
            repr(dropped[0][0][:60]),
            dropped[0][1],
        )
    counts = {"dropped_links": len(dropped), "unanswered": len(missing)}
    return without_copied_links(
        Imported(answers, {kind: count for kind, count in counts.items() if count})
    )


def _no_links(name: str, dropped: list[tuple[str, str]]) -> BenchmarkError:
    example = f", only such as {dropped[0][0][:60]!r} for {dropped[0][1]}" if dropped else ""
    return BenchmarkError(
        f'{name} has no links that can be read{example}. Give JSON with "relations", a table with '
        "the columns head and relation, or a string for each dialogue with links such as QAP(0,1)."
    )


def _without_dummy_root(entries: list[Entry]) -> list[Entry]:
    """In the files of Chi and Rudnicky's code, unit 0 is the root, and the others count from 1."""

    def links_of(entry: Entry) -> list[dict[str, Any]]:
        record = entry.answer if entry.is_record and isinstance(entry.answer, dict) else {}
        links = record.get("relations")
        return links if isinstance(links, list) and all(map(_has_whole_ends, links)) else []

    def shifted(entry: Entry) -> Entry:
        links = [
            link | {"x": link["x"] - 1, "y": link["y"] - 1} for link in links_of(entry) if link["x"]
        ]
        return replace(entry, answer={"relations": links}) if links_of(entry) else entry

    found = (link for entry in entries for link in links_of(entry))
    has_dummy_root = any(link["x"] == 0 and link.get("type") == _DUMMY_ROOT for link in found)
    return list(map(shifted, entries)) if has_dummy_root else entries


def _has_whole_ends(link: Any) -> bool:
    return isinstance(link, dict) and all(type(link.get(end)) is int for end in "xy")


def _by_position(
    task: Task[Dialogue, Any], count: int, gold: Sequence[Dialogue], name: str, allow_missing: bool
) -> dict[int, int]:
    if count >= len(gold):
        task.check_count(count, gold, name)
    else:
        fault = f"{name} has answers for {count:,} dialogues, but the gold data has {len(gold):,}"
        advice = "Give one for each dialogue, even an empty one, or add their text or their ids."
        unlinked = [position for position, dialogue in enumerate(gold) if not dialogue.links]
        if count + len(unlinked) == len(gold) and unlinked[0] < count:
            raise BenchmarkError(
                f"{fault}. It may lack those without gold links, which would shift all later "
                f"answers: {listing('dialogue', unlinked, gold)}. {advice}"
            )
        if not allow_missing:
            last = listing("dialogue", range(count, len(gold)), gold)
            raise BenchmarkError(
                f"{fault}: {last} would get none. Answers without text go by position, so the gap "
                f"may be earlier. {advice} If only the end is missing, pass --allow-missing."
            )
    return {position: position for position in range(count)}


def _links(entry: Entry, dialogue: Dialogue, where: str) -> tuple[list[Link], list[str]]:
    """An entry's links, and the items that were dropped from its link string."""
    check_same_dialogue(entry.fingerprint, entry.unit_count, dialogue, where)
    links, dropped = entry.answer, list[str]()
    if entry.is_record:
        links = read_links(entry.answer, len(dialogue.units), where)
    elif isinstance(entry.answer, str):
        links, dropped = read_link_string(entry.answer, len(dialogue.units))
    try:
        return check_answer(dialogue, links), dropped
    except BenchmarkError as error:
        raise BenchmarkError(f"{where}: {error}") from error


def _report_missing(
    missing: list[int], gold: Sequence[Dialogue], name: str, allow_missing: bool
) -> None:
    if not allow_missing and (needed := [i for i in missing if gold[i].links]):
        raise BenchmarkError(
            f"{name} has no answer for {len(needed):,} of the dialogues that have gold links: "
            f"{listing('dialogue', needed, gold)}. Add the answers, or pass --allow-missing to "
            "score those as having no links."
        )
    if missing:
        log.warning("%s has no answer for %s.", name, listing("dialogue", missing, gold))

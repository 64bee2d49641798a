"""Matches each entry to a gold dialogue by its fingerprint or text, its id, or its position."""

import html
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar
from unicodedata import normalize

from benchmark.data.link_checks import name_example
from benchmark.data.types import Dialogue, Unit
from benchmark.errors import BenchmarkError
from benchmark.output.text import printable
from benchmark.tasks.dialogue.entries import Entry
from benchmark.tasks.dialogue.ids import match_ids
from benchmark.tasks.dialogue.predictions import fingerprint

_NAMED = 5
_OPENING_CHARACTERS = 40
#: This also matches the Penn Treebank's names for brackets, such as -lrb-.
_NOT_A_LETTER = re.compile(r"-[lr][rsc]b-|[\W_]")
#: A corpus whose licence withholds its text has underscores in its place.
_MASKED = re.compile(r"\s*_[_\s]*")

T = TypeVar("T")
log = logging.getLogger(__name__)


def align(
    entries: Sequence[Entry], gold: Sequence[Dialogue], name: str, allow_other_text: bool
) -> dict[int, int] | None:
    """Map each answered gold position to its entry's. Return None if all go by position."""
    known = [
        Entry(
            dialogue.links, dialogue.id, fingerprint(dialogue), dialogue.units, len(dialogue.units)
        )
        for dialogue in gold
    ]
    texts = [_letters(_joined(gold_entry.units)) for gold_entry in known]
    entries, found = list(entries), _gold_texts(entries, known, texts)
    for position, entry in enumerate(entries):
        is_other = allow_other_text and found[position] is None
        if entry.fingerprint is None and (is_other or _MASKED.fullmatch(_joined(entry.units))):
            entries[position], found[position] = replace(entry, units=()), None
    is_plain = [not (entry.units or entry.fingerprint is not None) for entry in entries]
    # A text that is not a list of units may be a prompt, so it need not match a gold dialogue.
    if all(is_plain) or not any(
        text is not None or (entry.units and entry.unit_count) or entry.fingerprint is not None
        for entry, text in zip(entries, found, strict=True)
    ):
        return match_ids(entries, gold, name)
    if any(plain and entry.id is not None for plain, entry in zip(is_plain, entries, strict=True)):
        by_id = match_ids(entries, gold, name)
        if by_id and all(found[i] in (None, texts[place]) for place, i in by_id.items()):
            return by_id
        if by_id:
            raise BenchmarkError(
                f"{name}: its ids and its texts disagree. Add text to every entry."
            )
    matched = {i: i for i, plain in enumerate(is_plain[: len(gold)]) if plain}
    free = _grouped((i for i in range(len(gold)) if i not in matched), texts.__getitem__)
    given = _grouped((i for i, plain in enumerate(is_plain) if not plain), found.__getitem__)
    for text, twins in given.items():
        matched |= _pair(free.get(text, []), twins, known, entries, _DIFFERENCES)
    extra = sorted(set(range(len(entries))) - set(matched.values()))
    # An entry without text cannot go by position if some are missing, or another needs its place.
    placed = {text for text, plain in zip(texts, is_plain, strict=False) if plain and text}
    if any(is_plain) and (len(entries) != len(gold) or any(found[i] in placed for i in extra)):
        raise BenchmarkError(
            f"{name}, entry {is_plain.index(True)}: it has no text to find its dialogue by, and "
            f"the entries are not the {len(gold):,} gold dialogues in order. Add its text."
        )
    if not extra:
        _notice_guesses(matched, given, free, entries, gold, name)
        return matched
    raise BenchmarkError(
        f"{name}: no gold dialogue is left for {len(extra):,} of its {len(entries):,} entries, by "
        f"their text or fingerprint: {listing('entry', extra, entries)}. Remove them if they are "
        "extra or repeated, or check the corpus, the split, and the --profile if it has caps. If "
        "their text is meant to differ, as in a translation, pass --allow-other-text."
    )


def listing(kind: str, positions: Sequence[int], among: Sequence[Entry | Dialogue]) -> str:
    """Name the first few of these entries or dialogues by position, id and opening words."""
    names = []
    for position in positions[:_NAMED]:
        text = printable(" / ".join(unit.text for unit in among[position].units[:10]))
        opening = text[:_OPENING_CHARACTERS] + "..." if len(text) > _OPENING_CHARACTERS else text
        name = name_example(kind, position, among[position].id)
        names.append(f'{name} "{opening}"' if text else name)
    more = len(positions) - _NAMED
    return ", ".join(names) + (f" and {more:,} more" if more > 0 else "")


def _gold_texts(entries: Sequence[Entry], known: list[Entry], texts: list[str]) -> list[str | None]:
    """Return, for each entry, the letters of the gold dialogue that it matches, or None."""
    by_fingerprint = {entry.fingerprint: text for entry, text in zip(known, texts, strict=True)}
    spoken = (
        _letters("".join(unit.speaker + unit.text for unit in entry.units)) for entry in known
    )
    by_letters = dict(zip(spoken, texts, strict=True)) | {text: text for text in texts}

    def find(entry: Entry) -> str | None:
        if entry.fingerprint is not None:
            return by_fingerprint.get(str(entry.fingerprint))
        readings = (_joined(entry.units), "".join(map(_after_speaker, entry.units)))
        found = (by_letters.get(_letters(reading)) for reading in readings if entry.units)
        return next((text for text in found if text is not None), None)

    return list(map(find, entries))


def _pair(
    free: list[int],
    given: list[int],
    known: Sequence[Entry],
    entries: Sequence[Entry],
    differences: Sequence[Callable[[Entry], Hashable]],
) -> Iterator[tuple[int, int]]:
    """Pair gold dialogues and entries that have the same letters.

    Each of `differences` divides them further, unless that would leave an entry without a gold
    dialogue. Within the last groups, they are paired in order.
    """
    if len(free) < 2 or not differences:
        # If some dialogues must stay unanswered, choose those without gold links.
        answered = sorted(free, key=lambda i: not known[i].answer)[: len(given)]
        yield from zip(sorted(answered), given, strict=False)
        return
    difference, *others = differences
    theirs = _grouped(given, lambda i: difference(entries[i]))
    ours = _grouped(free, lambda i: difference(known[i]))
    if any(len(group) > len(ours.get(key, ())) for key, group in theirs.items()):
        theirs, ours = {None: given}, {None: free}
    for key, group in theirs.items():
        yield from _pair(ours[key], group, known, entries, others)


def _notice_guesses(
    matched: dict[int, int],
    given: dict[Hashable, list[int]],
    free: dict[Hashable, list[int]],
    entries: Sequence[Entry],
    gold: Sequence[Dialogue],
    name: str,
) -> None:
    """Warn if repeated dialogues were matched by order in a file that is not in gold order."""
    if len(matched) == len(gold) and all(position == i for position, i in matched.items()):
        return
    doubtful = []
    for twins in (free[text] for text in given if len(free[text]) > 1):
        for same in _grouped(twins, lambda i: fingerprint(gold[i])).values():
            ids = {str(gold[i].id) for i in same}
            has_ids = all(
                str(entries[matched[i]].id) == str(gold[i].id) for i in same if i in matched
            )
            differ = len({frozenset(gold[i].links) for i in same}) > 1
            if differ and not (has_ids and len(ids) == len(same)):
                doubtful += same
    if doubtful:
        log.warning(
            "%s: %s repeat a text with other gold links. Without ids that tell them apart, their "
            "answers are taken in the order of the file.",
            name,
            listing("dialogue", sorted(doubtful), gold),
        )


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> dict[Hashable, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _joined(units: Iterable[Unit]) -> str:
    return " ".join(unit.text for unit in units)


def _after_speaker(unit: Unit) -> str:
    return unit.text if unit.speaker else unit.text.split(":", 1)[-1]


def _folded(text: str) -> str:
    return "".join(normalize("NFKC", html.unescape(text)).casefold().split())


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", _folded(text))


#: The features that may tell apart dialogues with the same letters, the most reliable first.
_DIFFERENCES: tuple[Callable[[Entry], Hashable], ...] = (
    lambda entry: entry.unit_count,
    lambda entry: entry.fingerprint or fingerprint(Dialogue(None, tuple(entry.units))),
    lambda entry: _folded(_joined(entry.units)),
    lambda entry: str(entry.id),
    lambda entry: _folded(
        "".join(
            f"{unit.speaker}:{unit.text}" if unit.speaker else unit.text for unit in entry.units
        )
    ),
)

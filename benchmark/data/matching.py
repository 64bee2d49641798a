"""Matches the dialogues and units of two annotations, whatever their order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchmark.data.readers.replies import as_key
from benchmark.data.types import Dialogue


def shared_dialogues(first: Sequence[Dialogue], second: Sequence[Dialogue]) -> dict[int, Dialogue]:
    """Map each position in `first` to the matching dialogue of `second`, if there is one."""
    free = dict(enumerate(in_gold_order(second, first)))
    found: dict[int, Dialogue] = {}
    for by_id, by_text in ((True, True), (False, True), (True, False)):
        places: dict[object, list[int]] = {}
        for place, dialogue in free.items():
            places.setdefault(_key(dialogue, by_id, by_text), []).append(place)
        for position, dialogue in enumerate(first):
            fitting = places.get(_key(dialogue, by_id, by_text), [])
            if position not in found and fitting and _is_mostly_equal(dialogue, free[fitting[0]]):
                found[position] = free.pop(fitting.pop(0))
    return dict(sorted(found.items()))


def _key(dialogue: Dialogue, by_id: bool, by_text: bool) -> object:
    texts = tuple(plain_texts(dialogue))
    return as_key(dialogue.id) if by_id else "", texts if by_text else len(texts)


def _is_mostly_equal(first: Dialogue, second: Dialogue) -> bool:
    """Whether at least half of the units have the same text.

    An annotator may have corrected a typo, but equal ids alone can be chance.
    """
    pairs = zip(plain_texts(first), plain_texts(second), strict=True)
    return 2 * sum(ours == theirs for ours, theirs in pairs) >= len(first.units)


def in_gold_order(predicted: Sequence[Dialogue], gold: Sequence[Dialogue]) -> list[Dialogue]:
    """Reorder each predicted dialogue that has a gold dialogue's texts in another order.

    Only units with ids can move, as heads that are positions would no longer fit.
    """
    by_texts: dict[tuple[str, ...], list[Dialogue]] = {}
    for dialogue in gold:
        by_texts.setdefault(tuple(sorted(plain_texts(dialogue))), []).append(dialogue)
    return [
        _reordered(dialogue, by_texts.get(tuple(sorted(plain_texts(dialogue))), []))
        for dialogue in predicted
    ]


def _reordered(dialogue: Dialogue, candidates: list[Dialogue]) -> Dialogue:
    texts = plain_texts(dialogue)
    for gold in candidates:
        for order in _orders(dialogue, gold):
            if [texts[old] for old in order] == plain_texts(gold):
                new = {old: place for place, old in enumerate(order)}
                links = [
                    replace(link, head=new[link.head], dependent=new[link.dependent])
                    for link in dialogue.links
                ]
                units = tuple(dialogue.units[old] for old in order)
                return replace(dialogue, units=units, links=tuple(links))
    return dialogue


def _orders(dialogue: Dialogue, gold: Dialogue) -> Iterator[list[int]]:
    """Yield possible orders of the units: by gold ids, by numeric ids, and by distinct texts."""
    ids, gold_ids = ([as_key(unit.id) for unit in chat.units] for chat in (dialogue, gold))
    if not all(ids) or len(set(ids)) < len(ids):
        return
    if set(ids) == set(gold_ids):
        yield _places(ids, gold_ids)
    if all(key.isdecimal() and len(key) < 20 for key in ids):
        yield sorted(range(len(ids)), key=lambda place: int(ids[place]))
    if len(set(texts := plain_texts(dialogue))) == len(texts):
        yield _places(texts, plain_texts(gold))


def _places(keys: list[str], wanted: list[str]) -> list[int]:
    place_of = {key: place for place, key in enumerate(keys)}
    return [place_of[key] for key in wanted]


def plain_texts(dialogue: Dialogue) -> list[str]:
    """The texts of a dialogue's units, with their whitespace normalised."""
    return [" ".join(unit.text.split()) for unit in dialogue.units]

"""The dialogues that two annotations share, whatever their order."""

from collections.abc import Sequence

from benchmark.data.readers.replies import as_key
from benchmark.data.types import Dialogue
from benchmark.data.unit_order import in_gold_order, plain_texts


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

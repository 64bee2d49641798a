"""Gold and predicted links side by side, as the rows of a table."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from benchmark.data.types import Dialogue, Link


def link_rows(
    examples: Sequence[Dialogue], answers: Sequence[Sequence[Link]]
) -> list[dict[str, Any]]:
    """A row for each link. A gold and a predicted link with the same ends share a row."""
    rows = []
    for position, (dialogue, links) in enumerate(zip(examples, answers, strict=True)):
        for ends, expected, given in _matched(dialogue.links, links):
            head, dependent = (dialogue.units[index] for index in ends)
            outcome = "missed" if given is None else "spurious"
            if expected and given:
                outcome = "right" if expected.relation == given.relation else "relabelled"
            rows.append(
                {
                    "dialogue": position,
                    "dialogue_id": dialogue.id,
                    "head": ends[0],
                    "dependent": ends[1],
                    "outcome": outcome,
                    "gold_relation": expected and expected.relation,
                    "predicted_relation": given and given.relation,
                    "confidence": given and given.confidence,
                    "distance": ends[1] - ends[0],
                    "same_speaker": bool(head.speaker) and head.speaker == dependent.speaker,
                    "head_speaker": head.speaker,
                    "head_text": head.text,
                    "dependent_speaker": dependent.speaker,
                    "dependent_text": dependent.text,
                }
            )
    return rows


def _matched(
    gold: Sequence[Link], predicted: Sequence[Link]
) -> Iterator[tuple[tuple[int, int], Link | None, Link | None]]:
    """Pair links by their ends. Where two units have several links, equal links pair first."""
    pairs: dict[tuple[int, int], tuple[list[Link], list[Link]]] = {}
    for side, links in enumerate((gold, predicted)):
        for link in dict.fromkeys(links):
            pairs.setdefault((link.head, link.dependent), ([], []))[side].append(link)
    for ends in sorted(pairs, key=lambda ends: ends[::-1]):
        expected, given = pairs[ends]
        yield from ((ends, link, link) for link in given if link in expected)
        only_gold = [link for link in expected if link not in given]
        only_predicted = [link for link in given if link not in expected]
        yield from ((ends, *pair) for pair in zip_longest(only_gold, only_predicted))

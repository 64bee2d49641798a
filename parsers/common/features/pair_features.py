"""Candidate pairs of units, and their features."""

from collections.abc import Iterator, Sequence

from parsers.common.features.unit_features import UnitFacts
from parsers.common.windows import ROOT


def candidate_pairs(facts: Sequence[UnitFacts], window: int) -> Iterator[tuple[int, int]]:
    """Pair each dependent with the root, nearby earlier units, and its speaker's later ones."""
    for dependent, unit in enumerate(facts):
        yield ROOT, dependent
        for head in range(max(0, dependent - window), min(len(facts), dependent + window + 1)):
            if head < dependent or (head > dependent and _same_speaker(facts[head], unit)):
                yield head, dependent


def pair_features(facts: Sequence[UnitFacts], head: int, dependent: int) -> dict[str, float]:
    """The features that relate the two units. The model adds each unit's own features."""
    child = facts[dependent]
    if head == ROOT:
        return {"root": 1.0, f"root_of={min(dependent, 2)}": 1.0}
    parent = facts[head]
    between = facts[min(head, dependent) + 1 : max(head, dependent)]
    speakers = {unit.speaker for unit in between}
    same_speaker = _same_speaker(parent, child)
    direction = "forward" if head < dependent else "backward"
    flags = {
        f"{direction}={min(len(between), 8)}": True,
        f"speakers_between={min(len(speakers), 3)}": True,
        f"questions={parent.is_question},{child.is_question},{same_speaker}": True,
        "question_between": any(unit.is_question for unit in between),
        "same_speaker": same_speaker,
        "same_turn": parent.turn == child.turn,
        "parent_spoke_between": parent.speaker in speakers,
        "child_spoke_between": child.speaker in speakers,
        "child_names_parent": parent.speaker.casefold() in child.words,
        "parent_names_child": child.speaker.casefold() in parent.words,
        f"shared_words={min(len(parent.content_words & child.content_words), 2)}": True,
    }
    features = {name: 1.0 for name, is_set in flags.items() if is_set}
    return features | {"units_between": len(between) / 10}


def _same_speaker(first: UnitFacts, second: UnitFacts) -> bool:
    return bool(first.speaker) and first.speaker == second.speaker

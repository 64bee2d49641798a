"""Turns, which the feature models and the networks both use."""

from collections.abc import Sequence

from benchmark import Unit


def turn_numbers(units: Sequence[Unit]) -> list[int]:
    """A turn is a maximal run of units by one speaker. A unit without a speaker is its own."""
    turns: list[int] = []
    for index, unit in enumerate(units):
        continues = index > 0 and bool(unit.speaker) and unit.speaker == units[index - 1].speaker
        turns.append(turns[-1] + (not continues) if turns else 0)
    return turns

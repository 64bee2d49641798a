"""Turns, which the feature models and the networks both use."""

from collections.abc import Sequence

from benchmark import Unit


def turn_numbers(units: Sequence[Unit]) -> list[int]:
    """Each unit's turn: a maximal run of one speaker's units, or one unit without a speaker."""
    turns: list[int] = []
    for index, unit in enumerate(units):
        continues = index > 0 and bool(unit.speaker) and unit.speaker == units[index - 1].speaker
        turns.append(turns[-1] + (not continues) if turns else 0)
    return turns

"""The best tree over the local models' scores, with or without the turn rules."""

import numpy as np

from parsers.common.features.classifiers import LocalScores, Pair
from parsers.common.trees.decoding import best_heads
from parsers.common.windows import ROOT, Window, split_windows

#: Dependents per window. Only a backward link needs to lie inside one.
WINDOW_DEPENDENTS = 40


def best_tree(
    scores: LocalScores, chain_turns: bool, turn_starts_only: bool, backward: bool = True
) -> list[Pair]:
    """One (head, dependent) for each unit, maximising the sum of log-odds.

    `chain_turns` attaches each unit inside a turn to its predecessor. `turn_starts_only` lets a
    turn's first unit attach only to the root or to another turn's first unit.
    """
    turns = scores.turns
    starts_turn = [index == 0 or turn != turns[index - 1] for index, turn in enumerate(turns)]

    def is_allowed(head: int, dependent: int) -> bool:
        if chain_turns and not starts_turn[dependent]:
            return head == dependent - 1
        if head > dependent and not backward:
            return False
        return (
            head == ROOT or starts_turn[head] or not (turn_starts_only and starts_turn[dependent])
        )

    candidates: list[list[tuple[int, float]]] = [[] for _ in turns]
    for (head, dependent), row in scores.rows.items():
        if is_allowed(head, dependent):
            candidates[dependent].append((head, scores.log_odds[row]))
    reach = max((unit - head for head, unit in scores.rows if head != ROOT), default=0)
    windows = split_windows([1] * len(turns), reach + WINDOW_DEPENDENTS, reach)
    return [pair for window in windows for pair in _decode_window(window, candidates)]


def _decode_window(window: Window, candidates: list[list[tuple[int, float]]]) -> list[Pair]:
    table = np.full((len(window) + 1, len(window) + 1), -np.inf)
    table[0, : window.node(window.first)] = 0.0  # earlier windows have settled these units
    for dependent in window.dependents:
        for head, weight in candidates[dependent]:
            if head < window.stop:
                table[window.node(head), window.node(dependent)] = weight
    heads = best_heads(table)
    return [(window.unit(heads[window.node(unit) - 1]), unit) for unit in window.dependents]

"""Perret et al. (2016): the local models of `maxent-mst`, decoded into a graph by an ILP."""

from collections import Counter

import numpy as np
from pydantic import Field

from benchmark import Card, Link
from parsers.common.features.classifiers import LocalScores, Pair
from parsers.common.features.decoding import best_tree
from parsers.common.features.parser import LocalParser, LocalSettings, Rules
from parsers.common.windows import ROOT, Window, split_windows
from parsers.ilp.program import Arc, Program
from parsers.ilp.solver import solve

SUBORDINATING = frozenset(
    {
        *("Acknowledgement", "Background", "Clarification_question", "Comment", "Correction"),
        *("Elaboration", "Explanation", "Q-Elab", "Question-answer_pair"),
    }
)
COUNTED = (
    *("programs", "hit_node_limit", "hit_time_limit"),
    *("infeasible", "invalid_solutions", "fell_back_to_tree"),
)


class ILPSettings(LocalSettings):
    right_frontier: bool | None = Field(
        None, description="link only to the right frontier; null: dev decides"
    )
    max_children: int = Field(7, ge=1)
    program_units: int = Field(30, ge=1, description="dependents per program in a long dialogue")
    node_limit: int = Field(200, ge=0, description="branch-and-bound nodes per program")
    time_limit: float = Field(120.0, gt=0, description="the most seconds for one program")


class ILP(LocalParser):
    """Outputs a graph: a unit may have several parents, up to the training corpus's density."""

    card = Card(
        paper="Perret et al. 2016",
        encoding="logistic regression on each pair",
        decoding="integer program; forward graph with second parents",
        labels="separate models, joint decoding",
        features="words, word classes, speakers, distance",
    )
    deterministic = True
    uses_gpu = False
    settings: ILPSettings = ILPSettings()
    rule_names = ("chain_turns", "right_frontier")

    def decode(self, scores: LocalScores, rules: Rules, tally: Counter[str]) -> list[Link]:
        settings = self.settings
        tally.update(dict.fromkeys(COUNTED, 0))
        links: list[Link] = []
        settled: list[Arc] = []
        tree: list[Pair] = []
        units = settings.window + settings.program_units
        for window in split_windows([1] * len(scores.turns), units, settings.window):
            settled = [arc for arc in settled if arc.head >= window.start]
            arcs = self._solve(self.program(scores, rules, window, settled), tally)
            if arcs is None:
                # The tree has only forward links, so it closes no cycle with other windows.
                tree = tree or best_tree(scores, rules["chain_turns"], False, backward=False)
                pairs = [pair for pair in tree[window.first : window.stop] if pair[0] != ROOT]
                arcs = [_labelled_arcs(scores, pair, 0)[0] for pair in pairs]
            settled += arcs
            links += [
                Link(*arc.pair, scores.relations[arc.label], scores.probability(arc.pair))
                for arc in arcs
            ]
        return links

    def program(
        self, scores: LocalScores, rules: Rules, window: Window, settled: list[Arc]
    ) -> Program:
        """Build a window's program. It omits the root and its link to unit 0, its only child."""
        dependents = range(max(window.first, 1), window.stop)
        forced = frozenset(
            (unit - 1, unit)
            for unit in dependents
            if rules["chain_turns"] and scores.turns[unit - 1] == scores.turns[unit]
        )
        arcs = []
        for dependent in dependents:
            for head in range(max(0, dependent - self.settings.window), dependent):
                gain = round(100 * scores.probability((head, dependent)))
                if gain > 0 or (head, dependent) in forced:
                    labelled = _labelled_arcs(scores, (head, dependent), gain)
                    arcs += labelled if rules["right_frontier"] else labelled[:1]
        extra_links = int((self.density - 1) * len(window.dependents) + 1e-9)
        return Program(
            dependents,
            arcs,
            max_links=len(dependents) + extra_links,
            max_children=self.settings.max_children,
            forced=forced,
            right_frontier=rules["right_frontier"],
            settled=settled,
        )

    def _solve(self, program: Program, tally: Counter[str]) -> list[Arc] | None:
        """A solution that keeps every constraint, or None."""
        if not program.dependents:
            return []
        solution = solve(program, self.settings.node_limit, self.settings.time_limit)
        is_valid = not solution.infeasible and program.violation(solution.arcs) is None
        tally["programs"] += 1
        tally["hit_node_limit"] += solution.hit_node_limit
        tally["hit_time_limit"] += solution.hit_time_limit
        tally["infeasible"] += solution.infeasible
        tally["invalid_solutions"] += not is_valid and not solution.infeasible
        tally["fell_back_to_tree"] += not is_valid
        return solution.arcs if is_valid else None


def _labelled_arcs(scores: LocalScores, pair: Pair, link_gain: int) -> list[Arc]:
    """The labels that an optimum can use, best first: one subordinating and one not.

    A label matters only through its gain and through keeping its head on the frontier.
    """
    probabilities = scores.relation_probabilities[scores.rows[pair]]
    best: dict[bool, Arc] = {}
    for label in np.argsort(-probabilities, kind="stable").tolist():
        gain = round(100 * float(probabilities[label]))
        if best and (gain == 0 or len(best) == 2):
            break
        subordinating = scores.relations[label] in SUBORDINATING
        best.setdefault(subordinating, Arc(*pair, label, subordinating, link_gain + gain))
    return list(best.values())

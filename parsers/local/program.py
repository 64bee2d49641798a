"""The integer program of Perret et al. (2016) for one stretch of a dialogue.

Its constraints exclude every backward link, so only forward arcs have variables, and the
paper's variables against cycles are not needed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import highspy
import pulp

from parsers.local.models import Pair

MAX_CHILDREN = 7


@dataclass(frozen=True)
class Arc:
    """A link that may be chosen, with a label that is subordinating or not."""

    head: int
    dependent: int
    label: int
    subordinating: bool
    #: Link probability plus relation probability, in hundredths.
    gain: int

    @property
    def pair(self) -> Pair:
        return self.head, self.dependent


@dataclass(frozen=True)
class Program:
    """Choose arcs of the greatest total gain, so that each of `dependents` has a parent."""

    dependents: range
    arcs: list[Arc]
    max_links: int
    forced: frozenset[Pair] = frozenset()
    right_frontier: bool = False
    #: Links chosen for earlier stretches. They use up children and shape the frontier.
    settled: list[Arc] = field(default_factory=list)

    def violation(self, chosen: list[Arc]) -> str | None:
        """The first constraint that `chosen` breaks. It trusts nothing that the solver said."""
        pairs = {arc.pair for arc in chosen}
        everything = [*self.settled, *chosen]
        children = Counter(arc.head for arc in everything)
        checks = {
            "candidates": set(chosen) <= set(self.arcs),
            "one label a link": len(pairs) == len(chosen),
            "density": len(chosen) <= self.max_links,
            "out-degree": all(children[arc.head] <= MAX_CHILDREN for arc in chosen),
            "turns": self.forced <= pairs,
            "parents": {arc.dependent for arc in chosen} == set(self.dependents),
            "right frontier": not self.right_frontier or _on_frontier(chosen, everything),
        }
        return next((name for name, holds in checks.items() if not holds), None)


@dataclass(frozen=True)
class Solution:
    """What the solver returned. Check it with `Program.violation` before use."""

    arcs: list[Arc]
    hit_limit: bool = False
    infeasible: bool = False


def solve(program: Program, node_limit: int, seconds: float) -> Solution:
    """Solve with HiGHS on one thread, so that the answer does not depend on the machine."""
    problem = pulp.LpProblem("discourse", pulp.LpMaximize)
    chosen = {
        arc: problem.add_variable(f"x{index}", cat=pulp.LpBinary)
        for index, arc in enumerate(program.arcs)
    }
    if {arc.dependent for arc in chosen} != set(program.dependents):
        return Solution([], infeasible=True)
    problem += pulp.lpSum(arc.gain * variable for arc, variable in chosen.items())
    links = _sums((arc.pair, variable) for arc, variable in chosen.items())
    for pair, link in links.items():
        problem += (link == 1) if pair in program.forced else (link <= 1)
    problem += pulp.lpSum(chosen.values()) <= program.max_links
    earlier_children = Counter(arc.head for arc in program.settled)
    for head, children in _sums((head, link) for (head, _), link in links.items()).items():
        problem += children <= max(MAX_CHILDREN - earlier_children[head], 0)
    for parents in _sums((dependent, link) for (_, dependent), link in links.items()).values():
        problem += parents >= 1
    if program.right_frontier:
        subordinating = [(arc.pair, x) for arc, x in chosen.items() if arc.subordinating]
        subordinating += [(arc.pair, 1) for arc in program.settled if arc.subordinating]
        _add_right_frontier(problem, links, _sums(subordinating))

    solver = pulp.HiGHS(msg=False, timeLimit=seconds, threads=1, gapRel=0, mip_max_nodes=node_limit)
    try:
        problem.solve(solver)
    except KeyError as error:
        # PuLP has no name for the node limit's status, and raises after storing the values.
        if error.args != (highspy.HighsModelStatus.kSolutionLimit,):
            raise
    # PuLP also says "Optimal" after a limit, so ask HiGHS itself.
    status = problem.solverModel.getModelStatus()
    infeasible = status == highspy.HighsModelStatus.kInfeasible
    return Solution(
        [arc for arc, variable in chosen.items() if (variable.value() or 0) > 0.5],
        hit_limit=not infeasible and status != highspy.HighsModelStatus.kOptimal,
        infeasible=infeasible,
    )


def _sums(terms: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    groups = defaultdict(list)
    for key, term in terms:
        groups[key].append(term)
    return {key: pulp.lpSum(group) for key, group in groups.items()}


def _add_right_frontier(
    problem: Any, links: dict[Pair, Any], subordinating: dict[Pair, Any]
) -> None:
    """Unit i is open to k if it is k's predecessor, or subordinates a unit that is open to k."""
    below = defaultdict(list)
    for (head, dependent), link in subordinating.items():
        below[head].append((dependent, link))
    is_open: dict[Pair, Any] = {}

    def openness(head: int, unit: int) -> Any:
        if head == unit - 1:
            return 1
        if (head, unit) not in is_open:
            # With whole links, these bounds make the variables whole too.
            ways = []
            for middle, link in below[head]:
                if middle < unit:
                    way = problem.add_variable(f"z{head}_{middle}_{unit}", 0, 1)
                    problem.addConstraint(way <= link)
                    problem.addConstraint(way <= openness(middle, unit))
                    ways.append(way)
            is_open[head, unit] = pulp.lpSum(ways)
        return is_open[head, unit]

    for (head, dependent), link in links.items():
        if head < dependent - 1:
            problem.addConstraint(link <= openness(head, dependent))


def _on_frontier(chosen: list[Arc], everything: list[Arc]) -> bool:
    above = defaultdict(list)
    for arc in everything:
        if arc.subordinating:
            above[arc.dependent].append(arc.head)
    for arc in chosen:
        frontier, pending = set(), [arc.dependent - 1]
        while pending:
            unit = pending.pop()
            if unit not in frontier:
                frontier.add(unit)
                pending += above[unit]
        if arc.head not in frontier:
            return False
    return True

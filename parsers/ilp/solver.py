"""A `Program` as PuLP variables and constraints, solved by HiGHS."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import highspy
import pulp

from parsers.common.features.classifiers import Pair
from parsers.ilp.program import Arc, Program

_STATUS = highspy.HighsModelStatus
_MAX_ROUNDS = 20


@dataclass(frozen=True)
class Solution:
    """What the solver returned. Check it with `Program.violation` before use."""

    arcs: list[Arc]
    infeasible: bool = False
    hit_node_limit: bool = False
    hit_time_limit: bool = False


def solve(program: Program, node_limit: int, seconds: float) -> Solution:
    """Solve on one thread, so that the answer does not depend on the machine."""
    if {arc.dependent for arc in program.arcs} != set(program.dependents):
        return Solution([], infeasible=True)
    problem, variables = _formulate(program)
    solver = pulp.HiGHS(msg=False, timeLimit=seconds, threads=1, gapRel=0, mip_max_nodes=node_limit)
    for _ in range(_MAX_ROUNDS):
        status = _run(problem, solver)
        chosen = [arc for arc, variable in variables.items() if (variable.value() or 0) > 0.5]
        # A crowded frontier is rare and costly to rule out in advance, so cut each as it shows.
        crowd = program.crowded_frontier(chosen)
        if not crowd or status == _STATUS.kTimeLimit:
            break
        problem += pulp.lpSum(variables[arc] for arc in crowd) <= len(crowd) - 1
    return Solution(
        chosen,
        infeasible=status == _STATUS.kInfeasible,
        hit_node_limit=status == _STATUS.kSolutionLimit,
        hit_time_limit=status == _STATUS.kTimeLimit,
    )


def _run(problem: Any, solver: Any) -> Any:
    """Solve, and return the status from HiGHS, as PuLP says "Optimal" even after a limit."""
    try:
        problem.solve(solver)
    except KeyError as error:
        # PuLP has no name for the node limit's status, and raises after storing the values.
        if error.args != (_STATUS.kSolutionLimit,):
            raise
    return problem.solverModel.getModelStatus()


def _formulate(program: Program) -> tuple[Any, dict[Arc, Any]]:
    problem = pulp.LpProblem("discourse", pulp.LpMaximize)
    chosen = {
        arc: problem.add_variable(f"x{index}", cat=pulp.LpBinary)
        for index, arc in enumerate(program.arcs)
    }
    problem += pulp.lpSum(arc.gain * variable for arc, variable in chosen.items())
    links = _sums((arc.pair, variable) for arc, variable in chosen.items())
    for pair, link in links.items():
        problem += (link == 1) if pair in program.forced else (link <= 1)
    problem += pulp.lpSum(chosen.values()) <= program.max_links
    earlier_children = Counter(arc.head for arc in program.settled)
    for head, children in _sums((head, link) for (head, _), link in links.items()).items():
        problem += children <= max(program.max_children - earlier_children[head], 0)
    for parents in _sums((dependent, link) for (_, dependent), link in links.items()).values():
        problem += parents >= 1
    if program.right_frontier:
        subordinating = [
            (arc.pair, variable) for arc, variable in chosen.items() if arc.subordinating
        ]
        subordinating += [(arc.pair, 1) for arc in program.settled if arc.subordinating]
        _add_right_frontier(problem, links, _sums(subordinating))
    return problem, chosen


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
            # If the links are integers, these bounds make the variables integers too.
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

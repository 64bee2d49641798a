"""The integer program of Perret et al. (2016) for one stretch of a dialogue.

`parsers.ilp.solver` solves it. Its constraints exclude every backward link, so only forward
arcs have variables, and the paper's variables against cycles are not needed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from parsers.common.features.classifiers import Pair

#: The paper's constraints let a unit reach the frontier through this many children at most.
MAX_OPEN_CHILDREN = 2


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
    max_children: int
    forced: frozenset[Pair]
    right_frontier: bool
    #: Links chosen for earlier stretches. They use up children and shape the frontier.
    settled: list[Arc]

    def violation(self, chosen: list[Arc]) -> str | None:
        """The first constraint that `chosen` breaks. It trusts nothing that the solver said."""
        pairs = {arc.pair for arc in chosen}
        children = Counter(arc.head for arc in (*self.settled, *chosen))
        checks = {
            "candidates": set(chosen) <= set(self.arcs),
            "one label a link": len(pairs) == len(chosen),
            "density": len(chosen) <= self.max_links,
            "out-degree": all(children[arc.head] <= self.max_children for arc in chosen),
            "turns": self.forced <= pairs,
            "parents": {arc.dependent for arc in chosen} == set(self.dependents),
            "right frontier": not self.right_frontier or self._is_on_frontier(chosen),
            "open children": not self.crowded_frontier(chosen),
        }
        return next((name for name, holds in checks.items() if not holds), None)

    def crowded_frontier(self, chosen: list[Arc]) -> list[Arc]:
        """The chosen arcs of a frontier on which some unit has too many children, if any."""
        for _, arcs in self._frontiers(chosen) if self.right_frontier else ():
            if max(Counter(arc.head for arc in arcs).values(), default=0) > MAX_OPEN_CHILDREN:
                return [arc for arc in chosen if arc in arcs]
        return []

    def _is_on_frontier(self, chosen: list[Arc]) -> bool:
        open_pairs = {
            (head, unit)
            for unit, arcs in self._frontiers(chosen)
            for head in (unit - 1, *(arc.head for arc in arcs))
        }
        return all(arc.pair in open_pairs for arc in chosen)

    def _frontiers(self, chosen: list[Arc]) -> Iterator[tuple[int, set[Arc]]]:
        """For each dependent, the subordinating arcs that lead down to the unit before it."""
        above = defaultdict(list)
        for arc in (*self.settled, *chosen):
            if arc.subordinating:
                above[arc.dependent].append(arc)
        for unit in self.dependents:
            arcs, pending = set(), list(above[unit - 1])
            while pending:
                if (arc := pending.pop()) not in arcs:
                    arcs.add(arc)
                    pending += above[arc.head]
            yield unit, arcs

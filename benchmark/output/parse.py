"""The result of parsing one conversation."""

from typing import Any

from benchmark.data.threads import thread_numbers
from benchmark.data.types import Dialogue
from benchmark.output import dot, threads
from benchmark.output import serialise as records


class Parse(Dialogue):
    """The input's dialogue, ids and extra fields included, with the predicted `links`."""

    __slots__ = ()

    @property
    def thread_numbers(self) -> list[int]:
        """Each unit's thread. They count from 0, in the order of their first units."""
        return thread_numbers(len(self.units), self.links)

    def to_dict(self) -> dict[str, Any]:
        """An entry of the corpus JSON."""
        return records.as_record(self)

    def to_dot(self) -> str:
        """A Graphviz graph."""
        return dot.render_dot([self])

    def threads(self) -> str:
        """Each thread apart, with each message indented under the one that it responds to."""
        return threads.render_threads([self])

    def to_networkx(self) -> Any:
        """A MultiDiGraph from heads to dependents. Its nodes are the units' indices."""
        import networkx as nx

        graph = nx.MultiDiGraph()
        graph.graph.update(self.extra, id=self.id)
        graph.add_nodes_from(
            (index, {"id": None, **records.unit_record(self.units[index], thread)})
            for index, thread in enumerate(self.thread_numbers)
        )
        for link in self.links:
            known = {"known": True} if link.known else {}
            own = {"relation": link.relation, "confidence": link.confidence, **known}
            graph.add_edge(link.head, link.dependent, **own)
        return graph

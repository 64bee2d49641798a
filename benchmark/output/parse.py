"""The result of parsing one conversation."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmark.data.threads import thread_numbers
from benchmark.data.types import Dialogue
from benchmark.output import dot, graphs, serialise, threads


@dataclass(frozen=True, slots=True)
class Parse(Dialogue):
    """The input's dialogue, ids and extra fields included, with the predicted `links`."""

    #: The model's relations. `edge_index` gives each link's position among them.
    relations: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @property
    def thread_numbers(self) -> list[int]:
        """Each unit's thread. Threads count from 0, in the order of their first units."""
        return thread_numbers(len(self.units), self.links)

    def to_dict(self) -> dict[str, Any]:
        """The parse as an entry of the corpus JSON."""
        return serialise.as_record(self)

    def to_dot(self) -> str:
        """The parse as a Graphviz graph."""
        return dot.render_dot([self])

    def threads(self) -> str:
        """The threads as text, with each message indented under the one it responds to."""
        return threads.render_threads([self])

    def to_networkx(self) -> Any:
        """A MultiDiGraph from heads to dependents. Its nodes are the units' indices."""
        return graphs.as_networkx(self)

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with a row for each unit: its parent, relation and thread."""
        return graphs.as_dataframe([self])

    def edge_index(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The links as [2, links], and as [links] their positions in `model.relations`, or -1."""
        return graphs.edge_index(self, self.relations)


class Parses(list[Parse]):
    """The list of parses that `Model.parse_all` returns."""

    def to_dataframe(self) -> Any:
        """One DataFrame for all parses. Rows that came from a frame keep its order and index."""
        return graphs.as_dataframe(self)

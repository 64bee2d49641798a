"""A parse as the data of other libraries: pandas, NumPy and NetworkX."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmark.data.threads import by_dependent, thread_numbers
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError
from benchmark.output.serialise import unit_record

_COLUMNS = "dialogue_id unit message_id speaker text parent relation confidence known thread"
#: The columns that a parsed frame gains, with their types in pandas. A row may have no unit.
_ADDED_COLUMNS = {
    "unit": "Int64",
    "parent": "Int64",
    "relation": object,
    "confidence": float,
    "thread": "Int64",
}
#: GraphML or GEXF gives an attribute of one of these names a meaning of its own.
_RESERVED = {"start", "end", "pid", "parents", "spells", "slices", "viz", "mode", "node_default"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_dataframe(parses: Sequence[Dialogue]) -> Any:
    """A DataFrame with a row for each unit. Units from one table keep its order and index."""
    try:
        import pandas
    except ImportError as error:
        raise BenchmarkError("`to_dataframe` needs pandas: `pip install pandas`.") from error
    frame = pandas.DataFrame(
        [row for place, parse in enumerate(parses) for row in _rows(parse, place)],
        columns=_COLUMNS.split(),
    ).astype({"parent": "Int64", "confidence": float})
    places = [(unit.row, number) for number, parse in enumerate(parses) for unit in parse.units]
    owners = {row.position: number for row, number in places if row}
    if not (places and all(row and owners[row.position] == number for row, number in places)):
        return frame
    frame.index = pandas.Index([row.label for row, _ in places if row])
    return frame.iloc[np.argsort([row.position for row, _ in places if row], kind="stable")]


def with_parse_columns(frame: Any, parses: Sequence[Dialogue]) -> Any:
    """A copy of the frame that was parsed, with each row's parse beside it, by position."""
    names = _COLUMNS.split()
    by_row: list[list[dict[str, Any]]] = [[] for _ in range(len(frame))]
    for place, parse in enumerate(parses):
        for unit, values in zip(parse.units, _rows(parse, place), strict=True):
            if unit.row:
                by_row[unit.row.position].append(dict(zip(names, values, strict=True)))
    has_lists = any(len(units) > 1 for units in by_row)
    taken = set(getattr(frame, "column_names", None) or frame.columns)
    prefix = ""
    while any(prefix + name in taken for name in _ADDED_COLUMNS):
        prefix += "predicted_"
    columns = {}
    for name in _ADDED_COLUMNS:
        cells = [[unit[name] for unit in units] for units in by_row]
        columns[prefix + name] = (
            cells if has_lists else [next(iter(row_cells), None) for row_cells in cells]
        )
    return _with_columns(frame, columns, has_lists)


def _with_columns(frame: Any, columns: dict[str, list[Any]], has_lists: bool) -> Any:
    if hasattr(frame, "append_column"):
        for name, values in columns.items():
            frame = frame.append_column(name, [values])
        return frame
    if not hasattr(frame, "assign"):
        return frame.hstack(type(frame)(columns))
    added = type(frame)(columns)
    if not has_lists:
        added = added.astype(dict(zip(columns, _ADDED_COLUMNS.values(), strict=True)))
    return frame.assign(**{name: added[name].array for name in columns})


def edge_index(
    parse: Dialogue, relations: Sequence[str]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The links as [2, links], heads first, and each link's position in `relations`, or -1."""
    places: dict[str | None, int] = {name: place for place, name in enumerate(relations)}
    ends = [[link.head for link in parse.links], [link.dependent for link in parse.links]]
    labels = [places.get(link.relation, -1) for link in parse.links]
    return np.array(ends, np.int64), np.array(labels, np.int64)


def as_networkx(parse: Dialogue) -> Any:
    """The parse as a MultiDiGraph, with only attributes that GraphML and GEXF can hold."""
    import networkx as nx

    graph = nx.MultiDiGraph()
    name = None if parse.id is None else str(parse.id)
    graph.graph.update(_attributes({**parse.extra, "id": name}))
    # GEXF names a node by its id, and would merge the units that share one.
    ids = {str(index if unit.id is None else unit.id) for index, unit in enumerate(parse.units)}
    for index, thread in enumerate(thread_numbers(len(parse.units), parse.links)):
        attributes = unit_record(parse.units[index], thread)
        if len(ids) < len(parse.units):
            attributes["message_id"] = attributes.pop("id", None)
        graph.add_nodes_from([(index, _attributes(attributes))])
    for link in parse.links:
        attributes = {
            "relation": link.relation,
            "confidence": link.confidence,
            "known": link.known or None,
        }
        graph.add_edge(link.head, link.dependent, **_attributes(attributes))
    return graph


def _rows(parse: Dialogue, place: int) -> Iterator[list[Any]]:
    """A row for each unit. Of several parents, the row has the most confident earlier one."""
    parents, name = by_dependent(parse.links), place if parse.id is None else parse.id
    for index, thread in enumerate(thread_numbers(len(parse.units), parse.links)):
        unit, links = parse.units[index], parents.get(index, ())
        link = max(
            links,
            key=lambda candidate: (
                candidate.head < candidate.dependent,
                candidate.confidence or 0,
                candidate.head,
            ),
            default=None,
        )
        parent = [link.head, link.relation, link.confidence] if link else [None] * 3
        yield [
            name,
            index,
            unit.id,
            unit.speaker,
            unit.text,
            *parent,
            bool(link and link.known),
            thread,
        ]


def _attributes(values: Mapping[str, Any]) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, dict | list):
            return plain(json.dumps(value, ensure_ascii=False, default=str))
        return value if isinstance(value, int | float) else _NOT_XML.sub("\ufffd", str(value))

    return {
        f"input.{key}" if key in _RESERVED else key: plain(value)
        for key, value in values.items()
        if value is not None
    }

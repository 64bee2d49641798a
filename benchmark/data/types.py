"""Dialogues, their units and the links between them. Indices start at 0."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Extras(Mapping[str, Any]):
    """The input's own fields, read-only. Unlike a mapping proxy, it can be copied and pickled."""

    __slots__ = ("_fields",)

    def __init__(self, fields: Mapping[str, Any]) -> None:
        self._fields = dict(fields)

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return repr(self._fields)


_NO_EXTRAS = Extras({})


def _read_only(fields: Mapping[str, Any]) -> Extras:
    """The fields as `Extras`. Most units have no extra fields, and share one empty mapping."""
    if type(fields) is Extras:
        return fields
    return Extras(fields) if fields else _NO_EXTRAS


class RowPlace(NamedTuple):
    """A row's position in its table, and its label in a data frame's index."""

    position: int
    label: Any


@dataclass(frozen=True, slots=True)
class Unit:
    """One discourse unit (EDU): a message, or a clause of one. `extra` has its other fields.

    `time` is in seconds, if the input has one. Only the differences within a dialogue count.
    `line` is where it begins in its file, counted from 1, and `row` the table's row that held it.
    """

    text: str
    speaker: str = ""
    id: str | int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # These are left out of equality and repr, so that the digests of stored results do not change.
    time: float | None = field(default=None, compare=False, repr=False)
    line: int | None = field(default=None, compare=False, repr=False)
    row: RowPlace | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "extra", _read_only(self.extra))


@dataclass(frozen=True, slots=True)
class Link:
    """Unit `dependent` responds to unit `head`. A relation of None leaves the link unlabelled.

    A link is `known` if the input stated it, as a chat export states a reply.

    Example:
        >>> Link(0, 1, "Question-answer_pair", confidence=0.9)  # unit 1 answers unit 0
    """

    head: int
    dependent: int
    relation: str | None
    confidence: float | None = field(default=None, compare=False)
    known: bool = field(default=False, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Dialogue:
    """Units in order, and any graph over them. A unit without a parent hangs from the root.

    Example:
        >>> units = [Unit("tea?", "Ana"), Unit("yes please", "Bo")]
        >>> Dialogue("tea", units, [Link(0, 1, "Question-answer_pair")])
    """

    id: str | int | None
    units: tuple[Unit, ...]
    links: tuple[Link, ...] = ()
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "units", tuple(self.units))
        object.__setattr__(self, "links", tuple(self.links))
        object.__setattr__(self, "extra", _read_only(self.extra))

"""From the rows of a table to dialogues, with the links that its columns give."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from benchmark.data.link_checks import link_from
from benchmark.data.readers import messages
from benchmark.data.readers.fields import usual_key
from benchmark.data.readers.messages import plain_name
from benchmark.data.readers.options import ReadOptions
from benchmark.data.readers.replies import BLANK, ROOT, as_key, reply_links
from benchmark.data.readers.tally import OUTSIDE, Tally
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError

#: Matches what a spreadsheet would run as a formula. We write an apostrophe before such a cell.
FORMULA = re.compile(r"'*\s*[=+\-@]")
LINK_COLUMNS = {
    "index": ("index",),
    "head": ("head", "parent", "headid", "parentid", "replyto", "inreplyto"),
    "relation": ("relation", "relationtype", "type", "label"),
    "confidence": ("confidence",),
}
_PAIR = re.compile(r"[(\[]?(\d+), ?([1-9]\d*)[)\]]?")
_FRAME_COLUMNS = ("unit", "parent", "relation", "confidence")
#: With these names, a link may lead out of the excerpt.
_REPLY_COLUMNS = ("parentid", "replyto", "inreplyto")


@dataclass(frozen=True, slots=True)
class Row:
    """A table's row: its line, and its cells by column name."""

    line: int
    cells: dict[str, str]


class Columns:
    """What the columns of one table stand for."""

    def __init__(self, names: tuple[str, ...], options: ReadOptions) -> None:
        self.fields, self.is_prediction = messages.find_fields(names), options.is_prediction
        by_name = {plain_name(column): column for column in names}
        if by_name.keys() >= set(_FRAME_COLUMNS):
            by_name.setdefault("index", by_name["unit"])
        found = {
            role: column
            for role, usual in LINK_COLUMNS.items()
            if (column := next(filter(None, map(by_name.get, usual)), None))
        }
        kind = plain_name(found.get("head", ""))
        # Beside a forum's parent_id or reply_to, "type" and "label" mean something else.
        if not (kind.startswith("head") or plain_name(found.get("relation", "")).startswith("rel")):
            found.pop("relation", None)
        own_id = next(iter(self.fields.id), None)
        is_numbered = (
            kind.startswith("head") or options.heads_from or ("index" in found and not own_id)
        )
        if not (kind and ("relation" in found or is_numbered)) or "reply_to" in options.fields:
            found = {}
        self.head, self.relation = found.get("head"), found.get("relation")
        self.confidence, self.may_lead_out = found.get("confidence"), kind in _REPLY_COLUMNS
        #: Whether `parse` wrote the table, or a program saved the data frame of a parse.
        self.is_ours = found.keys() == LINK_COLUMNS.keys()
        self.heads_from = 0 if self.is_ours and self.is_prediction else options.heads_from
        self.known = by_name.get("known")
        #: The column that heads refer to.
        self.label = ("id" in kind and own_id) or found.get("index") or own_id
        self.dropped = set() if "dialogue" in options.fields else set(self.fields.dialogue)
        if self.relation:
            self.dropped |= {column for role, column in found.items() if role != "index"}
        if self.is_ours:
            self.dropped |= {found["index"], "known"}


class Table:
    """Makes the dialogues of one file. Unless `is_gold`, a head that is not there is no error."""

    def __init__(self, name: str, columns: Columns, tally: Tally, is_gold: bool) -> None:
        self._name, self._columns, self._tally = name, columns, tally
        self._is_strict = is_gold and not columns.may_lead_out

    def dialogues(self, groups: dict[Any, list[Row]]) -> Iterator[Dialogue]:
        """Yield a dialogue for each group of rows."""
        columns = self._columns
        groups = {name: self._with_bare_heads(rows) for name, rows in groups.items()}
        by_label = not columns.heads_from or self._heads_are_labels(groups.values())
        label = columns.label if by_label else None
        for name, rows in groups.items():
            if columns.is_prediction and label:
                rows = _repeats_together(rows, label)
            elif label and columns.head:
                rows = _by_number(rows, usual_key("turn", tuple(rows[0].cells)) or label)
            units, places = self._units(rows)
            names = [
                as_key(row.cells[label]) if label else str(place + columns.heads_from)
                for row, place in zip(rows, places, strict=True)
            ]
            if columns.relation:
                links = self._links(rows, places, dict(zip(names, places, strict=True)), label)
            else:
                links = self._unlabelled_links(rows, names, label)
            if columns.is_prediction:
                # Where every row needs a head, the first message is often given itself.
                links = [link for link in links if not link.head == link.dependent == 0]
                # The ids that heads refer to let sorted rows be put back in order.
                ids = dict(zip(places, names, strict=True)) if label else {}
                units = [replace(unit, id=ids.get(place)) for place, unit in enumerate(units)]
            yield Dialogue(name, tuple(units), tuple(links))

    def _with_bare_heads(self, rows: list[Row]) -> list[Row]:
        """Reduce each head written as "head,dependent" to the head.

        The second number must be the row's own.
        """
        column, label, bare = self._columns.head, self._columns.label, []
        if not column:
            return rows
        for place, row in enumerate(rows, self._columns.heads_from):
            pair = _PAIR.fullmatch(row.cells[column])
            if pair and pair[2] == (as_key(row.cells[label]) if label else str(place)):
                row = replace(row, cells=row.cells | {column: pair[1]})
            bare.append(row)
        return bare

    def _heads_are_labels(self, groups: Iterable[list[Row]]) -> bool:
        """Whether heads that count from 1 refer to ids: no id is 0, and every head is an id."""
        label, column = self._columns.label, self._columns.head
        if label is None or column is None:
            return False
        for rows in groups:
            names = {as_key(row.cells[label]) for row in rows}
            heads = {as_key(row.cells[column]).lower() for row in rows} - {"0", *BLANK, *ROOT}
            if "0" in names or heads - names:
                return False
        return True

    def _units(self, rows: list[Row]) -> tuple[list[Unit], list[int]]:
        """The units, and each row's unit index. Repeated rows link a unit to several parents."""
        columns = self._columns
        units: list[Unit] = []
        taken: dict[str, int] = {}
        places = []
        for row in rows:
            cells = {k: self._cell(row, k) for k in row.cells if k not in columns.dropped}
            unit = messages.read_unit(cells, self._where(row), columns.fields, row.line)
            name = as_key(row.cells[columns.label]) if columns.label and columns.relation else None
            if name is None or name not in taken:
                taken[name or ""] = len(units)
                units.append(unit)
            elif (taken[name], unit) != (len(units) - 1, units[-1]):
                raise BenchmarkError(
                    f"{self._where(row)}: {columns.label} {name!r} is taken. Change one of the two."
                )
            places.append(len(units) - 1)
        return units, places

    def _links(
        self, rows: list[Row], places: list[int], by_name: dict[str, int], label: str | None
    ) -> list[Link]:
        columns, links = self._columns, []
        for row, dependent in zip(rows, places, strict=True):
            head = as_key(self._cell(row, columns.head))
            relation = self._cell(row, columns.relation)
            if label is None and by_name.get(head) == dependent and self._is_strict:
                raise BenchmarkError(f"{self._where(row)}: {self._own_head()}.")
            if head and head in by_name:
                confidence = self._cell(row, columns.confidence).replace(",", ".") or None
                is_known = self._cell(row, columns.known).lower() in ("true", "1")
                parts = by_name[head], dependent, relation, confidence, is_known
                links.append(link_from(*parts, places[-1] + 1, self._where(row)))
            elif (columns.heads_from and head == "0") or _has_no_parent(head, relation):
                continue
            elif self._is_strict:
                advice = "If 0 is the root, pass --heads-from 1" if head == "0" else "Correct it"
                kind = label or f"position, from {columns.heads_from},"
                raise BenchmarkError(
                    f"{self._where(row)}: the {columns.head} is {head!r}, which is the {kind} of "
                    f"no message in its dialogue. {advice}, or leave it and the relation empty."
                )
            else:
                self._tally.left_out[OUTSIDE] += 1
        return links

    def _unlabelled_links(self, rows: list[Row], names: list[str], label: str | None) -> list[Link]:
        if self._columns.head is None:
            return []
        heads = [as_key(row.cells[self._columns.head]) for row in rows]
        for row, name, head in zip(rows, names, heads, strict=True):
            if label is None and name == head:
                self._tally.notice(self._where(row), f"{self._own_head()}. No head is read")
                return []
        links = reply_links(names, heads, self._tally)
        # A predicted head was found by a model, and is no reply that the input stated.
        is_found = self._columns.is_prediction and not self._columns.may_lead_out
        return [replace(link, known=False) for link in links] if is_found else links

    def _own_head(self) -> str:
        return (
            f"the message is its own head. Heads count from {self._columns.heads_from}, unless a "
            "column named index or id numbers the messages; see --heads-from"
        )

    def _cell(self, row: Row, column: str | None) -> str:
        cell = row.cells.get(column or "", "")
        is_guarded = self._columns.is_ours and cell.startswith("'") and FORMULA.match(cell)
        return cell[1:] if is_guarded else cell

    def _where(self, row: Row) -> str:
        return f"{self._name}, line {row.line}"


def _by_number(rows: list[Row], column: str) -> list[Row]:
    """The rows in order, if the column counts them from 0 or 1. Somebody may have sorted them."""
    keys = [as_key(row.cells.get(column)) for row in rows]
    count = len(set(keys))
    if set(keys) not in (set(map(str, range(count))), set(map(str, range(1, count + 1)))):
        return rows
    return [rows[place] for place in sorted(range(len(rows)), key=lambda place: int(keys[place]))]


def _repeats_together(rows: list[Row], label: str) -> list[Row]:
    """Put the rows of a message with several parents together again after a table was sorted."""
    by_name: dict[str, list[Row]] = {}
    for row in rows:
        by_name.setdefault(as_key(row.cells[label]), []).append(row)
    return [row for repeats in by_name.values() for row in repeats]


def _has_no_parent(head: str, relation: str) -> bool:
    """Whether a row says that it has no parent.

    A relation beside a blank head does not say so: it is a link whose head was lost.
    """
    return head.lower() in ROOT or (head.lower() in BLANK and relation.lower() in BLANK + ROOT)

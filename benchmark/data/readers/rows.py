"""Reads rows that are not text: those of a data frame, a dataset or a Parquet file."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from benchmark.data.readers import dialogue_strings, json_dialogues, tables
from benchmark.data.readers.file import File, NoChatError
from benchmark.data.readers.messages import find_fields, is_scalar, message_fields
from benchmark.data.readers.options import ReadOptions
from benchmark.data.readers.tally import Tally
from benchmark.data.reading import Source
from benchmark.data.types import Dialogue, RowPlace, Unit

Rows = Sequence[dict[str, Any]]


def plain_rows(rows: Iterable[Mapping[Any, Any]]) -> Rows:
    """The rows with Python's own lists and numbers, and None for a missing value."""
    return [{str(key): _plain(value) for key, value in row.items()} for row in rows]


def is_dataset(rows: Rows, options: ReadOptions) -> bool:
    """Whether each row holds a whole dialogue, or the rows are flat and name their dialogues."""
    is_named = "dialogue" in options.fields or bool(message_fields(rows[0]).dialogue)
    return dialogue_strings.fits(_as_file("", rows), options.fields) or (
        is_named and _is_flat(rows)
    )


def dialogues_in(
    name: str,
    rows: Rows,
    options: ReadOptions,
    tally: Tally,
    is_gold: bool = False,
    labels: Sequence[Any] | None = None,
) -> list[Dialogue]:
    """The dialogues in the rows.

    Each unit knows its row, whose label is its position unless there are `labels`.
    """
    if not rows:
        raise NoChatError(f"{name} has no rows. Give at least one message.")
    labels = range(len(rows)) if labels is None else labels

    def placed(unit: Unit, position: int) -> Unit:
        return replace(unit, line=None, row=RowPlace(position, labels[position]))

    if dialogue_strings.fits(file := _as_file(name, rows), options.fields):
        found = dialogue_strings.dialogues_in(file, options, tally)
        return [
            replace(
                dialogue,
                units=tuple(placed(unit, unit.row.position) for unit in dialogue.units if unit.row),
            )
            for dialogue in found
        ]
    if not _is_flat(rows):
        positions = {id(row): position for position, row in enumerate(rows, 1)}
        found = json_dialogues.dialogues_in(
            [rows], name, options, tally, lambda row: positions.get(id(row))
        )
    else:
        columns = list(dict.fromkeys(key for row in rows for key in row))
        cells = ([_cell(row.get(key)) for key in columns] for row in rows)
        found = tables.dialogues_in_cells(name, columns, cells, options, tally, is_gold)
        found = [_with_own_types(dialogue, rows) for dialogue in found]
    return [
        replace(
            dialogue,
            units=tuple(
                placed(unit, unit.line - 1) if unit.line else unit for unit in dialogue.units
            ),
        )
        for dialogue in found
    ]


def columns_as_rows(columns: Mapping[Any, Any]) -> Rows | None:
    """The rows of a dict of columns, as a slice of a dataset is. None for any other dict."""
    values = list(columns.values())
    if not all(
        isinstance(column, list) and column and len(column) == len(values[0]) for column in values
    ):
        return None
    rows = plain_rows(dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True))
    is_whole = any(
        isinstance(cell, list) or "\n" in str(cell) for row in rows for cell in row.values()
    )
    is_records = any(isinstance(cell, dict) for row in rows[:1] for cell in row.values())
    has_text = bool(find_fields(tuple(map(str, columns))).text)
    return rows if (is_whole or has_text) and not is_records else None


def _as_file(name: str, rows: Rows) -> File:
    file = File(Source(name, ""))
    file.values = [rows]
    return file


def _is_flat(rows: Rows) -> bool:
    return not any(isinstance(value, dict | list) for row in rows for value in row.values())


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list):
        return list(map(_plain, value))
    is_missing = isinstance(value, float) and math.isnan(value)
    return None if is_missing or type(value).__name__ in ("NAType", "NaTType") else value


def _cell(value: Any) -> str:
    return "" if value is None else str(value).strip()


def _with_own_types(dialogue: Dialogue, rows: Rows) -> Dialogue:
    """Restore the types that ids and extra fields had in the rows.

    An id that was a number must be a number again, so that it can be joined to its data frame.
    """

    def original(text: Any, row: dict[str, Any], field: str) -> Any:
        values = (row.get(key) for key in (*getattr(message_fields(row), field), *row))
        return next((value for value in values if is_scalar(value) and _cell(value) == text), text)

    sources = [rows[(unit.line or 1) - 1] for unit in dialogue.units]
    units = (
        replace(
            unit,
            id=original(unit.id, row, "id"),
            extra={k: row.get(k, v) for k, v in unit.extra.items()},
        )
        for unit, row in zip(dialogue.units, sources, strict=True)
    )
    return replace(dialogue, id=original(dialogue.id, sources[0], "dialogue"), units=tuple(units))

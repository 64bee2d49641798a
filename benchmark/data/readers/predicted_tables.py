"""A table of predictions, reduced to the answer: the gold links may stand in other columns."""

import logging
import re
from collections.abc import Sequence

from benchmark.data.readers import answer_fields
from benchmark.data.readers.messages import plain_name
from benchmark.data.readers.replies import BLANK, ROOT
from benchmark.data.readers.table_links import LINK_COLUMNS, Row
from benchmark.errors import BenchmarkError

_WORDS = {"head": {"head", "parent"}, "relation": {"relation", "rel", "label", "type"}}
#: The tables of `parse` and of a parse's data frame, whose other columns are the input's.
_OUR_LAYOUTS = (
    ("parent", "unit", "relation", "confidence"),
    ("head", "index", "relation", "confidence"),
)
_NUMBER = re.compile(r"-?[\d.,]+(e[+-]?\d+)?")

log = logging.getLogger(__name__)


def answers_only(
    columns: tuple[str, ...], rows: list[Row], file: str
) -> tuple[tuple[str, ...], list[Row]]:
    """The table with one head column and one relation column, which are the predicted ones."""
    if {f"predicted_{name}" for name in _OUR_LAYOUTS[0]} <= set(columns):
        columns, rows = _without_prefix(columns, rows)
    heads = [
        column for column in columns if _is_named(column, "head") and _holds_heads(column, rows)
    ]
    relations = [
        column
        for column in columns
        if _is_named(column, "relation") and _holds_labels(column, rows)
    ]
    # Beside a relation, a plain "type" or "label" is a property of the message.
    relations = [
        column for column in relations if plain_name(column) not in ("type", "label")
    ] or relations
    if not heads:
        return columns, rows
    head, relation = _answer_columns(columns, heads, relations, file)
    others = [column for column in (*heads, *relations) if column not in (head, relation)]
    if others:
        log.info("%s: reading the links under %r, not under %r.", file, head, others[0])
    names = {column: column for column in columns if column not in others}
    for role, column in (("head", head), ("relation", relation)):
        if column and plain_name(column) not in LINK_COLUMNS[role]:
            names[column] = "head_id" if "id" in answer_fields.words_of(column) else role
    renamed = [
        Row(
            row.line,
            {
                names.get(column, column): cell
                for column, cell in row.cells.items()
                if column not in others
            },
        )
        for row in rows
    ]
    return tuple(names.values()), renamed


def _without_prefix(columns: tuple[str, ...], rows: list[Row]) -> tuple[tuple[str, ...], list[Row]]:
    """The columns that `parse_frame` added, in place of the frame's own of those names."""
    added = {f"predicted_{name}": name for name in _OUR_LAYOUTS[0]}
    kept = (column for column in columns if plain_name(column) not in (*added.values(), "index"))
    names = {column: added.get(column, column) for column in kept}
    cells = ({new: row.cells.get(old, "") for old, new in names.items()} for row in rows)
    return tuple(names.values()), list(map(Row, (row.line for row in rows), cells))


def _answer_columns(
    columns: tuple[str, ...], heads: list[str], relations: list[str], file: str
) -> tuple[str, str | None]:
    for head, *others in _OUR_LAYOUTS:
        if {head, *others} <= set(columns) and not any(map(answer_fields.has_answer_word, heads)):
            return head, "relation"
    head = answer_fields.choose_answer(heads, file)
    relation = answer_fields.choose_answer(relations, file) if relations else None
    chosen = list(filter(None, [head, relation]))
    marked = [
        column
        for column in columns
        if answer_fields.is_named_as_answer(column) and column not in chosen
    ]
    marked += filter(answer_fields.has_answer_word, chosen)
    unmarked = [column for column in chosen if not answer_fields.has_answer_word(column)]
    if marked and unmarked:
        raise BenchmarkError(
            f"{file} has the columns {marked[0]!r} and {unmarked[0]!r}, so the latter may be a "
            "copy of the gold answer. Name the predicted columns pred_head and pred_relation."
        )
    return head, relation


def _is_named(column: str, role: str) -> bool:
    if plain_name(column) in LINK_COLUMNS[role]:
        return True
    words = set(answer_fields.words_of(column))
    is_marked = answer_fields.has_answer_word(column) or answer_fields.has_gold_word(column)
    # Unless it is marked, a name such as act_label or message_type is about something else.
    return bool(words & (_WORDS[role] if is_marked else _WORDS[role] - {"label", "type"}))


def _filled(column: str, rows: Sequence[Row]) -> list[str]:
    cells = (row.cells.get(column, "").lower() for row in rows)
    return [cell for cell in cells if cell not in (*BLANK, *ROOT)]


def _holds_heads(column: str, rows: Sequence[Row]) -> bool:
    """Whether a column holds heads, unlike parent_text or head_score, which describe them."""
    words = [word for word in answer_fields.words_of(column) if word != "id"]
    if plain_name(column) in LINK_COLUMNS["head"] or words[-1] in _WORDS["head"]:
        return True
    cells = _filled(column, rows)
    return bool(cells) and all(re.fullmatch(r"\d+([.,]0+)?", cell) for cell in cells)


def _holds_labels(column: str, rows: Sequence[Row]) -> bool:
    """Whether a column holds relation names, unlike relation_score, which holds numbers."""
    if plain_name(column).endswith(tuple(_WORDS["relation"])):
        return True
    return not all(map(_NUMBER.fullmatch, _filled(column, rows)))

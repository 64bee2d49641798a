"""Which fields divide messages into dialogues, where no field has a usual name for that."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import Any

from benchmark.data.readers import messages
from benchmark.data.readers.fields import UNDIVIDED, Named, usual_key
from benchmark.data.readers.messages import plain_name
from benchmark.data.readers.replies import as_key
from benchmark.data.readers.tally import Tally
from benchmark.errors import BenchmarkError

_NUMBER = "(id|no|nr|num|number|idx|index|key)"
_ID = re.compile(rf".+{_NUMBER}")
#: What a conversation can be a part of, from the largest to the smallest.
_WHOLES = "season|episode|scene|game|call|case|ticket|document|doc|conv"
_WHOLE = re.compile(rf"({_WHOLES}){_NUMBER}?")
#: The ids of these things may come in runs within one conversation, so they do not divide it.
_OTHER = re.compile(
    "user|author|speaker|sender|addressee|recipient|parent|reply|head|thread|channel|room|turn|"
    "label|emotion|sentiment|intent|topic|type|class|category|^act|^tag"
)

Records = Sequence[Mapping[str, Any]]
_Column = list[str]


def dividing_keys(
    records: Records, named: Named, where: str, tally: Tally, has_links: bool
) -> list[str]:
    """The keys whose values together name a message's dialogue; none if all belong to one."""
    fields = messages.message_fields(records[0])
    speakers = _column(records, fields.speaker[0]) if fields.speaker else []
    taken = {*fields.text, *fields.speaker, *fields.id, *named.values()}
    keys = tuple(key for key in records[0] if key not in taken)
    columns = dict(_repeating_columns(records, keys))
    wholes = sorted(filter(_is_whole, columns), key=_size)
    varying = {
        key: column
        for key, column in columns.items()
        if len(set(column)) > 1 and not _follows(column, speakers)
    }
    names = list(map(str, zip(*(columns[key] for key in wholes), strict=True)))
    are_ids = all(_ID.fullmatch(plain_name(key)) for key in wholes)
    if len(set(names)) > 1 and _recur(names) and (are_ids or _is_in_runs(names)):
        return wholes
    if turns := _repeated_turns(records):
        for key, column in varying.items():
            if _is_in_runs(column) or _ID.fullmatch(plain_name(key)):
                places = [(column[row], turn) for row, turn in turns.items()]
                if len(set(places)) == len(places):
                    return [key]
    ids = {key: column for key, column in varying.items() if _ID.fullmatch(plain_name(key))}
    # Heads and replies may cross such a division, and would be lost.
    if has_links or usual_key("reply_to", keys) or "reply_to" in named:
        return []
    in_runs = {_run_lengths(column): key for key, column in ids.items() if _is_in_runs(column)}
    if len(in_runs) > 1:
        raise BenchmarkError(
            f"{where}: {' and '.join(map(repr, in_runs.values()))} could each divide the messages "
            f"into dialogues. Choose with --field dialogue=NAME, or pass --field "
            f"dialogue={UNDIVIDED} for one dialogue."
        )
    for key in () if in_runs else ids:
        tally.notice(where, f"read as one dialogue. To divide it, pass --field dialogue={key}")
    return list(in_runs.values())


def _repeating_columns(records: Records, keys: tuple[str, ...]) -> Iterator[tuple[str, _Column]]:
    """Yield the columns that every message fills and whose values recur."""
    for key in keys:
        is_other = _OTHER.search(plain_name(str(key))) or key == usual_key("time", keys)
        if isinstance(key, str) and not is_other:
            column = _column(records, key)
            if _is_whole(key):  # a spreadsheet may name a scene only in its first row
                column = list(accumulate(column, lambda before, value: value or before))
            if all(column) and _recur(column):
                yield key, column


def _repeated_turns(records: Records) -> dict[int, str]:
    """Each message's turn number by its row, if numbers recur. A repeated row counts once."""
    fields = messages.message_fields(records[0])
    key = usual_key("turn", tuple(records[0])) or next(iter(fields.id), None)
    if key is None or not fields.text:
        return {}
    said = list(zip(_column(records, key), _column(records, fields.text[0]), strict=True))
    turns = {row: said[row][0] for row in range(len(said)) if not row or said[row] != said[row - 1]}
    return turns if len(set(turns.values())) < len(turns) else {}


def _column(records: Records, key: str) -> _Column:
    values = [record.get(key) for record in records]
    keys = {value: as_key(value) for value in set(filter(messages.is_scalar, values))}
    return [keys[value] if messages.is_scalar(value) else "" for value in values]


def _recur(column: _Column) -> bool:
    """Whether the column's values repeat often, unlike the ids of single messages."""
    return 3 * len(set(column)) <= 2 * len(column)


def _is_whole(key: str) -> bool:
    return bool(_WHOLE.fullmatch(plain_name(key)))


def _size(key: str) -> int:
    return _WHOLES.index(_WHOLE.sub(r"\1", plain_name(key)))


def _follows(column: _Column, speakers: _Column) -> bool:
    """Whether each value has only one speaker, as an account or a microphone does."""
    return bool(speakers) and len(set(zip(column, speakers, strict=True))) == len(set(column))


def _run_lengths(column: _Column) -> tuple[int, ...]:
    return tuple(len(list(run)) for _, run in groupby(column))


def _is_in_runs(column: _Column) -> bool:
    return len(_run_lengths(column)) == len(set(column))

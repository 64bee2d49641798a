"""Which fields divide messages into dialogues, beyond one with a usual name for that."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from benchmark.data.readers import messages
from benchmark.data.readers.answer_fields import words_of
from benchmark.data.readers.fields import UNDIVIDED, Named, usual_key
from benchmark.data.readers.messages import plain_name
from benchmark.data.readers.replies import as_key
from benchmark.data.readers.tally import Tally
from benchmark.errors import BenchmarkError

#: What a conversation can be a part of, from the largest to the smallest.
_WHOLES = "season|episode|scene|game|call|case|ticket|document|doc|conv"
_WHOLE = re.compile(rf"({_WHOLES})(id|no|nr|num|number|idx|index)?")
#: The ids of these things may come in runs within one conversation.
_OTHER = re.compile(
    "user|author|speaker|sender|addressee|recipient|turn|label|emotion|sentiment|intent|topic|"
    "type|class|category|^actid|^tag"
)
_OF_LINKS = re.compile("parent|reply|head|thread|relation")

Records = Sequence[Mapping[str, Any]]
_Column = list[str]


def dividing_keys(records: Records, named: Named, where: str, tally: Tally) -> list[str]:
    """The keys whose values together name a message's dialogue; none if all belong to one."""
    columns = _candidates(records, named)
    wholes = sorted(filter(_is_whole, columns), key=_size)
    names = [str([columns[key][row] for key in wholes]) for row in range(len(records))]
    is_plausible = _recur(names) and (all(map(_is_id, wholes)) or _is_in_runs(names))
    if len(set(names)) < 2 or not is_plausible or _links_cross(records, names, named):
        wholes, names = [], [""] * len(records)
    if key := key_of_restarts(records, names, named):
        return [*wholes, key]
    if wholes:
        return wholes
    ids = {
        key: column
        for key, column in columns.items()
        if _is_id(key)
        and not _OTHER.search(plain_name(key))
        and _may_divide(records, column, named)
    }
    in_runs = {_run_lengths(column): key for key, column in ids.items() if _is_in_runs(column)}
    if len(in_runs) > 1:
        raise BenchmarkError(
            f"{where}: {' and '.join(map(repr, in_runs.values()))} could each divide the messages "
            f"into dialogues. Choose with --field dialogue=NAME, or pass --field "
            f"dialogue={UNDIVIDED} for one dialogue."
        )
    if in_runs:
        return list(in_runs.values())
    for key in ids:
        tally.notice(where, f"read as one dialogue. To divide it, pass --field dialogue={key}")
    return []


def key_of_restarts(records: Records, names: Sequence[Any], named: Named) -> str | None:
    """If turn numbers start again within these dialogues, the key that tells their parts apart."""
    fields = messages.message_fields(records[0])
    turn_key = usual_key("turn", tuple(records[0])) or next(iter(fields.id), None)
    if turn_key is None:
        return None
    turns = list(zip(map(str, names), _column(records, turn_key), strict=True))
    # A turn may fill several rows, for its clauses or for its parents.
    starts = [row for row in range(len(turns)) if not row or turns[row] != turns[row - 1]]
    if len({turns[row] for row in starts}) == len(starts):
        return None
    for key, column in _candidates(records, named).items():
        parts = [str((name, value)) for name, value in zip(names, column, strict=True)]
        is_unique = len({(turns[row], column[row]) for row in starts}) == len(starts)
        if is_unique and (_is_in_runs(parts) or _is_id(key)) and _may_divide(records, parts, named):
            return key
    return None


def is_id_of_whole(key: str) -> bool:
    """Whether the key is a name such as doc_id or ticket_id."""
    return _is_whole(key) and _is_id(key)


def _candidates(records: Records, named: Named) -> dict[str, _Column]:
    """The columns that every message fills, whose values recur, and that have no other use."""
    fields, keys = messages.message_fields(records[0]), tuple(records[0])
    taken = {*fields.text, *fields.speaker, *fields.id, *fields.dialogue, *named.values()}
    used = [usual_key(field, keys) for field in ("time", "turn", "channel")]
    columns = {}
    for key in keys:
        if (
            isinstance(key, str)
            and key not in (*taken, *used)
            and not _OF_LINKS.search(key.lower())
        ):
            column = _column(records, key)
            if _is_whole(key):  # a spreadsheet may name a scene only in its first row
                column = _filled_down(column)
            if all(column) and _recur(column):
                columns[key] = column
    return columns


def _may_divide(records: Records, names: _Column, named: Named) -> bool:
    """Whether the names could be those of several dialogues.

    Names that each have only one speaker are those of accounts or microphones.
    """
    speaker_keys = messages.message_fields(records[0]).speaker
    voices = set(zip(names, _column(records, speaker_keys[0]), strict=True)) if speaker_keys else ()
    count = len(set(names))
    return count > 1 and len(voices) != count and not _links_cross(records, names, named)


def _links_cross(records: Records, names: _Column, named: Named) -> bool:
    """Whether a head or a reply would lead out of its dialogue."""
    keys = tuple(records[0])
    by_name = {plain_name(str(key)): key for key in keys}
    link_key = named.get("reply_to") or by_name.get("head") or by_name.get("headid")
    if not (link_key := link_key or usual_key("reply_to", keys)):
        return False
    links = zip(names, _column(records, link_key), strict=True)
    id_keys = messages.message_fields(records[0]).id
    if id_key := by_name.get("index") or next(iter(id_keys), None):
        ids = _column(records, id_key)
        anywhere, places = set(ids), set(zip(names, ids, strict=True))
        return any(head in anywhere and (name, head) not in places for name, head in links)
    sizes = Counter(names)
    return any(head.isdecimal() and int(head[:10]) > sizes[name] for name, head in links)


def _column(records: Records, key: str) -> _Column:
    values = [record.get(key) for record in records]
    keys = {value: as_key(value) for value in set(filter(messages.is_scalar, values))}
    return [keys[value] if messages.is_scalar(value) else "" for value in values]


def _filled_down(column: _Column) -> _Column:
    filled = column[:1]
    for value in column[1:]:
        filled.append(value or filled[-1])
    return filled


def _recur(column: _Column) -> bool:
    """Whether the column's values repeat often, unlike the ids of single messages."""
    return 3 * len(set(column)) <= 2 * len(column)


def _is_id(key: str) -> bool:
    words = words_of(key)
    return len(words) > 1 and words[-1] == "id"


def _is_whole(key: str) -> bool:
    return bool(_WHOLE.fullmatch(plain_name(key)))


def _size(key: str) -> int:
    return _WHOLES.index(_WHOLE.sub(r"\1", plain_name(key)))


def _run_lengths(column: _Column) -> tuple[int, ...]:
    return tuple(len(list(run)) for _, run in groupby(column))


def _is_in_runs(column: _Column) -> bool:
    return len(_run_lengths(column)) == len(set(column))

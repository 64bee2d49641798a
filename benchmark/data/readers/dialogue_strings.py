"""Datasets such as SAMSum and DialogSum, in which one string holds a whole dialogue."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from benchmark.data.readers import json_dialogues, messages, tables, timeline, transcripts
from benchmark.data.readers.fields import Named, look_up
from benchmark.data.readers.file import File
from benchmark.data.readers.lines import opens_message
from benchmark.data.readers.tally import Tally
from benchmark.data.reading import Source
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError

#: The first three can hardly hold anything else, so one message is enough there.
_KEYS = ("dialogue", "dialog", "conversation", "transcript", "chat", "text")
_IDS = ("id", "dialogueid", "dialogid", "conversationid", "fname")
_SAMPLE = 20


def fits(file: File) -> bool:
    """Whether most of the first records have a transcript, and no speaker of their own."""
    if not file.values and ":" not in file.text[:20_000]:
        return False
    try:
        sample = [one for one, _ in itertools.islice(_records(file, {}), _SAMPLE)]
    except BenchmarkError:
        return False  # the reader of tables will say what is wrong
    return 2 * sum(map(_holds_transcript, sample)) > len(sample)


def dialogues_in(file: File, named: Named, tally: Tally) -> list[Dialogue]:
    """Each unit has the line of its record, and the dialogue keeps the record's other fields."""
    dialogues = []
    for position, (record, line) in enumerate(_records(file, named)):
        where = f"{file.name}, record {position}"
        key = named.get("text") or _key(record, _KEYS)
        if not (key and isinstance(text := look_up(record, key), str)):
            raise BenchmarkError(
                f'{where} has no "dialogue" string. Add it, or name it with --field text=NAME.'
            )
        if not text.strip():
            tally.left_out["empty dialogue"] += 1
            continue
        id_key = named.get("dialogue") or named.get("id") or _key(record, _IDS)
        name = look_up(record, id_key) if id_key else None
        extra = {other: value for other, value in record.items() if other not in (key, "id")}
        found = transcripts.dialogue_in(Source(where, text), tally).units
        units = tuple(replace(unit, line=line or file.line_of(record)) for unit in found)
        dialogues.append(Dialogue(name if messages.is_scalar(name) else None, units, (), extra))
    return timeline.with_times(dialogues, {}, file.name)


def _records(file: File, named: Named) -> Iterator[tuple[Any, int | None]]:
    if file.values:
        return ((record, None) for record in json_dialogues.dialogue_records(file.values))
    names = [messages.plain_name(named["text"])] if "text" in named else _KEYS
    return ((row.cells, row.line) for row in tables.rows_under(file.source, names))


def _key(record: Any, names: tuple[str, ...]) -> str | None:
    keys = {messages.plain_name(key): key for key in record} if isinstance(record, Mapping) else {}
    return next(filter(None, map(keys.get, names)), None)


def _holds_transcript(record: Any) -> bool:
    key = _key(record, _KEYS)
    if key is None or not isinstance(record[key], str):
        return False
    own = messages.message_fields(record)
    if (
        own.speaker
        or own.text not in ((), (key,))
        or any(isinstance(v, list) and v and isinstance(v[0], dict) for v in record.values())
    ):
        return False
    lines = record[key].strip().splitlines()[:_SAMPLE]
    needed = 1 if messages.plain_name(key) in _KEYS[:3] else 2
    return bool(lines) and opens_message(lines[0]) and sum(map(opens_message, lines)) >= needed

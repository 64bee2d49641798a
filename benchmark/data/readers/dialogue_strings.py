"""Datasets with a whole dialogue in one field: a string in SAMSum, a list in DailyDialog."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeGuard

from benchmark.data.readers import json_dialogues, messages, tables, timeline, transcripts
from benchmark.data.readers.fields import Named, look_up
from benchmark.data.readers.file import File
from benchmark.data.readers.lines import opens_message
from benchmark.data.readers.options import ReadOptions
from benchmark.data.readers.tally import Tally
from benchmark.data.reading import Source
from benchmark.data.types import Dialogue, RowPlace, Unit
from benchmark.errors import BenchmarkError

#: The keys that may hold a dialogue. The first three can hardly hold anything else, so one message
#: is enough there.
_KEYS = ("dialogue", "dialog", "conversation", "transcript", "chat", "text", "utterances", "turns")
#: This mark ends each turn in DailyDialog's own files.
_END_OF_TURN = "__eou__"
_IDS = ("id", "dialogueid", "dialogid", "conversationid", "fname")
_SAMPLE = 20


def fits(file: File, named: Named | None = None) -> bool:
    """Whether most of the first records have a transcript, and no speaker of their own."""
    if not file.values and not re.search(f":|{_END_OF_TURN}", file.text[:20_000]):
        return False
    try:
        sample = [record for record, _ in itertools.islice(_records(file, {}), _SAMPLE)]
    except BenchmarkError:
        return False  # the reader of tables will say what is wrong
    if named and "speaker" in named and not all(_speakers(record, named) for record in sample):
        return False
    if named and "text" in named:
        sample = [{"text": look_up(record, named["text"])} for record in sample]
        sample = [
            {"dialog": record["text"]} if _is_turns(record["text"]) else record for record in sample
        ]
    return 2 * sum(map(_holds_transcript, sample)) > len(sample)


def has_marked_turns(file: File) -> bool:
    """Whether plain text has a dialogue on each line, with a mark after each turn."""
    first_line = file.text[:20_000].lstrip().partition("\n")[0]
    return _END_OF_TURN in first_line and not opens_message(first_line)


def dialogues_in(file: File, options: ReadOptions, tally: Tally) -> list[Dialogue]:
    """A dialogue for each record, which keeps the record's other fields.

    Each unit gets the line of its record.
    """
    dialogues, named = [], options.fields
    for position, (record, line) in enumerate(_records(file, named)):
        where = f"{file.name}, record {position}"
        key = named.get("text") or _key(record, _KEYS)
        text = look_up(record, key) if key else None
        if not (isinstance(text, str) or _is_turns(text)):
            raise BenchmarkError(
                f'{where} has no "dialogue" string. Add it, or name it with --field text=NAME.'
            )
        if not "".join(text).strip():
            tally.left_out["empty dialogue"] += 1
            continue
        id_key = named.get("dialogue") or named.get("id") or _key(record, _IDS)
        name = look_up(record, id_key) if id_key else None
        extra = {other: value for other, value in record.items() if other not in (key, "id")}
        line, row = line or file.line_of(record), RowPlace(position, position)
        found = _units(text, _speakers(record, named), where, tally)
        units = tuple(replace(unit, line=line, row=row) for unit in found)
        dialogues.append(Dialogue(name if messages.is_scalar(name) else None, units, (), extra))
    return timeline.with_times(dialogues, replace(options, fields={}), file.name, tally)


def _speakers(record: Any, named: Named) -> list[Any]:
    """The record's list of speakers beside its list of turns, or an empty list."""
    speaker_keys = messages.message_fields(record).speaker if isinstance(record, Mapping) else ()
    key = (
        named.get("speaker") or next(iter(speaker_keys), None) or _key(record, ("roles", "authors"))
    )
    speakers = look_up(record, key) if key else None
    return speakers if isinstance(speakers, list) else []


def _units(text: str | list[str], speakers: list[Any], where: str, tally: Tally) -> Sequence[Unit]:
    """The units of one record. Turns without names go to two alternating speakers."""
    if isinstance(text, str) and _END_OF_TURN in text:
        text, speakers = _marked_turns(text)
    # If each turn names one of the speakers itself, their list is only a roster.
    names = tuple(f"{speaker}:" for speaker in speakers)
    is_roster = isinstance(text, list) and all(turn.startswith(names) for turn in text)
    if isinstance(text, list) and len(speakers) == len(text) and not is_roster:
        messages.check_unit_count(len(text), where)
        turns = zip(speakers, map(str.strip, text), strict=True)
        return [
            messages.read_unit({"speaker": speaker, "text": turn}, where) for speaker, turn in turns
        ]
    if isinstance(text, str) or all(map(opens_message, text)):
        whole = text if isinstance(text, str) else "\n".join(text)
        return transcripts.dialogue_in(Source(where, whole), tally).units
    if speakers:
        tally.notice(where, "the speakers are not one for each turn, so A and B alternate")
    messages.check_unit_count(len(text), where)
    return [messages.new_unit(turn.strip(), "AB"[n % 2], where) for n, turn in enumerate(text)]


def _marked_turns(text: str) -> tuple[list[str], list[str]]:
    """The turns and their speakers. The speaker changes at each __eot__, or else at each turn."""
    runs = text.split("__eot__" if "__eot__" in text else _END_OF_TURN)
    turns = [
        (turn, "AB"[number % 2])
        for number, run in enumerate(runs)
        for turn in run.split(_END_OF_TURN)
        if turn.strip()
    ]
    return [turn for turn, _ in turns], [speaker for _, speaker in turns]


def _is_turns(value: Any) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(turn, str) for turn in value)


def _records(file: File, named: Named) -> Iterator[tuple[Any, int | None]]:
    if file.values:
        return ((record, None) for record in json_dialogues.dialogue_records(file.values))
    if has_marked_turns(file) and not tables.has_header(file.source):
        lines = enumerate(file.text.splitlines(), 1)
        return (({"dialog": line}, number) for number, line in lines if line.strip())
    names = [messages.plain_name(named["text"])] if "text" in named else _KEYS
    return ((row.cells, row.line) for row in tables.rows_under(file.source, names))


def _key(record: Any, names: tuple[str, ...]) -> str | None:
    keys = {messages.plain_name(key): key for key in record} if isinstance(record, Mapping) else {}
    return next(filter(None, map(keys.get, names)), None)


def _holds_transcript(record: Any) -> bool:
    key = _key(record, _KEYS)
    if key and _is_turns(record[key]) and (key.lower() != "text" or _speakers(record, {})):
        return bool(record[key])
    if key is None or not isinstance(record[key], str):
        return False
    if _END_OF_TURN in record[key]:
        return True
    fields = messages.message_fields(record)
    if (
        (fields.speaker and messages.plain_name(fields.speaker[0]) != "speakers")
        or fields.text not in ((), (key,))
        or any(isinstance(v, list) and v and isinstance(v[0], dict) for v in record.values())
    ):
        return False
    lines = record[key].strip().splitlines()[:_SAMPLE]
    needed = 1 if messages.plain_name(key) in _KEYS[:3] else 2
    return bool(lines) and opens_message(lines[0]) and sum(map(opens_message, lines)) >= needed

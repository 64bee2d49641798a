"""The files of Seq2Seq-DDP (Li et al. 2024): JSON Lines, with a line for each dialogue or unit."""

import re
from collections.abc import Sequence
from typing import Any

from benchmark.data.json_text import json_values
from benchmark.data.link_checks import name_dialogue
from benchmark.data.readers import Form, detect_form
from benchmark.data.readers.json_dialogues import dialogue_records
from benchmark.data.readers.messages import check_unit_count
from benchmark.data.reading import Source
from benchmark.data.types import Dialogue, Unit
from benchmark.errors import BenchmarkError
from benchmark.tasks.dialogue import link_strings

#: A dialogue that was joined from a line for each unit has the number of lines under this key.
UNIT_LINES = "unit_lines"
_TEXT, _GOLD = "dialogue", "structure"
_DATA = re.compile(r'"dialogue"\s*:\s*"\s*(\*\*\s*)?\[edu')
_UNIT_ID = re.compile(r"(?P<dialogue>.+)_(?P<unit>\d{1,6})")
_UNIT_ANSWER = re.compile(r"\s*(root\s*$|[\w -]{1,40} of \[edu\d)")


def is_data(source: Source) -> bool:
    """Whether the source is one of Seq2Seq-DDP's data files, which hold the text."""
    return bool(_DATA.search(source.text, 0, 10_000)) and detect_form(source) is Form.JSON


def dialogues_in(source: Source) -> list[Dialogue]:
    """Return the dialogues of a data file, with their gold links."""
    dialogues = []
    records = by_dialogue(dialogue_records(json_values(source)), source.name)
    for position, record in enumerate(records):
        fields = record if isinstance(record, dict) else {}
        where = f"{source.name}, {name_dialogue(position, fields.get('id'))}"
        if not (texts := link_strings.numbered_units(str(fields.get(_TEXT)))):
            raise BenchmarkError(f'{where}: its "{_TEXT}" does not begin with [edu0]. Correct it.')
        check_unit_count(len(texts), where)
        links, dropped = link_strings.read_link_string(str(fields.get(_GOLD) or ""), len(texts))
        for item in dropped:
            raise BenchmarkError(f'{where}: {item[:60]!r} in "{_GOLD}" is no link. Correct it.')
        dialogues.append(Dialogue(fields.get("id"), tuple(map(_unit, texts)), tuple(links)))
    return dialogues


def by_dialogue(records: Sequence[Any], name: str) -> Sequence[Any]:
    """Join an incremental system's lines into a record for each dialogue. Keep other records."""
    if not (keys := _unit_answers(records)):
        return records
    units: dict[str, dict[int, dict[str, Any]]] = {}
    for record in records:
        found = _UNIT_ID.fullmatch(record["id"])
        assert found is not None
        if units.setdefault(found["dialogue"], {}).setdefault(int(found["unit"]), record) != record:
            raise BenchmarkError(f"{name} has two lines with the id {record['id']!r}. Keep one.")
    return [_joined(key, lines, keys, name) for key, lines in units.items()]


def _unit_answers(records: Sequence[Any]) -> set[str]:
    """The keys that hold one unit's parents, if each id ends in a unit's number."""
    ids = (record.get("id") if isinstance(record, dict) else None for record in records)
    if not all(isinstance(record_id, str) and _UNIT_ID.fullmatch(record_id) for record_id in ids):
        return set()
    strings = [
        (key, value)
        for record in records
        for key, value in record.items()
        if isinstance(value, str) and key != _TEXT
    ]
    if any(link_strings.has_links(text) for _, text in strings):
        return set()
    return {key for key, text in strings if _UNIT_ANSWER.match(text)}


def _joined(
    key: str, lines: dict[int, dict[str, Any]], keys: set[str], name: str
) -> dict[str, Any]:
    numbers = range(max(lines) + 1)
    for number in (number for number in numbers if number not in lines):
        raise BenchmarkError(
            f"{name} has no line for unit {number} of {key!r}. Add one, even with an empty string."
        )
    record: dict[str, Any] = {"id": key, UNIT_LINES: len(lines)}
    for field in {*keys, *lines[0].keys() & {"gen_output"}}:
        # A semicolon would end the clause.
        answers = (str(lines[number].get(field) or "").replace(";", " ") for number in numbers)
        record[field] = "; ".join(
            f"[edu{number}] is {answer}" for number, answer in enumerate(answers)
        )
    if _TEXT in lines[0]:
        record[_TEXT] = " ".join(
            f"[edu{number}] {_last_unit(lines[number], number)}" for number in numbers
        )
    return record


def _last_unit(line: dict[str, Any], number: int) -> str:
    """Return a line's last unit, which follows `** [edu1]` or stands in `[edu1] [Bo: yes] is`."""
    text = str(line.get(_TEXT)).rpartition(f"[edu{number}]")[2].strip()
    return text[1:].removesuffix("] is") if text.startswith("[") and text.endswith("] is") else text


def _unit(text: str) -> Unit:
    speaker, colon, words = text.partition(":")
    return Unit(words.strip(), speaker.strip()) if colon else Unit(text)

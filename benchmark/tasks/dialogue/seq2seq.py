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

#: In a dialogue that was joined from its units' lines: how many those were.
UNIT_LINES = "unit_lines"
_TEXT, _GOLD = "dialogue", "structure"
_DATA = re.compile(r'"dialogue"\s*:\s*"\s*(\*\*\s*)?\[edu')
_UNIT_ID = re.compile(r"(?P<dialogue>.+)_(?P<unit>\d{1,6})")
_UNIT_ANSWER = re.compile(r"\s*(root\s*$|[\w -]{1,40} of \[edu\d)")


def is_data(source: Source) -> bool:
    """Whether it is one of their data files, which hold the text."""
    return bool(_DATA.search(source.text, 0, 10_000)) and detect_form(source) is Form.JSON


def dialogues_in(source: Source) -> list[Dialogue]:
    """Those of a data file, with their gold links."""
    dialogues = []
    for position, record in enumerate(
        by_dialogue(dialogue_records(json_values(source)), source.name)
    ):
        own = record if isinstance(record, dict) else {}
        where = f"{source.name}, {name_dialogue(position, own.get('id'))}"
        if not (texts := link_strings.numbered_units(str(own.get(_TEXT)))):
            raise BenchmarkError(f'{where}: its "{_TEXT}" does not begin with [edu0]. Correct it.')
        check_unit_count(len(texts), where)
        links, dropped = link_strings.read_link_string(str(own.get(_GOLD) or ""), len(texts))
        for item in dropped:
            raise BenchmarkError(f'{where}: {item[:60]!r} in "{_GOLD}" is no link. Correct it.')
        dialogues.append(Dialogue(own.get("id"), tuple(map(_unit, texts)), tuple(links)))
    return dialogues


def by_dialogue(records: Sequence[Any], name: str) -> Sequence[Any]:
    """The lines of their incremental systems, joined into one for each dialogue. Others stay."""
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
    ids = (one.get("id") if isinstance(one, dict) else None for one in records)
    if not all(isinstance(one, str) and _UNIT_ID.fullmatch(one) for one in ids):
        return set()
    strings = [
        (k, v) for one in records for k, v in one.items() if isinstance(v, str) and k != _TEXT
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
        answers = (str(lines[n].get(field) or "").replace(";", " ") for n in numbers)
        record[field] = "; ".join(f"[edu{n}] is {answer}" for n, answer in enumerate(answers))
    if _TEXT in lines[0]:
        record[_TEXT] = " ".join(f"[edu{n}] {_last_unit(lines[n], n)}" for n in numbers)
    return record


def _last_unit(line: dict[str, Any], number: int) -> str:
    """After `** [edu1]`, or in their other scheme as `[edu1] [Bo: yes] is`."""
    text = str(line.get(_TEXT)).rpartition(f"[edu{number}]")[2].strip()
    return text[1:].removesuffix("] is") if text.startswith("[") and text.endswith("] is") else text


def _unit(text: str) -> Unit:
    speaker, colon, words = text.partition(":")
    return Unit(words.strip(), speaker.strip()) if colon else Unit(text)

"""The corpus format: [{"id", "edus": [{"speaker", "text"}], "relations": [{"x", "y", "type"}]}]."""

import reprlib
from pathlib import Path
from typing import Any
from unicodedata import normalize

from benchmark.data.links import checked_link, name_dialogue
from benchmark.data.reading import read_json_values
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError

MAX_UNIT_CHARACTERS = 100_000
MAX_DIALOGUE_UNITS = 100_000


def read_dialogues(path: Path) -> list[Dialogue]:
    """Every dialogue of a corpus file, with unified relation names and nothing left out."""
    records = read_dialogue_records(path)
    if not records:
        raise BenchmarkError(f"{path} holds no dialogues. Name a file with at least one.")
    return [_dialogue(record, position, path) for position, record in enumerate(records)]


def read_dialogue_records(path: Path) -> list[Any]:
    """The entries of a JSON list, of JSON Lines, or of a list wrapped in `data.dialogues`."""
    values = read_json_values(path)
    if len(values) > 1:
        return values
    content = values[0]
    for wrapper in ("data", "dialogues"):
        if isinstance(content, dict) and not {"edus", "relations"} & content.keys():
            content = content.get(wrapper, content)
    return content if isinstance(content, list) else [content]


def list_field(record: Any, key: str, where: str) -> list[Any]:
    """`record[key]`, which must be a list."""
    if not isinstance(record, dict):
        raise BenchmarkError(
            f'{where}: found {reprlib.repr(record)}. Each dialogue is an object with "{key}".'
        )
    if key not in record:
        raise BenchmarkError(
            f'{where}: "{key}" is missing; the keys are {reprlib.repr(list(record))}. '
            f'Add "{key}" as a list.'
        )
    value = record[key]
    if not isinstance(value, list):
        raise BenchmarkError(f'{where}: "{key}" is {reprlib.repr(value)}. Make it a list.')
    return value


def read_links(record: Any, unit_count: int, where: str) -> list[Link]:
    """The checked links under a record's "relations"."""
    links = []
    for position, entry in enumerate(list_field(record, "relations", where)):
        place = f"{where}, link {position}"
        if not isinstance(entry, dict) or not {"x", "y", "type"} <= entry.keys():
            raise BenchmarkError(
                f"{place}: found {reprlib.repr(entry)}. "
                'Write {"x": HEAD, "y": DEPENDENT, "type": RELATION}; the type may be null.'
            )
        link = Link(entry["x"], entry["y"], entry["type"], entry.get("confidence"))
        links.append(checked_link(link, unit_count, place))
    return links


def _dialogue(record: Any, position: int, path: Path) -> Dialogue:
    dialogue_id = record.get("id") if isinstance(record, dict) else None
    where = f"{path}, {name_dialogue(position, dialogue_id)}"
    entries = list_field(record, "edus", where)
    if len(entries) > MAX_DIALOGUE_UNITS:
        raise BenchmarkError(
            f"{where}: {len(entries):,} units is over the limit of {MAX_DIALOGUE_UNITS:,}. "
            "Split the dialogue."
        )
    units = tuple(_unit(entry, f"{where}, unit {index}") for index, entry in enumerate(entries))
    links = [] if record.get("relations") is None else read_links(record, len(units), where)
    return Dialogue(dialogue_id, units, tuple(links), _others(record, "id", "edus", "relations"))


def _unit(entry: Any, where: str) -> Unit:
    if not isinstance(entry, dict) or not _is_scalar(entry.get("text")):
        raise BenchmarkError(
            f'{where}: found {reprlib.repr(entry)}. Write {{"speaker": NAME, "text": TEXT}}.'
        )
    text, speaker = normalize("NFC", str(entry["text"])), entry.get("speaker")
    if speaker is not None and not _is_scalar(speaker):
        raise BenchmarkError(f"{where}: the speaker is {reprlib.repr(speaker)}. Give a name.")
    if len(text) > MAX_UNIT_CHARACTERS:
        raise BenchmarkError(
            f"{where}: {len(text):,} characters is over the limit of {MAX_UNIT_CHARACTERS:,}. "
            "Split the unit."
        )
    name = "" if speaker is None else normalize("NFC", str(speaker).strip())
    return Unit(text, name, entry.get("id"), _others(entry, "id", "speaker", "text"))


def _is_scalar(value: Any) -> bool:
    return isinstance(value, (str, int, float)) and not isinstance(value, bool)


def _others(record: dict[str, Any], *known: str) -> dict[str, Any]:
    return {key: value for key, value in record.items() if key not in known}

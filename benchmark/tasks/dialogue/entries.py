"""Another system's output as entries: each an answer, with what it says about its dialogue."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from benchmark.data.json_text import without_code_fence
from benchmark.data.readers import Form, detect_form, json_dialogues
from benchmark.data.readers.messages import plain_name
from benchmark.data.reading import Source
from benchmark.data.types import Dialogue, Unit
from benchmark.errors import BenchmarkError
from benchmark.tasks.dialogue import link_strings, predictions, seq2seq

#: Beside one of these keys, other link strings are the gold answer or a part of the prompt.
_OUTPUT_KEY = re.compile(
    "(gen|model|raw)?(output|pred|predict|predicted|prediction|generated|generation|response"
    "|completion)s?(text|links|structure)?"
)
_TEXT_KEYS = ("dialogue", "text")
_ID_KEYS = ("id", "dialogueid", "dialogid", "conversationid")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """One answer: a link string, a record in our format, or what a program gave."""

    answer: Any
    id: Any = None
    fingerprint: Any = None
    units: Sequence[Unit] = ()
    #: None if `units` may be something else than the dialogue's EDUs, such as a prompt.
    unit_count: int | None = None
    #: Our format may have any text, such as a translation, as long as it keeps the gold order.
    is_ours: bool = False
    #: A null in place of a link string, as a failed call to a model leaves it.
    is_null: bool = False


def entries_in(source: Source, gold: Sequence[Dialogue]) -> list[Entry]:
    """Those of a file."""
    text = without_code_fence(source.text)
    is_lines = link_strings.begins_with_link(text) or detect_form(source) is Form.TRANSCRIPT
    if is_lines and not re.match(r"\s*\[\s*null\b", text):
        if not link_strings.has_links(text):
            raise BenchmarkError(
                f"{source.name} has no links. Give JSON, or a line for each dialogue with links "
                "such as QAP(0,1), or such as [edu1] is Comment of [edu0]."
            )
        lines = re.split(r"\r\n?|\n", text)
        return list(map(Entry, _answer_lines(lines if text == source.text else lines[1:], gold)))
    return as_entries(predictions.records_in(source), source.name, is_file=True)


def as_entries(records: Sequence[Any], name: str, is_file: bool = False) -> list[Entry]:
    """Those of a JSON list, or of a list that a program made."""
    records = seq2seq.by_dialogue(records, name)
    key = _link_key([record for record in records if isinstance(record, dict)], name)
    has_strings = bool(key) or any(isinstance(record, str) for record in records)
    entries = []
    for position, record in enumerate(records):
        if isinstance(record, Dialogue):
            entry = Entry(record.links, record.id, None, record.units, len(record.units))
        elif isinstance(record, dict):
            entry = _from_record(record, key, f"{name}, entry {position}")
        elif isinstance(record, str) or (has_strings and record is None):
            entry = Entry(record, is_null=record is None)
        else:
            entry = Entry(record, is_ours=is_file)
        entries.append(entry)
    return entries


def _answer_lines(lines: list[str], gold: Sequence[Dialogue]) -> list[str]:
    """A blank line is an answer without links, unless the count shows that it is only space."""
    filled = [line for line in lines if line.strip()]
    if len(filled) >= len(gold):
        return filled
    # The last line break ends an answer. Taken for one more, it would hide that one is missing.
    if not lines[-1] and (len(lines) != len(gold) or gold[-1].links):
        lines.pop()
    while len(lines) > len(gold) and not lines[-1].strip():
        lines.pop()
    return lines


def _link_key(records: list[dict[str, Any]], name: str) -> str | None:
    """The key of the link strings; None for our own format."""
    if any(isinstance(one.get("relations"), list) and one["relations"] for one in records):
        return None
    strings = [(k, v) for one in records for k, v in one.items() if isinstance(v, str)]
    keys = {k for k, v in strings if k not in _TEXT_KEYS and link_strings.has_links(v)}
    if not keys and all("relations" in one for one in records):
        return None
    # An output counts even if it has no link, or the gold answer beside it would be scored.
    outputs = {k for one in records for k in one if _OUTPUT_KEY.fullmatch(plain_name(str(k)))}
    outputs &= {k for one in records for k, v in one.items() if isinstance(v, str | None)}
    chosen = sorted(outputs & keys or outputs or keys or {"structure"} & dict(strings).keys())
    if len(chosen) > 1:
        raise BenchmarkError(
            f"{name} has link strings under both {chosen[0]!r} and {chosen[1]!r}. Keep only the "
            'predicted ones, or make theirs the only key with a name like "prediction".'
        )
    if others := sorted(keys - set(chosen)):
        log.info("%s: reading the links under %r, not under %r.", name, chosen[0], others[0])
    return chosen[0] if chosen else None


def _from_record(record: dict[str, Any], key: str | None, where: str) -> Entry:
    if key and not (key in record and isinstance(record[key], str | None)):
        raise BenchmarkError(
            f"{where}: it has no link string under {key!r}, as other entries do. Add one, or null."
        )
    answer = record[key] if key else record
    units, count = _units({other: value for other, value in record.items() if other != key})
    ids = (value for other, value in record.items() if plain_name(str(other)) in _ID_KEYS)
    named = record.get("id", next(ids, None)), record.get("fingerprint")
    count = count or record.get(seq2seq.UNIT_LINES)
    return Entry(answer, *named, units, count, is_ours=not key, is_null=answer is None)


def _units(record: dict[str, Any]) -> tuple[Sequence[Unit], int | None]:
    """The text that a record carries, and its number of EDUs if it shows that."""
    edus = record.get("edus")
    if isinstance(edus, list) and edus:
        if all(isinstance(one, (str, Unit)) for one in edus):
            return [Unit(one) if isinstance(one, str) else one for one in edus], len(edus)
        return _messages(record), len(edus)
    for value in record.values():
        if isinstance(value, str) and (texts := link_strings.numbered_units(value)):
            return list(map(Unit, texts)), len(texts)
    whole = [Unit(record[key]) for key in _TEXT_KEYS if isinstance(record.get(key), str)]
    return _messages(record) or whole[:1], None


def _messages(record: dict[str, Any]) -> Sequence[Unit]:
    try:
        return json_dialogues.dialogues_in([[{**record, "relations": None}]], "")[0].units
    except BenchmarkError:
        return ()  # predictions need no text

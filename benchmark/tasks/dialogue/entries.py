"""Reads another system's output as entries: answers, with what identifies their dialogues."""

import copy
import json
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmark.data import readers
from benchmark.data.json_text import json_values, without_code_fence
from benchmark.data.matching import in_gold_order
from benchmark.data.readers import Form, ReadOptions, answer_fields, json_dialogues
from benchmark.data.readers.fields import Named, has_field
from benchmark.data.reading import Source, name_of
from benchmark.data.types import Dialogue, Unit
from benchmark.errors import BenchmarkError
from benchmark.tasks.dialogue import link_strings, llamipa, seq2seq

_TEXT_KEYS = ("dialogue", "text")
_RELATIONS = "relations"
_PROMPT_ROLES = {"system", "user", "assistant"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """One answer: a link string, a record in our format, or what a program gave."""

    answer: Any
    id: Any = None
    fingerprint: Any = None
    units: Sequence[Unit] = ()
    #: None if `units` may be something other than the dialogue's EDUs, such as a prompt.
    unit_count: int | None = None
    #: Whether `answer` is a record with a list under "relations", whose links are yet unchecked.
    is_record: bool = False
    #: Whether the answer was null, as it is after a failed call to a model.
    is_null: bool = False


def entries_in(path: Path, gold: Sequence[Dialogue], options: ReadOptions) -> list[Entry]:
    """Return a file's entries. Without link strings or JSON records, it is read like gold data."""
    source = readers.as_text(path, options)
    if source and (records := _records_in(source, gold)) is not None:
        return as_entries(records, source.name, options.fields, is_file=True)
    dialogues = readers.read_predicted(source or path, options)
    return as_entries(in_gold_order(dialogues, gold), name_of(path))


def as_entries(
    records: Sequence[Any], name: str, named: Named | None = None, is_file: bool = False
) -> list[Entry]:
    """Return the entries of a JSON list, or of a list that a program made."""
    records = seq2seq.by_dialogue(records, name)
    key = _answer_key([record for record in records if isinstance(record, dict)], name)
    has_strings = key != _RELATIONS or any(isinstance(record, str) for record in records)
    entries = []
    for position, record in enumerate(records):
        if isinstance(record, Dialogue):
            entry = Entry(record.links, record.id, None, record.units, len(record.units))
        elif isinstance(record, dict):
            entry = _from_record(record, key, named or {}, f"{name}, entry {position}")
        elif isinstance(record, str) or (has_strings and record is None):
            entry = Entry(record, is_null=record is None)
        elif is_file and _is_triples(record):
            entry = Entry(json.dumps(record, ensure_ascii=False)[1:-1])
        else:
            entry = Entry(record, is_record=is_file)
        entries.append(entry)
    return entries


def _records_in(source: Source, gold: Sequence[Dialogue]) -> list[Any] | None:
    """A link string or a JSON value for each dialogue; None for a file that has neither."""
    text, form = without_code_fence(source.text), readers.detect_form(source)
    is_json = form is Form.JSON or re.match(r"\s*\[\s*null\b", text)
    if not is_json and llamipa.is_raw_output(text):
        return llamipa.dialogue_records(text)
    is_prose = form is Form.TRANSCRIPT and not is_json
    if link_strings.begins_with_link(text) or (is_prose and link_strings.has_links(text)):
        lines = re.split(r"\r\n?|\n", text)
        return _answer_lines(lines if text == source.text else lines[1:], gold)
    if is_json and not readers.is_export(source):
        return json_dialogues.dialogue_records(json_values(source))
    return None


def _answer_lines(lines: list[str], gold: Sequence[Dialogue]) -> list[str]:
    """Return a line for each answer. Blank lines are empty answers only if lines are too few."""
    filled = [line for line in lines if line.strip()]
    if len(filled) >= len(gold):
        return filled
    # The last line break ends an answer. Counted as another, it would hide a missing answer.
    if not lines[-1] and (len(lines) != len(gold) or gold[-1].links):
        lines.pop()
    while len(lines) > len(gold) and not lines[-1].strip():
        lines.pop()
    return lines


def _answer_key(records: list[dict[str, Any]], name: str) -> str:
    """The key of the predicted links. Other keys may hold the gold ones, or a prompt's examples."""
    fields = [(str(key), value) for record in records for key, value in record.items()]
    _refuse_heads_in_messages(fields, name)
    linked = {key for key, value in fields if key not in _TEXT_KEYS and _holds_links(value)}
    # An output field counts even without links. Otherwise the gold answer would be scored.
    outputs = {
        key
        for key, value in fields
        if answer_fields.is_named_as_answer(key) and isinstance(value, str | list | None)
    }
    if not outputs and linked == {_RELATIONS}:
        outputs = {key for key, value in fields if _may_be_unreadable_answer(key, value)}
    if any(key == _RELATIONS and _has_confidence(value) for key, value in fields):
        outputs = set()  # gold links have no confidence, and `parse` copies its input's fields
    candidates = set(filter(answer_fields.has_answer_word, linked)) or outputs or set(linked)
    if all(map(answer_fields.has_gold_word, candidates)):
        candidates |= {key for key, _ in fields if key in (_RELATIONS, "structure")}
    key = answer_fields.choose_answer(candidates, name) if candidates else _RELATIONS
    if others := sorted(linked - {key}):
        log.info("%s: reading the links under %r, not under %r.", name, key, others[0])
    return key


def _may_be_unreadable_answer(key: str, value: Any) -> bool:
    """Whether a field with a vaguer name holds pairs of numbers, in a notation that we lack."""
    is_named = {"answer", "result", "llm", "gpt"} & set(answer_fields.words_of(key))
    return bool(is_named and isinstance(value, str) and re.search(r"\d\D{1,12}\d", value))


def _refuse_heads_in_messages(fields: list[tuple[str, Any]], name: str) -> None:
    firsts = (value[0] for _, value in fields if isinstance(value, list) and value)
    for key in {str(key) for first in firsts if isinstance(first, dict) for key in first}:
        is_head = {"head", "parent"} & set(answer_fields.words_of(key))
        if is_head and answer_fields.has_answer_word(key):
            raise BenchmarkError(
                f"{name} has {key!r} in its messages, which only a table's reader takes for links. "
                'Put the predicted links, and no others, under "relations", or save it as CSV.'
            )


def _holds_links(value: Any) -> bool:
    if isinstance(value, str):
        return link_strings.has_links(value)
    first = value[0] if isinstance(value, list) and value else None
    return _is_triples(value) or (isinstance(first, dict) and {"x", "y"} <= first.keys())


def _is_triples(value: Any) -> bool:
    """Whether the value is a list of triples, as in [[0, 1, "Comment"]]."""
    is_list = isinstance(value, list) and bool(value)
    return is_list and all(isinstance(link, list) and len(link) == 3 for link in value)


def _has_confidence(links: Any) -> bool:
    links = links if isinstance(links, list) else []
    return any(isinstance(link, dict) and link.get("confidence") is not None for link in links)


def _from_record(record: dict[str, Any], key: str, named: Named, where: str) -> Entry:
    answer = record.get(key)
    if key != _RELATIONS and not (key in record and isinstance(answer, str | list | None)):
        raise BenchmarkError(
            f"{where}: it has no link string under {key!r}, as other entries do. Add one, or null."
        )
    others = {other: value for other, value in record.items() if other not in (key, _RELATIONS)}
    units, count = _units(others, named)
    named = {field: name for field, name in named.items() if has_field(record, name)}
    # Under "dialogue", a link string's record has the text, and not an id.
    without_text = {other: value for other, value in others.items() if not _is_text(other, value)}
    entry = Entry(
        json.dumps(answer, ensure_ascii=False)[1:-1] if _is_triples(answer) else answer,
        json_dialogues.dialogue_id(without_text, named),
        record.get("fingerprint"),
        units,
        count or record.get(seq2seq.UNIT_LINES),
    )
    if isinstance(entry.answer, str):
        return entry
    if key == _RELATIONS:
        return replace(entry, answer=record, is_record=True)
    return replace(entry, answer={_RELATIONS: answer}, is_record=True, is_null=answer is None)


def _is_text(key: str, value: Any) -> bool:
    return key in _TEXT_KEYS and isinstance(value, str) and len(value.split()) > 1


def _units(record: dict[str, Any], named: Named) -> tuple[Sequence[Unit], int | None]:
    """Return a record's units, and its number of EDUs if the record shows that."""
    edus = record.get("edus")
    if isinstance(edus, list) and edus:
        if all(isinstance(edu, (str, Unit)) for edu in edus):
            return [Unit(edu) if isinstance(edu, str) else edu for edu in edus], len(edus)
        return _messages(record, named), len(edus)
    for value in record.values():
        if isinstance(value, str) and (texts := link_strings.numbered_units(value)):
            return list(map(Unit, texts)), len(texts)
    if messages := _messages(record, named):
        is_prompt = len(messages) == 1 or {unit.speaker for unit in messages} <= _PROMPT_ROLES
        return messages, None if is_prompt else len(messages)
    return [Unit(record[key]) for key in _TEXT_KEYS if isinstance(record.get(key), str)][:1], None


def _messages(record: dict[str, Any], named: Named) -> Sequence[Unit]:
    """Return the record's messages, if it has any. Try the gold's field names, then ours."""
    for fields in (named, {}) if named else ({},):
        with suppress(BenchmarkError):
            # The reader renames fields in place.
            record_copy = copy.deepcopy(record) if fields else dict(record)
            values: list[Any] = [[record_copy | {_RELATIONS: []}]]
            return json_dialogues.dialogues_in(values, "", ReadOptions(fields=fields))[0].units
    return ()

"""The predictions format: the corpus format without its text, in the gold file's order."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from benchmark.data.links import checked_answer, name_dialogue
from benchmark.data.readers import Form, detect_form, dialogues_in
from benchmark.data.readers.json_dialogues import dialogue_records, read_links
from benchmark.data.reading import json_values, read_source
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json

FORMAT_VERSION = 1


def fingerprint(dialogue: Dialogue) -> str:
    """Identifies a dialogue by its texts without giving them away."""
    texts = [unicodedata.normalize("NFC", unit.text).strip() for unit in dialogue.units]
    return digest_json(texts)[:16]


def format_predictions(dialogues: Sequence[Dialogue], answers: Sequence[Sequence[Link]]) -> str:
    """A JSON list with one dialogue a line."""
    return _one_a_line(
        {"fingerprint": fingerprint(dialogue), "relations": list(map(_link_entry, links))}
        for dialogue, links in zip(dialogues, answers, strict=True)
    )


def format_dialogues(dialogues: Sequence[Dialogue]) -> str:
    """A corpus file that becomes a predictions file once its "relations" are filled in."""
    return _one_a_line(
        {
            "id": dialogue.id,
            "fingerprint": fingerprint(dialogue),
            "edus": [{"speaker": unit.speaker, "text": unit.text} for unit in dialogue.units],
            "relations": list(map(_link_entry, dialogue.links)),
        }
        for dialogue in dialogues
    )


def read_predictions(path: Path, gold: Sequence[Dialogue]) -> list[list[Link]]:
    """The links of a predictions file, checked against the dialogues that they answer."""
    source = read_source(path)
    if detect_form(source) is Form.TABLE:
        records = [
            {"edus": list(one.units), "relations": list(map(_link_entry, one.links))}
            for one in dialogues_in(source)
        ]
        if not any(record["relations"] for record in records):
            raise BenchmarkError(f"{path} has no links. Add the columns head and relation.")
    else:
        records = dialogue_records(json_values(source))
    check_answer_count(len(records), gold, str(path))
    answers = []
    for position, (record, dialogue) in enumerate(zip(records, gold, strict=True)):
        where = f"{path}, {name_dialogue(position, dialogue.id)}"
        if isinstance(record, dict):
            _check_same_dialogue(record, dialogue, where)
        links = read_links(record, len(dialogue.units), where)
        answers.append(checked_answer(links, dialogue, where))
    return answers


def check_answer_count(count: int, gold: Sequence[Dialogue], source: str) -> None:
    """Name the first dialogue that is missing, or the first answer too many."""
    if count == len(gold):
        return
    if count < len(gold):
        first = f"{name_dialogue(count, gold[count].id)} is the first without an answer"
    else:
        first = f"dialogue {len(gold)} is the first too many"
    raise BenchmarkError(
        f"{source} has answers for {count} dialogues, but the gold data has {len(gold)}: {first}. "
        "Give one answer per dialogue, in the same order, even if it has no links."
    )


def _check_same_dialogue(record: dict[str, Any], dialogue: Dialogue, where: str) -> None:
    advice = "Check that these predictions are for this corpus and split, and in its order."
    if record.get("fingerprint") not in (None, fingerprint(dialogue)):
        raise BenchmarkError(f"{where}: the fingerprint is another dialogue's. {advice}")
    units = record.get("edus")
    if isinstance(units, list) and units and len(units) != len(dialogue.units):
        raise BenchmarkError(
            f"{where}: it has {len(units)} units, and the gold one {len(dialogue.units)}. {advice}"
        )


def _one_a_line(entries: Iterable[dict[str, Any]]) -> str:
    lines = [json.dumps(entry, separators=(",", ":")) for entry in entries]
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _link_entry(link: Link) -> dict[str, Any]:
    entry: dict[str, Any] = {"x": link.head, "y": link.dependent, "type": link.relation}
    if link.confidence is not None:
        entry["confidence"] = round(link.confidence, 4)
    return entry

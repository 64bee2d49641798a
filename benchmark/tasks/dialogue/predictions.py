"""The predictions format: the corpus format without its text, in the gold file's order."""

import json
import reprlib
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmark.data.link_checks import checked_link, name_dialogue
from benchmark.data.readers.json_dialogues import read_links
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError
from benchmark.files import digest_json

FORMAT_VERSION = 1


def fingerprint(example: Dialogue) -> str:
    """Return a digest that identifies a dialogue by its texts without giving them away."""
    texts = [unicodedata.normalize("NFC", unit.text).strip() for unit in example.units]
    return digest_json(texts)[:16]


def format_predictions(examples: Sequence[Dialogue], answers: Sequence[Sequence[Link]]) -> str:
    """Return the predictions as a JSON list with one dialogue on each line."""
    return _one_a_line(
        {"fingerprint": fingerprint(dialogue), "relations": list(map(_link_entry, links))}
        for dialogue, links in zip(examples, answers, strict=True)
    )


def format_dialogues(examples: Sequence[Dialogue]) -> str:
    """A corpus file that becomes a predictions file once its "relations" are filled in."""
    return _one_a_line(
        {
            "id": dialogue.id,
            "fingerprint": fingerprint(dialogue),
            "edus": [{"speaker": unit.speaker, "text": unit.text} for unit in dialogue.units],
            "relations": list(map(_link_entry, dialogue.links)),
        }
        for dialogue in examples
    )


def check_answer(example: Dialogue, answer: Any) -> list[Link]:
    """Check one dialogue's links. Any graph is valid, but a unit cannot respond to itself."""
    if not isinstance(answer, (list, tuple, set, frozenset)):
        raise BenchmarkError(f"got {reprlib.repr(answer)}. Give a list of links.")
    checked = []
    for position, link in enumerate(answer):
        place = f"link {position}"
        if not isinstance(link, Link):
            raise BenchmarkError(
                f"{place}: got {reprlib.repr(link)}. Give a Link(head, dependent, relation)."
            )
        link = checked_link(link, len(example.units), place)
        if link.head == link.dependent:
            raise BenchmarkError(
                f"{place}: unit {link.head} is linked to itself. "
                "For a unit without a parent, give no link."
            )
        checked.append(link)
    return sorted(checked, key=lambda link: (link.dependent, link.head, link.relation or ""))


def links_in(records: list[Any], gold: Sequence[Dialogue], path: Path) -> Iterator[list[Link]]:
    """The links of a stored file's entries, checked against the dialogues that they answer."""
    for position, (record, dialogue) in enumerate(zip(records, gold, strict=True)):
        where = f"{path}, {name_dialogue(position, dialogue.id)}"
        if isinstance(record, dict):
            units = record.get("edus")
            unit_count = len(units) if isinstance(units, list) else None
            check_same_dialogue(record.get("fingerprint"), unit_count, dialogue, where)
        yield read_links(record, len(dialogue.units), where)


def check_same_dialogue(mark: Any, unit_count: int | None, dialogue: Dialogue, where: str) -> None:
    """Refuse an entry whose fingerprint or number of units, if it has them, is not the gold's."""
    advice = "Check that these predictions are for this corpus and split."
    if mark is not None and mark != fingerprint(dialogue):
        raise BenchmarkError(f"{where}: the fingerprint is another dialogue's. {advice}")
    if unit_count and unit_count != len(dialogue.units):
        raise BenchmarkError(
            f"{where}: it has {unit_count} units, and the gold one {len(dialogue.units)}. {advice}"
        )


def _one_a_line(entries: Iterable[dict[str, Any]]) -> str:
    lines = [json.dumps(entry, separators=(",", ":")) for entry in entries]
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _link_entry(link: Link) -> dict[str, Any]:
    entry: dict[str, Any] = {"x": link.head, "y": link.dependent, "type": link.relation}
    if link.confidence is not None:
        entry["confidence"] = round(link.confidence, 4)
    if link.known:
        entry["known"] = True
    return entry

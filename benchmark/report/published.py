"""Other people's published scores, in a table of their own."""

import csv
from collections.abc import Sequence
from pathlib import Path

from benchmark.harness.records import Record
from benchmark.report.text import escape, table

_SET_UP = """\
These numbers are as the sources report them. They were not measured here, and cannot be ranked
with the tables above, because their set-up differs:

- The papers train on Molweni's 9,000 dialogues, and on their own splits of STAC's training file.
  Ours hold out four STAC games as dev, and a profile may cap the training data.
- The strongest use BERT, RoBERTa-base or a large language model. Ours use the profile's encoder.
- Several of the released systems choose their checkpoint on the test set or, across domains, on
  the target's dev set. Ours choose on the source corpus's dev split alone.
- Chi and Rudnicky's own rows use the rooted convention. Other systems' code scores differently:
  some of it rewrites the gold graph or leaves out long dialogues.

Each cell is UAS / LAS; each column is training corpus → test corpus."""


def published_section(records: Sequence[Record]) -> str:
    """The published rows, if any of the records is for one of their tasks and corpora."""
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as file:
        entries = list(csv.DictReader(file, delimiter="\t"))
    measured = {(record.task, record.test) for record in records if record.split == "test"}
    if not any((entry["task"], entry["test"]) in measured for entry in entries):
        return ""
    cells = sorted({(e["train"], e["test"]) for e in entries}, key=lambda c: (c[0] != c[1], c))
    systems: dict[tuple[str, str], dict[tuple[str, str], list[str]]] = {}
    for entry in entries:
        scores = systems.setdefault((entry["system"], entry["source"]), {})
        scores.setdefault((entry["train"], entry["test"]), []).append(entry["value"])
    lines = [
        [escape(system), escape(source), *(" / ".join(scores.get(cell, [])) for cell in cells)]
        for (system, source), scores in systems.items()
    ]
    headers = ["System", "Source", *(f"{train} → {test}" for train, test in cells)]
    parts = ["## Published results", _SET_UP, table(headers, lines, text_columns=2)]
    return "\n\n".join(filter(None, [*parts, _floor_remark(entries, records)]))


def _floor_remark(entries: list[dict[str, str]], records: Sequence[Record]) -> str:
    floors = {
        record.test: round(record.scores["rooted_uas"], 1)
        for record in records
        if record.parser == "previous" and record.scores and record.split == "test"
        if "test" not in record.profile.caps and any(e["test"] == record.test for e in entries)
    }
    if not floors:
        return ""
    across = [e for e in entries if e["metric"] == "uas" and e["train"] != e["test"]]
    above = sum(float(e["value"]) > floors[e["test"]] for e in across if e["test"] in floors)
    scores = " and ".join(f"{score} on {corpus}" for corpus, score in sorted(floors.items()))
    return (
        f"For scale, linking each unit to the previous one has a rooted UAS of {scores}, measured "
        f"here. Published cross-domain scores above that floor: {above or 'none'}."
    )

"""Other people's published scores, in tables of their own."""

import csv
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmark.harness.records import Record
from benchmark.report.text import escape, table
from benchmark.tasks import DEFAULT_TASK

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

OFFICIAL_TITLE = "Official 2021 results, as published"
OFFICIAL_SET_UP = """\
They are from the shared task's overview (Zeldes et al. 2021), and their means are computed from
it. They were not measured here, and are not ranked with ours: those systems used larger encoders,
often one per language, and sentence splitters and parsers for plain input. The 2021 scorer also
counts the header of a .rels file as a right answer, which adds less than 0.3 to an accuracy."""


def official_corpora(task: str) -> list[str]:
    """Those that the shared task of 2021 had for it."""
    return sorted({entry["test"] for entry in _entries(task)})


def official_table(task: str, corpora: Sequence[str] = ()) -> str:
    """Over those corpora, if the shared task had them all; by default over all of its own."""
    systems: dict[str, dict[str, float]] = {}
    for entry in _entries(task):
        systems.setdefault(entry["system"], {})[entry["test"]] = float(entry["value"])
    known = official_corpora(task)
    if not systems or not set(corpora) <= set(known):
        return ""
    columns = corpora or known
    rows = {name: [scores[corpus] for corpus in columns] for name, scores in systems.items()}
    lines = [
        [name, *(f"{score:.1f}" for score in (fmean(scores), *scores))]
        for name, scores in sorted(rows.items(), key=lambda row: -fmean(row[1]))
    ]
    scope = "on the same corpora" if corpora else "on the shared task's own corpora"
    return f"*{OFFICIAL_TITLE}, {scope}:*\n\n{table(['System', 'Mean', *columns], lines)}"


def published_section(records: Sequence[Record]) -> str:
    """The published dialogue parsers, if any of the records is for one of their corpora."""
    entries = _entries(DEFAULT_TASK)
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


def _entries(task: str) -> list[dict[str, str]]:
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as file:
        return [entry for entry in csv.DictReader(file, delimiter="\t") if entry["task"] == task]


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

"""Other people's published scores, in tables of their own."""

import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

from benchmark.harness.records import Record
from benchmark.report.rendering import render
from benchmark.report.table import Cell, Table
from benchmark.tasks import DEFAULT_TASK

#: The row of Chi and Rudnicky's Table 2 that each of our parsers re-implements, in its order.
PAPER_SYSTEMS = {
    "maxent-mst": "MST (Afantenos et al. 2015)",
    "ilp": "ILP (Perret et al. 2016)",
    "deep-sequential": "Deep Sequential (Shi and Huang 2019)",
    "multiple-choice": "Hierarchical (Liu and Chen 2021)",
    "self-aware": "Structure Self-Aware (Wang et al. 2021)",
    "structured": "Structured (Chi and Rudnicky 2022)",
}
#: The profile that has that table's set-up, and the parser that the paper proposes.
PAPER_PROFILE, PAPER_PARSER = "paper", "structured"
#: Why a system's figures are not like for like with ours. Each begins with its mark.
FOOTNOTES = {
    PAPER_SYSTEMS[PAPER_PARSER]: (
        "¹ Not like for like: the released code chooses its epoch on STAC's test file, and across "
        "domains on the target's dev file. It also trains on the 109 dialogues that we hold out. "
        "A rerun by Li et al. (2024) got 73.0 / 58.1 on STAC and 81.0 / 58.6 on Molweni."
    ),
    "Llamipa (Llama 3)": (
        "² Not like for like: its scorer leaves out root, backward and long links, and weights "
        "each label's F1 by its support."
    ),
    "Seq2Seq-DDP, focus (T0-3B)": (
        "³ Not like for like: it counts one root link for each dialogue, and its STAC test set "
        "lacks the two dialogues of one unit."
    ),
}

OFFICIAL_TITLE = "Official 2021 results, as published"
OFFICIAL_SET_UP = """\
They are from the shared task's overview (Zeldes et al. 2021), and their means are computed from
it. They were not measured here, and are not ranked with ours: those systems used larger encoders,
often one per language, and sentence splitters and parsers for plain input. The 2021 scorer also
counts the header of a .rels file as a right answer, which adds less than 0.3 to an accuracy."""


def paper_scores(parser: str, train: str, test: str) -> dict[str, float]:
    """What the paper's table gives for the system that the parser re-implements, if anything."""
    wanted = (PAPER_SYSTEMS.get(parser), train, test)
    return {
        entry["metric"]: float(entry["value"])
        for entry in _entries(DEFAULT_TASK)
        if (entry["system"], entry["train"], entry["test"]) == wanted
    }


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
    return (
        f"*{OFFICIAL_TITLE}, {scope}:*\n\n{Table(['System', 'Mean', *columns], lines).markdown()}"
    )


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
        [Cell(system, after=FOOTNOTES.get(system, "")[:1]), Cell(source)]
        + [Cell(" / ".join(scores.get(cell, []))) for cell in cells]
        for (system, source), scores in systems.items()
    ]
    headers = ["System", "Source", *(f"{train} → {test}" for train, test in cells)]
    table = Table(headers, lines, text_columns=2, footnotes=list(FOOTNOTES.values()))
    return render("published.md", table=table, floor=_floor_remark(entries, records))


@cache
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

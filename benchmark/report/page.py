"""The leaderboard as one Markdown page. The same records always give the same text."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from benchmark.data.catalogue import JOIN
from benchmark.harness.records import Record
from benchmark.report import tables
from benchmark.report.ablations import ablations
from benchmark.report.published import published_section
from benchmark.report.ranking import BELOW_FLOOR, TIED
from benchmark.report.rows import Row, group_title, profile_key, ranked_groups
from benchmark.report.text import escape, paragraphs
from benchmark.tasks import get_task

_HOW_TO_READ = (
    "Rows are ranked by {metric}, and the best of each column is in bold. With several seeds, a "
    "score is their mean ± standard deviation. In brackets is its 95% bootstrap interval over the "
    "{examples} scored. {tied} marks a row that a paired test cannot tell apart from the first "
    "(p ≥ 0.05), and {below} a score below the floor's."
)
_COSTS = (
    "*Training* is wall time, selection on dev included, and grows when jobs share a machine; "
    "*CPU time* is summed over threads, and is the fairer measure of cost on a CPU."
)
_SUBMITTED = (
    "A row marked *submitted* was scored here from predictions made elsewhere. What it was trained "
    "on, and that it never saw the test set, is its submitter's word."
)

#: Markdown to put under a group's table.
Supplement = Callable[[list[Row]], str]


def render_page(
    records: Sequence[Record], introduction: str = "", supplement: Supplement = lambda rows: ""
) -> str:
    """Every measured table, how the methods differ, and the published results."""
    parts = ["# Leaderboard", introduction]
    for _, groups in groupby(ranked_groups(records), key=lambda rows: profile_key(rows[0].first)):
        parts += _profile_section(list(groups), supplement)
    return paragraphs(*parts, published_section(records)) + "\n"


def render_rankings(records: Sequence[Record]) -> str:
    """The measured tables alone, for the terminal."""
    parts = [part for rows in ranked_groups(records) for part in _titled_ranking(rows)]
    notes = dict.fromkeys(escape(record.profile.note) for record in records if record.profile.note)
    legends = dict.fromkeys(_how_to_read(record.task) for record in records)
    return paragraphs(*parts, *legends, *notes) + "\n"


def _how_to_read(task_name: str) -> str:
    task = get_task(task_name)
    metric = task.metrics[task.main_metric]
    return _HOW_TO_READ.format(metric=metric, examples=task.examples, tied=TIED, below=BELOW_FLOOR)


def _profile_section(groups: list[list[Row]], supplement: Supplement) -> list[str]:
    records = [record for rows in groups for row in rows for record in row.records]
    profile, task = records[0].profile, get_task(records[0].task)
    caps = ", ".join(f"{cap:,} {split}" for split, cap in profile.caps.items())
    limits = f"Caps per corpus: {caps} {task.examples}." if caps else "No split is capped."
    parts = [
        f"## {task.title}: {escape(profile.name)} profile",
        f"**{escape(profile.note)}**" if profile.note else "",
        f"Encoder: {escape(profile.encoder)}. {limits} {_machines(records)}".strip(),
        task.legend,
        f"{_how_to_read(task.name)} {_COSTS}",
        _SUBMITTED if any(record.origin == "submitted" for record in records) else "",
    ]
    for heading, members in groupby(groups, key=lambda rows: _heading(rows[0].first)):
        parts.append(f"### {heading}")
        for rows in members:
            parts += [*_titled_ranking(rows), tables.commands(rows), supplement(rows)]
    if changes := ablations(groups):
        parts += [f"### Ablations ({escape(profile.name)} profile)", changes]
    if methods := tables.methods(records):
        parts += [f"### How the methods differ ({escape(profile.name)} profile)", methods]
    return parts


def _heading(record: Record) -> str:
    if record.split != "test":
        return "Dev scores, for tuning"
    if JOIN in record.train:
        return "Trained on several corpora"
    return "In domain" if record.in_domain else "Cross-domain"


def _titled_ranking(rows: list[Row]) -> list[str]:
    return [f"#### {escape(group_title(rows[0].first))}", tables.ranking(rows)]


def _machines(records: Sequence[Record]) -> str:
    hardware = [record.training.hardware for record in records if record.training]
    if not hardware:
        return ""
    sentence = f"Trained on: {escape('; '.join(sorted(set(map(_machine, hardware)))))}."
    if threads := sorted({one["threads"] for one in hardware if "threads" in one}):
        sentence += f" Threads per neural job: {', '.join(map(str, threads))}."
    return sentence


def _machine(hardware: dict[str, Any]) -> str:
    if "gpu" in hardware:
        return str(hardware["gpu"])
    name = hardware.get("processor") or hardware.get("system", "an unknown processor")
    processor = f"{name} with {hardware.get('cores', '?')} cores"
    return f"{processor} (MPS)" if hardware.get("device") == "mps" else processor

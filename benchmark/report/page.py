"""The leaderboard as one Markdown page. The same records always give the same text."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from benchmark.harness.folders import LAYOUT_MARK
from benchmark.harness.records import Record
from benchmark.report import tables
from benchmark.report.ablations import ablations
from benchmark.report.breakdowns import Place, picture
from benchmark.report.findings import findings
from benchmark.report.overview import score_against_cost, suite_overviews, summaries
from benchmark.report.published import OFFICIAL_SET_UP, OFFICIAL_TITLE, published_section
from benchmark.report.ranking import BELOW_FLOOR, TIED
from benchmark.report.rendering import render
from benchmark.report.rows import profile_key, ranked_groups
from benchmark.report.sections import Groups, Supplement, result_parts
from benchmark.report.text import escape, paragraphs
from benchmark.tasks import TASKS, get_task

_HOW_TO_READ = (
    "Systems are ranked by {metric}, and the best of each column is in bold; variants stand apart. "
    "With several seeds, a score is their mean ± standard deviation. In brackets is its 95% "
    "bootstrap interval over the {examples} scored. {tied} marks a row that a paired test cannot "
    "tell apart from the first (p ≥ 0.05), and {below} a score below the floor's."
)
_COSTS = (
    "*Training* is wall time, selection on dev included, and grows when jobs share a machine; "
    "*CPU time* is summed over threads, and is the fairer measure of cost on a CPU."
)
_SUBMITTED = (
    "A row marked *submitted* was scored here from predictions made elsewhere. What it was trained "
    "on, and that it never saw the test set, is its submitter's word."
)
_MEANS = (
    "A mean gives every corpus the same weight, and is ranked only with means over the same "
    "corpora. Its interval resamples the documents of each, and its CPU time is their sum."
)


def render_page(
    records: Sequence[Record],
    introduction: str = "",
    supplement: Supplement = lambda rows: "",
    title: str = "Leaderboard",
    place: Place | None = None,
) -> str:
    """The summaries, every measured table, how the methods differ, and the published results."""
    opening = render_opening(ranked_groups(records), place)
    own = [part for groups in _sections(records, "") for part in _own_section(groups, supplement)]
    parts = [f"# {title}", opening, introduction, *own, published_section(records)]
    for suite in _suites(records):
        parts += _suite_sections(_sections(records, suite), supplement)
    return paragraphs(*parts, LAYOUT_MARK) + "\n"


def render_opening(groups: Groups, place: Place | None = None, with_unrun: bool = False) -> str:
    """The summaries, what they say of the paper, and with a `place` for it, the plot of costs."""
    shown = [(one.table(with_unrun), findings(one)) for one in summaries(groups) if one.systems]
    plot = picture(score_against_cost(groups), place) if place and shown else ""
    return render("opening.md", summaries=shown, plot=plot, overviews=suite_overviews(groups))


def render_rankings(records: Sequence[Record]) -> str:
    """The measured tables alone, for the terminal."""
    parts = [part for groups in _sections(records, "") for part in result_parts(groups, None)]
    for groups in (one for suite in _suites(records) for one in _sections(records, suite)):
        parts += [f"## {get_task(groups[0][0].first.task).title}", *result_parts(groups, None)]
    notes = dict.fromkeys(escape(record.profile.note) for record in records if record.profile.note)
    legends = dict.fromkeys(_how_to_read(record.task) for record in records)
    return paragraphs(*parts, *legends, *notes) + "\n"


def _suites(records: Sequence[Record]) -> list[str]:
    return sorted({get_task(record.task).suite for record in records} - {""})


def _sections(records: Sequence[Record], suite: str) -> list[Groups]:
    """The groups of each task and profile, in the tasks' own order."""
    groups = ranked_groups(record for record in records if get_task(record.task).suite == suite)
    groups.sort(key=lambda rows: list(TASKS).index(rows[0].first.task))
    return [list(one) for _, one in groupby(groups, key=lambda rows: profile_key(rows[0].first))]


def _how_to_read(task_name: str) -> str:
    task = get_task(task_name)
    metric = task.metrics[task.main_metric]
    return _HOW_TO_READ.format(metric=metric, examples=task.examples, tied=TIED, below=BELOW_FLOOR)


def _own_section(groups: Groups, supplement: Supplement) -> list[str]:
    records = _records(groups)
    legend = f"{_how_to_read(records[0].task)} {_COSTS}"
    parts = _profile_section(groups, supplement, legend)
    if methods := tables.methods(records):
        name = escape(records[0].profile.name)
        parts += [f"### How the methods differ ({name} profile)", methods]
    return parts


def _suite_sections(sections: list[Groups], supplement: Supplement) -> list[str]:
    """What the tasks share is said once, after them."""
    parts = [part for groups in sections for part in _profile_section(groups, supplement, "")]
    records = [record for groups in sections for record in _records(groups)]
    legend = _HOW_TO_READ.format(
        metric="their score",
        examples=get_task(records[0].task).examples,
        tied=TIED,
        below=BELOW_FLOOR,
    )
    parts += ["## How to read these tables", _MEANS, f"{legend} {_COSTS}"]
    if methods := tables.methods(records):
        parts += ["## How the systems differ", methods]
    if any(OFFICIAL_TITLE in part for part in parts):
        parts += ["## About the official results", OFFICIAL_SET_UP]
    return parts


def _profile_section(groups: Groups, supplement: Supplement, legend: str) -> list[str]:
    records = _records(groups)
    profile, task = records[0].profile, get_task(records[0].task)
    caps = ", ".join(f"{cap:,} {split}" for split, cap in profile.caps.items())
    limits = f"Caps per corpus: {caps} {task.examples}." if caps else "No split is capped."
    parts = [
        f"## {task.title} in detail, {escape(profile.name)} profile",
        f"**{escape(profile.note)}**" if profile.note else "",
        f"Encoder: {escape(profile.encoder)}. {limits} {_machines(records)}".strip(),
        task.legend,
        legend,
        _SUBMITTED if any(record.origin == "submitted" for record in records) else "",
        *result_parts(groups, supplement),
    ]
    if changes := ablations(groups):
        parts += [f"### Ablations ({escape(profile.name)} profile)", changes]
    return parts


def _records(groups: Groups) -> list[Record]:
    return [record for rows in groups for row in rows for record in row.records]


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

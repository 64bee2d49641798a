"""The leaderboard as one Markdown page. The same records always give the same text."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from benchmark.output.text import escape, paragraphs
from benchmark.report.ablations import ablations
from benchmark.report.curves import Curves, curves_beside_tables
from benchmark.report.markdown import tables
from benchmark.report.markdown.breakdowns import Place, picture
from benchmark.report.markdown.reference_scores import reference_section
from benchmark.report.markdown.sections import Supplement, result_parts
from benchmark.report.overview import Overview, overviews
from benchmark.report.reproduction import findings, reductions
from benchmark.report.templating import render
from benchmark.results.output_folder import LAYOUT_MARK
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import Record
from benchmark.results.rows import Groups, profile_key
from benchmark.tasks import get_task, registered_tasks


def render_page(records: Sequence[Record], supplement: Supplement = lambda rows: "") -> str:
    """The summaries, every measured table, how the methods differ, and the published results."""
    groups = ranked_groups(records)
    opening = render_overviews(overviews(groups))
    details = render_details(records, groups, supplement, None)
    return paragraphs("# Leaderboard", opening, details, LAYOUT_MARK) + "\n"


def render_details(
    records: Sequence[Record], groups: Groups, supplement: Supplement, place: Place | None
) -> str:
    """The part of a page that follows its summaries. `groups` are the records, ranked."""
    outside_suites, *suites = (
        _details(groups, suite, supplement, place) for suite in ("", *_suites(groups))
    )
    tasks = (task for task in registered_tasks().values() if not task.suite)
    references = (reference_section(task, records, groups) for task in tasks)
    return paragraphs(outside_suites, *references, *suites)


def render_overviews(shown: Sequence[Overview], with_findings: bool = True) -> str:
    """Each table under its title. The findings say which of a paper's results hold."""
    helpers = {"findings_of": findings if with_findings else None, "reductions_of": reductions}
    return render("opening.md", overviews=shown, **helpers)


def render_curves(shown: Sequence[Curves], place: Place | None = None) -> str:
    """Each learning curve under a heading, with its plot if that has a `place`."""
    return paragraphs(
        *(
            paragraphs(
                f"### {escape(curves.title)}",
                picture(curves.plot(), place) if place else "",
                curves.table().markdown(),
            )
            for curves in shown
        )
    )


def render_rankings(records: Sequence[Record]) -> str:
    """The measured tables alone, for the terminal."""
    groups = ranked_groups(records)
    parts = [part for section in _sections(groups, "") for part in result_parts(section, None)]
    for suite in _suites(groups):
        for section in _sections(groups, suite):
            parts += [f"## {section[0][0].task.title}", *result_parts(section, None)]
    notes = dict.fromkeys(escape(record.profile.note) for record in records if record.profile.note)
    legends = dict.fromkeys(how_to_read(record, with_costs=False) for record in records)
    return paragraphs(*parts, *legends, *notes) + "\n"


def _suites(groups: Groups) -> list[str]:
    return sorted({rows[0].task.suite for rows in groups} - {""})


def _sections(groups: Groups, suite: str) -> Sequence[Groups]:
    """The groups of each task and profile, in the tasks' own order."""
    chosen = [rows for rows in groups if rows[0].task.suite == suite]
    chosen.sort(key=lambda rows: list(registered_tasks()).index(rows[0].first.task))
    return [
        list(section) for _, section in groupby(chosen, key=lambda rows: profile_key(rows[0].first))
    ]


def _details(groups: Groups, suite: str, supplement: Supplement, place: Place | None) -> str:
    sections = []
    for section in _sections(groups, suite):
        records = [record for rows in section for row in rows for record in row.records]
        curves = render_curves(curves_beside_tables(section), place)
        results = paragraphs(*result_parts(section, supplement), curves)
        sections.append((records, results, ablations(section)))
    helpers = {"how_to_read": how_to_read, "set_up": _set_up, "methods": tables.methods}
    return render("details.md", suite=suite, sections=sections, get_task=get_task, **helpers)


def how_to_read(record: Record, with_costs: bool = True, metric: str = "") -> str:
    """The legend of the record's ranked table."""
    options = {"with_costs": with_costs, "with_folds": bool(record.profile.folds)}
    return render("how_to_read.md", task=get_task(record.task), metric=metric, **options)


def _set_up(records: Sequence[Record]) -> str:
    """The profile's caps, and the machines that the records were trained on."""
    caps = ", ".join(f"{cap:,} {split}" for split, cap in records[0].profile.caps.items())
    examples = get_task(records[0].task).examples
    where = "corpus and fold" if records[0].profile.folds else "corpus"
    text = f"Caps per {where}: {caps} {examples}." if caps else "No split is capped."
    if hardware := [record.training.hardware for record in records if record.training]:
        text += f" Trained on: {escape('; '.join(sorted(set(map(_machine, hardware)))))}."
    if threads := sorted({machine["threads"] for machine in hardware if "threads" in machine}):
        text += f" Threads per neural job: {', '.join(map(str, threads))}."
    return text


def _machine(hardware: dict[str, Any]) -> str:
    if "gpu" in hardware:
        return str(hardware["gpu"])
    name = hardware.get("processor") or hardware.get("system", "an unknown processor")
    processor = f"{name} with {hardware.get('cores', '?')} cores"
    return f"{processor} (MPS)" if hardware.get("device") == "mps" else processor

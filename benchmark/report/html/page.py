"""The leaderboard as one HTML file that needs nothing else."""

import base64
import logging
from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader
from markdown_it import MarkdownIt

from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError
from benchmark.output.text import folded
from benchmark.report.markdown.breakdowns import render_breakdowns
from benchmark.report.markdown.page import render_opening, render_page
from benchmark.report.plots import Plot
from benchmark.report.ranked_table import row_names
from benchmark.results.record import Record
from benchmark.results.rescoring import GoldCache
from benchmark.results.rows import Row, group_title, ranked_groups
from benchmark.tasks import get_task, registered_corpora

log = logging.getLogger(__name__)


def render_html(records: Sequence[Record], with_viewer: bool | None = None) -> str:
    """The page with its breakdowns and a viewer. By default, that quotes public corpora alone."""
    page = render_page(records, supplement=_breakdowns, place=_embedded)
    shown = [one for one in records if (_is_public(one) if with_viewer is None else with_viewer)]
    return _document(page, _viewer_data(shown))


def _is_public(record: Record) -> bool:
    corpus = registered_corpora().get(record.test)
    return bool(corpus and corpus.may_be_quoted and not record.test_folder)


def render_summary_html(groups: list[list[Row]]) -> str:
    """What that page opens with, alone."""
    return _document(f"# Leaderboard\n\n{render_opening(groups, _embedded)}", None)


def _document(page: str, viewer: dict[str, Any] | None) -> str:
    markdown = MarkdownIt("commonmark").enable("table")
    # Users' text is escaped in the Markdown, so every address in it is one of ours.
    markdown.validateLink = lambda url: url.startswith("data:image/svg+xml")  # type: ignore[method-assign]
    templates = Environment(loader=PackageLoader(__package__, "assets"), autoescape=True)
    content = markdown.render(page)
    return templates.get_template("page.html").render(content=content, viewer=viewer) + "\n"


def _breakdowns(rows: list[Row]) -> str:
    content = render_breakdowns(rows, _embedded, level=5)
    return content and folded("Breakdowns and plots", content)


def _embedded(plot: Plot) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(plot.svg().encode()).decode()}"


def _viewer_data(records: Sequence[Record]) -> dict[str, Any] | None:
    """Each row's first seed. Relations are numbered, to keep the file small."""
    gold = GoldCache()
    relations: dict[str | None, int] = {}
    corpora: dict[str, list[Any]] = {}
    tables: dict[str, dict[str, Any]] = {}

    def arcs(links: Sequence[Link]) -> list[tuple[int, int, int]]:
        return [
            (link.head, link.dependent, relations.setdefault(link.relation, len(relations)))
            for link in links
        ]

    drawable = (record for record in records if get_task(record.task).example_type is Dialogue)
    for number, rows in enumerate(ranked_groups(drawable)):
        for name, row in zip(row_names(rows), rows, strict=True):
            if not row.finished or (record := row.finished[0]).location is None:
                continue
            try:
                dialogues, answers = gold.examples(record), gold.answers(record)
            except BenchmarkError as error:
                reason = str(error).splitlines()[0]
                log.warning("The viewer leaves out %s, %s: %s", name, group_title(record), reason)
                continue
            if record.signature not in corpora:
                corpora[record.signature] = [
                    {
                        "name": row.task.describe(one),
                        "units": [(unit.speaker, unit.text) for unit in one.units],
                        "links": arcs(one.links),
                    }
                    for one in dialogues
                ]
            empty = {"title": group_title(record), "corpus": record.signature, "rows": []}
            entry = {"name": f"{name}, seed {record.seed}", "answers": list(map(arcs, answers))}
            tables.setdefault(str(number), empty)["rows"].append(entry)
    if not tables:
        return None
    quoted = (registered_corpora()[one.test] for one in records if _is_public(one))
    return {
        "relations": list(relations),
        "corpora": corpora,
        "tables": list(tables.values()),
        "credits": sorted({f"{x.title or x.name} ({x.citation}; {x.licence})" for x in quoted}),
    }

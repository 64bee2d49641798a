"""The leaderboard as one HTML file that needs nothing else. Each of its views has an address."""

import base64
import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from benchmark.output.text import folded, paragraphs
from benchmark.output.viewer import Viewer, render_page
from benchmark.report.findings import findings
from benchmark.report.html.addresses import Addresses
from benchmark.report.html.parses import viewer_of
from benchmark.report.html.systems import system_view
from benchmark.report.markdown import tables
from benchmark.report.markdown.breakdowns import picture, render_breakdowns
from benchmark.report.markdown.page import how_to_read, render_details
from benchmark.report.overview import score_against_cost, suite_groups, suite_overviews
from benchmark.report.plots import Plot, system_colour
from benchmark.report.published_figures import lead
from benchmark.report.ranked_table import caveat, ranking_tables, sizes
from benchmark.report.summary import Summary, View, sections, summaries
from benchmark.report.summary_table import systems_table
from benchmark.report.table import Table
from benchmark.results.record import Record
from benchmark.results.rows import Groups, Row, group_title, ranked_groups

_TITLE = "discourse-bench leaderboard"
#: Elsewhere on the page, "training" would also be read as the corpus.
_TIME_HEADER = re.compile(r"(<th[^<>]*>)Training(</th>)")


def render_html(records: Sequence[Record], with_viewer: bool | None = None) -> str:
    """Every view. By default, the viewer quotes public corpora alone."""
    groups = ranked_groups(records)
    addresses = Addresses(groups)
    viewer = viewer_of(groups, addresses, with_viewer)
    shown = {table["key"] for table in viewer.tables}
    return _document(
        groups,
        View(),
        addresses,
        viewer=viewer,
        systems=[system_view(one, addresses, shown) for one in addresses.systems],
        settings=[_setting(rows, addresses, shown) for rows in groups],
        details=_html(render_details(records, lambda rows: "", _embedded)),
    )


def render_summary_html(groups: Groups, view: View) -> str:
    """The first view alone."""
    parts: dict[str, Any] = {"viewer": Viewer(), "systems": [], "settings": [], "details": ""}
    return _document(groups, view, Addresses([]), **parts)


def _document(groups: Groups, view: View, addresses: Addresses, **parts: Any) -> str:
    shown = [_summary(one, addresses) for one in summaries(groups, view) if one.systems]
    suites = [] if view.columns else suite_groups(groups)
    for table, section in zip(suite_overviews(suites), sections(suites), strict=True):
        links = addresses.of_systems(section[0][0]) | dict.fromkeys(table.headers[1:], "details")
        links = links if parts["details"] else {}
        shown.append({"table": table, "links": links, "lead": "", "findings": [], "metrics": []})
    plot = _html(picture(score_against_cost(groups), _embedded)) if shown else ""
    page = render_page(
        "page.html",
        __package__,
        title=_TITLE,
        summaries=shown,
        plot=plot,
        colour=system_colour,
        line_groups=_line_groups,
        **parts,
    )
    return _TIME_HEADER.sub(r"\1Training time\2", page)


def _summary(summary: Summary, addresses: Addresses) -> dict[str, Any]:
    columns = zip(summary.headers, summary.columns, strict=True)
    links = {header: addresses.of_setting(rows) for header, rows in columns}
    return {
        "table": systems_table(summary),
        "links": addresses.of_systems(summary.groups[0][0]) | links,
        "lead": lead(summary),
        "findings": findings(summary),
        "metrics": [
            (summary.task.short_name(name), metric == summary.task.main_metric)
            for metric, name in summary.metrics.items()
        ],
    }


def _setting(rows: list[Row], addresses: Addresses, shown: set[str]) -> dict[str, Any]:
    task, address = rows[0].task, addresses.of_setting(rows)
    # A suite has too many tables for each to carry plots.
    breakdowns = render_breakdowns(rows, (lambda plot: None) if task.suite else _embedded, level=2)
    notes = [
        caveat(rows[0].first),
        task.legend,
        how_to_read(rows[0].first, metric=task.metrics[rows[0].main_metric]),
    ]
    return {
        "address": address,
        "title": group_title(rows[0].first),
        "tables": ranking_tables(rows),
        "links": addresses.of_systems(rows[0]),
        "sizes": f"{sizes(rows)} Signature: {rows[0].first.signature}",
        "has_parses": address in shown,
        "notes": _html(
            paragraphs(
                *notes,
                tables.commands(rows),
                breakdowns and folded("Breakdowns and plots", breakdowns),
            )
        ),
    }


def _line_groups(table: Table) -> list[list[Any]]:
    """Each system's line with those that belong to it, which sorting must not tear apart."""
    groups: list[list[Any]] = []
    for line in table.cells:
        if not (groups and line[0].is_indented):
            groups.append([])
        groups[-1].append(line)
    return groups


def _html(markdown: str) -> Markup:
    renderer = MarkdownIt("commonmark").enable("table")
    # Users' text is escaped in the Markdown, so every address in it is one of ours.
    renderer.validateLink = lambda url: url.startswith("data:image/svg+xml")  # type: ignore[method-assign]
    return Markup(renderer.render(markdown))


def _embedded(plot: Plot) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(plot.svg().encode()).decode()}"

"""The leaderboard as one HTML file that needs nothing else. Each of its views has an address."""

import base64
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from benchmark.output.text import paragraphs
from benchmark.output.viewer import Viewer, render_page
from benchmark.report.front import front_of
from benchmark.report.headlines import headlines
from benchmark.report.html.addresses import Addresses
from benchmark.report.html.parses import viewer_of
from benchmark.report.html.systems import system_view
from benchmark.report.markdown import tables
from benchmark.report.markdown.breakdowns import breakdown_tables, confusion_tables, picture
from benchmark.report.markdown.page import how_to_read, render_details
from benchmark.report.overview import Overview, overviews
from benchmark.report.plots import Plot, system_colour
from benchmark.report.ranked_table import caveat, named_rows, ranking_tables, sizes, system_name
from benchmark.report.reproduction import findings, reductions
from benchmark.report.table import Table
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import Record
from benchmark.results.rows import Row, group_title
from benchmark.scoring.significance import LEVEL

_TITLE = "discourse-bench leaderboard"


def render_html(records: Sequence[Record], with_viewer: bool | None) -> str:
    """The page with every view. By default, the viewer quotes only public corpora."""
    groups = ranked_groups(records)
    addresses, found = Addresses(groups), overviews(groups)
    viewer = viewer_of(groups, addresses, with_viewer)
    shown = {table["key"] for table in viewer.tables}
    front = front_of(found)
    return _document(
        front=front,
        plot=_html(picture(front.plot, _embedded)) if front else "",
        overviews={id(overview): _overview(overview, addresses) for overview in found},
        viewer=viewer,
        systems=[system_view(system, addresses, shown) for system in addresses.systems],
        settings=[_setting(rows, addresses, shown) for rows in groups],
        details=_html(render_details(records, groups, lambda rows: "", _embedded)),
    )


def render_summary_html(found: list[Overview]) -> str:
    """A page with only the summaries, in one view."""
    shown = {id(overview): _overview(overview, Addresses([])) for overview in found}
    return _document(overviews=shown, viewer=Viewer(), systems=[], settings=[], details="")


def _document(**parts: Any) -> str:
    helpers = {"colour": system_colour, "line_groups": _line_groups, "id": id}
    return render_page("page.html", __package__, title=_TITLE, **helpers, **parts)


def _overview(overview: Overview, addresses: Addresses) -> dict[str, Any]:
    table, summary = overview.table, overview.summary
    links = addresses.of_systems(overview.groups[0][0])
    view: dict[str, Any] = {"table": table, "address": table.label.replace("tab:", "summary/")}
    if summary is None:
        return view | {"links": links | dict.fromkeys(table.headers[1:], links and "details")}
    columns = dict(zip(summary.headers, summary.columns, strict=True))
    reproduced = findings(summary)
    return view | {
        "links": links | {header: addresses.of_setting(rows) for header, rows in columns.items()},
        "findings": reproduced or headlines(summary),
        "reductions": reductions(summary) if reproduced else None,
        "metrics": {
            summary.task.short_name(name): metric for metric, name in summary.metrics.items()
        },
        "main_metric": summary.task.main_metric,
        "names": list(summary.shown),
        "pairs": [_pairs(rows) | {"title": header} for header, rows in columns.items()],
    }


def _setting(rows: list[Row], addresses: Addresses, shown: set[str]) -> dict[str, Any]:
    task, address = rows[0].task, addresses.of_setting(rows)
    legend = how_to_read(rows[0].first, metric=task.metrics[rows[0].main_metric])
    notes = paragraphs(caveat(rows[0].first), task.legend, legend, tables.commands(rows))
    return {
        "address": address,
        "title": group_title(rows[0].first),
        "tables": ranking_tables(rows),
        "links": addresses.of_systems(rows[0]),
        "pairs": _pairs(rows),
        "sizes": f"{sizes(rows)} Signature: {rows[0].first.signature}",
        "has_parses": address in shown,
        "notes": _html(notes),
        "breakdowns": breakdown_tables(rows),
        "confusions": confusion_tables(rows),
    }


def _line_groups(table: Table) -> list[list[Any]]:
    """Each system's line with the indented lines below it, which sorting must keep together."""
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


def _pairs(rows: list[Row]) -> dict[str, Any]:
    """The names of the rows that can be tested, and under "i j" a sentence on rows i < j."""
    tested = [(name, row) for name, row in named_rows(rows) if row.is_complete and row.systems]
    return {
        "names": [system_name(row, name) for name, row in tested],
        "sentences": {
            f"{i} {j}": _verdict(tested[i], tested[j])
            for i, j in combinations(range(len(tested)), 2)
        },
    }


def _verdict(*pair: tuple[str, Row]) -> str:
    (ahead, a), (behind, b) = sorted(pair, key=lambda named: -named[1].main_score)
    test = a.against(b, a.main_metric)
    gap = f"{a.main_score - b.main_score:.1f} points of {a.metrics[a.main_metric]}"
    if test.interval:
        gap += " (95% interval {:+z.1f} to {:+z.1f})".format(*test.interval)
    if test.p_value >= LEVEL:
        return f"The gap is within noise: {ahead} is ahead of {behind} by {gap}."
    if a.is_one_model or b.is_one_model:
        return f"As trained here, with one seed, {ahead} is better than {behind}, by {gap}."
    return f"{ahead} is better than {behind}, by {gap}."

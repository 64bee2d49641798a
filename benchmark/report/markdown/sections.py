"""The parts of a page or of the terminal's output that show one task and profile."""

from collections.abc import Callable
from itertools import groupby

from benchmark.output.text import escape, folded, paragraphs
from benchmark.report.markdown import suite_tables, tables
from benchmark.report.markdown.reference_scores import reference_means
from benchmark.results.means import mean_tables
from benchmark.results.record import Record
from benchmark.results.rows import Groups, Row, group_title
from benchmark.tasks import JOIN, is_sample

#: A function that gives the Markdown to put under a group's table.
Supplement = Callable[[list[Row]], str]

_IN_DOMAIN, _ACROSS, _DEV = "In domain", "Cross-domain", "Dev scores, for tuning"
_JOINED = "Trained on several corpora"


def result_parts(groups: Groups, supplement: Supplement | None) -> list[str]:
    """The groups' headings and tables. Without a supplement, only what the terminal shows."""
    parts = []
    is_suite = bool(groups[0][0].task.suite)
    for heading, members in groupby(groups, key=lambda rows: _heading(rows[0].first)):
        if supplement is not None:
            parts.append(f"### {heading}")
        if is_suite and heading == _ACROSS:
            single = [rows for rows in groups if _heading(rows[0].first) in (_IN_DOMAIN, _ACROSS)]
            parts += [suite_tables.matrices(single), _cross_commands(list(members), supplement)]
        elif is_suite:
            parts += _by_mean(list(members), supplement)
        else:
            parts += [_titled(rows, supplement) for rows in members]
    return parts


def _heading(record: Record) -> str:
    if record.split != "test":
        return _DEV
    if JOIN in record.train:
        return _JOINED
    return _IN_DOMAIN if record.in_domain else _ACROSS


def _by_mean(groups: Groups, supplement: Supplement | None) -> list[str]:
    """A suite's tables of means. A corpus's table is folded if the means show all its rows."""
    first, task, parts = groups[0][0].first, groups[0][0].task, []
    # A model of several corpora has seen more, so it shares no table with the others.
    kinds: dict[str, list[list[Row]]] = {}
    for rows in groups:
        kinds.setdefault(_joint_training(rows[0]), []).append(rows)
    found = [means for alike in kinds.values() for means in mean_tables(alike)]
    is_capped = "test" in first.profile.caps
    is_whole = _heading(first) == _IN_DOMAIN and first.is_on_test_split and not is_capped
    official = []
    for means in found:
        corpora = suite_tables.corpora_of(means)
        split = "" if first.split == "test" else f" on {first.split}"
        title = f"Mean over {len(corpora)} corpora{split} ({first.profile.title})"
        official.append(reference_means(task, corpora) if supplement and is_whole else "")
        parts.append(f"#### {escape(title)}")
        if joint := _joint_training(means[0].rows[0]):
            parts.append(f"Each row is one model, trained on {escape(joint.replace(JOIN, ', '))}.")
        parts += [suite_tables.means_table(means), official[-1]]
    shown = {id(row) for means in found for mean in means for row in mean.rows}
    details = []
    for rows in groups:
        if not all(id(row) in shown and not row.failed for row in rows):
            parts.append(_titled(rows, supplement))
        elif supplement is not None:
            details.append(folded(group_title(rows[0].first), _body(rows, supplement)))
    if details:
        parts += [f"#### Each corpus ({escape(first.profile.title)})", *details]
    if supplement and is_whole and not any(official) and not is_sample(first.test):
        parts.append(reference_means(task))
    return parts


def _joint_training(row: Row) -> str:
    return row.first.train if JOIN in row.first.train else ""


def _cross_commands(groups: Groups, supplement: Supplement | None) -> str:
    return tables.cell_commands([row for rows in groups for row in rows]) if supplement else ""


def _titled(rows: list[Row], supplement: Supplement | None) -> str:
    return paragraphs(f"#### {escape(group_title(rows[0].first))}", _body(rows, supplement))


def _body(rows: list[Row], supplement: Supplement | None) -> str:
    more = [tables.commands(rows), supplement(rows)] if supplement else []
    return paragraphs(tables.ranking(rows), *more)

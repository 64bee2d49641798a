"""The content of a front page, in Markdown and on the web."""

from dataclasses import dataclass

from benchmark.data.readers.tally import counted
from benchmark.report.figures import scores_plot
from benchmark.report.headlines import headlines, leader
from benchmark.report.overview import Overview, leading
from benchmark.report.plots import Plot
from benchmark.report.summary_table import short_paper_table
from benchmark.report.table import Table


@dataclass(frozen=True)
class Front:
    """The parts of a front page: a leading table, the paper's table, and notes on the others."""

    lead: Overview
    findings: list[str]
    plot: Plot | None
    paper: tuple[Overview, Table] | None
    others: list[tuple[Overview, str]]

    @property
    def introduction(self) -> str:
        return self.lead.groups[0][0].task.introduction


def front_of(found: list[Overview]) -> Front | None:
    """The front page of these overviews; None if there are none."""
    if not found:
        return None
    lead, paper, others = leading(found), None, []
    for overview in (other for other in found if other is not lead):
        summary = overview.summary
        is_same_task = summary and summary.task is lead.groups[0][0].task
        if summary and is_same_task and summary.has_paper_figures and not paper:
            paper = overview, short_paper_table(summary)
        else:
            others.append((overview, _in_a_line(overview)))
    if not lead.summary:
        return Front(lead, [], None, paper, others)
    return Front(lead, headlines(lead.summary), scores_plot(lead.summary), paper, others)


def _in_a_line(overview: Overview) -> str:
    if overview.summary:
        return overview.summary.first.profile.note or leader(overview.summary)
    table = overview.table
    return f"{counted(len(table.lines), 'system')} in {counted(len(table.headers) - 1, 'task')}."

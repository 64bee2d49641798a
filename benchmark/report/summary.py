"""What the summary of one task and profile holds: each system's row in each setting."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.profiles import READY_PROFILE
from benchmark.report.ranked_table import COST_HEADERS, USAGE_HEADERS, named_rows
from benchmark.report.titles import corpus_title, setting_title
from benchmark.results.record import Record
from benchmark.results.rows import Groups, Row, profile_key
from benchmark.suggestions import listed, unknown_name
from benchmark.tasks import JOIN, Task, is_in_domain, registered_corpora, registered_tasks
from benchmark.tasks.references import Figure

#: A system's row in each column, by the column's number.
Line = dict[int, Row]


COST_COLUMNS = (*COST_HEADERS, *USAGE_HEADERS)


@dataclass(frozen=True)
class View:
    """The options that a reader has chosen for the summaries."""

    #: The headers of the columns to show, in order. If it is empty, all columns are shown.
    columns: Sequence[str] = ()
    #: Whether to add the published systems that no parser re-implements.
    with_literature: bool = False

    def place(self, header: str) -> int | None:
        """The column's position, if it was chosen. Case, spaces and arrow style are ignored."""
        names = [_plain(name) for name in self.columns]
        return names.index(_plain(header)) if _plain(header) in names else None


@dataclass(frozen=True)
class Summary:
    """The ranked groups of one task, profile and split."""

    groups: Groups
    #: For a summary apart from the task's main one, the corpora that it adds.
    added: Sequence[str] = ()
    view: View = View()

    @property
    def first(self) -> Record:
        return self.groups[0][0].first

    @property
    def task(self) -> Task[Any, Any]:
        return self.groups[0][0].task

    @property
    def subject(self) -> str:
        """The words that the summary's title begins with."""
        added = listed(list(map(corpus_title, self.added)))
        return f"{self.task.title} with {added}" if added else self.task.title

    @property
    def metrics(self) -> Mapping[str, str]:
        """The metrics that a cell shows, each with its name in the reference scores."""
        return self.task.summary_metrics or {self.task.main_metric: self.task.main_metric}

    @property
    def metric_name(self) -> str:
        """The short name of the metric that ranks the columns."""
        metric = self.task.main_metric
        is_shared = all(rows[0].main_metric == metric for rows in self.columns)
        return self.task.short_name(self.metrics[metric]) if is_shared else "score"

    @cached_property
    def other_scorers(self) -> dict[str, dict[str, str]]:
        """For each other scorer, a map from a cell's metrics to that scorer's metrics."""
        known = {**self.task.metrics, **self.task.other_metrics}
        scorers = dict.fromkeys(key.rpartition("_")[0] for key in known if key not in self.metrics)
        found = {
            scorer.replace("_", "-"): {key: f"{scorer}_{end}" for key, end in self.metrics.items()}
            for scorer in scorers
        }
        return {
            name: metrics
            for name, metrics in found.items()
            if known.keys() >= set(metrics.values())
        }

    @cached_property
    def columns(self) -> list[list[Row]]:
        def order(rows: list[Row]) -> tuple[Any, ...]:
            return self.view.place(setting_title(rows[0].first)) or 0, *column_order(rows[0].first)

        return sorted(self.groups, key=order)

    @cached_property
    def headers(self) -> list[str]:
        """The columns' headers. A title repeats, and is numbered, if its corpus was edited."""
        seen: Counter[str] = Counter()
        headers = []
        for title in (setting_title(rows[0].first) for rows in self.columns):
            seen[title] += 1
            headers.append(title if seen[title] == 1 else f"{title} ({seen[title]})")
        return headers

    @cached_property
    def systems(self) -> dict[str, Line]:
        """Each system's line by name, best first. A stand-in shares its system's line."""
        lines = self._lines(variants=False)
        for place, rows in enumerate(self.columns):
            for row in rows:
                if row.stands_in:
                    lines.setdefault(row.system, {})[place] = row
        return self._best_first(lines)

    @cached_property
    def resegmented(self) -> dict[str, Line]:
        """In a cross-validation, the line of the best parser that ran with --resegment."""
        lines = self._best_first(self._lines(variants=True)) if self.first.profile.folds else {}
        for name, line in lines.items():
            if all(row.first.variant == {"resegment": True} for row in line.values()):
                return {name: line}
        return {}

    @property
    def shown(self) -> dict[str, Line]:
        """The lines of our own runs that the table of systems shows."""
        return self.systems | self.resegmented

    @property
    def variants(self) -> dict[str, Line]:
        """The lines that neither the summary nor a learning curve shows."""
        lines = self._best_first(self._lines(variants=True))
        return {name: line for name, line in lines.items() if name not in self.resegmented}

    def ranking(self, place: int) -> list[Row]:
        """The rows of a column that have a rank and a score, best first."""
        return [row for row in self.columns[place] if row.is_ranked and row.is_complete]

    @property
    def has_gaps(self) -> bool:
        """Whether a system has run in only some of the summary's settings."""
        return any(len(line) < len(self.columns) for line in self.systems.values())

    @property
    def is_whole(self) -> bool:
        """Whether every system has every score, and none of the paper's is missing."""
        expected = self.task.references.systems if self.has_paper_figures else ()
        rows = (row for line in self.systems.values() for row in line.values())
        has_all = self.systems.keys() >= set(expected) and all(row.is_complete for row in rows)
        return has_all and not self.has_gaps

    @property
    def has_paper_figures(self) -> bool:
        references = self.task.references
        is_paper = self.first.profile.name == references.profile and self.first.is_on_test_split
        return is_paper and any(any(self.paper_figures(name)) for name in references.systems)

    def paper_figures(self, parser: str) -> list[Figure | None]:
        """In each column, what the paper gives for the system that the parser re-implements."""
        settings = (rows[0].first for rows in self.columns)
        return [
            self.task.references.paper_figure(parser, record.train, record.test)
            for record in settings
        ]

    @property
    def best_figures(self) -> list[Figure | None]:
        """In each column, the highest main metric that anyone has published."""
        name = self.metrics[self.task.main_metric]

        def best(record: Record) -> Figure | None:
            figures = self.task.references.figures(record.train, record.test).values()
            scored = (figure for figure in figures if name in figure.scores)
            return max(scored, key=lambda figure: figure.scores[name], default=None)

        return [best(rows[0].first) for rows in self.columns]

    def _lines(self, variants: bool) -> dict[str, Line]:
        """The lines of variants or of systems. Settings differ by corpus, so rows join by name."""
        columns = [
            [
                row
                for row in rows
                if row.is_variant == variants and not (row.first.shots or row.stands_in)
            ]
            for rows in self.columns
        ]
        lines: dict[str, Line] = {}
        for place, rows in enumerate(columns):
            for name, row in named_rows(rows):
                lines.setdefault(name, {})[place] = row
        return lines

    def _best_first(self, lines: dict[str, Line]) -> dict[str, Line]:
        places = range(len(self.columns))

        def rank(name: str) -> tuple[list[tuple[bool, float]], str]:
            line = {at: row for at, row in lines[name].items() if not row.missing_folds}
            keys = [(at not in line, -line[at].main_score if at in line else 0) for at in places]
            return keys, name

        return {name: lines[name] for name in sorted(lines, key=rank)}


def summaries(groups: Groups, view: View = View()) -> list[Summary]:
    """The summaries of each task outside a suite.

    Cross-validations come first, then summaries without gaps, then the paper's profile.
    """
    task_sections = sections([rows for rows in groups if not rows[0].task.suite])
    found = [part for section in task_sections for part in _parts(Summary(section, view=view))]
    if view.columns:
        found = _with_columns(task_sections, found, view)
    tasks = groupby(found, lambda summary: (summary.first.split == "test", summary.task))
    return [summary for _, alike in tasks for summary in sorted(alike, key=_place)]


def _place(summary: Summary) -> tuple[bool, ...]:
    """A summary's sort key. The table of the ready parsers is no ranking, so it comes last."""
    profile = summary.first.profile
    is_ready, is_apart = profile.name == READY_PROFILE, bool(summary.added)
    return is_ready, is_apart, not profile.folds, not summary.is_whole


def sections(groups: Groups) -> list[Groups]:
    """The groups of each task, profile and split. The paper's profile leads."""

    def key(rows: list[Row]) -> tuple[Any, ...]:
        task, (_, name, *set_up) = rows[0].task, profile_key(rows[0].first)
        is_dev, is_other = rows[0].first.split != "test", name != task.references.profile
        family = [other.suite or other.name for other in registered_tasks().values()]
        return is_dev, family.index(task.suite or task.name), is_other, name, *set_up

    return [list(section) for _, section in groupby(sorted(groups, key=key), key)]


def _with_columns(task_sections: list[Groups], usual: list[Summary], view: View) -> list[Summary]:
    """The summaries that have every chosen setting, reduced to those settings."""
    known = {setting_title(rows[0].first) for section in task_sections for rows in section}
    for name in view.columns:
        if _plain(name) not in map(_plain, (*known, *COST_COLUMNS)):
            raise unknown_name("column", name, (*known, *COST_COLUMNS))
    if not (wanted := {title for title in known if view.place(title) is not None}):
        return usual
    chosen = (
        [rows for rows in section if setting_title(rows[0].first) in wanted]
        for section in task_sections
    )
    found = [Summary(groups, view=view) for groups in chosen if groups]
    if not (whole := [summary for summary in found if wanted <= set(summary.headers)]):
        raise BenchmarkError("No profile has results in all of those columns. Name fewer.")
    return whole


def _plain(header: str) -> str:
    return "".join(header.casefold().replace("->", "→").split())


def _parts(summary: Summary) -> Iterator[Summary]:
    """Split off the corpora that the literature lacks, if only some systems have run on them."""
    usual = set(summary.task.references.corpora)

    def added(rows: list[Row]) -> set[str]:
        return {*rows[0].first.train.split(JOIN), rows[0].first.test} - usual

    def kind(rows: list[Row]) -> tuple[bool, bool]:
        return bool(added(rows)), bool(added(rows) - registered_corpora().keys())

    if not summary.has_gaps or all(map(added, summary.groups)):
        yield summary
        return
    for _, part in groupby(sorted(summary.groups, key=kind), kind):
        groups = list(part)
        yield Summary(
            groups, sorted({name for rows in groups for name in added(rows)}), summary.view
        )


def column_order(record: Record) -> tuple[Any, ...]:
    """A column's sort key: in domain first, then corpora in registered order, as in the paper."""
    known = list(registered_corpora())
    train, test = (
        (known.index(n) if n in known else len(known), n) for n in (record.train, record.test)
    )
    return JOIN in record.train, not is_in_domain(record.train, record.test), train, test

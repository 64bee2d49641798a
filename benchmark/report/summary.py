"""What the summary of one task and profile holds: each system's row in each setting."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.profiles import READY_PROFILE
from benchmark.report.ranked_table import USAGE_HEADERS, row_names
from benchmark.report.titles import corpus_title, setting_title
from benchmark.results.record import Record
from benchmark.results.rows import Groups, Row, profile_key
from benchmark.suggestions import listed, unknown_name
from benchmark.tasks import JOIN, Task, is_in_domain, registered_corpora, registered_tasks
from benchmark.tasks.references import Figure

#: A system's row in each column, by the column's number.
Line = dict[int, Row]


COST_COLUMNS = ("Parameters", "Training", *USAGE_HEADERS)


@dataclass(frozen=True)
class View:
    """What a reader has asked of the summaries."""

    #: By their headers, in the order to show them in. None of them stands for all.
    columns: Sequence[str] = ()
    #: Whether to add the published systems that no parser re-implements.
    with_literature: bool = False

    def place(self, header: str) -> int | None:
        """Where the column is to stand. Letter case, spaces and the kind of arrow do not count."""
        names = [_plain(name) for name in self.columns]
        return names.index(_plain(header)) if _plain(header) in names else None


@dataclass(frozen=True)
class Summary:
    """The ranked groups of one task, profile and split."""

    groups: Groups
    #: If it stands apart from the task's main summary: the corpora that it adds to that one's.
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
        """What its title begins with."""
        added = listed(list(map(corpus_title, self.added)))
        return self.task.title + f" with {added}" * bool(added)

    @property
    def metrics(self) -> Mapping[str, str]:
        """Those of a cell, each with its name in the reference scores."""
        return self.task.summary_metrics or {self.task.main_metric: self.task.main_metric}

    @property
    def metric_name(self) -> str:
        """The short name of what ranks its columns."""
        metric = self.task.main_metric
        is_shared = all(rows[0].main_metric == metric for rows in self.columns)
        return self.task.short_name(self.metrics[metric]) if is_shared else "score"

    @cached_property
    def other_scorers(self) -> dict[str, dict[str, str]]:
        """By a convention's name: its own metric for each of a cell's."""
        known = {**self.task.metrics, **self.task.other_metrics}
        scorers = dict.fromkeys(key.rpartition("_")[0] for key in known if key not in self.metrics)
        found = {
            scorer.replace("_", "-"): {key: f"{scorer}_{end}" for key, end in self.metrics.items()}
            for scorer in scorers
        }
        return {name: own for name, own in found.items() if known.keys() >= set(own.values())}

    @cached_property
    def columns(self) -> list[list[Row]]:
        def order(rows: list[Row]) -> tuple[Any, ...]:
            return self.view.place(setting_title(rows[0].first)) or 0, *column_order(rows[0].first)

        return sorted(self.groups, key=order)

    @cached_property
    def headers(self) -> list[str]:
        """Two settings have one name if a corpus was edited between two runs."""
        seen: Counter[str] = Counter()
        headers = []
        for title in (setting_title(rows[0].first) for rows in self.columns):
            seen[title] += 1
            headers.append(title if seen[title] == 1 else f"{title} ({seen[title]})")
        return headers

    @cached_property
    def systems(self) -> dict[str, Line]:
        """By name, best first. A stand-in shares the line of its system's usual runs."""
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
    def variants(self) -> dict[str, Line]:
        """The lines that neither the summary nor a learning curve shows."""
        lines = self._best_first(self._lines(variants=True))
        return {name: line for name, line in lines.items() if name not in self.resegmented}

    def ranking(self, place: int) -> list[Row]:
        """The rows of a column that have a rank and a score, best first."""
        return [row for row in self.columns[place] if row.is_ranked and row.is_complete]

    @property
    def has_gaps(self) -> bool:
        """Whether a system has run in some of its settings only."""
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
        return [self.task.references.paper_figure(parser, x.train, x.test) for x in settings]

    @property
    def best_figures(self) -> list[Figure | None]:
        """In each column, the highest main metric that anyone has published."""
        name = self.metrics[self.task.main_metric]

        def best(record: Record) -> Figure | None:
            figures = self.task.references.figures(record.train, record.test).values()
            scored = (one for one in figures if name in one.scores)
            return max(scored, key=lambda one: one.scores[name], default=None)

        return [best(rows[0].first) for rows in self.columns]

    def _lines(self, variants: bool) -> dict[str, Line]:
        """Settings differ by corpus, so it is their name that joins rows into a line."""
        columns = [
            [x for x in rows if x.is_variant == variants and not (x.first.shots or x.stands_in)]
            for rows in self.columns
        ]
        lines: dict[str, Line] = {}
        for place, rows in enumerate(columns):
            for name, row in zip(row_names(rows), rows, strict=True):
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
    """Of each task outside a suite. Folds lead, then those without a hole, then the paper's."""
    own = sections([rows for rows in groups if not rows[0].task.suite])
    found = [part for section in own for part in _parts(Summary(section, view=view))]
    if view.columns:
        found = _with_columns(own, found, view)
    tasks = groupby(found, lambda one: (one.first.split == "test", one.task))
    return [summary for _, alike in tasks for summary in sorted(alike, key=_place)]


def _place(summary: Summary) -> tuple[bool, ...]:
    """The ready parsers' table ranks nothing."""
    profile = summary.first.profile
    is_ready, is_apart = profile.name == READY_PROFILE, bool(summary.added)
    return is_ready, is_apart, not profile.folds, not summary.is_whole


def sections(groups: Groups) -> list[Groups]:
    """The groups of each task, profile and split. The paper's profile leads."""

    def key(rows: list[Row]) -> tuple[Any, ...]:
        task, (_, name, *set_up) = rows[0].task, profile_key(rows[0].first)
        is_dev, is_other = rows[0].first.split != "test", name != task.references.profile
        family = [one.suite or one.name for one in registered_tasks().values()]
        return is_dev, family.index(task.suite or task.name), is_other, name, *set_up

    return [list(section) for _, section in groupby(sorted(groups, key=key), key)]


def _with_columns(own: list[Groups], usual: list[Summary], view: View) -> list[Summary]:
    """Those that have every chosen setting, and no other."""
    known = {setting_title(rows[0].first) for section in own for rows in section}
    for name in view.columns:
        if _plain(name) not in map(_plain, (*known, *COST_COLUMNS)):
            raise unknown_name("column", name, (*known, *COST_COLUMNS))
    if not (wanted := {title for title in known if view.place(title) is not None}):
        return usual
    chosen = ([rows for rows in one if setting_title(rows[0].first) in wanted] for one in own)
    found = [Summary(groups, view=view) for groups in chosen if groups]
    if not (whole := [one for one in found if wanted <= set(one.headers)]):
        raise BenchmarkError("No profile has results in all of those columns. Name fewer.")
    return whole


def _plain(header: str) -> str:
    return "".join(header.casefold().replace("->", "→").split())


def _parts(summary: Summary) -> Iterator[Summary]:
    """Corpora beyond the literature's stand apart if only some systems have run on them."""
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
    """In domain first, and registered corpora in their own order, as in the paper."""
    known = list(registered_corpora())
    train, test = (
        (known.index(n) if n in known else len(known), n) for n in (record.train, record.test)
    )
    return JOIN in record.train, not is_in_domain(record.train, record.test), train, test

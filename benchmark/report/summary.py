"""The summary of one task and profile: a line for each system, a column for each setting."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.output.text import count, duration
from benchmark.profiles import load_profile
from benchmark.report.ranked_table import USAGE_HEADERS, row_names, usage_cells
from benchmark.report.table import DASH, Cell, Table
from benchmark.results.record import Record
from benchmark.results.rows import Row, caveat_notes
from benchmark.tasks import JOIN, Task, is_in_domain, registered_corpora

SHORTENED, PARTLY_FAILED, SWEPT = "‡", "§", "*"
#: The settings that say only how long a parser trains.
_LENGTHS = {"epochs", "teacher_epochs"}

#: A system's row in each column, by the column's number.
Line = dict[int, Row]


@dataclass(frozen=True)
class Summary:
    """The ranked groups of one task, profile and split."""

    groups: Sequence[list[Row]]

    @property
    def first(self) -> Record:
        return self.groups[0][0].first

    @property
    def task(self) -> Task[Any, Any]:
        return self.groups[0][0].task

    @property
    def metrics(self) -> Mapping[str, str]:
        """Those of a cell, each with its name in the reference scores."""
        return self.task.summary_metrics or {self.task.main_metric: self.task.main_metric}

    @cached_property
    def columns(self) -> list[list[Row]]:
        return sorted(self.groups, key=lambda rows: _column_order(rows[0].first))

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
        """By name, best first. A tuned or shortened run stands in for a missing one."""
        lines = self._lines(variants=False)
        for place, rows in enumerate(self.columns):
            standing_in = (row for row in rows if is_shortened(row) or is_tuned(row))
            for row in sorted(standing_in, key=_claim, reverse=True):
                line = lines.setdefault(row.system, {})
                if place not in line or not line[place].finished:
                    line[place] = row
        return self._best_first(lines)

    @property
    def has_paper_figures(self) -> bool:
        references = self.task.references
        is_paper = self.first.profile.name == references.profile and self.first.split == "test"
        return is_paper and any(any(self.paper_scores(name)) for name in references.systems)

    def paper_scores(self, parser: str) -> list[dict[str, float]]:
        """In each column, by our own metrics' keys; empty where the paper has none."""
        keys = {name: key for key, name in self.metrics.items()}
        found = [
            self.task.references.paper_scores(parser, r[0].first.train, r[0].first.test)
            for r in self.columns
        ]
        return [{keys[name]: score for name, score in scores.items()} for scores in found]

    def table(self, with_unrun: bool = False) -> Table:
        """`with_unrun` also lists the paper's systems that have no result yet."""
        systems, lines, footnotes = dict(self.systems), [], []
        references = self.task.references
        if with_unrun and self.has_paper_figures:
            systems |= {name: {} for name in reversed(references.systems) if name not in systems}
        for name, line in systems.items():
            lines.append(self._cells(name, line))
            if self.has_paper_figures and name in references.systems:
                footnote = references.footnotes.get(references.systems[name], "")
                figures = [self._text(scores) or DASH for scores in self.paper_scores(name)]
                label = Cell("published", is_italic=True, after=footnote[:1])
                lines.append([label, *(Cell(text, is_italic=True) for text in figures)])
                footnotes += [footnote] * bool(footnote)
        return self._table("Parser", self.systems, lines, footnotes)

    def variants_table(self) -> Table:
        """The same shape for what the summary and the learning curves leave out."""
        tuned = {id(row) for line in self.systems.values() for row in line.values() if row.is_swept}
        variants = self._best_first(self._lines(variants=True))
        variants = {name: x for name, x in variants.items() if set(map(id, x.values())) - tuned}
        lines = [self._cells(name, line, is_ranked=False) for name, line in variants.items()]
        return self._table("Variant", variants, lines, [])

    def _lines(self, variants: bool) -> dict[str, Line]:
        """Settings differ by corpus, so it is their name that joins rows into a line."""
        columns = [
            [row for row in rows if row.is_variant == variants and not row.first.shots]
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
            line = lines[name]
            keys = [(at not in line, -line[at].main_score if at in line else 0) for at in places]
            return keys, name

        return {name: lines[name] for name in sorted(lines, key=rank)}

    def _cells(self, name: str, line: Line, is_ranked: bool = True) -> list[Cell]:
        cells = [self._cell(line.get(at), at, is_ranked) for at in range(len(self.columns))]
        train = self.columns[0][0].first.train
        row = next((x for x in line.values() if x.first.train == train and x.finished), None)
        size = row and count(row.training("parameters"))
        on_gpu = bool(row and row.is_trained_on_gpu)
        # Wall time grows when jobs share the cores, as they do by default.
        seconds = row.training("wall_seconds" if on_gpu else "cpu_seconds") if row else None
        time = duration(seconds) + " (GPU)" * on_gpu
        costs = [size, time, *usage_cells(line.values()) * self._has_usage]
        return [Cell(name), *cells, *(Cell(cost or DASH) for cost in costs)]

    @cached_property
    def _has_usage(self) -> bool:
        return any(row.usage for rows in self.groups for row in rows)

    def _cell(self, row: Row | None, place: int, is_ranked: bool) -> Cell:
        if row is None or not row.finished:
            return Cell(DASH if row is None else "failed")
        shown = (line[place] for line in self.systems.values() if place in line)
        rivals = [one for one in shown if one.finished and (is_tuned(one) or not one.is_variant)]
        is_best = is_ranked and len(rivals) > 1 and any(one is row for one in rivals)
        is_best = is_best and round(row.main_score, 1) == round(
            max(x.main_score for x in rivals), 1
        )
        marks = SWEPT if row.is_swept else SHORTENED * (is_ranked and row.is_variant)
        marks += PARTLY_FAILED * bool(row.failed)
        return Cell(self._text(row.scores), is_bold=is_best, after=marks + row.mark)

    def _text(self, scores: dict[str, float]) -> str:
        return " / ".join(f"{scores[metric]:.1f}" for metric in self.metrics if metric in scores)

    def _table(
        self, kind: str, shown: dict[str, Line], lines: list[list[Cell]], footnotes: list[str]
    ) -> Table:
        first, task = self.first, self.task
        rows = [row for line in shown.values() for row in line.values()]
        for tried in sorted({row.settings_tried or 0 for row in rows if row.is_swept}):
            swept = sorted({_what_ran(r) for r in rows if r.is_swept and r.settings_tried == tried})
            footnotes.append(f"{SWEPT} The best of {tried} settings on dev: {'; '.join(swept)}.")
        short = sorted({_what_ran(row) for row in rows if row.is_variant and not row.is_swept})
        if short and kind == "Parser":
            footnotes.append(f"{SHORTENED} A shortened run: {'; '.join(short)}.")
        if any(row.failed and row.finished for row in rows):
            footnotes.append(f"{PARTLY_FAILED} Some seeds failed, and the mean leaves them out.")
        footnotes += caveat_notes(rows, with_setting=len(self.columns) > 1)
        metrics = " / ".join(task.metrics[metric] for metric in self.metrics)
        source = f" Published figures are from {task.references.paper}."
        caption = (
            f"{metrics} on {first.split}{seeds_remark(rows)}. Parameters and CPU time are for "
            f"{corpus_title(self.columns[0][0].first.train)}."
        ) + source * any(line[0].is_italic for line in lines)
        caption += " Calls and tokens are those of the whole line." * self._has_usage
        return Table(
            [kind, *self.headers, "Parameters", "Training", *USAGE_HEADERS * self._has_usage],
            lines,
            title=profile_title(task.title, first) + ", variants" * (kind == "Variant"),
            caption=f"{caption} {first.profile.note}".strip(),
            footnotes=footnotes,
            label=table_label(task.name, first),
        )


def profile_title(subject: str, record: Record) -> str:
    """What a summary is called."""
    return f"{subject}, {record.profile.name} profile" + ", dev" * (record.split != "test")


def table_label(subject: str, record: Record) -> str:
    """A key for LaTeX's `\\ref`."""
    name = f"{subject}-{record.profile.name}" + "-dev" * (record.split != "test")
    return "tab:" + re.sub("[^a-z0-9]+", "-", name.lower())


def seeds_remark(rows: Iterable[Row]) -> str:
    """How many seeds are behind the scores that depend on one, as the end of a sentence."""
    seeds = sorted({len(row.finished) for row in rows if row.finished and not row.is_deterministic})
    if seeds in ([], [1]):
        return ", one seed" if seeds else ""
    return f", mean of {seeds[0]}{f' to {seeds[-1]}' * (len(seeds) > 1)} seeds"


def corpus_title(names: str) -> str:
    """One corpus, or several that were trained on at once."""
    corpora = registered_corpora()
    return JOIN.join((n in corpora and corpora[n].title) or n for n in names.split(JOIN))


def setting_title(record: Record) -> str:
    """Its corpus, or the one trained on and the one tested on."""
    train, test = corpus_title(record.train), corpus_title(record.test)
    return train if train == test else f"{train} → {test}"


def is_shortened(row: Row) -> bool:
    """Whether it is a finished variant that differs only in training for fewer epochs."""
    variant = row.first.variant
    if not (row.finished and variant and variant.keys() <= _LENGTHS):
        return False
    full = row.first.baseline or _profile_settings(row.first)
    pairs = [(value, full.get(key)) for key, value in variant.items()]
    return all(isinstance(a, int) and isinstance(b, int) and a <= b for a, b in pairs)


def is_tuned(row: Row) -> bool:
    """Whether it is a variant only in settings that a sweep chose on dev."""
    return row.is_variant and row.is_swept and row.first.variant.keys() <= row.first.settings.keys()


def _claim(row: Row) -> tuple[bool, float]:
    """Which of several rows stands in for a system. Test scores must have no say in that."""
    if is_tuned(row):
        return True, fmean(one.dev_scores.get(row.task.main_metric, 0) for one in row.finished)
    return False, sum(row.first.settings.get(key, 0) for key in _LENGTHS)


def _profile_settings(record: Record) -> dict[str, Any]:
    """For a record of release 0.1.0, which does not say what its variant replaced."""
    with suppress(BenchmarkError):
        section = load_profile(record.profile.name).for_task(record.task)
        return section.parsers.get(record.parser, {})
    return {}


def _what_ran(row: Row) -> str:
    return ", ".join([f"{row.first.parser} on {corpus_title(row.first.train)}", *row.differences])


def _column_order(record: Record) -> tuple[Any, ...]:
    """In domain first, and registered corpora in their own order, as in the paper."""
    known = list(registered_corpora())
    train, test = (
        (known.index(n) if n in known else len(known), n) for n in (record.train, record.test)
    )
    return JOIN in record.train, not is_in_domain(record.train, record.test), train, test

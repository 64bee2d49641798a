"""What each variant changes, against the same parser with the profile's own settings."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from benchmark.output.text import span
from benchmark.report.table import DASH, Cell, Table
from benchmark.report.titles import seeds_header, setting_title, table_label
from benchmark.results.caveats import MARK
from benchmark.results.rows import Row, caveat_notes, group_title

_OTHER_CODE = "‡"
_HOW_TO_READ = (
    "Each cell is the variant's score minus that of the same parser with the profile's settings "
    "and the same seeds or folds. With several seeds, it is their mean ± standard deviation. In "
    "brackets is the 95% interval of the change in the ranking's metric. With one seed, that "
    "interval holds for the two trained models alone. "
    f"{_OTHER_CODE} marks a variant whose code differs too."
)


@dataclass(frozen=True)
class _Ablation:
    base: Row
    variant: Row

    @property
    def seeds(self) -> list[int]:
        """Those that both rows have finished."""
        before = {record.seed for record in self.base.finished}
        return [record.seed for record in self.variant.finished if record.seed in before]

    @property
    def name(self) -> str:
        is_other_code = self.base.first.code.digest != self.variant.first.code.digest
        marks = [_OTHER_CODE * is_other_code, self.variant.mark or self.base.mark]
        return " ".join(filter(None, [", ".join(self.variant.differences), *marks]))

    def changes(self, metrics: Iterable[str]) -> Iterator[Cell]:
        """One for each metric."""
        old, new = (
            Row([record for record in row.finished if record.seed in self.seeds])
            for row in (self.base, self.variant)
        )
        varies = len(new.results) > 1 and not (old.is_deterministic and new.is_deterministic)
        for metric in metrics:
            if metric not in new.metrics:
                yield Cell(DASH)
                continue
            pairs = zip(old.results, new.results, strict=True)
            gains = [after.scores[metric] - before.scores[metric] for before, after in pairs]
            interval = ""
            if metric == new.main_metric and old.systems and new.systems:
                interval = span(new.against(old, metric).interval, True)
            yield Cell(
                f"{statistics.fmean(gains):+z.1f}",
                after=f"± {statistics.stdev(gains):.1f}" if varies else "",
                interval=interval,
            )


def ablations(groups: Sequence[Sequence[Row]]) -> str:
    """A profile's groups in one Markdown table; empty if no variant has a row to compare with."""
    lines = []
    for one in (one for rows in groups for one in _ablations(rows)):
        first = one.variant.first
        setting = f"{first.train} → {first.test}" + f" {first.split}" * (first.split != "test")
        changes = (cell.plain() for cell in one.changes(one.base.task.metrics))
        lines.append([setting, first.parser, one.name, *changes, str(len(one.seeds))])
    headers = ["Corpora", "Parser", "Variant", *groups[0][0].task.metrics.values()]
    headers.append(seeds_header(groups[0][0]))
    is_marked = any(line[2].endswith(MARK) for line in lines)
    notes = [f"{MARK} One of the two rows has a caveat, under its own table."] * is_marked
    table = Table(headers, lines, text_columns=3, footnotes=notes)
    return f"{_HOW_TO_READ}\n\n{table.markdown()}" if lines else ""


def ablation_tables(groups: Sequence[Sequence[Row]]) -> Iterator[Table]:
    """As a paper has them: one for each group, with a parser's scores above its changes."""
    for rows in groups:
        found, first, metrics = _ablations(rows), rows[0].first, rows[0].metrics
        lines: list[list[Cell | str]] = []
        for base in {id(one.base): one.base for one in found}.values():
            scores = (f"{base.scores[metric]:.1f}" for metric in metrics)
            lines.append([Cell(base.name, is_bold=True), *scores, str(len(base.finished))])
            own = (one for one in found if one.base is base)
            lines += [[one.name, *one.changes(metrics), str(len(one.seeds))] for one in own]
        if lines:
            yield Table(
                ["Variant", *metrics.values(), seeds_header(rows[0])],
                lines,
                title=f"Ablations, {group_title(first)}",
                caption=_HOW_TO_READ.replace("Each cell", "Below a parser's scores, each cell"),
                footnotes=caveat_notes(row for one in found for row in (one.base, one.variant)),
                label=table_label(f"ablations-{first.task}-{setting_title(first)}", first),
            )


def _ablations(rows: Sequence[Row]) -> list[_Ablation]:
    found = []
    for row in (row for row in rows if row.is_variant and not row.first.shots):
        plain = [one for one in rows if not one.is_variant and one.system == row.system]
        plain.sort(key=lambda one: one.first.code.digest != row.first.code.digest)
        found += [_Ablation(base, row) for base in plain[:1]]
    kept = (one for one in found if one.seeds)
    return sorted(kept, key=lambda one: (one.variant.first.parser, one.name))

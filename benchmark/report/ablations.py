"""What each variant changes, against the same parser with the profile's own settings."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from benchmark.output.text import span
from benchmark.report.table import DASH, Cell, Table
from benchmark.report.titles import seeds_header, setting_title, table_label
from benchmark.results.caveats import MARK
from benchmark.results.rows import Row, caveat_notes, group_title

_OTHER_CODE = "¶"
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
        """The seeds that both rows have finished."""
        before = {record.seed for record in self.base.finished}
        return [record.seed for record in self.variant.finished if record.seed in before]

    @property
    def name(self) -> str:
        is_other_code = self.base.first.code.digest != self.variant.first.code.digest
        marks = [_OTHER_CODE if is_other_code else "", self.variant.mark or self.base.mark]
        return " ".join(filter(None, [", ".join(self.variant.differences), *marks]))

    def changes(self, metrics: Iterable[str]) -> Iterator[Cell]:
        """A cell for each metric, with the variant's score minus the base row's."""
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
    for ablation in (ablation for rows in groups for ablation in _ablations(rows)):
        first = ablation.variant.first
        setting = f"{first.train} → {first.test}"
        if first.split != "test":
            setting += f" {first.split}"
        changes = (cell.plain() for cell in ablation.changes(ablation.base.task.metrics))
        lines.append([setting, first.parser, ablation.name, *changes, str(len(ablation.seeds))])
    headers = ["Corpora", "Parser", "Variant", *groups[0][0].task.metrics.values()]
    headers.append(seeds_header(groups[0][0]))
    is_marked = any(line[2].endswith(MARK) for line in lines)
    notes = [f"{MARK} One of the two rows has a caveat, under its own table."] if is_marked else []
    table = Table(headers, lines, text_columns=3, footnotes=notes)
    return f"{_HOW_TO_READ}\n\n{table.markdown()}" if lines else ""


def ablation_tables(groups: Sequence[Sequence[Row]]) -> Iterator[Table]:
    """A table for each group, as in a paper: a parser's scores, then its variants' changes."""
    for rows in groups:
        found, first, metrics = _ablations(rows), rows[0].first, rows[0].metrics
        lines: list[list[Cell | str]] = []
        for base in {id(ablation.base): ablation.base for ablation in found}.values():
            scores = (f"{base.scores[metric]:.1f}" for metric in metrics)
            lines.append([Cell(base.name, is_bold=True), *scores, str(len(base.finished))])
            of_base = (ablation for ablation in found if ablation.base is base)
            lines += [
                [ablation.name, *ablation.changes(metrics), str(len(ablation.seeds))]
                for ablation in of_base
            ]
        if lines:
            yield Table(
                ["Variant", *metrics.values(), seeds_header(rows[0])],
                lines,
                title=f"Ablations, {group_title(first)}",
                caption=_HOW_TO_READ.replace("Each cell", "Below a parser's scores, each cell"),
                footnotes=caveat_notes(
                    row for ablation in found for row in (ablation.base, ablation.variant)
                ),
                label=table_label(f"ablations-{first.task}-{setting_title(first)}", first),
            )


def _ablations(rows: Sequence[Row]) -> list[_Ablation]:
    found = []
    for row in (row for row in rows if row.is_variant and not row.first.shots):
        plain = [other for other in rows if not other.is_variant and other.system == row.system]
        plain.sort(key=lambda other: other.first.code.digest != row.first.code.digest)
        found += [_Ablation(base, row) for base in plain[:1]]
    kept = (ablation for ablation in found if ablation.seeds)
    return sorted(kept, key=lambda ablation: (ablation.variant.first.parser, ablation.name))

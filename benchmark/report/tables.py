"""The Markdown tables of measured results."""

import json
from collections import Counter
from collections.abc import Sequence

from benchmark.harness.records import Record
from benchmark.report.rows import Row
from benchmark.report.text import count, duration, escape, table
from benchmark.tasks import get_task

BELOW_FLOOR = "†"
_ERROR_CHARACTERS = 400


def ranking(rows: Sequence[Row]) -> str:
    """One group's table, with its sizes, signature and failures."""
    first = rows[0].first
    task = get_task(first.task)
    names = _row_names(rows)
    best = {m: max(round(row.scores.get(m, -1), 1) for row in rows) for m in task.metrics}
    floor = next((row.scores for row in rows if row.first.card.floor and row.finished), {})
    lines = [
        [name, *(_score(row, m, best[m], floor.get(m)) for m in task.metrics), *_costs(row)]
        for name, row in zip(names, rows, strict=True)
    ]
    ceiling = next((record.ceiling for row in rows for record in row.finished), None)
    if ceiling:
        lines.append([f"*{task.ceiling_title}*", *(f"*{ceiling[m]:.1f}*" for m in task.metrics)])
    headers = ["Parser", *task.metrics.values(), "Seeds", "Parameters", "Training", "CPU time"]
    lines = [line + [""] * (len(headers) - len(line)) for line in lines]
    sizes = (
        f"Trained on {first.data['train'].size:,} {task.examples}, scored on "
        f"{first.data['scored'].size:,}. Signature: `{first.signature.replace('`', '')}`"
    )
    failures = [
        f"- {name}, seed {record.seed}, failed: {escape(str(record.error)[:_ERROR_CHARACTERS])}"
        for name, row in zip(names, rows, strict=True)
        for record in row.failed
    ]
    return "\n\n".join(filter(None, [table(headers, lines), sizes, "\n".join(failures)]))


def methods(records: Sequence[Record]) -> str:
    """How the parsers differ, from their cards; empty if none has one."""
    cards = {
        record.parser: [card.paper, card.encoding, card.decoding, card.labels, card.features]
        for record in sorted(records, key=lambda record: (record.card.paper[-4:], record.parser))
        for card in [record.card]
    }
    lines = [list(map(escape, [name, *card])) for name, card in cards.items() if any(card)]
    headers = ["Parser", "Paper", "Encoding", "Decoding", "Labels", "Hand-made features"]
    return table(headers, lines, text_columns=len(headers)) if lines else ""


def _row_names(rows: Sequence[Row]) -> list[str]:
    names = [_name(row.first) for row in rows]
    repeats = Counter(names)
    return [
        f"{name} (model {row.first.keys.model[:8]})" if repeats[name] > 1 else name
        for name, row in zip(names, rows, strict=True)
    ]


def describe_variant(record: Record) -> list[str]:
    """Each difference from the profile, as KEY=VALUE."""
    return [
        f"{key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in sorted(record.variant.items())
    ]


def _name(record: Record) -> str:
    remarks = (["floor"] if record.card.floor else []) + describe_variant(record)
    return escape(record.parser + (f" ({', '.join(remarks)})" if remarks else ""))


def _score(row: Row, metric: str, best: float, floor: float | None) -> str:
    if not row.finished:
        return "failed"
    score = round(row.scores[metric], 1)
    text = f"**{score:.1f}**" if score == best else f"{score:.1f}"
    if row.spread:
        text += f" ± {row.spread[metric]:.1f}"
    return f"{BELOW_FLOOR} {text}" if floor is not None and score < round(floor, 1) else text


def _costs(row: Row) -> list[str]:
    return [
        f"{len(row.finished)}" + (f" ({len(row.failed)} failed)" if row.failed else ""),
        count(row.training("parameters")),
        duration(row.training("wall_seconds")) + _gpu_mark(row),
        duration(row.training("cpu_seconds")),
    ]


def _gpu_mark(row: Row) -> str:
    trainings = [record.training for record in row.finished if record.training]
    on_gpu = any(training.hardware["device"] != "cpu" for training in trainings)
    return " (GPU)" if on_gpu else ""

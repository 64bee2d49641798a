"""A system's own view: its scores, how to repeat them, its settings and its breakdowns."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from benchmark.output.text import span
from benchmark.report.html.addresses import Addresses, System
from benchmark.report.markdown.breakdowns import breakdown_table
from benchmark.report.markdown.tables import repeating
from benchmark.report.summary import column_order
from benchmark.report.summary_table import mark_notes
from benchmark.report.table import DASH, Cell, Table
from benchmark.report.titles import corpus_title, seeds_header, setting_title
from benchmark.results.rows import Row, caveat_notes


def system_view(system: System, addresses: Addresses, shown: set[str]) -> dict[str, Any]:
    """`shown` has the settings that the viewer holds."""
    entries = sorted(system.rows, key=lambda one: (one[2].first.task, column_order(one[2].first)))
    rows = [row for _, _, row in entries]
    first, scores = rows[0].first, []
    for table, _, row in entries:
        address, metric = addresses.of_setting(table), row.main_metric
        parses = f"parses?{urlencode({'setting': address, 'a': system.name})}"
        score = f"{row.main_score:.1f} {row.stand_in_mark}{row.mark}"
        scores.append(
            {
                "title": _title(row),
                "address": address,
                "score": score if row.finished else "failed",
                "interval": span(row.intervals.get(metric)),
                "metric": row.task.metrics[metric],
                "seeds": len(row.finished),
                "parses": parses if address in shown and row.is_complete else "",
            }
        )
    card, names = first.card, list({name for _, name, _ in entries})
    about = {"Paper": card.paper, "Encoding": card.encoding, "Decoding": card.decoding}
    about |= {"Labels": card.labels, "Encoder": first.encoder.name if first.encoder else ""}
    return {
        "address": system.address,
        "name": system.name,
        "title": f"{names[0] if len(names) == 1 else system.name}, {first.profile.title}",
        "about": {key: value for key, value in about.items() if value},
        "scores": scores,
        "seeds_header": seeds_header(rows[0]),
        "notes": [*mark_notes(rows), *caveat_notes(rows, with_setting=True)],
        "commands": "\n".join(repeating(_title(row), row) for row in rows),
        "settings": _settings(rows),
        "breakdowns": list(_breakdowns(rows)),
    }


def _title(row: Row) -> str:
    task = f"{row.task.title}, " * bool(row.task.suite)
    return task + setting_title(row.first) + " dev" * (row.first.split != "test")


def _settings(rows: list[Row]) -> Table:
    """A column for each set of them. Those that are not the profile's are in bold."""
    columns: dict[str, list[Row]] = {}
    for row in rows:
        columns.setdefault(json.dumps([row.first.settings, row.first.variant]), []).append(row)
    records = [own[0].first for own in columns.values()]
    values = [record.settings | record.variant for record in records]
    lines = [
        [
            Cell(key),
            *(
                Cell(json.dumps(own[key]) if key in own else DASH, is_bold=key in record.variant)
                for own, record in zip(values, records, strict=True)
            ),
        ]
        for key in dict.fromkeys(key for own in values for key in own)
    ]
    corpora = (dict.fromkeys(corpus_title(x.first.train) for x in own) for own in columns.values())
    headers = ["Name", *(f"Trained on {', '.join(names)}" for names in corpora)]
    is_variant = any(record.variant for record in records)
    return Table(headers, lines, len(headers), caption="Bold: not the profile's." * is_variant)


def _breakdowns(rows: list[Row]) -> Iterator[Table]:
    kinds = {name: kind for row in rows for name, kind in row.task.breakdowns.items()}
    for name, kind in kinds.items():
        table = breakdown_table(name, kind, {_title(x): x for x in rows if name in x.breakdowns})
        if table.lines:
            yield table

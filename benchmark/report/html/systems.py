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
    """The data of a system's view. `shown` has the addresses of the settings in the viewer."""
    entries = sorted(
        system.rows, key=lambda entry: (entry[2].first.task, column_order(entry[2].first))
    )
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
    task = f"{row.task.title}, " if row.task.suite else ""
    split = " dev" if row.first.split != "test" else ""
    return task + setting_title(row.first) + split


def _settings(rows: list[Row]) -> Table:
    """A table with a column for each set of settings. Changes from the profile are in bold."""
    columns: dict[str, list[Row]] = {}
    for row in rows:
        columns.setdefault(json.dumps([row.first.settings, row.first.variant]), []).append(row)
    records = [alike[0].first for alike in columns.values()]
    values = [record.settings | record.variant for record in records]
    lines = [
        [
            Cell(key),
            *(
                Cell(
                    json.dumps(settings[key]) if key in settings else DASH,
                    is_bold=key in record.variant,
                )
                for settings, record in zip(values, records, strict=True)
            ),
        ]
        for key in dict.fromkeys(key for settings in values for key in settings)
    ]
    corpora = (
        dict.fromkeys(corpus_title(row.first.train) for row in alike) for alike in columns.values()
    )
    headers = ["Name", *(f"Trained on {', '.join(names)}" for names in corpora)]
    is_variant = any(record.variant for record in records)
    caption = "Bold settings differ from the profile's." if is_variant else ""
    return Table(headers, lines, len(headers), caption=caption)


def _breakdowns(rows: list[Row]) -> Iterator[Table]:
    kinds = {name: kind for row in rows for name, kind in row.task.breakdowns.items()}
    for name, kind in kinds.items():
        table = breakdown_table(
            name, kind, {_title(row): row for row in rows if name in row.breakdowns}
        )
        if table.lines:
            yield table

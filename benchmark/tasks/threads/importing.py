"""Predictions as users bring them: in the official format, in ours, or as `parse` wrote them."""

from collections.abc import Sequence
from pathlib import Path

from benchmark.data.json_text import json_values
from benchmark.data.readers import as_text, read_predicted
from benchmark.data.readers.options import Labels
from benchmark.data.reading import Source, name_of
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError
from benchmark.tasks import predictions
from benchmark.tasks.base import Task
from benchmark.tasks.threads import official
from benchmark.tasks.threads.labels import labels_of
from benchmark.tasks.threads.logs import context_of

_Task = Task[Dialogue, list[Link]]


def import_links(
    task: _Task, path: Path, logs: Sequence[Dialogue], options: predictions.ImportOptions
) -> predictions.Imported[list[Link]]:
    """The checked links of each log."""
    name = name_of(path)
    if source := as_text(path, options.reading):
        lines = (line.strip() for line in source.text.splitlines())
        first = next((line for line in lines if line and not line.startswith("#")), "")
        if official.LINE.fullmatch(first):
            return _from_official(task, source, logs, options.allow_missing)
        content = json_values(source)[0] if predictions.is_json(source) else None
        if isinstance(content, dict) and (task.examples in content or "task" in content):
            return predictions.Imported(task.read_entries(source, logs))
    parses = read_predicted(source or path, options.reading)
    if len(parses) != len(logs) and any(labels_of(log) != Labels.LINKS for log in logs):
        raise BenchmarkError(
            f"{name} has {len(parses):,} chats, and the labels are for {len(logs):,}. To "
            "measure a model on an export, run: discourse-bench evaluate EXPORT --model MODEL"
        )
    task.check_count(len(parses), logs, name)
    for position, (parse, log) in enumerate(zip(parses, logs, strict=True)):
        if [unit.text.split() for unit in parse.units] != [unit.text.split() for unit in log.units]:
            raise BenchmarkError(
                f"{name}, {task.name_example(position, parse)}: its messages are not the "
                "gold data's. Parse the same file, or write lines such as LOG:1002 1003 -"
            )
    return predictions.Imported(task.validate(logs, [parse.links for parse in parses], name))


def _from_official(
    task: _Task, source: Source, logs: Sequence[Dialogue], allow_missing: bool
) -> predictions.Imported[list[Link]]:
    sizes = {name: len(log.units) for name, log in zip(official.names_of(logs), logs, strict=True)}
    links = official.read_links(source, sizes)
    missing = [
        f"{name}:{line}"
        for (name, log_links), log in zip(links.items(), logs, strict=True)
        for line in sorted(
            set(range(context_of(log), len(log.units))) - {link.dependent for link in log_links}
        )
    ]
    if missing and not allow_missing:
        raise BenchmarkError(
            f"{source.name} has no link for {len(missing):,} messages, such as "
            f"{', '.join(missing[:3])}. Link a start to itself, or pass --allow-missing to count "
            "them all as starts."
        )
    omissions = {"unanswered_messages": len(missing)} if missing else {}
    return predictions.Imported(task.validate(logs, [*links.values()], source.name), omissions)

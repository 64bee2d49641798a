"""Names of release 0.1.0 that nothing here uses any more. Each only calls its successor."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def _new(name: str) -> Any:
    # By name, as this package lies below all others.
    module, _, attribute = name.rpartition(".")
    return getattr(importlib.import_module(f"benchmark.{module}"), attribute)


TASKS = _new("tasks.registered_tasks")()
TASK_GROUPS = _new("tasks.registry.task_groups")()
default_lane_count = _new("harness.execution.capacity.jobs_on_machine")
summarise_profile = _new("results.record.ProfileSummary").of
read_predictions = TASKS["dialogue"].read_predictions
check_answer_count = TASKS["dialogue"].check_count


def RunRequest(*, overrides: Sequence[str] = (), **fields: Any) -> Any:
    settings = _new("cli.options.parse_settings")(overrides)
    return _new("harness.config.RunConfig")(settings=settings, may_fall_back=True, **fields)


def select_entrants(request: Any, profile: Any) -> Any:
    chosen = _new("harness.planning.parsers.select_parsers")(request, {request.task: profile})
    return chosen[request.task]


def corpus_reference(names: str, catalogue: Any) -> Any:
    return catalogue.reference(names)


def export_splits(task_name: str, corpus: str, folder: Path, profile: str | None) -> Any:
    return _new("api.data.export_corpus")(
        _new("api.data.load_corpus")(corpus, task_name, profile), folder
    )


def bundle_code(source: Any, folder: Path) -> None:
    for name, path in _new("plugins.code_digest.user_modules")(source).items():
        _new("files.write_atomically")(folder / name, path.read_bytes())


def checked_answer(links: Any, dialogue: Any, where: str) -> Any:
    return TASKS["dialogue"].validate([dialogue], [links], where)[0]


def count_corpus(gold: Any, answers: Any) -> Any:
    tallies, counts = TASKS["dialogue"].tally(gold, answers), _new("scoring.counts.Counts")
    return {tuple(key.split("_")): counts(**one.totals) for key, one in tallies.items()}


def analyse(gold: Any, answers: Any) -> Any:
    return TASKS["dialogue"].analyse(gold, answers)


analyse_starts = TASKS["segmentation-plain"].analyse
analyse_connectives = TASKS["connectives-plain"].analyse
analyse_relations = TASKS["relations"].analyse


def official_corpora(task: str) -> Any:
    return TASKS[task].references.corpora


def official_table(task: str, corpora: Sequence[str] = ()) -> Any:
    return _new("report.markdown.reference_scores.reference_means")(TASKS[task], corpora)


def published_section(records: Any) -> Any:
    return _new("report.markdown.reference_scores.reference_section")(TASKS["dialogue"], records)


def fault(source: Any, number: int, message: str) -> Any:
    return source.error(number, message)

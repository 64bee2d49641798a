"""The parsers of a run, each with its settings resolved."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.files import digest_file
from benchmark.harness.code_digest import digest_parser_code
from benchmark.harness.inspection import ImportFailure, Question, inspect_parser, json_or_text
from benchmark.harness.profile import TaskProfile
from benchmark.harness.registry import ParserSource, find_parsers, name_clash, registered_parsers
from benchmark.harness.request import RunRequest
from benchmark.harness.shadowing import check_not_shadowed
from benchmark.messages import unknown_name
from benchmark.parser import Card


@dataclass(frozen=True)
class Entrant:
    """A parser as the plan sees it. One that cannot be imported still enters, and fails alone."""

    source: ParserSource
    code_digest: str
    card: Card = field(default_factory=Card)
    uses_encoder: bool | None = False
    settings: dict[str, Any] = field(default_factory=dict)
    #: The settings that differ from the profile's.
    changed: dict[str, Any] = field(default_factory=dict)
    #: The settings that name a file. In `settings`, its name and digest stand for it.
    files: dict[str, Path] = field(default_factory=dict)
    import_failure: ImportFailure | None = None


def select_entrants(request: RunRequest, profile: TaskProfile) -> list[Entrant]:
    """The requested parsers that do the task: floors first, those that need an encoder last."""
    named = [find_parsers(reference) for reference in request.parsers]
    sources = [source for candidates in named for source in candidates]
    if request.all_parsers:
        sources += registered_parsers()
    if not sources:
        raise BenchmarkError("Say which parsers to run: --all, or --parser NAME.")
    check_not_shadowed(is_needed=any(source.is_built_in for source in sources))
    overrides = _parse_overrides(request.overrides)
    entrants: dict[str, Entrant] = {}
    for source in sources:
        if source.name in entrants and entrants[source.name].source == source:
            continue
        question = Question(
            source=source,
            task=request.task,
            defaults=profile.parsers.get(source.name, {}),
            changes=overrides.get(source.name, {}),
        )
        entrant = _enter(question, request)
        if entrant is not None and entrants.setdefault(source.name, entrant) is not entrant:
            raise name_clash(entrants[source.name].source, source)
    for candidates in named:
        if candidates[0].name not in entrants:
            raise BenchmarkError(
                f"{candidates[0].name} does not do the task {request.task}. Change --task."
            )
    for name in overrides.keys() - entrants.keys():
        raise unknown_name("parser in --set", name, entrants, "It must be one of this run's.")
    return sorted(
        entrants.values(), key=lambda one: (not one.card.floor, one.uses_encoder is not False)
    )


def _parse_overrides(assignments: Sequence[str]) -> dict[str, dict[str, str]]:
    overrides: dict[str, dict[str, str]] = {}
    for assignment in assignments:
        target, equals, value = assignment.partition("=")
        parser, _, key = target.strip().rpartition(".")
        if not (equals and parser and key):
            raise BenchmarkError(
                f"Cannot read --set {assignment}. Write PARSER.KEY=VALUE, as structured.epochs=2."
            )
        overrides.setdefault(parser, {})[key.replace("-", "_")] = value
    return overrides


def _enter(question: Question, request: RunRequest) -> Entrant | None:
    source = question.source
    digest, found = digest_parser_code(source), inspect_parser(question, request.timeout)
    if isinstance(found, ImportFailure):
        changed = {key: json_or_text(text) for key, text in question.changes.items()}
        return Entrant(source, digest, changed=changed, import_failure=found)
    if question.task not in found.tasks:
        return None
    if request.needs_saving and not found.can_save:
        raise BenchmarkError(f"{source.name} cannot be saved. Give it a `save` and a `load`.")
    settings = dict(found.settings)
    for key, path in found.files.items():
        if not path.is_file():
            raise BenchmarkError(
                f"{source.name}.{key} names {path}, which is no file. Correct the path."
            )
        settings[key] = f"{path.name}@{digest_file(path)[:12]}"
    changed = {k: settings[k] for k, value in found.settings.items() if value != found.baseline[k]}
    return Entrant(source, digest, found.card, found.uses_encoder, settings, changed, found.files)

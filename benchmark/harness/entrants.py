"""The parsers of a run, each with its settings resolved."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from benchmark.errors import BenchmarkError
from benchmark.files import digest_file
from benchmark.harness.code_digest import digest_parser_code
from benchmark.harness.profile import TaskProfile
from benchmark.harness.registry import ParserSource, find_parsers, registered_parsers
from benchmark.harness.request import RunRequest
from benchmark.messages import describe_invalid, unknown_name
from benchmark.parser import Card, Parser, Settings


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


def select_entrants(request: RunRequest, profile: TaskProfile) -> list[Entrant]:
    """The requested parsers that do the task: floors first, those that need an encoder last."""
    named = [find_parsers(reference) for reference in request.parsers]
    sources = [source for candidates in named for source in candidates]
    if request.all_parsers:
        sources += registered_parsers()
    if not sources:
        raise BenchmarkError("Say which parsers to run: --all, or --parser NAME.")
    overrides = _parse_overrides(request.overrides)
    entrants: dict[str, Entrant] = {}
    for source in sources:
        if source.name in entrants and entrants[source.name].source == source:
            continue
        defaults, changes = profile.parsers.get(source.name, {}), overrides.get(source.name, {})
        entrant = _enter(source, request.task, defaults, changes)
        if entrant is not None and entrants.setdefault(source.name, entrant) is not entrant:
            raise BenchmarkError(
                f"Two parsers are named {source.name}: {_origin(entrants[source.name].source)} and "
                f"{_origin(source)}. Rename or uninstall one."
            )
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


def _origin(source: ParserSource) -> str:
    return f"{source.file or source.module}:{source.attribute}"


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


def _enter(
    source: ParserSource, task: str, defaults: dict[str, Any], changes: dict[str, str]
) -> Entrant | None:
    digest = digest_parser_code(source)
    try:
        parser_class = source.inspect()
    except (Exception, SystemExit) as error:
        if source.file is not None and isinstance(error, BenchmarkError):
            raise  # the user mistyped the class's name
        # Its jobs will meet the same error, and log it.
        return Entrant(source, digest, changed={k: _json_or_text(v) for k, v in changes.items()})
    if task not in parser_class.tasks:
        return None
    baseline = _resolve(source.name, parser_class, defaults).model_dump(mode="json")
    values = {key: _typed(parser_class, key, text) for key, text in changes.items()}
    resolved = _resolve(source.name, parser_class, defaults | values)
    files, given = _setting_files(source.name, resolved), resolved.model_dump(mode="json")
    settings = given | {key: f"{f.name}@{digest_file(f)[:12]}" for key, f in files.items()}
    changed = {key: settings[key] for key, value in given.items() if value != baseline[key]}
    card, uses_encoder = parser_class.card, parser_class.uses_encoder
    return Entrant(source, digest, card, uses_encoder, settings, changed, files)


def _typed(parser_class: type[Parser], key: str, text: str) -> Any:
    """JSON where the text is JSON, unless the setting is a string itself."""
    declared = type(parser_class.settings).model_fields.get(key)
    return text if declared is not None and declared.annotation is str else _json_or_text(text)


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _resolve(name: str, parser_class: type[Parser], values: dict[str, Any]) -> Settings:
    known = type(parser_class.settings).model_fields
    for key in values.keys() - known.keys():
        raise unknown_name(f"setting of {name}", key, known)
    try:
        return parser_class.resolve_settings(values)
    except ValidationError as error:
        raise BenchmarkError(
            f"Invalid setting of {name}: {describe_invalid(error)}. "
            f"`discourse-bench parsers list --settings` shows the defaults."
        ) from error


def _setting_files(name: str, settings: Settings) -> dict[str, Path]:
    files = {key: value.expanduser() for key, value in settings if isinstance(value, Path)}
    for key, path in files.items():
        if not path.is_file():
            raise BenchmarkError(f"{name}.{key} names {path}, which is no file. Correct the path.")
    return files

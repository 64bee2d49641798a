"""The parsers of a run, each with its settings resolved."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchmark.data.catalogue import is_in_domain
from benchmark.errors import BenchmarkError
from benchmark.harness.code_digest import digest_parser_code
from benchmark.harness.inputs import name_with_digest
from benchmark.harness.inspection import ImportFailure, Question, inspect_parser, json_or_text
from benchmark.harness.profile import TaskProfile
from benchmark.harness.registry import ParserSource, find_parsers, name_clash, registered_parsers
from benchmark.harness.request import RunRequest
from benchmark.harness.secrets import HIDDEN, warn_of_plain_secrets
from benchmark.harness.shadowing import check_not_shadowed
from benchmark.messages import unknown_name
from benchmark.parser import Card
from benchmark.tasks import get_task

log = logging.getLogger(__name__)


class WrongTaskError(BenchmarkError):
    """A parser that the user named does not do the task."""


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
    #: Why it cannot do the task with these settings.
    obstacle: str | None = None
    deterministic: bool = False
    uses_gpu: bool = True
    #: The values given for its secret settings, which are in no other field.
    secrets: dict[str, Any] = field(default_factory=dict, repr=False)
    #: The profile's values of `changed`. A file's path stays out of records.
    baseline: dict[str, Any] = field(default_factory=dict)
    #: The same parser with the profile's settings for a training corpus.
    per_corpus: dict[str, "Entrant"] = field(default_factory=dict)

    def trained_on(self, train: str) -> "Entrant":
        """Of several corpora at once, the first that the profile has settings for decides."""
        fitting = (one for corpus, one in self.per_corpus.items() if is_in_domain(train, corpus))
        return next(fitting, self)


def select_entrants(request: RunRequest, profile: TaskProfile) -> list[Entrant]:
    """The requested parsers that do the task: floors first, those that need an encoder last."""
    return entrants_by_task(request, {request.task: profile})[request.task]


def floor_entrant(task: str, profile: TaskProfile) -> Entrant | None:
    """The parser that joins every table of the task, unless it cannot be had."""
    if not (name := get_task(task).floor):
        return None
    try:
        return select_entrants(RunRequest(parsers=[name], task=task), profile)[0]
    except BenchmarkError as error:
        log.warning("The tables will lack their floor, %s. %s", name, error)
        return None


def entrants_by_task(
    request: RunRequest, profiles: Mapping[str, TaskProfile]
) -> dict[str, list[Entrant]]:
    """The same for each task that has any. A named parser must do at least one."""
    named = [find_parsers(reference) for reference in request.parsers]
    sources = [source for candidates in named for source in candidates]
    if request.all_parsers:
        sources += registered_parsers()
    if not sources:
        raise BenchmarkError("Say which parsers to run: --all, or --parser NAME.")
    check_not_shadowed(is_needed=any(source.is_built_in for source in sources))
    overrides = _parse_overrides(request.overrides)
    found = {task: _entrants(sources, task, one, request) for task, one in profiles.items()}
    able = {task: [one for one in group if not one.obstacle] for task, group in found.items()}
    names = {one.source.name for group in able.values() for one in group}
    obstacles = [
        (one.source.name, f"{one.source.name} does not support {task} as it is. {one.obstacle}")
        for task, group in found.items()
        for one in group
        if one.obstacle
    ]
    for name in (candidates[0].name for candidates in named if candidates[0].name not in names):
        usual = f"{name} does not do the task {request.task}. Change --task; `parsers list` helps."
        raise WrongTaskError(dict(obstacles).get(name, usual))
    for name in overrides.keys() - names - dict(obstacles).keys():
        raise unknown_name("parser in --set", name, names, "It must be one of this run's.")
    for name, entrant in {one.source.name: one for g in able.values() for one in g}.items():
        warn_of_plain_secrets(name, entrant.settings)
    for _, message in obstacles:
        log.warning("%s", message)
    return {task: group for task, group in able.items() if group}


def _entrants(
    sources: Sequence[ParserSource], task: str, profile: TaskProfile, request: RunRequest
) -> list[Entrant]:
    overrides = _parse_overrides(request.overrides)
    entrants: dict[str, Entrant] = {}
    for source in sources:
        if source.name in entrants and entrants[source.name].source == source:
            continue
        question = Question(
            source=source,
            task=task,
            defaults=profile.parsers.get(source.name, {}),
            changes=overrides.get(source.name, {}),
        )
        entrant = _enter(question, request)
        if entrant is None:
            continue
        if not entrant.import_failure:
            entrant = replace(entrant, per_corpus=_per_corpus(question, profile, request))
        if entrants.setdefault(source.name, entrant) is not entrant:
            raise name_clash(entrants[source.name].source, source)
    return sorted(
        entrants.values(), key=lambda one: (not one.card.floor, one.uses_encoder is not False)
    )


def _per_corpus(
    question: Question, profile: TaskProfile, request: RunRequest
) -> dict[str, Entrant]:
    entrants = {}
    for corpus, parsers in profile.per_corpus.items():
        if own := parsers.get(question.source.name):
            asked = question.model_copy(update={"defaults": question.defaults | own})
            if entrant := _enter(asked, request):
                entrants[corpus] = entrant
    return entrants


def _parse_overrides(assignments: Sequence[str]) -> dict[str, dict[str, str]]:
    overrides: dict[str, dict[str, str]] = {}
    for assignment in assignments:
        target, equals, value = assignment.partition("=")
        parser, _, key = target.strip().rpartition(".")
        if not (equals and parser and key):
            raise BenchmarkError(
                f"Cannot read --set {assignment}. Write PARSER.KEY=VALUE, as structured.epochs=2."
            )
        if overrides.setdefault(parser, {}).setdefault(key.replace("-", "_"), value) != value:
            raise BenchmarkError(
                f"--set gives {parser}.{key} two values. Keep one, and run again for the other."
            )
    return overrides


def _enter(question: Question, request: RunRequest) -> Entrant | None:
    source = question.source
    found = inspect_parser(question, request.timeout)
    if not isinstance(found, ImportFailure) and question.task not in found.tasks:
        return None
    digest = digest_parser_code(source)
    if isinstance(found, ImportFailure):
        values = {key: json_or_text(text) for key, text in question.changes.items()}
        # Without the class, nobody knows which of them are secret.
        changed = {k: v if isinstance(v, (int, float)) else HIDDEN for k, v in values.items()}
        return Entrant(source, digest, changed=changed, import_failure=found)
    if found.obstacle:
        return Entrant(source, digest, obstacle=found.obstacle)
    if request.needs_saving and not found.can_save:
        raise BenchmarkError(f"{source.name} cannot be saved. Give it a `save` and a `load`.")
    settings = dict(found.settings)
    for key, path in found.files.items():
        if not path.is_file():
            raise BenchmarkError(
                f"{source.name}.{key} names {path}, which is no file. Correct the path."
            )
        settings[key] = name_with_digest(path)
    changed = {k: settings[k] for k, value in found.settings.items() if value != found.baseline[k]}
    return Entrant(
        *(source, digest, found.card, found.uses_encoder, settings, changed, found.files),
        deterministic=found.deterministic,
        uses_gpu=found.uses_gpu,
        secrets=found.secrets,
        baseline={key: found.baseline[key] for key in changed if key not in found.files},
    )

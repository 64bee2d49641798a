"""The parsers of a run, each with its settings resolved."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from pydantic import Field

from benchmark.errors import BenchmarkError
from benchmark.harness.config import RunConfig
from benchmark.harness.planning.adaptation import Start
from benchmark.plugins import inspection, registry
from benchmark.plugins.code_digest import digest_parser_code
from benchmark.plugins.inputs import name_with_digest
from benchmark.profiles import TaskProfile
from benchmark.secret_settings import HIDDEN, masked
from benchmark.suggestions import unknown_name
from benchmark.tasks import is_in_domain

log = logging.getLogger(__name__)


class WrongTaskError(BenchmarkError):
    """A parser that the user named does not do the task."""


class ConfiguredParser(inspection.ParserInfo):
    """A parser with its settings. If it cannot be imported, only its own jobs fail.

    In `settings`, a file's name and digest stand for a setting that names a file.
    """

    source: registry.ParserSource
    code_digest: str
    #: The settings that differ from the profile's.
    changed: dict[str, Any] = Field({})
    import_failure: inspection.ImportFailure | None = None
    #: The same parser with the profile's settings for a training corpus.
    per_corpus: dict[str, "ConfiguredParser"] = Field({})

    def trained_on(self, train: str) -> "ConfiguredParser":
        """Return the parser with the profile's settings for `train`. The first match decides."""
        fitting = (
            parser for corpus, parser in self.per_corpus.items() if is_in_domain(train, corpus)
        )
        return next(fitting, self)


def select_parsers(
    config: RunConfig,
    profiles: Mapping[str, TaskProfile],
    start: Start | None = None,
    skip: Callable[[str], None] = log.warning,
) -> dict[str, list[ConfiguredParser]]:
    """The requested parsers for each task that has any. A named parser must do at least one.

    `skip` gets the notice for each parser that is left out.
    """
    named = [registry.find_parsers(reference) for reference in config.parsers]
    sources = [source for candidates in named for source in candidates]
    if config.all_parsers:
        sources += registry.registered_parsers()
    if not sources:
        raise BenchmarkError("Say which parsers to run: --all, or --parser NAME.")
    if start is not None:
        start.check_request(config, [source.name for source in sources])
    inherited = start.settings if start else {}
    registry.check_not_shadowed(is_needed=any(source.is_built_in for source in sources))
    found = {
        task: _for_task(sources, task, profile, config, inherited)
        for task, profile in profiles.items()
    }
    able = {
        task: [parser for parser in group if not parser.obstacle] for task, group in found.items()
    }
    by_name = {parser.source.name: parser for group in able.values() for parser in group}
    obstacles = [
        (
            parser.source.name,
            f"{parser.source.name} does not support {task} as it is. {parser.obstacle}",
        )
        for task, group in found.items()
        for parser in group
        if parser.obstacle
    ]
    for name in (candidates[0].name for candidates in named if candidates[0].name not in by_name):
        usual = f"{name} does not do the task {config.task}. Change --task; `parsers list` helps."
        raise WrongTaskError(dict(obstacles).get(name, usual))
    for name in config.settings.keys() - by_name.keys() - dict(obstacles).keys():
        raise unknown_name("parser in the settings", name, by_name, "It must be one of this run's.")
    for _, message in obstacles:
        skip(f"Skipped: {message}")
    return {task: group for task, group in able.items() if group}


def _for_task(
    sources: Sequence[registry.ParserSource],
    task: str,
    profile: TaskProfile,
    config: RunConfig,
    inherited: dict[str, Any],
) -> list[ConfiguredParser]:
    """Return the task's parsers, with baselines first and those that may need an encoder last."""
    parsers: dict[str, ConfiguredParser] = {}
    for source in sources:
        if source.name in parsers and parsers[source.name].source == source:
            continue
        defaults = profile.parsers.get(source.name, {}) | inherited
        if (parser := _configure(source, task, defaults, config)) is None:
            continue
        for corpus, settings in profile.per_corpus.items():
            overrides = not parser.import_failure and settings.get(source.name)
            if not overrides:
                continue
            if other := _configure(source, task, defaults | overrides | inherited, config):
                parser.per_corpus[corpus] = other
        if parsers.setdefault(source.name, parser) is not parser:
            raise registry.name_clash(parsers[source.name].source, source)
    return sorted(
        parsers.values(),
        key=lambda parser: (not parser.card.floor, parser.uses_encoder is not False),
    )


def _configure(
    source: registry.ParserSource, task: str, defaults: dict[str, Any], config: RunConfig
) -> ConfiguredParser | None:
    changes = dict(config.settings.get(source.name, {}))
    request = inspection.InspectionRequest(
        source=source, task=task, defaults=defaults, changes=changes
    )
    info = inspection.inspect_parser(request, config.timeout)
    if not isinstance(info, inspection.ImportFailure) and task not in info.tasks:
        return None
    configured = partial(ConfiguredParser, source=source, code_digest=digest_parser_code(source))
    if isinstance(info, inspection.ImportFailure):
        values = {key: inspection.json_or_text(value) for key, value in changes.items()}
        # Without the class, it is unknown which settings are secret.
        changed = {
            k: masked(v, k) if isinstance(v, (int, float)) else HIDDEN for k, v in values.items()
        }
        return configured(changed=changed, import_failure=info)
    if info.obstacle:
        return configured(obstacle=info.obstacle)
    if config.shots and not info.trains:
        return configured(obstacle="It does not train, so leave out --shots.")
    if config.needs_saving and source.local_class:
        raise BenchmarkError(
            f"A saved model holds its parser's code, and {source.name} has no file of its own. "
            "Move the class into a module, and import it from there."
        )
    if config.needs_saving and not info.can_save:
        raise BenchmarkError(f"{source.name} cannot be saved. Give it a `save` and a `load`.")
    if config.init and set(config.shots) != {0} and not info.can_fine_tune:
        raise BenchmarkError(
            f"{source.name} cannot be fine-tuned, as it has no `start_from`. Leave out --init, and "
            "train it on both corpora at once, as in --train stac+molweni."
        )
    keys = [key for key, value in info.settings.items() if value != info.profile_values[key]]
    # A file's path stays out of records.
    info.profile_values = {key: info.profile_values[key] for key in keys if key not in info.files}
    for key, path in info.files.items():
        if not path.is_file():
            raise BenchmarkError(
                f"{source.name}.{key} names {path}, which is no file. Correct the path."
            )
        info.settings[key] = name_with_digest(path)
    return configured(**dict(info), changed={key: info.settings[key] for key in keys})

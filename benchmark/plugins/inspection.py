"""Reads a parser's class: its tasks, card and settings. A plugin's import gets its own process."""

import json
import tempfile
import traceback
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, SecretBytes, SecretStr, ValidationError

from benchmark.errors import BenchmarkError
from benchmark.files import as_json, digest_json
from benchmark.parser import Card, Parser, Settings
from benchmark.plugins.registry import NoSuchClassError, ParserSource, can_save
from benchmark.public_values import choices_in, published
from benchmark.runtime.child import Channel, explain
from benchmark.runtime.process import Supervision, call_in_process
from benchmark.secret_settings import HIDDEN, entries, is_secret, masked, revealed, secret_values
from benchmark.suggestions import describe_invalid, unknown_name


class InspectionRequest(BaseModel):
    """A parser, and the settings to resolve if it does the task."""

    source: ParserSource
    task: str | None = None
    #: The profile's values, and the user's. A text may stand for any value, as `--set` gives it.
    defaults: dict[str, Any] = {}
    changes: dict[str, Any] = {}


class ImportFailure(BaseModel):
    """Why a parser's class cannot be read, and all that the attempt printed."""

    message: str
    log: str


class ParserInfo(BaseModel):
    """What a parser's class declares, in a form that can be sent as JSON."""

    tasks: tuple[str, ...] = ()
    card: Card = Card()
    uses_encoder: bool | None = False
    can_save: bool = True
    can_fine_tune: bool = False
    can_estimate: bool = False
    trains: bool = True
    #: `profile_values` has the profile's values, and `settings` has those of `--set` too.
    profile_values: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    meanings: dict[str, str] = {}
    #: The settings whose text may be published although it is no plain word.
    public_settings: list[str] = []
    #: The settings that name a file.
    files: dict[str, Path] = {}
    #: Why the parser cannot do the task with these settings.
    obstacle: str | None = None
    deterministic: bool = False
    uses_gpu: bool = True
    #: Masked secrets, and settings that change no result. They are left out of `settings`.
    unrecorded: dict[str, Any] = {}
    #: The real values of `unrecorded`, and of any setting that holds a secret among other things.
    secrets: dict[str, Any] = Field({}, repr=False)
    #: A digest of what `Parser.reuse_key` gives, if anything.
    reuse_key: str = ""


def inspect_parser(request: InspectionRequest, timeout: float | None) -> ParserInfo | ImportFailure:
    """Describe a parser. A wrong class name or setting raises; a broken plugin is a result."""
    if request.source.is_trusted:
        try:
            return _describe(request.source.load(), request)
        except (ImportError, TypeError, ValueError) as error:
            return ImportFailure(message=explain(error), log=traceback.format_exc())
    with tempfile.TemporaryDirectory() as folder:
        log, argument = Path(folder, "log"), as_json(request)
        outcome = call_in_process(_answer, argument, log, Supervision(timeout=timeout))
        if outcome.error is not None:
            return ImportFailure(message=outcome.error, log=log.read_text("utf-8", "replace"))
    if "mistake" in outcome.result:
        raise BenchmarkError(outcome.result["mistake"])
    return ParserInfo.model_validate(outcome.result)


def json_or_text(given: Any) -> Any:
    """Parse a text as JSON if it is valid JSON, and otherwise return it unchanged."""
    try:
        return json.loads(given) if isinstance(given, str) else given
    except ValueError:
        return given


class _SettingError(BenchmarkError):
    """The fault is in the command or the profile, not in the parser."""


def _answer(argument: Any, channel: Channel) -> Any:
    request = InspectionRequest.model_validate(argument)
    try:
        return as_json(_describe(request.source.load(), request))
    except (NoSuchClassError, _SettingError) as error:
        return {"mistake": str(error)}


def _describe(parser_class: type[Parser], request: InspectionRequest) -> ParserInfo:
    name, fields = request.source.name, type(parser_class.settings).model_fields
    profile_values = settings = parser_class.settings
    typed = {
        key
        for key, field in fields.items()
        if field.annotation in (SecretStr, SecretBytes, SecretStr | None, SecretBytes | None)
    }
    obstacle, given = None, {}
    if request.task is not None and request.task in parser_class.tasks:
        optional = [key for key, field in fields.items() if field.annotation == str | None]
        texts = {*typed, *(key for key, field in fields.items() if field.annotation is str)}
        texts |= {k for k, v in request.changes.items() if v != "null" and k in optional}
        values = {k: v if k in texts else json_or_text(v) for k, v in request.changes.items()}
        if not request.changes:
            _check_own_defaults(parser_class)
        retired = parser_class.settings.retired_settings
        defaults = {key: value for key, value in request.defaults.items() if key not in retired}
        profile_values, given = _resolve(name, parser_class, defaults), defaults | values
        settings = _resolve(name, parser_class, given)
        obstacle = parser_class.obstacle(request.task, settings)
    current, in_profile = entries(settings), entries(profile_values)
    # An optional secret is hidden even while it is None, so that setting it makes no variant.
    hidden = typed | {
        key
        for key in fields
        if any(
            is_secret(key, "" if entry_set[key] is None else entry_set[key])
            for entry_set in (current, in_profile)
        )
        and isinstance(current[key], str | int | None)
        and (current[key] is not None or fields[key].annotation == str | None)
    }
    excluded = {key for key, field in fields.items() if field.exclude}
    sent = [
        key for key in fields if secret_values(current[key], key) or key in excluded & given.keys()
    ]
    reuse_key = parser_class.reuse_key(settings)
    return ParserInfo(
        tasks=parser_class.tasks,
        card=parser_class.card,
        uses_encoder=parser_class.uses_encoder,
        can_save=can_save(parser_class),
        can_fine_tune=parser_class.start_from is not Parser.start_from,
        can_estimate=parser_class.estimate is not Parser.estimate,
        trains=parser_class.trains,
        profile_values={k: v for k, v in masked(profile_values).items() if k not in hidden},
        settings={k: v for k, v in masked(settings).items() if k not in hidden},
        public_settings=_public_settings(settings, profile_values),
        meanings={key: field.description or "" for key, field in fields.items()},
        files={key: value.expanduser() for key, value in settings if isinstance(value, Path)},
        obstacle=obstacle,
        unrecorded={
            key: HIDDEN if key in hidden else masked(current[key], key)
            for key in fields
            if key in hidden | excluded
        },
        secrets={key: revealed(current[key]) for key in sent}
        | {key: given[key] for key in hidden & given.keys()},
        reuse_key=reuse_key and digest_json(reuse_key),
        # These are not inherited, because a subclass may add randomness or use of a GPU.
        deterministic=vars(parser_class).get("deterministic", False),
        uses_gpu=vars(parser_class).get("uses_gpu", True),
    )


def _public_settings(settings: Settings, profile_values: Settings) -> list[str]:
    """The settings that the class declares public, and those whose texts are all fixed choices."""
    current, in_profile = masked(settings), masked(profile_values)

    def is_public(key: str, annotation: Any) -> bool:
        values, choices = [current.get(key), in_profile.get(key)], set(choices_in(annotation))
        return bool(published(values) != values and published(values, choices) == values)

    fields = type(settings).model_fields.items()
    declared = settings.public_settings
    return [key for key, field in fields if key in declared or is_public(key, field.annotation)]


def _check_own_defaults(parser_class: type[Parser]) -> None:
    """Raise a ValueError for an invalid default, which fails only this plugin and not the run."""
    try:
        parser_class.resolve_settings({})
    except ValidationError as error:
        raise ValueError(f"a default setting is invalid: {describe_invalid(error)}") from error


def _resolve(name: str, parser_class: type[Parser], values: dict[str, Any]) -> Settings:
    known = type(parser_class.settings).model_fields
    for key in values.keys() - known.keys():
        raise _SettingError(str(unknown_name(f"setting of {name}", key, known)))
    try:
        return parser_class.resolve_settings(values)
    except ValidationError as error:
        raise _SettingError(
            f"Invalid setting of {name}: {describe_invalid(error)}. "
            f"`discourse-bench parsers list --settings` shows the defaults."
        ) from error

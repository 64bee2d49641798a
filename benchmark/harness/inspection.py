"""Reads a parser's class: its tasks, card and settings. A plugin's import gets its own process."""

import json
import tempfile
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from benchmark.errors import BenchmarkError
from benchmark.files import as_json
from benchmark.harness.process import Supervision, call_in_process
from benchmark.harness.registry import NoSuchClassError, ParserSource, can_save
from benchmark.harness.secrets import is_one_secret, secret_keys
from benchmark.harness.worker import Channel
from benchmark.messages import describe_invalid, unknown_name
from benchmark.parser import Card, Parser, Settings


class Question(BaseModel):
    """A parser, and the settings to resolve if it does the task."""

    source: ParserSource
    task: str | None = None
    #: The profile's values, and the texts of `--set`.
    defaults: dict[str, Any] = {}
    changes: dict[str, str] = {}


class ImportFailure(BaseModel):
    """Why a parser's class cannot be read, and all that the attempt printed."""

    message: str
    log: str


class Description(BaseModel):
    """A parser's class, as JSON."""

    tasks: tuple[str, ...]
    card: Card
    uses_encoder: bool | None
    can_save: bool
    #: With the profile's values, and with `--set` too.
    baseline: dict[str, Any]
    settings: dict[str, Any]
    meanings: dict[str, str]
    #: The settings that name a file.
    files: dict[str, Path]
    obstacle: str | None = None
    deterministic: bool = False
    uses_gpu: bool = True
    #: They are in neither `baseline` nor `settings`.
    secret_keys: list[str] = []
    #: What was given for those, and for any setting that holds a secret among other things.
    secrets: dict[str, Any] = {}


def inspect_parser(question: Question, timeout: float | None = None) -> Description | ImportFailure:
    """A wrong class name or setting is an error; a broken plugin is an answer."""
    if question.source.is_built_in:
        try:
            return _describe(question.source.load(), question)
        except ImportError:
            pass  # a library is missing: the child writes the log
    with tempfile.TemporaryDirectory() as folder:
        log, argument = Path(folder, "log"), as_json(question)
        outcome = call_in_process(_answer, argument, log, Supervision(timeout=timeout))
        if outcome.error is not None:
            return ImportFailure(message=outcome.error, log=log.read_text("utf-8", "replace"))
    if "mistake" in outcome.result:
        raise BenchmarkError(outcome.result["mistake"])
    return Description.model_validate(outcome.result)


def json_or_text(text: str) -> Any:
    """The value of a `--set` whose type is not known."""
    try:
        return json.loads(text)
    except ValueError:
        return text


class _SettingError(BenchmarkError):
    """The fault is in the command or the profile, not in the parser."""


def _answer(argument: Any, channel: Channel) -> Any:
    question = Question.model_validate(argument)
    try:
        return as_json(_describe(question.source.load(), question))
    except (NoSuchClassError, _SettingError) as error:
        return {"mistake": str(error)}


def _describe(parser_class: type[Parser], question: Question) -> Description:
    name, fields = question.source.name, type(parser_class.settings).model_fields
    baseline = settings = parser_class.settings
    secrets = [key for key, field in fields.items() if is_one_secret(field.annotation)]
    obstacle, given = None, {}
    if question.task is not None and question.task in parser_class.tasks:
        texts = {*secrets, *(key for key, field in fields.items() if field.annotation is str)}
        values = {
            key: text if key in texts else json_or_text(text)
            for key, text in question.changes.items()
        }
        if not question.changes:
            _check_own_defaults(parser_class)
        baseline = _resolve(name, parser_class, question.defaults)
        given = question.defaults | values
        settings = _resolve(name, parser_class, given)
        obstacle = parser_class.obstacle(question.task, settings)
    return Description(
        tasks=parser_class.tasks,
        card=parser_class.card,
        uses_encoder=parser_class.uses_encoder,
        can_save=can_save(parser_class),
        baseline=baseline.model_dump(mode="json", exclude=set(secrets)),
        settings=settings.model_dump(mode="json", exclude=set(secrets)),
        meanings={key: field.description or "" for key, field in fields.items()},
        files={key: value.expanduser() for key, value in settings if isinstance(value, Path)},
        obstacle=obstacle,
        secret_keys=secrets,
        secrets={key: given[key] for key in secret_keys(settings) if key in given},
        # Not inherited: a subclass may add what its parent lacks.
        deterministic=vars(parser_class).get("deterministic", False),
        uses_gpu=vars(parser_class).get("uses_gpu", True),
    )


def _check_own_defaults(parser_class: type[Parser]) -> None:
    """A fault in them is the plugin's, and must not stop the run as the user's mistakes do."""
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

"""What all calls of the library share: how they take arguments, and how they fail."""

import inspect
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from pydantic import ConfigDict, SecretStr, ValidationError, validate_call
from pydantic_core import to_jsonable_python

from benchmark.data.readers.tally import counted
from benchmark.errors import BenchmarkError
from benchmark.files import explain_os_error
from benchmark.harness.config import ParserReference, RunConfig
from benchmark.models.names import model_folder
from benchmark.plugins.registry import find_parsers
from benchmark.suggestions import unknown_name

P = ParamSpec("P")
R = TypeVar("R")

#: A registered name, or a path.
Name = str | Path
#: One name or path, or several.
Names = Name | Sequence[Name]


def library_call(function: Callable[P, R]) -> Callable[P, R]:
    """Wrap a function so that a wrong argument or an unusable file raises a BenchmarkError."""
    checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
    name, parameters = function.__name__, inspect.signature(function).parameters
    positional = [
        key for key in parameters if parameters[key].kind != inspect.Parameter.KEYWORD_ONLY
    ]
    takes_many = any(value.kind == value.VAR_POSITIONAL for value in parameters.values())

    @wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> R:
        try:
            return checked(*arguments, **options)
        except ValidationError as error:
            if error.title != function.__qualname__:
                raise
            fault = error.errors()[0]
            if isinstance(key := fault["loc"][0], int):
                if key >= len(positional) and not takes_many:
                    most = counted(len(positional), "argument")
                    message = f"{name} takes at most {most} by position. Name the others."
                    raise BenchmarkError(message) from None
                key = positional[min(key, len(positional) - 1)]
            if key not in parameters:
                raise unknown_name(f"argument of {name}", key, parameters) from None
            is_missing = "missing" in fault["type"]
            given = "is missing" if is_missing else f"cannot be {fault['input']!r:.60}"
            raise BenchmarkError(f"The argument {key} of {name} {given}. See its help.") from None
        except OSError as error:
            raise BenchmarkError(explain_os_error(error)) from error

    return call


def as_list(given: Any) -> list[Any]:
    """Return one value or several as a list, with paths as text. None gives an empty list."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    values = given if is_many else [] if given is None else [given]
    return [as_name(value) if isinstance(value, (str, Path)) else value for value in values]


def as_name(given: Name) -> str:
    """Return a name or a path as text, with "~" expanded."""
    return os.path.expanduser(given)  # noqa: PTH111


def as_path(given: Name | None) -> Path | None:
    """Return a Path with "~" expanded, or None for None."""
    return None if given is None else Path(given).expanduser()


def name_of(parser: ParserReference) -> str:
    """Return the name that a parser's class has in tables. A name is returned unchanged."""
    return parser if isinstance(parser, str) else find_parsers(parser)[0].name


def as_settings(
    settings: Mapping[Any, Mapping[str, Any] | None] | None,
) -> dict[str, dict[str, Any]]:
    """Return the settings by parser name, as JSON values that another process can be given."""
    named = {
        name_of(parser): dict(changes) for parser, changes in (settings or {}).items() if changes
    }
    return dict(json.loads(json.dumps(named, default=_as_json)))


def _as_json(value: Any) -> Any:
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    try:
        return value.tolist() if hasattr(value, "tolist") else to_jsonable_python(value)
    except ValueError:
        raise BenchmarkError(f"A record cannot hold the setting {value!r}. Give JSON.") from None


#: What turns a user's value into the one that a RunConfig holds. Other fields take it as it is.
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["parsers", "corpora", "train", "test", "seeds", "shots"], as_list),
    "profile": as_name,
    "encoder": lambda name: as_name(name) or None,
    "out": as_path,
    "init": model_folder,
}


def run_config(arguments: Mapping[str, Any], **others: Any) -> RunConfig:
    """Build a config from the arguments that are named like its fields. None keeps a default.

    A command passes its `locals()`, and as `others` whatever it names or spells differently.
    """
    given = {**arguments, **others}
    values = {
        field.name: _CONVERSIONS.get(field.name, lambda value: value)(given[field.name])
        for field in fields(RunConfig)
        if given.get(field.name) is not None
    }
    return RunConfig(**values)

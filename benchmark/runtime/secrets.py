"""Settings whose values must stay out of records, pages and models."""

import logging
import re
from collections.abc import Iterable, Mapping
from types import UnionType
from typing import Any, Union, get_args, get_origin

from pydantic import BaseModel, SecretBytes, SecretStr

from benchmark.parser import Settings

HIDDEN = "(hidden)"
_SECRET_TYPES = (SecretStr, SecretBytes)
_SECRET_NAME = re.compile(r"api_?key|secret|passw(or)?d|credential|(^|_)(key|token|auth)$", re.I)

log = logging.getLogger(__name__)


def secret_keys(settings: Settings) -> list[str]:
    """Those of the type SecretStr or SecretBytes, or of one that holds such."""
    fields = type(settings).model_fields
    return [key for key, field in fields.items() if _holds_secret(field.annotation)]


def warn_of_plain_secrets(parser: str, settings: Mapping[str, Any]) -> None:
    """By their names alone, and without showing the values."""
    for key, value in settings.items():
        if value and isinstance(value, str) and looks_secret(key):
            log.warning(
                "%s.%s looks like a secret, but goes into records, pages and models as it is. "
                "Give the setting the type pydantic.SecretStr to keep it out.",
                *(parser, key),
            )


def without_secrets(value: Any, secrets: Iterable[str]) -> Any:
    """JSON values with each secret hidden, as an error or a note may quote one."""
    secrets = list(filter(None, secrets))
    if isinstance(value, dict):
        return {key: without_secrets(one, secrets) for key, one in value.items()}
    if isinstance(value, list):
        return [without_secrets(one, secrets) for one in value]
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, HIDDEN)
    return value


def secret_values(settings: Any) -> list[str]:
    """Wherever they are, and came from: `--set`, the profile, or a default."""
    if isinstance(settings, SecretStr):
        return [settings.get_secret_value()]
    if isinstance(settings, (BaseModel, dict)):
        settings = list((settings if isinstance(settings, dict) else vars(settings)).values())
    is_many = isinstance(settings, (list, tuple, set, frozenset))
    return [secret for one in settings for secret in secret_values(one)] if is_many else []


def without_masked(stored: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """A stored setting that holds a secret beside other things has only asterisks for it."""
    return {key: value for key, value in stored.items() if key not in secret_keys(settings)}


def is_one_secret(annotation: Any) -> bool:
    """Whether the type is a secret, perhaps an optional one, and not something that holds one."""
    is_union = get_origin(annotation) in (Union, UnionType)
    return any(one in _SECRET_TYPES for one in (get_args(annotation) if is_union else [annotation]))


def looks_secret(name: str) -> bool:
    """For a setting, or a file without its suffix."""
    return bool(_SECRET_NAME.search(name))


def _holds_secret(annotation: Any, seen: tuple[Any, ...] = ()) -> bool:
    parts = [*get_args(annotation)]
    if (
        isinstance(annotation, type)
        and issubclass(annotation, BaseModel)
        and annotation not in seen
    ):
        parts += [field.annotation for field in annotation.model_fields.values()]
    return annotation in _SECRET_TYPES or any(
        _holds_secret(one, (*seen, annotation)) for one in parts
    )

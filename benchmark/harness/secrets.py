"""Settings whose values must stay out of records, pages and models."""

import logging
import re
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from pydantic import SecretBytes, SecretStr

from benchmark.parser import Settings

HIDDEN = "(hidden)"
_SECRET_NAME = re.compile(r"api_?key|secret|passw(or)?d|credential|(^|_)(key|token|auth)$", re.I)

log = logging.getLogger(__name__)


def secret_keys(settings: Settings) -> list[str]:
    """Those of the type SecretStr or SecretBytes, or of one that holds such."""
    fields = type(settings).model_fields
    return [key for key, field in fields.items() if _holds_secret(field.annotation)]


def warn_of_plain_secrets(parser: str, settings: Mapping[str, Any]) -> None:
    """By their names alone, and without showing the values."""
    for key, value in settings.items():
        if value and isinstance(value, str) and _SECRET_NAME.search(key):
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


def secret_values(settings: Settings) -> list[str]:
    """Wherever they came from: `--set`, the profile, or a default that reads the environment."""
    return [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]


def _holds_secret(annotation: Any) -> bool:
    return annotation in (SecretStr, SecretBytes) or any(map(_holds_secret, get_args(annotation)))

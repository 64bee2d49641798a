"""Which values of a setting may be published: only those that are known to be harmless."""

import re
from collections.abc import Collection, Iterator
from enum import Enum
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from benchmark.files import digest_json
from benchmark.secret_settings import HIDDEN

#: One short word, such as "mean". A key has digits, capitals within it or more letters.
_PLAIN_WORD = re.compile(r"([A-Za-z][a-z]{0,11})?")
_PLAIN_NAME = re.compile(r"[A-Za-z]{1,15}\d?([_-][A-Za-z]{1,15}\d?){0,4}")
#: The digest is long enough to tell a few values apart, and too short to confirm a password.
_DIGEST_CHARACTERS = 6
_WITHHELD = re.compile(rf"withheld-[0-9a-f]{{{_DIGEST_CHARACTERS}}}")


def published(value: Any, choices: Collection[str] = ()) -> Any:
    """Return a JSON value with a short digest in place of any text but plain words and choices."""
    if isinstance(value, dict) and all(map(is_plain_name, value)):
        return {key: published(entry, choices) for key, entry in value.items()}
    if isinstance(value, list):
        # One item can make another a secret, as in ["--password", "tulip"].
        is_public = all(published(item, choices) == item for item in value)
    elif isinstance(value, str):
        is_mask = value == HIDDEN or _WITHHELD.fullmatch(value)
        is_public = bool(is_mask or value in choices or _PLAIN_WORD.fullmatch(value))
    else:
        is_public = not isinstance(value, dict)
    return value if is_public else f"withheld-{digest_json(value)[:_DIGEST_CHARACTERS]}"


def is_plain_name(key: str) -> bool:
    """Whether a key looks like a name that a programmer wrote, such as top_p."""
    return bool(_PLAIN_NAME.fullmatch(key))


def choices_in(annotation: Any, seen: Collection[type] = ()) -> Iterator[str]:
    """The texts that a Literal or an enum allows, wherever it lies in a setting's type."""
    if get_origin(annotation) is Literal:
        yield from (str(getattr(choice, "value", choice)) for choice in get_args(annotation))
    elif get_origin(annotation) is not None:
        for part in get_args(annotation):
            yield from choices_in(part, seen)
    elif isinstance(annotation, type) and issubclass(annotation, Enum):
        yield from (str(member.value) for member in annotation)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for field in () if annotation in seen else annotation.model_fields.values():
            yield from choices_in(field.annotation, [*seen, annotation])

"""Keys, tokens and passwords in settings. A parser gets them, and no record, page or model does."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, SecretBytes, SecretStr
from pydantic_core import to_jsonable_python

HIDDEN = "(hidden)"
#: The second is how pydantic writes a SecretStr.
_MASKS = (HIDDEN, "*" * 10)
_SECRET = re.compile(
    r"secret|pass_?(word|wd|phrase)|credential|authori[sz]ation|cookie|(^|_)(pwd?|pass)$"
    r"|(api|access|private)_?keys?|(api|access|auth)_?tokens?"
)
_PERHAPS_SECRET = re.compile(r"(^|_)(key|token|auth|bearer)$")
#: A tokenizer's special tokens and the keys of a table are what a result depends on.
_NO_SECRET = re.compile(
    r"(^|_)((bos|eos|pad|unk|unknown|sep|separator|cls|mask|start|end|stop|root|special|speaker"
    r"|turn|first|last|per|max|min)_token|(sort|group|label|text|field|id|join|cache|primary)_key)$"
)
_SPECIAL_TOKEN = re.compile(r"<[^<>]*>|\[\w*\]|\W+")
_PASSWORD_IN_URL = re.compile(r"\w://[^/\s]*:[^/\s]*@|[?&](\w*_)?(key|token|password)=", re.I)


def looks_secret(name: str) -> bool:
    """For a setting or an HTTP header, or a file without its suffix."""
    words = _words(name)
    is_likely = _PERHAPS_SECRET.search(words) and not _NO_SECRET.search(words)
    return bool(is_likely or _SECRET.search(words))


def is_secret(name: str, value: Any) -> bool:
    """Whether this one value is: by its type, by its name, or as an address with a password."""
    if isinstance(value, SecretStr | SecretBytes):
        return True
    if isinstance(value, str):
        is_special = _SPECIAL_TOKEN.fullmatch(value) and not _SECRET.search(_words(name))
        return bool(_PASSWORD_IN_URL.search(value)) or (looks_secret(name) and not is_special)
    return type(value) is int and bool(re.search("pass_?(word|wd|phrase)$", _words(name)))


def entries(value: BaseModel | Mapping[Any, Any]) -> dict[Any, Any]:
    """`dict` alone would take a setting named `keys` for a mapping's method."""
    return dict(value if isinstance(value, Mapping) else iter(value))


def masked(value: Any, name: str = "") -> Any:
    """Settings as JSON values, with HIDDEN for each secret at any depth."""
    if is_secret(name, value):
        return HIDDEN if revealed(value) != "" else ""
    if isinstance(value, BaseModel):
        own = entries(value)
        dumped = value.model_dump(mode="json")
        return {
            k: masked(own[k], k) if secret_values(own.get(k), k) else v for k, v in dumped.items()
        }
    if isinstance(value, Mapping):
        return {str(key): masked(one, _inner(name, key)) for key, one in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [masked(one, name) for one in value]
    return to_jsonable_python(value, fallback=str)


def secret_values(value: Any, name: str = "") -> list[str]:
    """The texts that `masked` hides."""
    if is_secret(name, value):
        return [str(text)] if (text := revealed(value)) not in ("", *_MASKS) else []
    if isinstance(value, BaseModel | Mapping):
        own = entries(value).items()
        return [text for key, one in own for text in secret_values(one, _inner(name, key))]
    is_many = isinstance(value, list | tuple | set | frozenset)
    return [text for one in value for text in secret_values(one, name)] if is_many else []


def revealed(value: Any) -> Any:
    """As the JSON that the parser's own process is given."""
    if isinstance(value, SecretStr | SecretBytes):
        return to_jsonable_python(value.get_secret_value())
    if isinstance(value, BaseModel | Mapping):
        return {str(key): revealed(one) for key, one in entries(value).items()}
    is_many = isinstance(value, list | tuple | set | frozenset)
    return list(map(revealed, value)) if is_many else to_jsonable_python(value, fallback=str)


def unmasked(stored: Any, default: Any) -> Any:
    """Stored settings with the default's value for each hidden one, or else without that one."""
    if isinstance(stored, dict):
        usual = default if isinstance(default, dict) else {}
        kept = {key: one for key, one in stored.items() if key in usual or not _is_mask(one)}
        return {key: unmasked(one, usual.get(key)) for key, one in kept.items()}
    if _is_mask(stored) or (isinstance(stored, list) and any(map(_is_mask, stored))):
        return default
    if isinstance(stored, list):
        others = [*(default if isinstance(default, list | tuple) else ()), *[None] * len(stored)]
        return list(map(unmasked, stored, others))
    return stored


def without_secrets(value: Any, secrets: Iterable[str]) -> Any:
    """JSON values with each secret hidden, as an error or a note may quote one."""
    secrets = sorted(filter(None, secrets), key=len, reverse=True)
    if isinstance(value, dict):
        return {key: without_secrets(one, secrets) for key, one in value.items()}
    if isinstance(value, list):
        return [without_secrets(one, secrets) for one in value]
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, HIDDEN)
    return value


def without_literals(content: bytes, secrets: Iterable[str]) -> bytes:
    """Python code or JSON, with HIDDEN for each string that is a secret and no mere word."""
    for secret in (one.encode() for one in secrets if not re.fullmatch(r"[a-z]{,7}|.{,3}", one)):
        for quote in (b'"', b"'"):
            content = content.replace(quote + secret + quote, quote + HIDDEN.encode() + quote)
    return content


def _is_mask(value: Any) -> bool:
    return isinstance(value, str) and value in _MASKS


def _inner(name: str, key: object) -> str:
    """Whatever lies inside `credentials` is one."""
    return name if _SECRET.search(_words(name)) or _words(name) == "auth" else str(key)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W", "_", name).lower()

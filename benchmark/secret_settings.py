"""Keys, tokens and passwords in settings. A parser gets them, and no record, page or model does."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, SecretBytes, SecretStr
from pydantic_core import to_jsonable_python

HIDDEN = "(hidden)"
#: Pydantic writes a SecretStr as ten asterisks.
_MASKS = (HIDDEN, "*" * 10)
_SECRET = re.compile(
    r"secret|pass_?(word|wd|phrase)|credential|authori[sz]ation|cookie|(^|_)(pwd?|pass)$"
    r"|(api|access|private)_?keys?|(api|access|auth)_?tokens?"
)
_PERHAPS_SECRET = re.compile(r"(^|_)(key|token|auth|bearer)$")
#: A tokenizer's special tokens and the keys of a table are not secrets: results depend on them.
_NO_SECRET = re.compile(
    r"(^|_)((bos|eos|pad|unk|unknown|sep|separator|cls|mask|start|end|stop|root|special|speaker"
    r"|turn|first|last|per|max|min)_token|(sort|group|label|text|field|id|join|cache|primary)_key)$"
)
_SPECIAL_TOKEN = re.compile(r"<[^<>]*>|\[\w*\]|\W+")
_PASSWORD_IN_URL = re.compile(r"\w://[^/\s]*:[^/\s]*@|[?&](\w*_)?(key|token|password)=", re.I)


def looks_secret(name: str) -> bool:
    """Whether the name of a setting, an HTTP header or a file (less suffix) suggests a secret."""
    words = _words(name)
    is_likely = _PERHAPS_SECRET.search(words) and not _NO_SECRET.search(words)
    return bool(is_likely or _SECRET.search(words))


def is_secret(name: str, value: Any) -> bool:
    """Whether a value is a secret: by its type, by its name, or as an address with a password."""
    if isinstance(value, SecretStr | SecretBytes):
        return True
    if isinstance(value, str):
        is_special = _SPECIAL_TOKEN.fullmatch(value) and not _SECRET.search(_words(name))
        return bool(_PASSWORD_IN_URL.search(value)) or (looks_secret(name) and not is_special)
    return type(value) is int and bool(re.search("pass_?(word|wd|phrase)$", _words(name)))


def entries(value: BaseModel | Mapping[Any, Any]) -> dict[Any, Any]:
    """Return a model or mapping as a dict. `dict` mistakes a setting named `keys` for a method."""
    return dict(value if isinstance(value, Mapping) else iter(value))


def masked(value: Any, name: str = "") -> Any:
    """Settings as JSON values, with HIDDEN for each secret at any depth."""
    if is_secret(name, value):
        return HIDDEN if revealed(value) != "" else ""
    if isinstance(value, BaseModel):
        fields = entries(value)
        dumped = value.model_dump(mode="json")
        return {
            k: masked(fields[k], k) if secret_values(fields.get(k), k) else v
            for k, v in dumped.items()
        }
    if isinstance(value, Mapping):
        return {str(key): masked(entry, _inner(name, key)) for key, entry in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [masked(item, name) for item in value]
    return to_jsonable_python(value, fallback=str)


def secret_values(value: Any, name: str = "") -> list[str]:
    """The texts that `masked` hides."""
    if is_secret(name, value):
        return [str(text)] if (text := revealed(value)) not in ("", *_MASKS) else []
    if isinstance(value, BaseModel | Mapping):
        items = entries(value).items()
        return [text for key, entry in items for text in secret_values(entry, _inner(name, key))]
    is_many = isinstance(value, list | tuple | set | frozenset)
    return [text for item in value for text in secret_values(item, name)] if is_many else []


def revealed(value: Any) -> Any:
    """Return a value as JSON with its secrets in plain text, for the parser's own process."""
    if isinstance(value, SecretStr | SecretBytes):
        return to_jsonable_python(value.get_secret_value())
    if isinstance(value, BaseModel | Mapping):
        return {str(key): revealed(entry) for key, entry in entries(value).items()}
    is_many = isinstance(value, list | tuple | set | frozenset)
    return list(map(revealed, value)) if is_many else to_jsonable_python(value, fallback=str)


def unmasked(stored: Any, default: Any) -> Any:
    """Replace each masked secret in stored settings by its default, or drop it if it has none."""
    if isinstance(stored, dict):
        usual = default if isinstance(default, dict) else {}
        kept = {key: entry for key, entry in stored.items() if key in usual or not _is_mask(entry)}
        return {key: unmasked(entry, usual.get(key)) for key, entry in kept.items()}
    if _is_mask(stored) or (isinstance(stored, list) and any(map(_is_mask, stored))):
        return default
    if isinstance(stored, list):
        others = [*(default if isinstance(default, list | tuple) else ()), *[None] * len(stored)]
        return list(map(unmasked, stored, others))
    return stored


def without_secrets(value: Any, secrets: Iterable[str]) -> Any:
    """Hide each secret in JSON values, since an error or a note may quote one."""
    secrets = sorted(filter(None, secrets), key=len, reverse=True)
    if isinstance(value, dict):
        return {key: without_secrets(entry, secrets) for key, entry in value.items()}
    if isinstance(value, list):
        return [without_secrets(item, secrets) for item in value]
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, HIDDEN)
    return value


def without_literals(content: bytes, secrets: Iterable[str]) -> bytes:
    """Hide each quoted secret in Python code or JSON, unless it is very short or a plain word."""
    for secret in (text.encode() for text in secrets if not re.fullmatch(r"[a-z]{,7}|.{,3}", text)):
        for quote in (b'"', b"'"):
            content = content.replace(quote + secret + quote, quote + HIDDEN.encode() + quote)
    return content


def _is_mask(value: Any) -> bool:
    return isinstance(value, str) and value in _MASKS


def _inner(name: str, key: object) -> str:
    """Return the name to judge an entry by. All that lies inside `credentials` is secret."""
    return name if _SECRET.search(_words(name)) or _words(name) == "auth" else str(key)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W", "_", name).lower()

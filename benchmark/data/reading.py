"""From a file, however it was saved, to text and to JSON."""

import gzip
import io
import json
import logging
import math
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from benchmark.errors import BenchmarkError

MAX_FILE_BYTES = 2**30
#: How many times its packed size a large file may be. Chats shrink to a thirtieth at best.
MAX_PACKING, _LARGE_BYTES = 100, 2**24
MAX_JSON_DEPTH = 64
STANDARD_INPUT = Path("-")

#: Only these: among all encodings, a short Windows-1252 file passes for many others.
_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32"]
_WITHOUT_A_MARK = ["utf_16_le", "utf_16_be"]
#: Whole words outside ASCII are Cyrillic, Greek or Chinese, and no Western language.
_HIGH_RUN = re.compile(rb"[\xbc-\xff]{4,}|[\x80-\xff]{6,}")
_SNIFFED_CHARACTERS = 1024
_BINARY = re.compile("(?=.*\0).*[\x01\x04-\x08]", re.DOTALL)
_NOT_SPACE = re.compile(r"\S")
_OPENING_FENCE = re.compile(r"(\s*)```\w*")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """A text, and what messages call it."""

    name: str
    text: str

    def error(self, line: int, message: str) -> BenchmarkError:
        """An error that names the file and the line."""
        return BenchmarkError(f"{self.name}, line {line}: {message}")


def read_source(path: Path, encoding: str | None = None) -> Source:
    """A plain or gzipped file, or standard input, in the named encoding or one of _ENCODINGS."""
    return decoded(name_of(path), read_bytes(path), encoding)


def name_of(path: Path) -> str:
    """What messages call a file."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def decoded(name: str, content: bytes, encoding: str | None = None) -> Source:
    """`read_source` for bytes that are already at hand."""
    text = _decode(content, encoding, name) if encoding else _detect(content, name)
    return Source(name, text.lstrip("\ufeff").rstrip("\0"))


def _decode(content: bytes, encoding: str, name: str) -> str:
    try:
        return content.decode(encoding)
    except LookupError as error:
        raise BenchmarkError(
            f"Unknown encoding {encoding!r}. Name one as cp1251 or gbk."
        ) from error
    except UnicodeError as error:
        raise BenchmarkError(f"{name} is not in {encoding} ({error}). Name another.") from error


def _detect(content: bytes, name: str) -> str:
    text, encoding = _best_reading(content)
    if encoding == "cp1252":
        _refuse_broken_utf8(content, name)
    is_foreign = encoding == "cp1252" and any(
        len(set(run)) > 2 for run in _HIGH_RUN.findall(content)
    )
    if text is None or is_foreign or _BINARY.match(text[:_SNIFFED_CHARACTERS]):
        raise BenchmarkError(
            f"{name} is not text in UTF-8, UTF-16, UTF-32 or Windows-1252. Save it as UTF-8, and a "
            "workbook as CSV; or give `parse` or `show` its --input-encoding, as cp1251 or gbk."
        )
    if encoding == "cp1252" and not content.isascii():
        log.info("%s is read as Windows-1252. If that garbles it, see --input-encoding.", name)
    return text


def _best_reading(content: bytes) -> tuple[str | None, str | None]:
    # Any bytes pass for Chinese in UTF-16, but a real file of that has a 0 in each line break.
    breaks = max(content.count(b"\n\0"), content.rstrip(b"\0").count(b"\0\n"))
    is_wide = b"\0" in content[:2] or 2 * breaks > content.count(b"\n")
    if not is_wide:
        with suppress(UnicodeDecodeError):  # the library takes "a: →" for Windows-1252
            return content.decode("utf-8"), "utf_8"
    found = from_bytes(
        content,
        cp_isolation=_ENCODINGS + _WITHOUT_A_MARK * (is_wide or breaks > 1),
        threshold=0.5 if is_wide else math.inf,  # a usual one refuses Finnish, and coloured logs
        preemptive_behaviour=False,
    ).best()
    return (str(found), found.encoding) if found else (None, None)


def read_text(path: Path) -> str:
    """The text of `read_source`."""
    return read_source(path).text


def read_json_values(path: Path) -> list[Any]:
    """The JSON values of a file: one for plain JSON, several for JSON Lines."""
    return json_values(read_source(path))


def json_values(source: Source, on_object: Callable[[Any], Any] | None = None) -> list[Any]:
    """The same for text that is already at hand. `on_object` is the decoder's object hook."""
    path, text = source.name, without_code_fence(source.text)
    decoder = json.JSONDecoder(object_hook=on_object)
    too_deep = f"{path} nests JSON deeper than the limit of {MAX_JSON_DEPTH}. Flatten it."
    values, position = [], 0
    try:
        while start := _NOT_SPACE.search(text, position):
            value, position = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        raise BenchmarkError(
            f"{path}, line {error.lineno}, column {error.colno}: not valid JSON "
            f"({error.msg}). {_likely_cure(text, error.pos)}"
        ) from error
    except RecursionError as error:
        raise BenchmarkError(too_deep) from error
    except ValueError as error:
        raise BenchmarkError(f"{path} holds a number too long to read. Remove it.") from error
    if not values:
        raise BenchmarkError(f"{path} is empty. It should hold JSON.")
    if _nests_too_deep(values):
        raise BenchmarkError(too_deep)
    return values


def without_code_fence(text: str) -> str:
    """Chat models put their answer in a Markdown fence. Line numbers stay as they were."""
    opening = _OPENING_FENCE.match(text)
    if opening is None:
        return text
    return opening[1] + text[opening.end() :].rstrip().removesuffix("```")


def _likely_cure(text: str, position: int) -> str:
    before, after = text[:position].rstrip()[-1:], text[position:].lstrip()[:2]
    if not after:
        return "The file is cut short: write it again."
    if after.startswith(("//", "/*", "#")):
        return "Remove the comment; JSON has none."
    if before + after[0] in (",]", ",}") or re.match(r",\s*[\]}]", text[position:]):
        return "Remove the comma before the closing bracket."
    return "Correct it there, or write the file again if it was cut short."


def read_bytes(path: Path) -> bytes:
    """What a plain or gzipped file holds, or standard input."""
    name, is_file = name_of(path), path != STANDARD_INPUT
    try:
        check_size(path.stat().st_size if is_file else 0, name)
        with path.open("rb") if is_file else nullcontext(sys.stdin.buffer) as file:
            return unpacked(name, _read_up_to(MAX_FILE_BYTES, file))
    except OSError as error:
        raise BenchmarkError(f"Cannot read {name}: {error.strerror}. Check the path.") from error


def unpacked(name: str, content: bytes, packed: int | None = None) -> bytes:
    """The bytes, or if they are gzipped, those that they hold. `packed` is their size in a zip."""
    packed = packed or len(content)
    try:
        if content.startswith(b"\x1f\x8b") and len(content) <= MAX_FILE_BYTES:
            limit = min(MAX_FILE_BYTES, max(_LARGE_BYTES, MAX_PACKING * packed))
            content = _read_up_to(limit, gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BenchmarkError(f"{name} is a damaged gzip file ({error}). Copy it again.") from error
    check_size(len(content), name, packed)
    return content


def check_size(size: int, name: str, packed: int | None = None) -> None:
    """Refuse a file, or all that an archive holds, over a limit."""
    if size > MAX_FILE_BYTES:
        raise BenchmarkError(f"{name} is over the limit of 1 GiB. Split it into smaller files.")
    if packed is not None and size > max(_LARGE_BYTES, MAX_PACKING * packed):
        raise BenchmarkError(
            f"{name} is over the limit of {MAX_PACKING} times its packed size, which no chat is. "
            "If it is one after all, unpack it, and name what it holds."
        )


def _read_up_to(limit: int, stream: Any) -> bytes:
    """One byte more shows that it is over the limit."""
    content = bytearray()
    while block := stream.read(min(2**24, limit + 1 - len(content))):
        content += block
    return bytes(content)


def _refuse_broken_utf8(content: bytes, name: str) -> None:
    """Where most of it is UTF-8, Windows-1252 garbles more characters than it repairs."""
    text = content.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    if broken and len(text) - len(text.encode("ascii", "ignore")) - broken >= broken:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise BenchmarkError(
            f"{name}, line {line}: this is not UTF-8, though other lines are. Correct it, and "
            "save the whole file as UTF-8."
        )


def _nests_too_deep(values: list[Any]) -> bool:
    level: list[Any] = [values]
    for _ in range(MAX_JSON_DEPTH + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    return bool(level)

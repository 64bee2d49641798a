"""From a file, however it was saved, to text and to JSON."""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmark.errors import BenchmarkError

MAX_FILE_BYTES = 2**30
MAX_JSON_DEPTH = 64
STANDARD_INPUT = Path("-")

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SNIFFED_CHARACTERS = 1024
_BINARY = re.compile("[\x01\x04-\x08]")
_NOT_SPACE = re.compile(r"\S")
_OPENING_FENCE = re.compile(r"(\s*)```\w*")


@dataclass(frozen=True)
class Source:
    """A text, and what messages call it."""

    name: str
    text: str


def read_source(path: Path) -> Source:
    """A plain or gzipped file, or standard input, in UTF-8, UTF-16, UTF-32 or Windows-1252."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    content = _read_bytes(path, name)
    for encoding in _likely_encodings(content):
        try:
            text = content.decode(encoding).lstrip("\ufeff")
        except UnicodeDecodeError as error:
            if encoding == "utf-8" and _is_mostly_utf8(content):
                line = content.count(b"\n", 0, error.start) + 1
                raise BenchmarkError(
                    f"{name}, line {line}: this is not UTF-8, though other lines are. Correct it, "
                    "and save the whole file as UTF-8."
                ) from error
            continue
        start = text[:_SNIFFED_CHARACTERS]
        if not ("\0" in start and _BINARY.search(start)):
            return Source(name, text.rstrip("\0"))
    raise BenchmarkError(
        f"{name} is not text in any usual encoding. Save it as UTF-8, and a workbook as CSV."
    )


def read_text(path: Path) -> str:
    """The text of `read_source`."""
    return read_source(path).text


def read_json_values(path: Path) -> list[Any]:
    """The JSON values of a file: one for plain JSON, several for JSON Lines."""
    return json_values(read_source(path))


def json_values(source: Source) -> list[Any]:
    """The same for text that is already at hand."""
    path, text = source.name, without_code_fence(source.text)
    decoder = json.JSONDecoder()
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


def _read_bytes(path: Path, name: str) -> bytes:
    too_large = f"{name} is over the limit of 1 GiB. Split it into smaller files."
    try:
        is_file = path != STANDARD_INPUT
        if is_file and path.stat().st_size > MAX_FILE_BYTES:
            raise BenchmarkError(too_large)
        with path.open("rb") if is_file else nullcontext(sys.stdin.buffer) as file:
            content = _up_to_the_limit(file)
        if content.startswith(b"\x1f\x8b") and len(content) <= MAX_FILE_BYTES:
            content = _up_to_the_limit(gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BenchmarkError(f"{name} is a damaged gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise BenchmarkError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    if len(content) > MAX_FILE_BYTES:
        raise BenchmarkError(too_large)
    return content


def _up_to_the_limit(stream: Any) -> bytes:
    content = bytearray()
    while len(content) <= MAX_FILE_BYTES and (block := stream.read(2**24)):
        content += block
    return bytes(content)


def _is_mostly_utf8(content: bytes) -> bool:
    """Windows-1252 would then garble more characters than it repairs."""
    text = content.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    return len(text) - len(text.encode("ascii", "ignore")) - broken >= broken


def _likely_encodings(content: bytes) -> tuple[str, ...]:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            return (encoding,)
    if b"\0" in content[:2]:
        return ("utf-16-be" if content[0] == 0 else "utf-16-le",)
    for encoding in ("utf-16-le", "utf-16-be"):  # without a mark, and not beginning in ASCII
        newline = "\n".encode(encoding)
        breaks = sum(content[i : i + 2] == newline for i in range(0, _SNIFFED_CHARACTERS, 2))
        if 2 * breaks > content.count(b"\n", 0, _SNIFFED_CHARACTERS) and not _is_plain(content):
            return (encoding,)
    return ("utf-8", "cp1252")


def _is_plain(content: bytes) -> bool:
    """ASCII with a padding NUL here and there."""
    return content.isascii() and 8 * content.count(b"\0") < len(content)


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

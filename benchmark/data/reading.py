"""From a file, however it was saved, to text and to JSON."""

import codecs
import gzip
import json
import re
import zlib
from pathlib import Path
from typing import Any

from benchmark.errors import BenchmarkError

MAX_FILE_BYTES = 2**30
MAX_JSON_DEPTH = 64

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_SPACE = re.compile(r"\S")
_OPENING_FENCE = re.compile(r"(\s*)```\w*")


def read_text(path: Path) -> str:
    """The text of a plain or gzipped file in UTF-8, UTF-16, UTF-32 or Windows-1252."""
    content = _read_bytes(path)
    for encoding in _likely_encodings(content):
        try:
            return content.decode(encoding).lstrip("\ufeff")
        except UnicodeDecodeError:
            continue
    raise BenchmarkError(f"{path} is not text in any usual encoding. Save it as UTF-8.")


def read_json_values(path: Path) -> list[Any]:
    """The JSON values of a file: one for plain JSON, several for JSON Lines."""
    text = _without_code_fence(read_text(path))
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


def _without_code_fence(text: str) -> str:
    """Chat models put their JSON in a Markdown fence. Line numbers stay as they were."""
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


def _read_bytes(path: Path) -> bytes:
    too_large = f"{path} is over the limit of 1 GiB. Split it into smaller files."
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BenchmarkError(too_large)
        with path.open("rb") as file:
            is_gzipped = file.peek(2).startswith(b"\x1f\x8b")
            stream = gzip.GzipFile(fileobj=file) if is_gzipped else file
            content = bytearray()
            while (block := stream.read(2**24)) and len(content) <= MAX_FILE_BYTES:
                content += block
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise BenchmarkError(f"{path} is a damaged gzip file ({error}). Copy it again.") from error
    except OSError as error:
        raise BenchmarkError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(content) > MAX_FILE_BYTES:
        raise BenchmarkError(too_large)
    return bytes(content)


def _likely_encodings(content: bytes) -> tuple[str, ...]:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if content.startswith(mark):
            return (encoding,)
    if b"\0" in content[:2]:
        return ("utf-16-be" if content[0] == 0 else "utf-16-le",)
    return ("utf-8", "cp1252")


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

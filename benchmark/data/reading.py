"""Reads a file as text, whatever its encoding and whether or not it is gzipped."""

import gzip
import io
import logging
import sys
import zlib
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chardet

from benchmark.errors import BenchmarkError

MAX_FILE_BYTES = 2**30
#: A large file may unpack to at most this many times its packed size. Chats shrink to a thirtieth
#: at best.
MAX_PACKING, _LARGE_BYTES = 100, 2**24
STANDARD_INPUT = Path("-")

#: The colour codes of IRC and of terminals, which would make a log pass for a binary file.
_WITHOUT_COLOURS = bytes.maketrans(b"\x02\x03\x0f\x16\x1b\x1d\x1f", b" " * 7)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """A text, and its name in error messages."""

    name: str
    text: str

    def error(self, line: int, message: str) -> BenchmarkError:
        """An error that names the file and the line."""
        return BenchmarkError(f"{self.name}, line {line}: {message}")


def read_source(path: Path, encoding: str | None = None) -> Source:
    """Read a plain or gzipped file, or standard input. The encoding is detected if not given."""
    return decoded(name_of(path), read_bytes(path), encoding)


def name_of(path: Path) -> str:
    """A file's name in error messages."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def ends_in(name: str, *suffixes: str) -> bool:
    """Whether a file's name ends in one of the suffixes, in any letter case, before any .gz."""
    return name.lower().removesuffix(".gz").endswith(suffixes)


def decoded(name: str, content: bytes, encoding: str | None = None) -> Source:
    """Decode bytes into a `Source`. The encoding is detected if not given."""
    if encoding is None:
        sample = content.translate(_WITHOUT_COLOURS)
        era, size = chardet.EncodingEra.MODERN_WEB, max(len(sample), 1)
        found = chardet.detect(sample, encoding_era=era, max_bytes=size, prefer_superset=True)
        encoding = found["encoding"] or "utf-8"
        if not (content.isascii() or encoding.lower().startswith("utf")):
            log.info("%s is read as %s. If that garbles it, see --input-encoding.", name, encoding)
    try:
        return Source(name, content.decode(encoding).lstrip("\ufeff").rstrip("\0"))
    except LookupError as error:
        raise BenchmarkError(f"Unknown encoding {encoding!r}. Name one, as in cp1251.") from error
    except UnicodeError as error:
        raise BenchmarkError(
            f"{name} is not text in {encoding} ({error}). Save it as UTF-8, and a workbook as CSV; "
            "or give `parse` or `show` its --input-encoding, as cp1251 or gbk."
        ) from error


def read_text(path: Path) -> str:
    """The text of a plain or gzipped file, or of standard input."""
    return read_source(path).text


def read_bytes(path: Path) -> bytes:
    """The bytes of a file or of standard input, unpacked if they are gzipped."""
    name, is_file = name_of(path), path != STANDARD_INPUT
    try:
        check_size(path.stat().st_size if is_file else 0, name)
        with path.open("rb") if is_file else nullcontext(sys.stdin.buffer) as file:
            return unpacked(name, _read_up_to(MAX_FILE_BYTES, file))
    except OSError as error:
        raise BenchmarkError(f"Cannot read {name}: {error.strerror}. Check the path.") from error


def unpacked(name: str, content: bytes, packed: int | None = None) -> bytes:
    """Unpack the bytes if they are gzipped. `packed` is their compressed size in a zip."""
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
    """Refuse a file or an archive's content that is too large, or too highly compressed."""
    if size > MAX_FILE_BYTES:
        raise BenchmarkError(f"{name} is over the limit of 1 GiB. Split it into smaller files.")
    if packed is not None and size > max(_LARGE_BYTES, MAX_PACKING * packed):
        raise BenchmarkError(
            f"{name} is over the limit of {MAX_PACKING} times its packed size. "
            "If it is a chat, unpack it, and name the file inside."
        )


def _read_up_to(limit: int, stream: Any) -> bytes:
    """Read at most `limit` + 1 bytes. The extra byte shows that a stream is over the limit."""
    content = bytearray()
    while block := stream.read(min(2**24, limit + 1 - len(content))):
        content += block
    return bytes(content)

"""Atomic writes, digests, and plain words for what goes wrong with a disk."""

import errno
import gzip
import hashlib
import json
import os
import platform
import re
import stat
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from pydantic import BaseModel

from benchmark.errors import BenchmarkError

GZIP_SUFFIX = ".gz"
_DISK_FULL = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT))


_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
#: The name of a temporary file. One that a killed writer left may lack the host and the process.
_PARTIAL = re.compile(r"\.[0-9a-f]{32}(?:-(?P<host>[0-9a-f]{8})-(?P<process>\d+))?\.partial")
_DAY_SECONDS = 24 * 3600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary file that becomes `path` if the block succeeds. Permissions are kept."""
    check_writable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_partial_files(path.parent)
    partial = path.with_name(f".{uuid.uuid4().hex}-{_HOST}-{os.getpid()}.partial")
    try:
        partial.touch(0o600 if path.is_file() else 0o666)
        with suppress(FileNotFoundError):
            _copy_permissions(path, partial)
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        names = [str(name) for name in (error.filename, error.filename2) if name is not None]
        if error.errno is not None and (not names or str(partial) in names):
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        partial.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Refuse a read-only file, since renaming another file over it would succeed."""
    if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise BenchmarkError(f"{path} is read-only. Make it writable, or choose another name.")


def _copy_permissions(source: Path, target: Path) -> None:
    facts = source.stat()
    if hasattr(os, "chown"):
        with suppress(PermissionError):  # the mode's group bits are meant for that group
            os.chown(target, -1, facts.st_gid)
            os.chown(target, facts.st_uid, -1)
    target.chmod(stat.S_IMODE(facts.st_mode))


def remove_partial_files(folder: Path, *subfolders: str) -> None:
    """Remove what killed writers have left in the folder, and anywhere below its `subfolders`."""
    places = ["", *(f"{name}/**/" for name in subfolders)]
    for path in (path for place in places for path in folder.glob(f"{place}.*.partial")):
        with suppress(OSError):  # its writer has just finished, or it is not ours to remove
            if (name := _PARTIAL.fullmatch(path.name)) is None:
                continue
            if name["host"] == _HOST:
                is_abandoned = not psutil.pid_exists(int(name["process"]))
            else:
                is_abandoned = not name["host"] or time.time() - path.stat().st_mtime > _DAY_SECONDS
            if is_abandoned:
                path.unlink()


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a file so that readers see either the old content or all of the new."""
    with replacing(path) as partial:
        # Half an emoji, which JSON can hold, is written as its JSON escape.
        data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
        partial.write_bytes(data)


def as_json(model: BaseModel) -> Any:
    """Return a model as JSON values. Pydantic's JSON mode refuses or garbles half an emoji."""
    return json.loads(json.dumps(model.model_dump(), default=str), parse_constant=lambda _: None)


def digest_json(value: Any) -> str:
    """The SHA-256 of a JSON value, whatever the order of its keys."""
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode("ascii")).hexdigest()


def digest_file(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_text_file(path: Path) -> str:
    """Return a text file's SHA-256, which Windows line endings and gzip do not change."""
    return hashlib.sha256(read_unpacked(path).replace(b"\r\n", b"\n")).hexdigest()


def read_unpacked(path: Path) -> bytes:
    """Return a file's bytes, decompressed if it is a .gz file."""
    return gzip.decompress(path.read_bytes()) if path.suffix == GZIP_SUFFIX else path.read_bytes()


def explain_disk_error(error: BaseException) -> str | None:
    """A message for a full disk, or None for any other error."""
    where = f" at {error.filename}" if isinstance(error, OSError) and error.filename else ""
    # Match the text, because safetensors and tokenizers wrap the system's error in their own.
    if any(words in str(error) for words in _DISK_FULL):
        return (
            f"The disk is full{where}. Free some space, or choose another disk with --out or "
            "DISCOURSE_BENCH_CACHE, then repeat the command: finished work is kept."
        )
    return None


def portable(name_or_path: str) -> str:
    """Make an absolute path relative to the working folder, or else keep only its last part."""
    path = Path(name_or_path)
    if not path.is_absolute():
        return name_or_path
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name


def explain_os_error(error: OSError) -> str:
    """A message for any file that cannot be read or written."""
    return explain_disk_error(error) or (
        f"Cannot use {error.filename or 'a file'}: {error.strerror or error}. "
        "Check that path and its permissions, or choose another."
    )

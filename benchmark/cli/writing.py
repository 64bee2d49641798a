"""Where a command's result goes, and in which format."""

import logging
import os
import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from benchmark.data.manifest import layer_of
from benchmark.errors import BenchmarkError
from benchmark.files import write_atomically
from benchmark.models.description import (
    CARD_FILE,
    CODE_FOLDER,
    DESCRIPTION_FILE,
    DEV_PREDICTIONS_FILE,
    PARSER_FOLDER,
)

F = TypeVar("F", bound=StrEnum)

log = logging.getLogger(__name__)


def choose_format(named: F | None, out: Path | None, usual: F, inputs: Iterable[Path | None]) -> F:
    """The named one, else that of `out`'s suffix. A bad `out` is refused before the work starts."""
    if out is None:
        return named or usual
    check_out(out, inputs)
    formats = {f".{one}": one for one in type(usual)}
    if named is None and out.suffix.lower() not in formats:
        raise BenchmarkError(
            f"The name {out.name} says no format. Pass --format with {', '.join(type(usual))}."
        )
    return named or formats[out.suffix.lower()]


def check_out(out: Path | None, inputs: Iterable[Path | None]) -> None:
    """It must be neither a folder nor one of the inputs."""
    if out and out.is_dir():
        raise BenchmarkError(f"{out} is a folder. Give --out a file's name.")
    if out and any(one and _is_part_of(out, one.expanduser()) for one in inputs):
        raise BenchmarkError(f"{out} is an input, and would be overwritten. Choose another --out.")


def _is_part_of(out: Path, source: Path) -> bool:
    """Whether it is that file under any name, or one that a model in that folder consists of."""
    if not source.is_dir():
        return out.samefile(source) if out.exists() and source.exists() else False
    parts = [DESCRIPTION_FILE, CARD_FILE, DEV_PREDICTIONS_FILE, PARSER_FOLDER, CODE_FOLDER]
    return any(out.resolve().is_relative_to((source / part).resolve()) for part in parts)


def check_official_out(out: Path | None, relabelled: Path, *inputs: Path | None) -> None:
    """The result has the format of the relabelled file, which tells its task from others."""
    check_out(out, [relabelled, *inputs])
    if out and layer_of(out) not in (None, layer_of(relabelled)):
        raise BenchmarkError(f"The result is a .{layer_of(relabelled)} file. Rename --out.")


def write_result(content: str | bytes, out: Path | None) -> None:
    """As UTF-8, with the line endings that it has."""
    # Half an emoji, which JSON can hold, goes out as its JSON escape.
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    if out is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    elif out.exists() and not out.is_file():  # a device or a pipe must not be replaced
        out.write_bytes(data)
    else:
        write_atomically(Path(os.path.realpath(out)), data)
        log.info("Wrote %s.", out)

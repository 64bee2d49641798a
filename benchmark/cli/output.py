"""Where a command's result goes."""

import logging
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from benchmark.data.readers.annotation import holds_annotation
from benchmark.data.readers.containers import SUFFIXES
from benchmark.errors import BenchmarkError, without_controls
from benchmark.files import check_writable, write_atomically
from benchmark.models.description import DESCRIPTION_FILE, MODEL_PARTS

log = logging.getLogger(__name__)


def check_out(out: Path | None, inputs: Iterable[Path | None]) -> None:
    """Refuse an --out that is a folder, read-only, an input, or somebody's annotation."""
    if out is None:
        return
    check_writable(out)
    if out.is_dir():
        raise BenchmarkError(f"{out} is a folder. Give --out a file's name.")
    if any(source and _is_part_of(out, source.expanduser()) for source in inputs):
        raise BenchmarkError(f"{out} is an input, and would be overwritten. Choose another --out.")
    if out.is_file() and holds_annotation(out):
        raise BenchmarkError(
            f"{out} holds annotated links, which no command wrote. Choose another --out, or "
            "delete that file first."
        )


def _is_part_of(out: Path, source: Path) -> bool:
    """Whether `out` is the file `source` under any name, or is read from the folder `source`."""
    if not source.is_dir():
        return out.samefile(source) if out.exists() and source.exists() else False
    if not (source / DESCRIPTION_FILE).is_file():
        is_read = out.name.lower().removesuffix(".gz").endswith((*SUFFIXES, ".zip"))
        return is_read and out.is_file() and out.resolve().is_relative_to(source.resolve())
    return any(out.resolve().is_relative_to((source / part).resolve()) for part in MODEL_PARTS)


def write_result(content: str | bytes, out: Path | None) -> None:
    """Write to `out` or else to standard output, as UTF-8 and with unchanged line endings."""
    if out is None and isinstance(content, str) and sys.stdout.isatty():
        content = without_controls(content.replace("\r\n", "\n"))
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

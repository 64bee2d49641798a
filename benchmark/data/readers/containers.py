"""The files that an input stands for: itself, or those of a folder or a zip archive."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from benchmark.data import reading
from benchmark.data.readers import rsd
from benchmark.data.readers.binary_tables import is_workbook
from benchmark.data.readers.tally import Tally
from benchmark.errors import BenchmarkError, without_controls

#: Only these files of a folder or an archive are read. The rest are photos and the like.
SUFFIXES = (
    *(".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".tab", ".psv"),
    *(".txt", ".log", ".weechatlog", ".vtt", ".srt", ".rsd"),
)
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)


def files_of(path: Path, tally: Tally) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. A file inside the input has a longer name than the input."""
    if path != reading.STANDARD_INPUT and path.is_dir():
        for file in rsd.files_in(path) or sorted(path.rglob("*")):
            name = file.relative_to(path).as_posix()
            if file.is_file() and _is_wanted(name, (*SUFFIXES, ".zip"), tally):
                yield from files_of(file, tally)
    elif is_zip_file(path):  # opened in place, so that its photos are never read
        yield from _members(str(path), path, tally)
    elif (content := reading.read_bytes(path)).startswith(ZIP) and not is_workbook(content):
        yield from _members(reading.name_of(path), io.BytesIO(content), tally)
    else:
        yield reading.name_of(path), content


def is_zip_file(path: Path) -> bool:
    """Whether the file is named as a zip, and is one."""
    return path.suffix.lower() == ".zip" and path.is_file() and zipfile.is_zipfile(path)


def _is_wanted(name: str, suffixes: tuple[str, ...], tally: Tally) -> bool:
    if any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(name).parts):
        return False
    # Telegram's page is opened so that its refusal can name the right export.
    is_wanted = reading.ends_in(name, *suffixes, "messages.html")
    tally.left_out["file"] += not is_wanted
    return is_wanted


def _members(name: str, file: Path | io.BytesIO, tally: Tally) -> Iterator[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(file) as archive:
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                raise BenchmarkError(
                    f"{name} is an office file. Save it as .xlsx, CSV or plain text."
                )
            entries = [(_plain_name(entry), entry) for entry in archive.infolist()]
            wanted = [
                (path, entry)
                for path, entry in sorted(entries, key=lambda entry: entry[0])
                if not path.endswith("/") and _is_wanted(path, SUFFIXES, tally)
            ]
            size = sum(entry.file_size for _, entry in wanted)
            whole = file.stat().st_size if isinstance(file, Path) else len(file.getvalue())
            packed = min(whole, sum(entry.compress_size for _, entry in wanted))
            reading.check_size(size, f"{name}, unpacked,", packed)
            for path, entry in wanted:
                reading.check_size(entry.file_size, f"{name}/{path}", entry.compress_size)
            for path, entry in wanted:
                with archive.open(entry) as member:  # never read more than its declared size
                    content = member.read(entry.file_size + 1)
                content = reading.unpacked(f"{name}/{path}", content, entry.compress_size)
                size += len(content) - entry.file_size
                reading.check_size(size, f"{name}, unpacked,", packed)
                yield f"{name}/{path}", content
    except RuntimeError as error:
        raise BenchmarkError(
            f"{name} has a password or an unusual compression. Unpack it, and name the folder."
        ) from error
    except _DAMAGE as error:
        raise BenchmarkError(
            f"{name} is a damaged zip file ({error}). Copy it again, or save a workbook as CSV."
        ) from error


def _plain_name(entry: zipfile.ZipInfo) -> str:
    """The entry's name without control codes, and with slashes for Windows' backslashes."""
    return without_controls(entry.filename.replace("\\", "/")).replace("\n", " ")

"""Parquet files and Excel workbooks."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

from benchmark.data.readers.messages import MAX_DIALOGUE_UNITS
from benchmark.data.readers.rows import Rows, plain_rows
from benchmark.data.reading import Source, check_size
from benchmark.errors import BenchmarkError

PARQUET = b"PAR1"
_BATCH_ROWS = 2000


def is_workbook(content: bytes) -> bool:
    """Whether the bytes are an Excel workbook, whatever the file is named."""
    if not (content.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(content))):
        return False
    return b"xl/workbook.xml" in content and b"[Content_Types].xml" in content


def parquet_rows(name: str, content: bytes, check_beginning: Callable[[Rows], None]) -> Rows:
    """The rows of a Parquet file.

    A few bytes can stand for millions of rows, so `check_beginning` is called on the rows read so
    far, at growing intervals.
    """
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(io.BytesIO(content))
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        check_size(
            sum(group.total_byte_size for group in groups), f"{name}, unpacked,", len(content)
        )
        rows, size, next_check = list[dict[str, Any]](), 0, MAX_DIALOGUE_UNITS + 1
        for batch in file.iter_batches(_BATCH_ROWS):
            size += batch.nbytes
            check_size(size, f"{name}, unpacked,", len(content))
            rows += plain_rows(batch.to_pylist())
            if next_check <= len(rows) < file.metadata.num_rows / 2:
                check_beginning(rows)
                next_check *= 3
        return rows
    except (pyarrow.ArrowException, OSError) as error:
        raise BenchmarkError(
            f"{name} is a damaged Parquet file ({error}). Copy it again."
        ) from error


def sheets(name: str, content: bytes) -> Iterator[Source]:
    """Yield each sheet that is not empty as CSV text, as if it had been saved in that format."""
    import openpyxl

    try:
        size = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(content)).infolist())
        check_size(size, f"{name}, unpacked,", len(content))
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs declare a single cell
            text = io.StringIO()
            csv.writer(text).writerows(sheet.iter_rows(values_only=True))
            if text.getvalue().strip(',"\r\n'):
                yield Source(f"{name}/{sheet.title}.csv", text.getvalue())
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise BenchmarkError(f"{name} is a damaged workbook ({error}). Save it again.") from error

"""`parse`: the links of people's own chats."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmark.api.parse import parse_file
from benchmark.cli.options import (
    Columns,
    Device,
    HeadsFrom,
    InputEncoding,
    InputFormat,
    OutFile,
    TrustCode,
    option,
)
from benchmark.cli.output import check_out, write_result
from benchmark.data.readers import ReadOptions
from benchmark.output.formats import RENDERERS
from benchmark.runtime.devices import AUTO
from benchmark.tasks import ParseOptions


def parse(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From `train` or `run`.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A chat; - for standard input.")],
    output_format: Annotated[
        str | None,
        option("|".join(RENDERERS), "Default: threads on a terminal, else json.", "--format"),
    ] = None,
    out: OutFile = None,
    input_format: InputFormat = None,
    device: Device = AUTO,
    trust_code: TrustCode = False,
    segmenter: Annotated[
        Path | None, option("MODEL", "First split the messages into units.")
    ] = None,
    precision: Annotated[
        str | None, option("P", "auto, fp32 or bf16. Default: as it trained.")
    ] = None,
    input_encoding: InputEncoding = None,
    columns: Columns = None,
    heads_from: HeadsFrom = 0,
) -> None:
    """Link each message to those that it responds to; or, for another task, label its file."""
    check_out(out, [file, model, segmenter])
    is_terminal = out is None and sys.stdout.isatty()
    reading = ReadOptions(input_format, input_encoding, columns, heads_from)
    options = ParseOptions(input_format, input_encoding, output_format, out, is_terminal, reading)
    loading = {"device": device, "trust_code": trust_code, "precision": precision}
    write_result(parse_file(model, file, options, segmenter=segmenter, **loading), out)

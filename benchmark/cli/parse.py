"""`parse`: the links of people's own chats."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmark.api.parse import SavedModel, model_and_inputs
from benchmark.cli import options
from benchmark.cli.options import flag, option, parse_fields
from benchmark.cli.output import check_out, write_result
from benchmark.data.readers import ReadOptions
from benchmark.output.formats import RENDERERS
from benchmark.runtime.devices import AUTO
from benchmark.tasks import ParseOptions


def parse(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT", help="Files, folders or zips; - for stdin. A model may come first."
        ),
    ],
    model: options.ModelOption = None,
    output_format: Annotated[
        str | None,
        option("|".join(RENDERERS), "Default: threads on a terminal, else json.", "--format"),
    ] = None,
    out: options.OutFile = None,
    input_format: options.InputFormat = None,
    device: options.Device = AUTO,
    trust_code: options.TrustCode = False,
    segmenter: Annotated[
        Path | None, option("MODEL", "First split the messages into units.")
    ] = None,
    precision: Annotated[
        str | None, option("P", "auto, fp32, bf16 or int8. Default: as it trained.")
    ] = None,
    input_encoding: options.InputEncoding = None,
    columns: options.Columns = None,
    heads_from: options.HeadsFrom = 0,
    fields: options.Fields = None,
    date_order: options.DateOrder = None,
    ignore_replies: Annotated[
        bool,
        flag("--ignore-replies", "Let the model decide the replies that the input states too."),
    ] = False,
) -> None:
    """Find the threads and replies of a chat; or, with another task's model, label its file."""
    model, inputs = model_and_inputs(paths, model)
    check_out(out, [*inputs, model, segmenter])
    is_terminal = out is None and sys.stdout.isatty()
    named = parse_fields(fields)
    reading = ReadOptions(
        input_format, input_encoding, columns, heads_from, named, ignore_replies, date_order
    )
    saved = SavedModel(model, device, trust_code, segmenter, precision)
    write_result(
        saved.parse_files(inputs, ParseOptions(reading, output_format, out, is_terminal)), out
    )

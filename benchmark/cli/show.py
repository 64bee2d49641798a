"""`show`: draw a dialogue's arcs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from benchmark.api.parse import SavedModel
from benchmark.api.show import drawings, read_for_drawing, side_by_side
from benchmark.cli import options
from benchmark.cli.options import option, parse_fields
from benchmark.cli.output import check_out, write_result
from benchmark.data.readers import ReadOptions
from benchmark.errors import BenchmarkError
from benchmark.models.names import model_folder
from benchmark.output import drawing, viewer
from benchmark.output.formats import choose_format
from benchmark.output.text import printable
from benchmark.tasks.predictions import ImportOptions


def show(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Or CORPUS:SPLIT, or - for stdin.")],
    other: Annotated[
        str | None, typer.Argument(metavar="[OTHER]", help="Another annotation, to draw beside it.")
    ] = None,
    output_format: Annotated[str | None, typer.Option("--format", metavar="svg|png|html")] = None,
    out: options.OutFile = None,
    dialogue: Annotated[
        str | None, option("N", "A position from 0, or an id. Default: first; HTML: all.")
    ] = None,
    units: Annotated[str | None, option("A:B", "From A up to B.")] = None,
    predictions: Annotated[
        Path | None, option("FILE", "Draw these beside FILE's own links.")
    ] = None,
    model: Annotated[
        Path | None, option("NAME|FOLDER", "Draw this model's links beside FILE's own.", "--model")
    ] = None,
    input_format: options.InputFormat = None,
    trust_code: options.TrustCode = False,
    input_encoding: options.InputEncoding = None,
    columns: options.Columns = None,
    heads_from: options.HeadsFrom = 0,
    fields: options.Fields = None,
    date_order: options.DateOrder = None,
    allow_other_text: options.AllowOtherText = False,
) -> None:
    """Draw gold or predicted arcs as SVG, PNG or HTML."""
    model = model_folder(model) if model else None
    named_files = [file, other or file]
    named_files += [name.rpartition(":")[0] or name for name in named_files]
    check_out(out, [*map(Path, named_files), predictions, model])
    chosen = choose_format(output_format, out, ("svg", "png", "html"), "svg")
    if out is None and sys.stdout.isatty():
        raise BenchmarkError(f"A drawing is not for the terminal. Add --out arcs.{chosen}.")
    if sum(map(bool, [other, predictions, model])) > 1:
        raise BenchmarkError("Give only one of a second file, --predictions and --model.")
    named = parse_fields(fields)
    reading = ReadOptions(
        input_format, input_encoding, columns, heads_from, named, date_order=date_order
    )
    is_page = chosen == "html"
    if other:
        found = side_by_side((file, other), reading, dialogue, is_page, units)
    else:
        dialogues = read_for_drawing(file, reading)
        parse = SavedModel(model, trust_code=trust_code).parse_all if model else None
        importing = ImportOptions(allow_other_text=allow_other_text, reading=reading)
        found = drawings(file, dialogues, dialogue, is_page, units, predictions, parse, importing)
    if is_page:
        write_result(viewer.render_drawings(printable(Path(file).name), found), out)
    else:
        write_result((drawing.render_png if chosen == "png" else drawing.render_svg)(found[0]), out)

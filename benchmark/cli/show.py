"""`show`: draw a dialogue's arcs."""

import logging
import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmark.cli.gold import named_split
from benchmark.cli.options import InputEncoding, InputFormat, TrustCode
from benchmark.cli.parse import parse_with
from benchmark.cli.writing import choose_format, write_result
from benchmark.data.readers import read_dialogues
from benchmark.data.types import Dialogue, Link
from benchmark.errors import BenchmarkError
from benchmark.harness.datasets import Datasets
from benchmark.harness.devices import AUTO
from benchmark.output import drawing
from benchmark.output.labels import dialogue_title
from benchmark.report.text import printable
from benchmark.tasks.dialogue import DialogueTask

log = logging.getLogger(__name__)


class Format(StrEnum):
    SVG = "svg"
    PNG = "png"
    HTML = "html"


def show(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Or CORPUS:SPLIT, or - for stdin.")],
    output_format: Annotated[Format | None, typer.Option("--format", help="Default: svg.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its suffix is a format.")
    ] = None,
    dialogue: Annotated[
        str | None,
        typer.Option(metavar="N", help="A position from 0, or an id. Default: first; HTML: all."),
    ] = None,
    units: Annotated[str | None, typer.Option(metavar="A:B", help="From A up to B.")] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw these beside FILE's own links.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="Likewise, this model's.")
    ] = None,
    input_format: InputFormat = None,
    trust_code: TrustCode = False,
    input_encoding: InputEncoding = None,
) -> None:
    """Draw gold or predicted arcs as SVG, PNG or HTML."""
    chosen = choose_format(output_format, out, Format.SVG, inputs=[Path(file), predictions, model])
    if out is None and sys.stdout.isatty():
        raise BenchmarkError(f"A drawing is not for the terminal. Add --out arcs.{chosen}.")
    if predictions and model:
        raise BenchmarkError("Pass --predictions or --model, not both.")
    task, part = DialogueTask(), _part(units)
    dialogues = named_split(Datasets(task, {}), file) or read_dialogues(
        Path(file), input_format, input_encoding
    )
    positions = _positions(dialogues, dialogue, file, wants_all=chosen is Format.HTML)
    answers: dict[int, list[Link]] = {}
    if predictions:
        answers = dict(enumerate(task.read_predictions(predictions, dialogues)))
    elif model:
        parsed = parse_with(model, [dialogues[i] for i in positions], AUTO, trust_code)
        answers = {i: list(one.links) for i, one in zip(positions, parsed, strict=True)}
    has_gold = any(one.links for one in dialogues)
    if not has_gold and not answers:
        log.warning("%s has no links to draw. Pass --model, or show what `parse` wrote.", file)
    drawings = [
        drawing.Drawing(
            dialogue_title(i, dialogues[i]),
            dialogues[i].units,
            dialogues[i].links if has_gold else answers.get(i, ()),
            answers.get(i) if has_gold else None,
            part,
        )
        for i in positions
    ]
    if part and not any(one.indices for one in drawings):
        raise BenchmarkError(f"--units {units} lies past the dialogue's end. Units count from 0.")
    if chosen is Format.HTML:
        write_result(drawing.render_html(printable(Path(file).name), drawings), out)
    else:
        render = drawing.render_png if chosen is Format.PNG else drawing.render_svg
        write_result(render(drawings[0]), out)


def _part(units: str | None) -> slice | None:
    if units is None:
        return None
    if not (ends := re.fullmatch(r"(\d{0,9}):(\d{0,9})", units)):
        raise BenchmarkError(f"Cannot read --units {units}. Write it as 100:150.")
    return slice(*(int(end) if end else None for end in ends.groups()))


def _positions(
    dialogues: list[Dialogue], name: str | None, file: str, wants_all: bool
) -> list[int]:
    positions = list(range(len(dialogues)))
    if name is not None:
        positions = [i for i in positions if str(i) == name] or [
            i for i in positions if str(dialogues[i].id) == name
        ]
    if not positions:
        raise BenchmarkError(
            f"{file} has no dialogue {name}. Give an id, or a position up to {len(dialogues) - 1}."
        )
    if len(positions) > 1 and not wants_all:
        log.info("Drawing the first of %d dialogues; see --dialogue, or use HTML.", len(positions))
    return positions if wants_all else positions[:1]

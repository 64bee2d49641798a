"""`parse`: the links of people's own chats."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmark.cli.options import Device, InputFormat, TrustCode
from benchmark.cli.writing import choose_format, write_result
from benchmark.data.readers import read_dialogues
from benchmark.data.types import Dialogue
from benchmark.harness.devices import AUTO
from benchmark.harness.progress import task_bar
from benchmark.models.model import load_model
from benchmark.output import dot, records, threads


class Format(StrEnum):
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    DOT = "dot"
    THREADS = "threads"


_RENDERERS = {
    Format.JSON: records.render_json,
    Format.JSONL: records.render_json_lines,
    Format.CSV: records.render_csv,
    Format.DOT: dot.render_dot,
    Format.THREADS: threads.render_threads,
}


def parse(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="From `train` or `run`.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A chat; - for standard input.")],
    output_format: Annotated[
        Format | None, typer.Option("--format", help="Default: threads on a terminal, else json.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Its suffix is a format.")
    ] = None,
    input_format: InputFormat = None,
    device: Device = AUTO,
    trust_code: TrustCode = False,
) -> None:
    """Link each message to those that it responds to. A message is one unit."""
    usual = Format.THREADS if out is None and sys.stdout.isatty() else Format.JSON
    chosen = choose_format(output_format, out, usual, inputs=[file])
    parsed = parse_with(model, read_dialogues(file, input_format), device, trust_code)
    write_result(_RENDERERS[chosen](parsed), out)


def parse_with(model: Path, dialogues: list[Dialogue], device: str, trust: bool) -> list[Dialogue]:
    """Whatever the parser prints stays out of the result."""
    with redirect_stdout(sys.stderr), task_bar() as progress:
        loaded = load_model(model, device, trust)
        loaded.seed()
        return list(loaded.parse_all(dialogues, progress))

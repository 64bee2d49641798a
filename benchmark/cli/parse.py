"""`parse`: the links of people's own chats."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from benchmark.cli.options import Device, InputEncoding, InputFormat, TrustCode
from benchmark.cli.writing import check_official_out, choose_format, write_result
from benchmark.data.manifest import layer_of
from benchmark.data.readers import read_dialogues
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError
from benchmark.harness.devices import AUTO
from benchmark.harness.progress import task_bar
from benchmark.models.description import read_description
from benchmark.models.model import Model, load_model
from benchmark.output import dot, records, threads
from benchmark.tasks import get_task
from benchmark.tasks.documents import DocumentTask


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
    segmenter: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="First split the messages into units.")
    ] = None,
    precision: Annotated[
        str | None, typer.Option(metavar="P", help="auto, fp32 or bf16. Default: as it trained.")
    ] = None,
    input_encoding: InputEncoding = None,
) -> None:
    """Link each message to those that it responds to; or, with a DISRPT model, label its file."""
    task = get_task(read_description(model.expanduser()).experiment.task)
    if isinstance(task, DocumentTask) and segmenter is None:
        if output_format or input_format or input_encoding or layer_of(file) not in task.layers:
            raise BenchmarkError(
                f"{model} does {task.name}: give it a .{task.layers[0]} file, without a format "
                "or an encoding. For a chat, name a dialogue parser's model, and a segmenter's "
                "with --segmenter."
            )
        check_official_out(out, file, model)
        documents = task.read_input(file)
        task.refuse_masked(documents, str(file))
        with redirect_stdout(sys.stderr), task_bar() as progress:
            answers = _seeded(model, device, trust_code, None, precision).predict(
                documents, progress
            )
        write_result(task.format_official(file, documents, answers), out)
        return
    usual = Format.THREADS if out is None and sys.stdout.isatty() else Format.JSON
    chosen = choose_format(output_format, out, usual, inputs=[file, model, segmenter])
    dialogues = read_dialogues(file, input_format, input_encoding)
    parsed = parse_with(model, dialogues, device, trust_code, segmenter, precision)
    write_result(_RENDERERS[chosen](parsed), out)


def parse_with(
    model: Path,
    dialogues: list[Dialogue],
    device: str,
    trust: bool,
    segmenter: Path | None = None,
    precision: str | None = None,
) -> list[Dialogue]:
    """Whatever the parser prints stays out of the result."""
    with redirect_stdout(sys.stderr), task_bar() as progress:
        return list(
            _seeded(model, device, trust, segmenter, precision).parse_all(dialogues, progress)
        )


def _seeded(
    model: Path, device: str, trust: bool, segmenter: Path | None, precision: str | None
) -> Model:
    loaded = load_model(model, device, trust, segmenter, precision)
    loaded.seed()
    return loaded

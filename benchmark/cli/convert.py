"""`convert`: predictions in the shared task's own formats."""

from pathlib import Path
from typing import Annotated

import typer

from benchmark.cli.gold import AllowMasked, CapsOption, GoldArgument, TaskOption, load_gold
from benchmark.cli.writing import check_official_out, write_result
from benchmark.errors import BenchmarkError
from benchmark.tasks.documents import DocumentTask


def convert(
    gold: GoldArgument,
    predictions: Annotated[Path, typer.Argument(help="As `run` wrote them.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE")] = None,
    task: TaskOption = None,
    profile: CapsOption = None,
    allow_masked: AllowMasked = False,
) -> None:
    """Write DISRPT predictions as a .tok, .conllu or .rels file: the gold file, relabelled."""
    data = load_gold(gold, predictions, task, profile, allow_masked)
    if not isinstance(data.task, DocumentTask):
        raise BenchmarkError("Only the DISRPT tasks have official formats. Check GOLD and --task.")
    file = data.task.gold_file(data.corpus, data.split) if data.corpus else Path(gold)
    check_official_out(out, file, predictions)
    answers = data.task.read_predictions(predictions, data.examples)
    write_result(data.task.format_official(file, data.examples, answers), out)

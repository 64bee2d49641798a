"""`score` and `convert`: a predictions file against gold data, or in its task's official format."""

import json
from pathlib import Path
from typing import Annotated

import typer

from benchmark.api import score as api
from benchmark.cli import options
from benchmark.cli.options import flag, option
from benchmark.cli.output import check_out, write_result
from benchmark.data.readers import ReadOptions
from benchmark.errors import BenchmarkError
from benchmark.tasks import get_task

GoldArgument = Annotated[str, typer.Argument(help="A corpus file, or CORPUS:SPLIT, as stac:test.")]
CapsOption = Annotated[str | None, option("P", "Cap CORPUS:SPLIT as this profile does.")]
AllowMasked = Annotated[bool, flag("--allow-masked", "Take gold data whose text is underscores.")]


def score(
    gold: GoldArgument,
    predictions: Annotated[Path, typer.Argument(help="Link strings, or any format of gold data.")],
    task: options.TaskOption = None,
    profile: CapsOption = None,
    as_json: options.AsJson = False,
    allow_masked: AllowMasked = False,
    label_map: options.LabelMap = None,
    allow_missing: options.AllowMissing = False,
    texts_from: options.TextsFrom = None,
    allow_other_text: options.AllowOtherText = False,
    all_conventions: options.AllConventions = False,
    input_format: options.InputFormat = None,
    input_encoding: options.InputEncoding = None,
    columns: options.Columns = None,
    heads_from: options.HeadsFrom = 0,
    fields: options.Fields = None,
    labels: options.LabelsOption = None,
) -> None:
    """Score a predictions file. The reading options hold for both files."""
    named = options.parse_fields(fields)
    reading = ReadOptions(input_format, input_encoding, columns, heads_from, named, labels=labels)
    if labels and not task:
        raise BenchmarkError("--labels is for threads. Add --task threads.")
    scores = api.score(
        gold,
        predictions,
        task,
        profile,
        allow_masked,
        label_map,
        allow_missing,
        reading,
        all_conventions,
        texts_from,
        allow_other_text,
    )
    print(json.dumps(scores.to_dict(), indent=1) if as_json else scores)


def convert(
    gold: GoldArgument,
    predictions: Annotated[Path, typer.Argument(help="As `run` wrote them.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE")] = None,
    task: options.TaskOption = None,
    profile: CapsOption = None,
    allow_masked: AllowMasked = False,
) -> None:
    """Write DISRPT predictions as a .tok, .conllu or .rels file: the gold file, relabelled."""
    split = api.load_gold(gold, predictions, task, profile, allow_masked)
    file = get_task(split.task).gold_file(split.corpus, split.name) if split.corpus else Path(gold)
    check_out(out, [file, predictions])
    write_result(api.convert(split, file, predictions, out), out)

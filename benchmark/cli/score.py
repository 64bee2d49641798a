"""`score` and `convert`: a predictions file against gold data, or in its task's official format."""

import json
from pathlib import Path
from typing import Annotated

import typer

from benchmark.api import score as api
from benchmark.cli import options
from benchmark.cli.options import (
    AllowMasked,
    AsJson,
    CapsOption,
    GoldArgument,
    LabelMap,
    TaskOption,
    flag,
)
from benchmark.cli.output import check_out, write_result
from benchmark.data.readers import ReadOptions
from benchmark.errors import BenchmarkError
from benchmark.tasks import get_task

AllowMissing = Annotated[bool, flag("--allow-missing", "Score a missing dialogue as unanswered.")]
AllowOtherText = Annotated[
    bool, flag("--allow-other-text", "The predictions' text is not the gold's, as if translated.")
]
TextsFrom = Annotated[
    Path | None, options.option("FILE", "The text for each id, if the predictions have their own.")
]


def score(
    gold: GoldArgument,
    predictions: Annotated[Path, typer.Argument(help="Link strings, or any format of gold data.")],
    task: TaskOption = None,
    profile: CapsOption = None,
    as_json: AsJson = False,
    allow_masked: AllowMasked = False,
    label_map: LabelMap = None,
    allow_missing: AllowMissing = False,
    texts_from: TextsFrom = None,
    allow_other_text: AllowOtherText = False,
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
    task: TaskOption = None,
    profile: CapsOption = None,
    allow_masked: AllowMasked = False,
) -> None:
    """Write DISRPT predictions as a .tok, .conllu or .rels file: the gold file, relabelled."""
    split = api.load_gold(gold, predictions, task, profile, allow_masked)
    file = get_task(split.task).gold_file(split.corpus, split.name) if split.corpus else Path(gold)
    check_out(out, [file, predictions])
    write_result(api.convert(split, file, predictions, out), out)

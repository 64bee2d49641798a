"""`score`: any predictions file against gold data."""

import json
from pathlib import Path
from typing import Annotated

import typer
from tabulate import tabulate

from benchmark.cli.gold import AllowMasked, CapsOption, GoldArgument, TaskOption, load_gold
from benchmark.cli.options import AsJson
from benchmark.report.text import span
from benchmark.scoring.significance import as_system, interval


def score(
    gold: GoldArgument,
    predictions: Annotated[
        Path, typer.Argument(help="JSON in gold's order, or a .tok, .conllu or .rels file.")
    ],
    task: TaskOption = None,
    profile: CapsOption = None,
    as_json: AsJson = False,
    allow_masked: AllowMasked = False,
) -> None:
    """Score a predictions file."""
    data = load_gold(gold, predictions, task, profile, allow_masked)
    scorer, examples = data.task, data.examples
    answers = scorer.read_predictions(predictions, examples)
    scores = scorer.score(examples, answers)
    intervals = {
        metric: interval(as_system([tallies]))
        for metric, tallies in scorer.analyse(examples, answers).by_example.items()
    }
    signature = scorer.signature(data.source, examples)
    if as_json:
        print(
            json.dumps({**scores.counts, "intervals": intervals, "signature": signature}, indent=1)
        )
    else:
        rows = [
            row | {"95% interval": span(intervals[metric])}
            for metric, row in zip(scores.metrics, scorer.score_rows(scores), strict=True)
        ]
        print(tabulate(rows, "keys", floatfmt=".2f"))
        print(f"\nSignature: {signature}")

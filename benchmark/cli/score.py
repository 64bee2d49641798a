"""`score`: any predictions file against gold data."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from tabulate import tabulate

from benchmark.cli.options import AsJson
from benchmark.data.manifest import registered_corpora
from benchmark.errors import BenchmarkError
from benchmark.harness.datasets import Datasets
from benchmark.harness.profile import load_profile
from benchmark.report.text import span
from benchmark.scoring.significance import as_system, interval
from benchmark.tasks import DEFAULT_TASK, get_task
from benchmark.tasks.base import Task


def score(
    gold: Annotated[str, typer.Argument(help="A corpus file, or CORPUS:SPLIT, as stac:test.")],
    predictions: Annotated[Path, typer.Argument(help="One entry per dialogue, in gold's order.")],
    task: Annotated[str, typer.Option(metavar="T", help="What was predicted.")] = DEFAULT_TASK,
    profile: Annotated[
        str | None, typer.Option(metavar="P", help="Cap CORPUS:SPLIT as this profile does.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a predictions file."""
    scorer = get_task(task)
    source, examples = _load_gold(scorer, gold, profile)
    answers = scorer.read_predictions(predictions, examples)
    scores = scorer.score(examples, answers)
    intervals = {
        metric: interval(as_system([tallies]))
        for metric, tallies in scorer.analyse(examples, answers).by_example.items()
    }
    signature = scorer.signature(source, examples)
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


def named_split(datasets: Datasets, reference: str) -> list[Any] | None:
    """The examples of CORPUS:SPLIT; None if the reference is a file's."""
    corpus, colon, split = reference.rpartition(":")
    is_corpus = reference in registered_corpora() or Path(reference).is_dir()
    if is_corpus and not Path(reference).is_file():
        raise BenchmarkError(f"Say which split of {reference} you mean, as in {reference}:test.")
    if colon and split.isalpha() and not Path(reference).exists():
        return datasets.examples(datasets.catalogue.one_name(corpus), split)
    return None


def _load_gold(task: Task[Any, Any], gold: str, profile: str | None) -> tuple[str, list[Any]]:
    datasets = Datasets(task, load_profile(profile).for_task(task.name).caps if profile else {})
    if (examples := named_split(datasets, gold)) is not None:
        corpus, _, split = gold.rpartition(":")
        return f"{datasets.catalogue.name(corpus)}:{split}", examples
    if profile:
        raise BenchmarkError("--profile caps a CORPUS:SPLIT, not a file. Leave it out.")
    # Not the file's name: equal data must have equal signatures.
    return "file", task.read_gold(Path(gold))

"""`submit`: rank predictions that were made elsewhere."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from benchmark.api import submit as api
from benchmark.cli import options
from benchmark.cli.options import flag, option
from benchmark.data.readers import ReadOptions
from benchmark.parser import Card
from benchmark.report.markdown.page import render_rankings
from benchmark.results.output_folder import RUN_PAGE
from benchmark.tasks.predictions import ImportOptions

log = logging.getLogger(__name__)


def submit(
    predictions: Annotated[Path, typer.Argument(help="For the test file of `data export`.")],
    name: Annotated[str, option("NAME", "The name of the row.", "--name", "--parser")],
    test: Annotated[str, option("C", "The corpus.", "--test", "--corpus")],
    train: Annotated[
        str | None, option("C[+C]", "What it learned from, if not that corpus.")
    ] = None,
    profile: Annotated[str | None, option("P", "The one given to `data export`, if any.")] = None,
    seed: Annotated[
        int | None, option("N", "Seeds of one name share a row. With folds: the fold. Default: 1.")
    ] = None,
    folds: Annotated[int | None, option("K", "The number given to `data export`, if any.")] = None,
    task: options.TaskOption = None,
    paper: Annotated[str, typer.Option(help="For the table of methods.")] = "",
    encoding: Annotated[str, typer.Option(help="Likewise: the model that reads the text.")] = "",
    out: options.OutFolder = None,
    replace: Annotated[bool, flag("--replace", "Overwrite an earlier submission.")] = False,
    label_map: options.LabelMap = None,
    allow_missing: options.AllowMissing = False,
    texts_from: options.TextsFrom = None,
    allow_other_text: options.AllowOtherText = False,
    input_encoding: options.InputEncoding = None,
    columns: options.Columns = None,
    heads_from: options.HeadsFrom = 0,
    fields: options.Fields = None,
) -> None:
    """Score a predictions file, and give it a row that is marked as submitted."""
    card = Card(paper=paper, encoding=encoding)
    given = (predictions, name, test, train or test, task, profile, seed, card, out, replace)
    reading = ReadOptions(None, input_encoding, columns, heads_from, options.parse_fields(fields))
    importing = ImportOptions({}, allow_missing, allow_other_text, texts_from, reading)
    submission = api.Submission(*given, label_map, folds, importing)
    folder, records = api.submit(submission)
    print(render_rankings(records))
    log.info("Wrote %s.", folder / RUN_PAGE)

"""`train`: a model to keep."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from benchmark.api.arguments import as_list, run_config
from benchmark.api.train import train_model
from benchmark.cli import options
from benchmark.cli.options import FAILED, Many, flag, option, parse_settings
from benchmark.cli.stopping import resumable
from benchmark.models.description import read_description
from benchmark.runtime.devices import AUTO
from benchmark.tasks import DEFAULT_TASK, JOIN

log = logging.getLogger(__name__)


def train(
    parser: options.ParserArgument,
    corpus: Annotated[list[str], option("C", "A name or a folder. Repeatable.")],
    out: Annotated[Path, option("MODEL", "The folder to make.")],
    more_corpora: Annotated[Many, typer.Argument(hidden=True, metavar="[C]...")] = None,
    profile: Annotated[str, option("P", "Gives the encoder, the settings and the caps.")] = "cpu",
    all_data: Annotated[bool, flag("--all-data", "Lift the profile's caps.")] = False,
    seed: Annotated[int, typer.Option(metavar="N")] = 1,
    overrides: options.Overrides = None,
    encoder: options.Encoder = None,
    no_speakers: options.NoSpeakers = False,
    device: options.Device = AUTO,
    replace: Annotated[bool, flag("--replace", "Overwrite a model there.")] = False,
    task: Annotated[
        str, option("T", "What it predicts; segmentation-plain for a segmenter.")
    ] = DEFAULT_TASK,
    precision: options.Precision = AUTO,
    deadline: options.Deadline = None,
    init: options.Init = None,
    shots: Annotated[int | None, option("N", "Train on only N examples of each corpus.")] = None,
    label_map: options.LabelMap = None,
    resegment: options.Resegment = None,
) -> None:
    """Train one parser on one corpus or several, and save a model that `parse` can use."""
    config = run_config(
        locals(),
        parsers=parser,
        train=JOIN.join(as_list([*corpus, *(more_corpora or ())])),
        seeds=seed,
        is_capped=not all_data,
        settings=parse_settings(overrides),
    )
    with resumable():
        failure = train_model(config, out, device, replace)
    if failure is not None:
        log.error("Training failed. %s\n  Log: %s", failure.message, failure.job.log_file)
        raise typer.Exit(FAILED)
    print(read_description(out).card(), end="")
    log.info("Wrote %s.", out)

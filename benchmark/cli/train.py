"""`train`: a model to keep."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from benchmark.cli.options import (
    FAILED,
    Deadline,
    Device,
    Encoder,
    NoSpeakers,
    Overrides,
    Precision,
)
from benchmark.cli.stopping import resumable
from benchmark.data.catalogue import JOIN
from benchmark.harness.devices import AUTO, resolve_device
from benchmark.harness.request import RunRequest
from benchmark.models.description import read_description
from benchmark.models.training import train_model
from benchmark.tasks import DEFAULT_TASK, get_task

log = logging.getLogger(__name__)


def train(
    parser: Annotated[str, typer.Argument(metavar="P", help="A name, or path/to/file.py:Class.")],
    corpus: Annotated[list[str], typer.Option(metavar="C", help="A name or a folder. Repeatable.")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The folder to make.")],
    more_corpora: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="[C]...")] = None,
    profile: Annotated[
        str, typer.Option(metavar="P", help="Gives the encoder, the settings and the caps.")
    ] = "cpu",
    all_data: Annotated[bool, typer.Option("--all-data", help="Lift the profile's caps.")] = False,
    seed: Annotated[int, typer.Option(metavar="N")] = 1,
    overrides: Overrides = None,
    encoder: Encoder = None,
    no_speakers: NoSpeakers = False,
    device: Device = AUTO,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a model there.")] = False,
    task: Annotated[
        str, typer.Option(metavar="T", help="What it predicts; segmentation-plain for a segmenter.")
    ] = DEFAULT_TASK,
    precision: Precision = AUTO,
    deadline: Deadline = None,
) -> None:
    """Train one parser on one corpus or several, and save a model that `parse` can use."""
    if device != AUTO:
        resolve_device(device)  # refuse before any download
    request = RunRequest(
        parsers=[parser],
        train=[JOIN.join([*corpus, *(more_corpora or ())])],
        task=get_task(task).name,
        profile=profile,
        is_capped=not all_data,
        seeds=[seed],
        overrides=overrides or (),
        encoder=encoder,
        no_speakers=no_speakers,
        precision=precision,
        deadline=deadline,
    )
    with resumable():
        failure = train_model(request, out, device, replace)
    if failure is not None:
        log.error("Training failed. %s\n  Log: %s", failure.message, failure.job.log_file)
        raise typer.Exit(FAILED)
    print(read_description(out).card(), end="")
    log.info("Wrote %s.", out)

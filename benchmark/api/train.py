"""`train`: one job of the harness, whose model is moved to where the user wants it."""

import logging
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from benchmark.api.arguments import Name, Names, as_list, as_settings, library_call, run_config
from benchmark.api.run import plan_for
from benchmark.errors import BenchmarkError
from benchmark.harness.config import ParserReference, RunConfig
from benchmark.harness.job import Job
from benchmark.harness.runner import Failure, execute
from benchmark.models.description import read_description
from benchmark.models.model import Model, load_model
from benchmark.models.replacing import put_in_place
from benchmark.plugins.registry import find_parsers
from benchmark.results.record import NewerFormatError
from benchmark.runtime.devices import AUTO
from benchmark.tasks import DEFAULT_TASK, JOIN, get_task

_WORK_FILES = (
    "replaced",
    "corpora.json",
    "locks/*.lock",
    "locks/*.claim",
    "locks/*.corpus",
    "logs/*--seed*.log",
    "models/*--seed*--*",
    "checkpoints/*--seed*--*",
    "records/*/*/*/*--seed*.json",
)

log = logging.getLogger(__name__)


@library_call
def train(
    parser: ParserReference,
    corpus: Names,
    out: Name,
    *,
    task: str = DEFAULT_TASK,
    profile: Name = "cpu",
    settings: Mapping[str, Any] | None = None,
    seed: int = 1,
    all_data: bool = False,
    encoder: Name | None = None,
    no_speakers: bool = False,
    device: str = AUTO,
    precision: str = AUTO,
    deadline: float | None = None,
    replace: bool = False,
    init: Name | None = None,
    shots: int | None = None,
    label_map: Name | dict[str, str] | None = None,
    resegment: bool | None = None,
) -> Model:
    """Train one parser, save it in a folder that stands alone, and return it.

    Args:
        parser: A registered name, "file.py:Class", or a class that was imported from a file.
        corpus: A name or a folder, or several to train on at once. No test file is read.
        out: The folder to make. An interrupted training resumes from the folder OUT.training.
        settings: Changes to the profile's: `{"epochs": 2}`.
        all_data: Lift the profile's caps.
        replace: Overwrite a model in `out`. The other arguments are those of `run`.

    Example:
        >>> model = benchmark.train("one-pass", corpus="stac", out="model")
        >>> model.parse([("Ana", "who has the key?"), ("Bo", "I do")]).links
    """
    config = run_config(
        locals(),
        parsers=parser,
        train=JOIN.join(as_list(corpus)),
        seeds=seed,
        is_capped=not all_data,
        settings=as_settings({find_parsers(parser)[0].name: settings}),
    )
    target = Path(out).expanduser()
    if failure := train_model(config, target, device, replace):
        raise BenchmarkError(f"Training failed. {failure.message} Log: {failure.job.log_file}")
    return load_model(target.resolve(), device, trust_code=True)


def train_model(config: RunConfig, target: Path, device: str, overwrite: bool) -> Failure | None:
    """Train a model into `target`. Until that succeeds, checkpoints and the log lie beside it."""
    target, task = target.resolve(), get_task(config.task).name
    _check_target(target, overwrite)
    work = target.with_name(f"{target.name}.training")
    if work.exists() and not (work / "locks").is_dir():
        raise BenchmarkError(f"{work} is in the way of the checkpoints. Choose another --out.")
    plan = plan_for(replace(config, task=task, dev_only=True, out=work, needs_saving=True), device)
    [job] = plan.jobs
    _note_caps(job)
    try:
        with FileLock(work / "locks" / "train.lock", timeout=0):
            if not job.has_model():  # records without their model would count as done
                for evaluation in job.evaluations:
                    job.result_files(evaluation).record.unlink(missing_ok=True)
            if failures := execute(plan, device):
                return failures[0]
            _check_target(target, overwrite)
            put_in_place(job.model_folder, target, work / "replaced")
    except Timeout as error:
        raise BenchmarkError(f"Another command is training into {target}. Wait for it.") from error
    _clear(work)
    return None


def _check_target(target: Path, overwrite: bool) -> None:
    is_taken = target.exists() and (target.is_file() or any(target.iterdir()))
    if not is_taken and target != Path.cwd():
        return
    try:
        read_description(target)
    except NewerFormatError:
        raise
    except BenchmarkError as error:
        raise BenchmarkError(
            f"{target} holds something else than a model. Name a new folder."
        ) from error
    if not overwrite:
        raise BenchmarkError(f"{target} holds a model. Pass --replace, or change --out.")


def _clear(work: Path) -> None:
    """Delete the files that training wrote into `work`, and the folders that are then empty."""
    for path in (path for pattern in _WORK_FILES for path in list(work.glob(pattern))):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
    for folder, _, _ in os.walk(work, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()


def _note_caps(job: Job) -> None:
    profile = job.experiment.profile
    for corpus in job.corpora:
        if corpus.train_size == profile.caps.get("train") and not job.experiment.shots:
            log.warning(
                "The %s profile trains on %d examples of %s at most. --all-data lifts that cap.",
                *(profile.name, corpus.train_size, corpus.name),
            )

"""`train`: one job of the harness, whose model is moved to where the user wants it."""

import logging
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from benchmark.errors import BenchmarkError
from benchmark.harness.execution import Failure, execute
from benchmark.harness.jobs import Job
from benchmark.harness.plan import plan_run
from benchmark.harness.records import NewerFormatError
from benchmark.harness.request import RunRequest
from benchmark.models.description import read_description
from benchmark.models.replacing import put_in_place

_WORK_FILES = (
    *("replaced", "corpora.json", "locks/*.lock", "locks/*.claim", "logs/*--seed*.log"),
    *("models/*--seed*--*", "checkpoints/*--seed*--*", "records/*/*/*/*--seed*.json"),
)

log = logging.getLogger(__name__)


def train_model(request: RunRequest, target: Path, device: str, overwrite: bool) -> Failure | None:
    """Until it succeeds, checkpoints and the log lie in a folder beside `target`."""
    target = target.resolve()
    _check_target(target, overwrite)
    work = target.with_name(f"{target.name}.training")
    if work.exists() and not (work / "locks").is_dir():
        raise BenchmarkError(f"{work} is in the way of the checkpoints. Choose another --out.")
    plan = plan_run(replace(request, dev_only=True, out=work, needs_saving=True))
    [job] = plan.jobs
    _note_caps(job)
    try:
        with FileLock(work / "locks" / "train.lock", timeout=0):
            if not job.has_model():  # records without their model would count as done
                for evaluation in job.evaluations:
                    job.slot(evaluation).record.unlink(missing_ok=True)
            if failures := execute(plan, device):
                return failures[0]
            _check_target(target, overwrite)
            put_in_place(job.model_folder, target, work / "replaced")
    except Timeout as error:
        raise BenchmarkError(f"Another command is training into {target}. Wait for it.") from error
    _clear(work)
    return None


def _check_target(target: Path, overwrite: bool) -> None:
    if not target.exists() or not (
        target.is_file() or any(target.iterdir()) or target == Path.cwd()
    ):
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
    """Only what training wrote there."""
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
        if corpus.train_size == profile.caps.get("train"):
            log.warning(
                "The %s profile trains on %d examples of %s at most. --all-data lifts that cap.",
                *(profile.name, corpus.train_size, corpus.name),
            )

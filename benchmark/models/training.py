"""`train`: one job of the harness, whose model is moved to where the user wants it."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from benchmark.errors import BenchmarkError
from benchmark.harness.execution import Failure, execute
from benchmark.harness.jobs import Job
from benchmark.harness.plan import plan_run
from benchmark.harness.request import RunRequest
from benchmark.models.description import DESCRIPTION_FILE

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
            if not job.model_folder.is_dir():  # records without their model would count as done
                shutil.rmtree(work / "records", ignore_errors=True)
            if failures := execute(plan, device):
                return failures[0]
            _check_target(target, overwrite)
            if target.exists():
                shutil.rmtree(work / "replaced", ignore_errors=True)
                target.rename(work / "replaced")
            job.model_folder.rename(target)
    except Timeout as error:
        raise BenchmarkError(f"Another command is training into {target}. Wait for it.") from error
    shutil.rmtree(work, ignore_errors=True)
    return None


def _check_target(target: Path, overwrite: bool) -> None:
    if (target / DESCRIPTION_FILE).is_file():
        if not overwrite:
            raise BenchmarkError(f"{target} holds a model. Pass --replace, or change --out.")
    elif target.exists() and (target.is_file() or any(target.iterdir()) or target == Path.cwd()):
        raise BenchmarkError(f"{target} holds something else than a model. Name a new folder.")


def _note_caps(job: Job) -> None:
    profile = job.experiment.profile
    for corpus in job.corpora:
        if corpus.train_size == profile.caps.get("train"):
            log.warning(
                "The %s profile trains on %d examples of %s at most. --all-data lifts that cap.",
                *(profile.name, corpus.train_size, corpus.name),
            )

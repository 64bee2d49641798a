"""What a run notes in its output folder besides results: before its jobs, and when one fails."""

import glob
import logging
import re
from contextlib import suppress

from benchmark.errors import BenchmarkError
from benchmark.files import explain_disk_error, remove_partial_files
from benchmark.harness.job import Job, Step
from benchmark.harness.planning.plan import Plan
from benchmark.plugins.bundled_code import remember_code
from benchmark.results.output_folder import check_output_folder, note_folders
from benchmark.results.record import read_record
from benchmark.results.store import FAILURE_SUFFIX, RECORD_SUFFIX, ResultFiles
from benchmark.runtime.devices import AUTO
from benchmark.runtime.pretrained import encoder_folder

log = logging.getLogger(__name__)


def prepare(plan: Plan) -> None:
    """Check the folder, fetch the encoder, and say what will be replaced."""
    check_output_folder(plan.out)
    _note_other_seeds(plan)
    remove_partial_files(plan.out, "records", "checkpoints")
    for source in {job.source.origin: job.source for job in plan.jobs if job.source.file}.values():
        remember_code(source)
    note_folders(plan.out, {name: path for job in plan.jobs for name, path in job.folders.items()})
    for job in plan.jobs:
        encoder = job.experiment.encoder
        is_user = job.experiment.parser in plan.encoder_users
        if encoder and is_user and not job.init_folder and job.next_step() == Step.TRAIN:
            encoder_folder(job.encoder_source, encoder.revision)
        for evaluation in job.evaluations:
            files, needed = job.result_files(evaluation), job.step_for(evaluation)
            if needed == Step.NOTHING:
                files.failure.unlink(missing_ok=True)
                _note_other_precision(files, job.precision)
            elif needed != Step.SCORE and files.intact_record():
                reason = "came from other code, files, settings or data"
                log.info("%s %s; it will be replaced.", files.record, reason)
    _forget_outdated_failures(plan)


def _note_other_seeds(plan: Plan) -> None:
    """Warn of results in the folder that came from other code, and whose seeds this run lacks."""
    planned = {
        job.result_files(evaluation).record for job in plan.jobs for evaluation in job.evaluations
    }
    seeds: dict[str, set[int]] = {}
    for job in (job for job in plan.jobs if not job.source.local_class):
        for files in map(job.result_files, job.evaluations):
            stem = files.stem.removesuffix(str(job.experiment.seed))
            paths = set(files.folder.glob(f"{glob.escape(stem)}*{RECORD_SUFFIX}")) - planned
            for record in filter(None, (ResultFiles.of(path).intact_record() for path in paths)):
                if record.code.digest != job.experiment.code.digest:
                    seeds.setdefault(job.parser_title, set()).add(record.seed)
    for title, other_seeds in seeds.items():
        log.warning(
            "%s has results of %s from other code, which will stay a row of their own. To make "
            "one row, add%s, or change --out.",
            *(plan.out, title, "".join(f" --seed {seed}" for seed in sorted(other_seeds))),
        )


def _note_other_precision(files: ResultFiles, wanted: str) -> None:
    record = None if wanted == AUTO else files.intact_record()
    used = record and record.training and record.training.hardware.get("precision")
    if used and used != wanted:
        log.info("%s is reused, but ran in %s. For %s, change --out.", files.record, used, wanted)


def _forget_outdated_failures(plan: Plan) -> None:
    """Delete the failure records of any variant of a parser whose code has since changed."""
    current = {(job.experiment.task, job.experiment.parser): job.experiment for job in plan.jobs}
    for path in plan.out.glob(f"records/**/*{FAILURE_SUFFIX}"):
        with suppress(BenchmarkError):
            failure = read_record(path)
            now = current.get((failure.task, failure.parser))
            # A parser that could not be imported has no settings in its record.
            imports_again = now and now.settings and not failure.settings
            if imports_again or (now and now.code.digest != failure.code.digest):
                path.unlink(missing_ok=True)


def fresh_failure(job: Job, since: float) -> str | None:
    """Return the error, if the same job failed in another command after the time `since`."""
    for evaluation in job.evaluations:
        path = job.result_files(evaluation).failure
        with suppress(OSError, BenchmarkError):
            failure = read_record(path) if path.stat().st_mtime > since else None
            if failure and failure.keys == job.keys(evaluation):
                return failure.error
    return None


def record_failure(job: Job, message: str) -> None:
    """Mark the job's missing results as failed; those that it did finish stay."""
    without_paths = re.sub(r"(?<![\w.:/])(?:[A-Za-z]:\\|/)(?:[^\s/\\]+[/\\])+", "", message)
    for evaluation in job.evaluations:
        if job.step_for(evaluation) != Step.NOTHING:
            record = job.blank_record(evaluation)
            record.status, record.error = "failed", without_paths
            try:
                record.write(job.result_files(evaluation).failure)
            except OSError as error:
                if explain_disk_error(error) is None:
                    raise

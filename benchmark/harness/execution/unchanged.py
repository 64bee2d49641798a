"""Checks that a job's inputs are still those that its plan names."""

from pathlib import Path
from typing import Any

from benchmark.errors import BenchmarkError
from benchmark.harness.job import Job
from benchmark.models.description import digest_parser_files
from benchmark.plugins.code_digest import digest_parser_code
from benchmark.plugins.inputs import name_with_digest
from benchmark.plugins.tracing import ChangedInputError
from benchmark.runtime.pretrained import TINY, encoder_version
from benchmark.tasks.partitions import Subset
from benchmark.tasks.splits import DataSummary


def check_code(job: Job) -> None:
    """Refuse a parser whose code has changed since planning. Call this before importing it."""
    if not job.source.local_class and digest_parser_code(job.source) != job.experiment.code.digest:
        raise BenchmarkError(
            "The parser's code is not what the run began with. Repeat the command; on a "
            "cluster, first install the same version of the parser on every worker."
        )


def check_files(job: Job) -> None:
    """Refuse a setting's file or a local encoder that has changed since planning."""
    for key, path in job.setting_files.items():
        if not path.is_file() or name_with_digest(path) != job.experiment.settings[key]:
            raise ChangedInputError(f"The file of {job.experiment.parser}.{key}")
    encoder = job.experiment.encoder
    is_local = encoder and job.encoder_source != TINY and Path(job.encoder_source).is_dir()
    if is_local and encoder_version(job.encoder_source) != encoder:
        raise ChangedInputError("The encoder's folder")


def check_starting_model(job: Job) -> None:
    """Refuse a model of --init that has changed since planning. Call this before training."""
    init = job.experiment.init
    if init and job.init_folder and digest_parser_files(job.init_folder) != init.digest:
        raise ChangedInputError("The model of --init")


def unchanged_examples(
    subset: Subset, name: str, data: DataSummary, details: str | None = None
) -> list[Any]:
    """The subset's examples, if they are still those that `data` and `details` describe."""
    if subset.summary != data or (details and details != subset.details):
        raise ChangedInputError(name)
    return list(subset.examples)

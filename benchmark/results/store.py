"""Where an output folder keeps records and predictions."""

import gzip
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from benchmark.errors import BenchmarkError
from benchmark.files import GZIP_SUFFIX, digest_json, digest_text_file
from benchmark.results.record import Experiment, NewerFormatError, Record, read_record
from benchmark.tasks import JOIN

RECORD_SUFFIX = ".record.json"
FAILURE_SUFFIX = ".failed.json"
PREDICTIONS_SUFFIX = ".predictions.json"
#: A file's name has at most 255 bytes, and a whole path on Windows 260 characters.
LONGEST_JOINED_NAME = 64


@dataclass(frozen=True)
class ResultFiles:
    """The files of one result. A failure lies beside an earlier success and never replaces it."""

    folder: Path
    stem: str

    @classmethod
    def of(cls, path: Path) -> Self:
        """The files of the result that a record, failure or predictions file belongs to."""
        return cls(path.parent, path.name.removesuffix(GZIP_SUFFIX).rsplit(".", 2)[0])

    @property
    def record(self) -> Path:
        return self.folder / (self.stem + RECORD_SUFFIX)

    @property
    def failure(self) -> Path:
        return self.folder / (self.stem + FAILURE_SUFFIX)

    @property
    def predictions(self) -> Path:
        return self.folder / (self.stem + PREDICTIONS_SUFFIX)

    @property
    def packed_predictions(self) -> Path:
        """The gzipped predictions file, which replaces `predictions` in a published folder."""
        return self.folder / (self.predictions.name + GZIP_SUFFIX)

    def intact_record(self) -> Record | None:
        """The finished record, unless it or its predictions are missing or damaged."""
        if not self.record.exists():
            return None
        try:
            record = read_record(self.record)
        except NewerFormatError:
            raise
        except BenchmarkError:
            return None
        return record if has_intact_predictions(record, self.record) else None


@dataclass(frozen=True)
class Store:
    """An output folder."""

    root: Path

    def result_files(self, experiment: Experiment, test: str, split: str) -> ResultFiles:
        """The place of an experiment's result on one split."""
        folder = (
            self.root / "records" / safe_name(experiment.profile.name) / safe_name(experiment.task)
        )
        is_spelled_out = _is_stored_under_full_name(experiment)
        train = experiment.train if is_spelled_out else short_name(experiment.train)
        scored = f"{experiment.profile.folds}folds" if experiment.profile.folds else split
        stem = f"{train}--{test}-{scored}--seed{experiment.seed}"
        return ResultFiles(folder / _parser_folder(experiment), safe_name(stem))

    def claim(self, experiment: Experiment) -> Path:
        """The lock file that a command holds while it makes this experiment's results."""
        parts = (experiment.profile.name, experiment.task, _parser_folder(experiment))
        name = f"{'--'.join(parts)}--{short_name(experiment.train)}--seed{experiment.seed}.claim"
        return self.root / "locks" / safe_name(name)


def predictions_beside(record: Record, path: Path) -> Path:
    """The predictions file of the finished record at `path`."""
    assert record.predictions is not None
    plain = path.parent / Path(record.predictions.file).name
    packed = plain.with_name(plain.name + GZIP_SUFFIX)
    return packed if packed.is_file() and not plain.is_file() else plain


def has_intact_predictions(record: Record, path: Path) -> bool:
    """Whether the predictions beside the record at `path` are the ones that it scored."""
    if record.predictions is None:
        return False
    try:
        return digest_text_file(predictions_beside(record, path)) == record.predictions.sha256
    except (FileNotFoundError, IsADirectoryError, gzip.BadGzipFile, EOFError, zlib.error):
        return False


def find_records(folder: Path) -> dict[Path, Record]:
    """Every record below a folder. Where the last attempt failed, the failure stands for it."""
    if not folder.is_dir():
        raise BenchmarkError(f"{folder} is not a folder. Name one that `run` wrote, as runs/quick.")
    paths = {
        str(path).removesuffix(suffix): path
        for suffix in (RECORD_SUFFIX, FAILURE_SUFFIX)
        for path in find_files(folder, suffix)
    }
    return {path: read_record(path) for path in sorted(paths.values())}


def find_files(folder: Path, suffix: str) -> list[Path]:
    """The files with this suffix below a folder, except hidden ones.

    Hidden files are results still arriving from a cluster, and macOS's "._" companions.
    """
    return sorted(
        path
        for path in folder.rglob(f"*{suffix}")
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _parser_folder(experiment: Experiment) -> str:
    suffix = f"-variant-{digest_json(experiment.variant)[:8]}" if experiment.variant else ""
    origin = "" if experiment.origin == "run" else f"-{experiment.origin}"
    name = safe_name(experiment.parser)
    if name != experiment.parser:  # "a b" and "a/b" must not share a folder
        name += f"-{digest_json(experiment.parser)[:8]}"
    return name + origin + suffix


def _is_stored_under_full_name(experiment: Experiment) -> bool:
    """Whether a stored record lies under the unshortened name, where it then stays."""
    location = experiment.location if isinstance(experiment, Record) else None
    return location is not None and location.name.startswith(safe_name(f"{experiment.train}--"))


def short_name(train: str) -> str:
    """The training corpora for a file's name: a long list becomes its count and a digest."""
    if JOIN not in train or len(train) <= LONGEST_JOINED_NAME:
        return train
    return f"{len(train.split(JOIN))}-corpora-{digest_json(train)[:8]}"


def safe_name(name: str) -> str:
    """The name with whatever a file system might refuse replaced."""
    return re.sub(r"[^\w+.-]|^\.", "_", name)

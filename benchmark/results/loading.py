"""The records that a report shows: those of some folders, and those that the package carries."""

import logging
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from benchmark.errors import BenchmarkError
from benchmark.results.privacy import note_withheld, shareable
from benchmark.results.record import Record
from benchmark.results.rescoring import GoldCache, lacks_analysis, lacks_other_scorers
from benchmark.results.rows import group_key
from benchmark.results.store import find_records
from benchmark.tasks import registered_tasks

_PACKAGE = Path(__file__).resolve().parents[1]

log = logging.getLogger(__name__)


def packaged_folder() -> Path:
    """The project's own leaderboard: inside a wheel, or beside the package in a checkout."""
    installed = _PACKAGE / "published"
    return installed if installed.is_dir() else _PACKAGE.parent / "leaderboard"


def is_packaged(record: Record) -> bool:
    """Whether the record is one of the published records that the package carries."""
    return record.location is not None and record.location.is_relative_to(packaged_folder())


def packaged_records(profile: str = "*", tasks: Sequence[str] = ("*",)) -> list[Record]:
    """The published results of this release, or only those of a profile and of some tasks."""
    if not (packaged_folder() / "records").is_dir():
        raise BenchmarkError("This copy lacks the published records. Install it again.")
    folders = chain(*(packaged_folder().glob(f"records/{profile}/{task}/") for task in tasks))
    return [record for folder in sorted(folders) for record in find_records(folder).values()]


def with_baselines(records: list[Record], published: list[Record]) -> list[Record]:
    """The published records to show beside `records`, so that each table has its baseline once."""
    covered = {group_key(record) for record in records if record.is_baseline}
    if published:
        return [
            record
            for record in published
            if not (record.is_baseline and group_key(record) in covered)
        ]
    lacking = set(map(group_key, records)) - covered
    tasks = [task for task in registered_tasks().values() if task.baseline and lacking]
    found = (packaged_folder().glob(f"records/*/{task.name}/{task.baseline}") for task in tasks)
    baselines = (record for path in sorted(chain(*found)) for record in find_records(path).values())
    return [record for record in baselines if group_key(record) in lacking]


def load_records(folders: Sequence[Path]) -> list[Record]:
    """Every record below the folders as pages show it, with its analysis where that can be had."""
    found = [record for folder in folders for record in find_records(folder).values()]
    note_withheld(found, "variant")
    return list(map(shareable, with_analyses(found)))


def require_records(folders: Sequence[Path]) -> list[Record]:
    """`load_records`, for a command that has nothing to do without any."""
    records = load_records(folders)
    if not records:
        names = ", ".join(map(str, folders))
        raise BenchmarkError(f"There is no record below {names}. Name a folder that `run` wrote.")
    return records


def with_analyses(records: Iterable[Record]) -> list[Record]:
    """The records, with any missing analysis computed from their predictions. No file changes."""
    gold, completed, reasons = GoldCache(), [], []
    for record in records:
        if record.location and (lacks_analysis(record) or lacks_other_scorers(record)):
            try:
                record = gold.rescored(record, record.location)
            except BenchmarkError as error:
                reason = str(error).splitlines()[0].rstrip(".")
                if lacks_analysis(record):
                    reasons.append(f"{record.location}: {reason}")
        completed.append(record)
    if reasons:
        log.warning(
            "%d records are shown without intervals, or with too narrow ones, first %s.",
            *(len(reasons), reasons[0]),
        )
    return completed

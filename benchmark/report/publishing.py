"""Adds a run's records and predictions to a published leaderboard, and rewrites its page."""

import logging
from pathlib import Path

from benchmark.errors import BenchmarkError
from benchmark.files import write_atomically
from benchmark.harness.profile import SAMPLE_PROFILE
from benchmark.harness.records import Record, read_record
from benchmark.harness.store import Slot, Store, find_records, has_intact_predictions
from benchmark.report.page import render_page

PAGE_NAME = "README.md"
INTRODUCTION = (
    "`discourse-bench publish` writes this page from the files in [records/](records). Each record "
    "gives its settings, its commit and the command that repeats it, and "
    "`discourse-bench score CORPUS:test FILE --profile PROFILE` rescores the predictions beside it."
)

log = logging.getLogger(__name__)


def publish(source: Path, target: Path, replace: bool = False) -> Path:
    """Copy the test results of `source`, and return the page. A refusal changes nothing."""
    page = target / PAGE_NAME
    if page.exists() and not (target / "records").is_dir():
        raise BenchmarkError(
            f"{page} is not a leaderboard's page, and would be overwritten. "
            "Choose another folder with --to."
        )
    records = {path: one for path, one in find_records(source).items() if one.split == "test"}
    if not records:
        raise BenchmarkError(f"{source} holds no test results. Run without --dev-only first.")
    records = _without_stray_sample(records, find_records(target) if target.is_dir() else {})
    additions = []
    for path, record in records.items():
        if record.status == "ok" and not has_intact_predictions(record, path):
            raise BenchmarkError(
                f"The predictions beside {path} are missing or were edited. "
                f"Make them again with `{record.command}`."
            )
        slot = Store(target).slot(record, record.test, record.split)
        if _is_news(record, slot, replace):
            additions.append((path, record, slot))
    if edited := sum(record.code.uncommitted_changes for _, record, _ in additions):
        log.warning("%d records come from uncommitted code, which nobody else can repeat.", edited)
    for path, record, slot in additions:
        _copy(path, record, slot)
    write_atomically(page, render_page(list(find_records(target).values()), INTRODUCTION))
    log.info("Records: %d added, %d already there.", len(additions), len(records) - len(additions))
    return page


def _without_stray_sample(
    records: dict[Path, Record], published: dict[Path, Record]
) -> dict[Path, Record]:
    """The sample's results can be published to try the command, but never beside real ones."""
    if all(one.profile.name == SAMPLE_PROFILE for one in (*records.values(), *published.values())):
        return records
    real = {path: one for path, one in records.items() if one.profile.name != SAMPLE_PROFILE}
    if not real:
        raise BenchmarkError(
            "These results are the bundled sample's, and that leaderboard holds real ones. "
            "Publish them elsewhere with --to."
        )
    if len(real) < len(records):
        log.warning("The bundled sample's results are left out.")
    return real


def _is_news(record: Record, slot: Slot, replace: bool) -> bool:
    if not slot.record.exists():
        return True
    if record.status != "ok":
        log.warning("`%s` failed; its published result stays.", record.command)
        return False
    published = read_record(slot.record)
    outcome = {"keys", "predictions", "scores"}
    if published.model_dump(include=outcome) == record.model_dump(include=outcome):
        return not has_intact_predictions(published, slot.record)
    if not replace:
        raise BenchmarkError(
            f"{slot.record} already holds another result of `{record.command}`. "
            "Pass --replace to overwrite it, or publish elsewhere with --to."
        )
    return True


def _copy(path: Path, record: Record, slot: Slot) -> None:
    if record.predictions is None:
        write_atomically(slot.failure, path.read_bytes())
        return
    name = Path(record.predictions.file).name
    write_atomically(slot.folder / name, path.with_name(name).read_bytes())
    write_atomically(slot.record, path.read_bytes())
    slot.failure.unlink(missing_ok=True)

"""Adds a run's records and predictions to a published leaderboard, and rewrites its pages."""

import gzip
import logging
from collections.abc import Sequence
from pathlib import Path

from benchmark.data.corpora.download import CorpusUnavailableError
from benchmark.errors import BenchmarkError
from benchmark.files import GZIP_SUFFIX, remove_partial_files, write_atomically
from benchmark.profiles import SAMPLE_PROFILE
from benchmark.report.site import pages as site
from benchmark.report.site.public_result import PublicResult, public_result
from benchmark.report.site.withdrawal import Withdrawal
from benchmark.results import store
from benchmark.results.privacy import note_withheld, shareable
from benchmark.results.ranking import ranked_groups, without_superseded
from benchmark.results.record import Record, read_record
from benchmark.results.rescoring import (
    GoldCache,
    MismatchError,
    check_own_counts,
    lacks_analysis,
    lacks_breakdowns,
    lacks_other_scorers,
)
from benchmark.results.rows import group_key, group_title
from benchmark.results.selection import Scope, ambiguous_row, select, unknown_row
from benchmark.results.store import ResultFiles
from benchmark.results.unknown_labels import quoting_labels
from benchmark.tasks import is_sample

log = logging.getLogger(__name__)


def publish(
    source: Path | None, target: Path, replace: bool, withdraw: Sequence[str], scope: Scope
) -> Path:
    """Withdraw rows, add test results, and return the page. A refusal changes nothing."""
    _refuse_to_overwrite(site.foreign_pages(target))
    published = list(_published(target).values())
    unfinished = Withdrawal.unfinished(target)
    if source is None and not published and not unfinished.names:
        raise BenchmarkError(f"Nothing is published in {target}. Name a folder that `run` wrote.")
    withdrawn = unfinished.results(target) | _withdrawn(
        published, withdraw, scope, unfinished.names
    )
    offered = _test_results(source, target, published, scope) if source else []
    note_withheld([*offered, *published])
    additions = _additions(offered, target, replace, withdrawn)
    replaced = withdrawn | additions.keys()
    kept = [shareable(record) for record in published if _files_of(record, target) not in replaced]
    added = [result.record for result in additions.values()]
    _refuse_split_rows(kept, added)
    if strangers := site.foreign_breakdowns(target):
        pages = site.published_site([*kept, *added], target)
        _refuse_to_overwrite([target / name for name in strangers if name in pages])

    remove_partial_files(target, "records", site.BREAKDOWNS)
    if withdrawn:
        Withdrawal.begin(target, [*unfinished.names, *withdraw], withdrawn)
    for files in withdrawn:
        _remove(files, target)
    if withdrawn:  # repeating the command must not remove the results that replace them
        Withdrawal.begin(target, [*unfinished.names, *withdraw], set())
    for files, result in additions.items():
        result.write(files)
    site.write_site(target, site.published_site(_completed(target), target))
    (target / Withdrawal.FILE).unlink(missing_ok=True)
    counts = (len(additions), len(offered) - len(additions), len(withdrawn))
    log.info("Records: %d added, %d already there, %d withdrawn.", *counts)
    return target / site.FRONT_PAGE


def _refuse_to_overwrite(pages: Sequence[Path]) -> None:
    for page in pages:
        raise BenchmarkError(
            f"{page} is not a leaderboard's page, and would be overwritten. "
            "Move it, or choose another folder with --to."
        )


def _refuse_split_rows(kept: Sequence[Record], added: Sequence[Record]) -> None:
    """Refuse two rows of one name, which would each get a summary line with gaps in it."""
    tables, new = set(map(group_key, added)), set(map(id, added))
    for rows in ranked_groups(record for record in (*kept, *added) if group_key(record) in tables):
        for name in dict.fromkeys(row.full_name for row in rows):
            parts = [row for row in rows if row.full_name == name]
            if len(parts) > 1 and any(id(record) in new for row in parts for record in row.records):
                seeds = (
                    f"{', '.join(str(record.seed) for record in row.records)} as "
                    f"{row.first.parser}@{row.identifier}"
                    for row in parts
                )
                raise BenchmarkError(
                    f"The seeds of {name} in {group_title(parts[0].first)} come from different "
                    f"code, files or settings, and would make {len(parts)} rows: seed "
                    f"{'; seed '.join(seeds)}. Nothing was published. Run all seeds with the same "
                    "code and publish them with --replace, or remove a published row with "
                    "--withdraw NAME@ID."
                )


def _remove(files: ResultFiles, target: Path) -> None:
    for path in (files.record, files.failure, files.predictions, files.packed_predictions):
        site.remove_with_empty_folders(path, target / "records")


def _published(target: Path) -> dict[Path, Record]:
    """The published records. A record outside its proper place is a user's copy, and ignored."""
    found = store.find_records(target / "records") if (target / "records").is_dir() else {}
    return {
        path: record
        for path, record in found.items()
        if ResultFiles.of(path) == _files_of(record, target)
    }


def _files_of(record: Record, target: Path) -> ResultFiles:
    return store.Store(target).result_files(record, record.test, record.split)


def _withdrawn(
    published: list[Record], names: Sequence[str], scope: Scope, begun: Sequence[str]
) -> set[ResultFiles]:
    groups = ranked_groups(filter(scope.holds, published)) if names else []
    results = set()
    for name in names:
        chosen = [select(rows, name) for rows in groups]
        if not any(chosen) and name not in begun:
            raise unknown_row(name, [row for rows in groups for row in rows])
        for rows in chosen:
            if len(rows) > 1:
                raise ambiguous_row(name, rows)
            results |= {
                ResultFiles.of(record.location)
                for row in rows
                for record in row.records
                if record.location
            }
    return results


def _test_results(
    source: Path, target: Path, published: list[Record], scope: Scope
) -> list[Record]:
    """The test results to publish. The sample's results are never published beside real ones."""
    found = without_superseded(list(store.find_records(source).values()))
    records = [record for record in found if record.split == "test" and scope.holds(record)]
    if not records:
        advice = "Run without --dev-only first." if scope == Scope() else "Choose other tables."
        raise BenchmarkError(f"{source} holds no test results to publish. {advice}")
    inside = (target / "records").resolve()
    records = [r for r in records if r.location and not r.location.resolve().is_relative_to(inside)]
    if not records or all(map(_is_of_sample, (*records, *published))):
        return records
    real = [record for record in records if not _is_of_sample(record)]
    if not real:
        raise BenchmarkError(
            "These results are the bundled sample's, and that leaderboard holds real ones. "
            "Publish them elsewhere with --to."
        )
    if len(real) < len(records):
        log.warning("The bundled sample's results are left out.")
    return real


def _is_of_sample(record: Record) -> bool:
    return record.profile.name == SAMPLE_PROFILE or is_sample(record.test)


def _additions(
    offered: list[Record], target: Path, replace: bool, withdrawn: set[ResultFiles]
) -> dict[ResultFiles, PublicResult]:
    gold = GoldCache()
    additions: dict[ResultFiles, PublicResult] = {}
    for original in sorted(offered, key=lambda record: record.status != "ok"):
        # Without its unknown labels, a result may be one that is published already.
        result = _checked(original, gold) if quoting_labels(original.unmapped_labels) else None
        record = result.record if result else shareable(original)
        files = _files_of(record, target)
        if files in additions:
            earlier = additions[files].record
            if record.status == "ok" and _outcome(record) != _outcome(earlier):
                raise BenchmarkError(
                    f"{earlier.location} and {record.location} are different results "
                    "for one row and seed. Publish only the folder of one of them."
                )
        elif files in withdrawn or _is_news(record, files, replace):
            additions[files] = result or _checked(original, gold)
    codes = [
        addition.record.code for addition in additions.values() if addition.record.origin == "run"
    ]
    if loose := sum(code.uncommitted_changes or not code.commit for code in codes):
        log.warning(
            "%d records come from code at no known commit, so nobody can repeat them.", loose
        )
    return additions


def _checked(record: Record, gold: GoldCache) -> PublicResult:
    try:
        return public_result(record, gold)
    except CorpusUnavailableError as error:
        raise CorpusUnavailableError(
            f"{record.location} cannot be scored again here, so nothing was published. {error}"
        ) from error
    except MismatchError as error:
        raise BenchmarkError(
            f"{record.location} cannot be published: {error}. "
            f"Delete it, and make it again with `{record.command}`."
        ) from error


def _outcome(record: Record) -> object:
    """What a record found, without its keys, which change with the code even if answers do not."""
    return record.predictions, record.scores, record.signature


def _is_news(record: Record, files: ResultFiles, replace: bool) -> bool:
    if not files.record.exists():
        return True
    if record.status != "ok":
        log.warning("`%s` failed; its published result stays.", record.command)
        return False
    published = read_record(files.record)
    if replace and published.model_dump() != record.model_dump():
        return True
    if _outcome(published) == _outcome(record):
        return not store.has_intact_predictions(published, files.record)
    raise BenchmarkError(
        f"{files.record} already holds another result of `{record.command}`. "
        "Pass --replace to overwrite it, or publish elsewhere with --to."
    )


def _completed(target: Path) -> list[Record]:
    """Complete and pack the published records, so that readers need no corpus, and return them."""
    gold, records = GoldCache(), []
    for stored in _published(target).values():
        record, path = _public_in_place(stored, target, gold)
        try:
            check_own_counts(record)
        except MismatchError as error:
            log.warning("%s is wrong: %s. Publish it again with --replace.", path, error)
            record = record.model_copy(update={"unchecked": True})
        records.append(record)
        # A submitted row's command names its file, which therefore stays as it is.
        if record.predictions and record.origin == "run":
            _pack(store.predictions_beside(record, path))
    if unchecked := sum(record.unchecked for record in records):
        log.warning(
            "%d records were not rescored, and the tables mark them. Run `publish --to %s` "
            "where their gold data is at hand.",
            *(unchecked, target),
        )
    return records


def _public_in_place(stored: Record, target: Path, gold: GoldCache) -> tuple[Record, Path]:
    """Rewrite a stored record that lacks some analysis, or has private text in it or its name."""
    assert stored.location is not None
    result = PublicResult(shareable(stored))
    lacking = (lacks_analysis, lacks_breakdowns, lacks_other_scorers)
    is_incomplete = stored.status == "ok" and stored.unmapped_labels is None
    is_quoting = bool(quoting_labels(stored.unmapped_labels))
    if is_incomplete or is_quoting or stored.unchecked or any(lacks(stored) for lacks in lacking):
        try:
            result = public_result(stored, gold)
        except BenchmarkError as error:
            if is_quoting:
                raise BenchmarkError(
                    f"{stored.location} has labels that may quote the data, and they cannot be "
                    f"taken out here: {error}"
                ) from error
            if not isinstance(error, CorpusUnavailableError):
                log.warning("%s cannot be rescored: %s. See `verify`.", stored.location, error)
    old, files = _files_of(stored, target), _files_of(result.record, target)
    if result.record != stored:
        result.write(files)
        if files != old:
            _remove(old, target)
    path = files.record if stored.status == "ok" else files.failure
    return result.record.model_copy(update={"location": path, "own_differences": []}), path


def _pack(path: Path) -> None:
    if path.suffix != GZIP_SUFFIX and path.is_file():
        packed = gzip.compress(path.read_bytes(), mtime=0)
        write_atomically(path.with_name(path.name + GZIP_SUFFIX), packed)
        path.unlink()

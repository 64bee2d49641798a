"""Checks that a folder's records follow from its predictions, and its pages from its records."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.data.corpora.download import CorpusUnavailableError
from benchmark.errors import BenchmarkError
from benchmark.files import GZIP_SUFFIX
from benchmark.report.site import pages as site
from benchmark.results import store
from benchmark.results.output_folder import RUN_PAGE
from benchmark.results.privacy import shareable
from benchmark.results.record import NewerFormatError, Record, read_record
from benchmark.results.rescoring import GoldCache, MismatchError
from benchmark.tasks import Catalogue, is_in_domain


@dataclass
class Verdict:
    """The result of `verify`: how much was checked, and what is wrong."""

    records: int = 0
    pages: int = 0
    problems: list[str] = field(default_factory=list)
    #: What was not checked, and why.
    remarks: list[str] = field(default_factory=list)


def verify(folder: Path, catalogue: Catalogue | None) -> Verdict:
    """Check every published folder and output folder at or below `folder`."""
    if not folder.is_dir():
        raise BenchmarkError(f"{folder} is not a folder. Name one that `publish` or `run` wrote.")
    verdict = Verdict()
    records = _check_records(folder, GoldCache(catalogue), verdict)
    roots = sorted({_root(path, folder) for path in records})
    if not roots and not verdict.problems:
        if not any((folder / name).is_file() for name in (site.FRONT_PAGE, RUN_PAGE)):
            raise BenchmarkError(f"{folder} holds no results. Name a folder that `publish` wrote.")
        verdict.problems.append(f"{folder}: its page has no records behind it.")
    if not verdict.problems:  # pages cannot be judged by records that are wrong
        for root in roots:
            verdict.problems += _check_pages(root, records, verdict)
    return verdict


def _root(record: Path, folder: Path) -> Path:
    """The folder that holds records/PROFILE/TASK/PARSER/FILE."""
    return record.parents[4] if len(record.relative_to(folder).parts) > 4 else folder


def _check_records(folder: Path, gold: GoldCache, verdict: Verdict) -> dict[Path, Record]:
    records = {}
    for suffix in (store.RECORD_SUFFIX, store.FAILURE_SUFFIX):
        for path in store.find_files(folder, suffix):
            verdict.records += 1
            try:
                records[path] = _checked(read_record(path), path, gold)
            except (CorpusUnavailableError, NewerFormatError):
                raise  # the record cannot be checked here, so it is neither right nor wrong
            except MismatchError as error:
                verdict.problems.append(f"{path}: {error}.")
            except BenchmarkError as error:
                prefix = "" if str(path) in str(error) else f"{path}: "
                verdict.problems.append(prefix + str(error))
    for suffix in (store.PREDICTIONS_SUFFIX, store.PREDICTIONS_SUFFIX + GZIP_SUFFIX):
        for path in store.find_files(folder, suffix):
            if not store.ResultFiles.of(path).record.is_file():
                verdict.problems.append(f"{path}: its record is missing.")
    return records


def _checked(record: Record, path: Path, gold: GoldCache) -> Record:
    files = store.Store(Path()).result_files(record, record.test, record.split)
    place = files.record if record.status == "ok" else files.failure
    if path.resolve().parts[-len(place.parts) :] != place.parts:
        raise MismatchError(f"by its content, it belongs at {place.as_posix()}")
    if record.status != "ok":
        return record
    rescored = gold.rescored(record, path)
    if record.in_domain != is_in_domain(record.train, record.test):
        raise MismatchError("in_domain does not fit its corpora")
    # The pages were made from what the record says, which only `publish` brings up to date.
    stated = {"unchecked": record.unchecked, "unmapped_labels": record.unmapped_labels}
    return rescored.model_copy(update=stated)


def _check_pages(root: Path, checked: dict[Path, Record], verdict: Verdict) -> Iterator[str]:
    records = [shareable(checked[path]) for path in store.find_records(root)]
    is_run = any((root / name).exists() for name in (RUN_PAGE, "locks"))
    is_published = not is_run or site.has_front_page(root) or (root / site.BREAKDOWNS).is_dir()
    pages: site.Site = {}
    if is_run and site.has_older_layout(root / RUN_PAGE):
        verdict.remarks.append(
            f"{root / RUN_PAGE} has an older layout, and was not checked. "
            "The next `run` into that folder renews it, and `publish` writes new pages."
        )
    elif is_run:
        pages[RUN_PAGE] = site.run_page(records)
    is_older = is_published and site.has_older_layout(root / site.FRONT_PAGE)
    if is_older:
        verdict.remarks.append(
            f"The pages in {root} have an older layout, and were not checked. "
            f"`publish --to {root}` renews them."
        )
    elif is_published:
        pages |= site.published_site(records, root)
    verdict.pages += len(pages)
    cure = "Repeat the run." if is_run else f"Rewrite it with `publish --to {root}`."
    for name in site.outdated_files(root, pages):
        fault = "does not agree with the records" if (root / name).exists() else "is missing"
        yield f"{root / name} {fault}. {cure}"
    for name in [] if is_older else site.leftover_files(root, pages):
        yield f"{root / name} has no records behind it. {cure}"

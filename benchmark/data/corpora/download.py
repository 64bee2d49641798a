"""Pinned files from the cache, a mirror or GitHub, with the digest checked on every load."""

import hashlib
import logging
import os
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from filelock import FileLock
from platformdirs import user_cache_dir

from benchmark.data.corpora.manifest import Corpus, PinnedFile, SplitSource
from benchmark.errors import BenchmarkError
from benchmark.files import digest_file, replacing

UPSTREAM = "https://raw.githubusercontent.com"
CONNECT_AND_READ_SECONDS = (10, 60)
RETRIES, MAX_WAIT_SECONDS = 4, 60
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)

log = logging.getLogger(__name__)


class CorpusUnavailableError(BenchmarkError):
    """No source had an intact copy of a file."""


class _BadSourceError(Exception):
    """One source failed; the next may do."""


def cache_folder() -> Path:
    """Where downloads are kept. It is laid out as a mirror."""
    return Path(os.environ.get("DISCOURSE_BENCH_CACHE") or user_cache_dir("discourse-bench"))


def is_offline() -> bool:
    """Whether the user has ruled out GitHub and Hugging Face."""
    return os.environ.get("DISCOURSE_BENCH_OFFLINE", "").lower() not in ("", "0", "false", "no")


def is_cached(file: PinnedFile) -> bool:
    """Whether the cache holds an intact copy."""
    return _flaw(cache_folder() / file.location, file) is None


def fetch_file(file: PinnedFile, corpus: Corpus) -> Path:
    """The path of an intact copy in the cache, fetched first if need be."""
    target = cache_folder() / file.location
    if is_cached(file):
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / ".download.lock"):
        if is_cached(file):  # another process fetched it while we waited
            return target
        if target.exists():
            log.warning("The cached %s is damaged; fetching it again.", target)
        is_first = not any((cache_folder() / other.location).exists() for other in corpus.files)
        _fetch_from_any_source(file, corpus, target)
    if is_first:
        log.info("%s is licensed %s. Please cite %s.", corpus.name, corpus.licence, corpus.citation)
    return target


def fetch_corpus(corpus: Corpus, mirror: Path | None = None) -> list[Path]:
    """Fetch all of a corpus's files, and copy them into `mirror` if one is named."""
    paths = []
    for file in corpus.files:
        path = fetch_file(file, corpus)
        if mirror is not None:
            cached, path = path, mirror / file.location
            if flaw := _flaw(path, file):
                if path.exists():
                    raise BenchmarkError(
                        f"{path} is in the way: {flaw}. Remove it, or change --to."
                    )
                with replacing(path) as partial:
                    shutil.copyfile(cached, partial)
        paths.append(path)
    return paths


def _fetch_from_any_source(file: PinnedFile, corpus: Corpus, target: Path) -> None:
    mirror = os.environ.get("DISCOURSE_BENCH_MIRROR", "").strip()
    failures = []
    for base in filter(None, (mirror, None if is_offline() else UPSTREAM)):
        try:
            with replacing(target) as partial:
                _transfer(base, file, partial)
                if flaw := _flaw(partial, file):
                    raise _BadSourceError(flaw)
        except _BadSourceError as error:
            failures.append(f"{base}: {error}")
            continue
        for failure in failures:
            log.warning("Passed over %s at %s.", file.path, failure)
        _announce(corpus.name, base, cache_folder())
        return
    if is_offline():
        failures.append("GitHub: not tried, as DISCOURSE_BENCH_OFFLINE is set")
    raise CorpusUnavailableError(
        f"Cannot get {corpus.name}: no intact copy of {file.location}.\n"
        + "".join(f"  {failure}\n" for failure in failures)
        + f"Check the network, or run `discourse-bench data fetch {corpus.name} --to FOLDER` on a "
        "connected machine and set DISCOURSE_BENCH_MIRROR to that folder here."
        + f" {file.advice}".rstrip()
    )


@cache
def _announce(corpus: str, base: str, _cache: Path) -> None:
    """Log the source once for each corpus and cache, as a corpus may have a hundred files."""
    log.info("Fetching %s from %s.", corpus, base)


def _transfer(base: str, file: PinnedFile, target: Path) -> None:
    address = urlsplit(base)
    if address.scheme in ("http", "https"):
        _download(f"{base.rstrip('/')}/{quote(file.location)}", target)
        return
    folder = Path(url2pathname(address.path) if address.scheme == "file" else base).expanduser()
    if not (folder / file.location).is_file():
        raise _BadSourceError("the file is not there" if folder.is_dir() else "no such folder")
    shutil.copyfile(folder / file.location, target)


def _download(url: str, target: Path) -> None:
    import requests
    from urllib3 import Retry

    # Only a busy server is asked again: without a network, the sample should start at once.
    retry = Retry(
        total=RETRIES,
        connect=0,
        read=0,
        other=0,
        status_forcelist=_PASSING_STATUSES,
        backoff_factor=1,
        retry_after_max=MAX_WAIT_SECONDS,
        raise_on_status=False,
    )
    try:
        with requests.Session() as session, target.open("wb") as file:
            session.mount(url, requests.adapters.HTTPAdapter(max_retries=retry))
            response = session.get(url, timeout=CONNECT_AND_READ_SECONDS, stream=True)
            if not response.ok:
                raise _BadSourceError(f"the server answered {response.status_code}")
            file.writelines(response.iter_content(2**20))
    except requests.exceptions.ChunkedEncodingError as error:
        raise _BadSourceError("the download was cut short") from error
    except requests.RequestException as error:
        raise _BadSourceError(f"no connection ({type(error).__name__})") from error


def _flaw(path: Path, file: PinnedFile) -> str | None:
    """What keeps `path` from being the pinned file, if anything."""
    if not path.is_file():
        return "the file is not there"
    size = path.stat().st_size
    if file.size is not None and size != file.size:
        problem = "cut short" if size < file.size else "altered"
        return f"the file is {problem} ({size:,} bytes instead of {file.size:,})"
    if file.sha256:
        is_intact = digest_file(path) == file.sha256
    else:
        blob = b"blob %d\0%b" % (size, path.read_bytes())
        is_intact = hashlib.sha1(blob, usedforsecurity=False).hexdigest() == file.git_blob
    return None if is_intact else "the file is altered (its digest is not the pinned one)"


def split_file(corpus: Corpus, split: str, suffixes: Sequence[str] = ()) -> Path:
    """The file that holds a split, fetched if need be. `suffixes` choose among its layers."""
    source = corpus.source(split)
    if suffixes and (source.layers or source.path):  # a user's folder has files of any task
        source = next((source.layers[x] for x in suffixes if x in source.layers), SplitSource())
    if path := fetch_file(source.file, corpus) if source.file else source.path or source.bundled:
        return path
    wanted = f"{split}.{suffixes[0] if suffixes else 'json'}"
    raise BenchmarkError(
        f"{corpus.folder or corpus.name} has no {wanted}. Add it, or change --task."
    )

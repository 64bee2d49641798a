"""What tables call their profile, their corpora and their seeds."""

import re
from collections.abc import Iterable

from benchmark.results.record import Record
from benchmark.results.rows import Row
from benchmark.tasks import JOIN, registered_corpora


def profile_title(subject: str, record: Record) -> str:
    """What a summary is called."""
    return f"{subject}, {record.profile.title}" + ", dev" * (record.split != "test")


def table_label(subject: str, record: Record) -> str:
    """A key for LaTeX's `\\ref`."""
    name = f"{subject}-{record.profile.name}" + "-dev" * (record.split != "test")
    return "tab:" + re.sub("[^a-z0-9]+", "-", name.lower())


def seeds_remark(rows: Iterable[Row]) -> str:
    """How many seeds are behind the scores that depend on one, as the end of a sentence."""
    seeds = sorted({len(row.finished) for row in rows if row.finished and not row.is_deterministic})
    if seeds in ([], [1]):
        return ", one seed" if seeds else ""
    return f", mean of {seeds[0]}{f' to {seeds[-1]}' * (len(seeds) > 1)} seeds"


def corpus_title(names: str) -> str:
    """One corpus, or several that were trained on at once."""
    corpora = registered_corpora()
    return JOIN.join((n in corpora and corpora[n].title) or n for n in names.split(JOIN))


def setting_title(record: Record) -> str:
    """Its corpus, or the one trained on and the one tested on."""
    train, test = corpus_title(record.train), corpus_title(record.test)
    return train if train == test else f"{train} → {test}"

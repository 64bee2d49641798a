"""What tables call their profile, their corpora and their seeds."""

import re
from collections.abc import Iterable

from benchmark.results.record import Record
from benchmark.results.rows import Row
from benchmark.tasks import JOIN, registered_corpora


def profile_title(subject: str, record: Record) -> str:
    """A summary's title: its subject, its profile and, for dev scores, the split."""
    split = ", dev" if record.split != "test" else ""
    return f"{subject}, {record.profile.title}{split}"


def table_label(subject: str, record: Record) -> str:
    """A key for LaTeX's `\\ref`."""
    split = "-dev" if record.split != "test" else ""
    name = f"{subject}-{record.profile.label}{split}"
    return "tab:" + re.sub("[^a-z0-9]+", "-", name.lower())


def scored_on(record: Record) -> str:
    """Which data a table's scores come from, as a part of a sentence."""
    folds = record.profile.folds
    return f"over {folds} folds of train and test together" if folds else f"on {record.split}"


def seeds_header(row: Row) -> str:
    """The heading of the column that counts a row's trainings."""
    return "Folds" if row.folds else "Seeds"


def seed_counts(rows: Iterable[Row]) -> str:
    """How many seeds are behind the scores that depend on one, as "3" or "1 to 3"; or nothing."""
    seeded = (row for row in rows if row.finished and not (row.is_deterministic or row.folds))
    seeds = sorted({len(row.finished) for row in seeded})
    return " to ".join(map(str, dict.fromkeys(seeds[:1] + seeds[-1:])))


def seeds_remark(rows: Iterable[Row]) -> str:
    """The number of seeds as the end of a sentence, such as ", one seed"; or nothing."""
    seeds = seed_counts(rows)
    return {"": "", "1": ", one seed"}.get(seeds, f", mean of {seeds} seeds")


def inputs_remark(rows: Iterable[Row]) -> str:
    """A sentence on the extra fields that the parsers got, or nothing."""
    names = sorted({name for row in rows for name in row.first.inputs})
    return f"Besides text and speakers, the parsers got: {', '.join(names)}." if names else ""


def corpus_title(names: str) -> str:
    """The title of one corpus, or of several that were trained on together."""
    corpora = registered_corpora()
    return JOIN.join((n in corpora and corpora[n].title) or n for n in names.split(JOIN))


def setting_title(record: Record) -> str:
    """The record's corpus, or its training corpus and its test corpus if they differ."""
    train, test = corpus_title(record.train), corpus_title(record.test)
    return train if train == test else f"{train} → {test}"

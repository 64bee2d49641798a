"""The variants that fill a cell of the summary until a usual run exists."""

from collections.abc import Iterable, Iterator
from statistics import fmean

from benchmark.report.titles import corpus_title
from benchmark.results.record import Record
from benchmark.results.rows import Row
from benchmark.suggestions import listed

REDUCED, SWEPT = "‡", "*"
#: With one of these options, a variant answers another question than its system does.
_OTHER_EXPERIMENTS = {"encoder", "no_speakers", "init", "resegment"}
#: --shots shrinks dev too, and on fewer examples than this a high score is mostly luck.
_TELLING_DEV_SIZE = 100
_IN_WORDS = {
    "epochs": "{} epoch{s}",
    "teacher_epochs": "{} epoch{s} for the teacher",
    "frozen_layers": "the encoder's lowest {} layer{s} frozen",
    "window": "a window of {} unit{s}",
    "lstm_size": "an LSTM of size {}",
}
_SPELLED_OUT_SETTINGS = 2


def is_tuned(row: Row) -> bool:
    """Whether it is a variant only in settings that a sweep chose on dev."""
    return row.is_variant and row.is_swept and row.first.variant.keys() <= row.first.settings.keys()


def is_reduced(row: Row) -> bool:
    """Whether it is another variant with the profile's encoder and with speakers, from scratch."""
    is_own = not row.first.variant.keys() & _OTHER_EXPERIMENTS
    return bool(row.finished) and row.is_variant and is_own and not is_tuned(row)


def stand_ins(rows: Iterable[Row]) -> dict[str, Row]:
    """For each system among one table's rows, its variant that is best on dev."""
    candidates = [row for row in rows if is_tuned(row) or is_reduced(row)]
    return {row.system: row for row in sorted(candidates, key=_claim)}


def stand_in_notes(rows: Iterable[Row]) -> Iterator[str]:
    """The footnotes for these rows' marks."""
    swept: dict[int, set[str]] = {}
    reduced = set()
    for row in rows:
        run = f"{row.first.parser} on {corpus_title(row.first.train)}"
        if row.is_swept:
            swept.setdefault(row.settings_tried or 0, set()).add(", ".join([run, *row.differences]))
        elif is_reduced(row):
            reduced.add(f"{run}, with {listed(_reductions(row))}")
    for tried, runs in sorted(swept.items()):
        yield f"{SWEPT} The best of {tried} settings on dev: {'; '.join(sorted(runs))}."
    if reduced:
        listing = "; ".join(sorted(reduced))
        yield f"{REDUCED} A reduced run: {listing}. Of several, the best on dev is shown."


def _claim(row: Row) -> tuple[int, float, bool, str]:
    """Rows come ranked by their test scores, so even a tie must not go by their order."""
    dev = fmean(
        one.dev_scores.get(row.task.ranking_metric(one.dev_scores), 0) for one in row.finished
    )
    return min(row.first.data["dev"].size, _TELLING_DEV_SIZE), dev, is_tuned(row), row.name


def _reductions(row: Row) -> list[str]:
    first = row.first
    changes = dict(zip(sorted(first.variant), first.differences, strict=True))
    words = []
    if changes.pop("shots", None):
        trained, whole = first.data["train"].size, first.table_data[0].size
        words.append(f"{trained:,} of the {whole:,} training {row.task.examples}")
    for key in _IN_WORDS:
        if type(first.variant.get(key)) is int:
            words.append(_in_words(first, key))
            del changes[key]
    others = [text for key, text in changes.items() if key not in first.card.named_by]
    if len(others) > _SPELLED_OUT_SETTINGS:
        others = [f"{len(others)}{' other' * bool(words)} settings changed"]
    return words + others


def _in_words(record: Record, key: str) -> str:
    value, usual = record.variant[key], record.baseline.get(key)
    words = _IN_WORDS[key].format(value, s="s" * (value != 1))
    return words + f" instead of {usual}" * bool(usual)

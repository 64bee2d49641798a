"""Flaws in a corpus's files as published, before the harness cleans anything."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import pairwise
from unicodedata import normalize

from benchmark.data.corpora.download import split_file
from benchmark.data.corpora.manifest import Corpus
from benchmark.data.json_text import json_values
from benchmark.data.readers import Form, detect_form
from benchmark.data.readers.json_dialogues import dialogue_records
from benchmark.data.reading import read_source
from benchmark.data.relations import RELATIONS, unify_relation
from benchmark.data.types import Dialogue
from benchmark.tasks.audit import Finding
from benchmark.tasks.dialogue.splits import read_uncleaned

DIALOGUES = "dialogues"
#: Shorter dialogues, such as "hi" and "hello", nearly repeat each other by chance.
MIN_SHARED_UNITS = 3
LONG_UNITS = 100
#: Two consecutive units of up to so many characters together may recur by chance.
CHANCE_CHARACTERS = 30

_Texts = tuple[str, ...]


def audit_corpus(corpus: Corpus) -> list[Finding]:
    """Check each split by itself, and against the splits before it."""
    splits = {split: read_uncleaned(corpus, split) for split in corpus.splits}
    usual = _usual_labels(splits)
    findings: list[Finding] = []
    indexes: dict[str, TextIndex] = {}
    for split, dialogues in splits.items():
        cases = {DIALOGUES: list(map(str, dialogues))} | _repeats(split, dialogues, indexes)
        cases |= _flaws(dialogues, usual)
        cases["other spellings of relations"] = _spellings(corpus, split, dialogues)
        findings += [Finding(split, kind, found) for kind, found in cases.items()]
    kinds = list(dict.fromkeys(finding.kind for finding in reversed(findings)))[::-1]
    return sorted(findings, key=lambda finding: kinds.index(finding.kind))


class TextIndex:
    """Finds an earlier dialogue with the same texts, or all but one of them, in linear time."""

    def __init__(self) -> None:
        self._whole: dict[_Texts, int] = {}
        self._but_one: dict[int, int] = {}

    def add(self, position: int, dialogue: Dialogue) -> None:
        texts = _texts(dialogue)
        self._whole.setdefault(texts, position)
        for key in _keys_but_one(texts):
            self._but_one.setdefault(key, position)

    def same(self, dialogue: Dialogue) -> int | None:
        """Return the position of a dialogue with these texts. Ignore speakers, case and spacing."""
        return self._whole.get(_texts(dialogue))

    def similar(self, dialogue: Dialogue) -> int | None:
        """Return the position of a near repeat, if there is no exact one.

        A near repeat differs only in order, or by a unit that was added, dropped or changed.
        """
        if self.same(dialogue) is not None:
            return None
        keys = _keys_but_one(_texts(dialogue))
        return min((self._but_one[key] for key in keys if key in self._but_one), default=None)


def count_repeats(earlier: Sequence[Dialogue], later: Sequence[Dialogue]) -> tuple[int, int]:
    """Count the dialogues of `later` that repeat one of `earlier`, and those that nearly do."""
    index = TextIndex()
    for position, dialogue in enumerate(earlier):
        index.add(position, dialogue)
    same = sum(index.same(dialogue) is not None for dialogue in later)
    return same, sum(index.similar(dialogue) is not None for dialogue in later)


def repeat_groups(examples: Sequence[Dialogue]) -> list[int]:
    """For each dialogue, the position of the first in its chain of repeats and near repeats."""
    index = TextIndex()
    groups: list[int] = []
    for position, dialogue in enumerate(examples):
        found = (index.same(dialogue), index.similar(dialogue))
        groups.append(next((groups[other] for other in found if other is not None), position))
        index.add(position, dialogue)
    return groups


def repeat_keys(example: Dialogue) -> list[Hashable]:
    """Two dialogues share one of these keys if they repeat each other, or nearly do."""
    texts = _texts(example)
    return [texts, *_keys_but_one(texts)]


def passages(dialogue: Dialogue) -> list[str]:
    """Return the pairs of consecutive units that are too long to recur by chance.

    Dialogues that were cut from one log as overlapping windows share such a pair.
    """
    pairs = pairwise(unit.text for unit in dialogue.units)
    return ["\n".join(pair) for pair in pairs if sum(map(len, pair)) > CHANCE_CHARACTERS]


def _texts(dialogue: Dialogue) -> _Texts:
    return tuple(
        " ".join(normalize("NFKC", unit.text).casefold().split()) for unit in dialogue.units
    )


def _keys_but_one(texts: _Texts) -> list[int]:
    """Return keys for the bag of texts, and for that bag with each text left out.

    A bag's key is the sum of its texts' hashes, so leaving a text out is a subtraction.
    """
    hashes = list(map(hash, texts))
    total = sum(hashes)
    keys = [total] if len(texts) >= MIN_SHARED_UNITS else []
    if len(texts) > MIN_SHARED_UNITS:
        keys += [total - text_hash for text_hash in hashes]
    return keys


def _repeats(
    split: str, dialogues: Mapping[int, Dialogue], indexes: dict[str, TextIndex]
) -> dict[str, list[str]]:
    """Find repeats within the split and from earlier splits, and add the split to `indexes`."""
    split_index = TextIndex()
    places = {"within the split": split_index}
    places |= {f"from {name}": index for name, index in indexes.items()}
    cases: dict[str, list[str]] = {
        f"{kind} {place}": [] for place in places for kind in ("repeats", "near repeats")
    }
    for position, dialogue in dialogues.items():
        for place, index in places.items():
            if (other := index.same(dialogue)) is not None:
                cases[f"repeats {place}"].append(f"{position} = {other}")
            elif (other := index.similar(dialogue)) is not None:
                cases[f"near repeats {place}"].append(f"{position} ~ {other}")
        split_index.add(position, dialogue)
    indexes[split] = split_index
    return cases


def _usual_labels(splits: Mapping[str, Mapping[int, Dialogue]]) -> set[str | None]:
    """Return the shared relations, None, and any other label that occurs more than twice."""
    counts = Counter(
        link.relation
        for split in splits.values()
        for dialogue in split.values()
        for link in dialogue.links
    )
    return {None, *RELATIONS, *(label for label, count in counts.items() if count > 2)}


_LONG = f"dialogues over {LONG_UNITS} units"
_FLAWS = (
    "self-links",
    "stray labels",
    "unlabelled links",
    "repeated links",
    "pairs with two labels",
    "backward links",
    "units with several parents",
    "dialogues without a link",
    "empty units",
    _LONG,
    "dialogues without an id",
    "repeated ids",
)


def _flaws(dialogues: Mapping[int, Dialogue], usual: set[str | None]) -> dict[str, list[str]]:
    cases: dict[str, list[str]] = {kind: [] for kind in _FLAWS}
    ids = set()
    for position, dialogue in dialogues.items():
        for kind, detail in _dialogue_flaws(dialogue, usual):
            cases[kind].append(f"{position} {detail}".strip())
        if dialogue.id is None:
            cases["dialogues without an id"].append(str(position))
        elif repr(dialogue.id) in ids:
            cases["repeated ids"].append(f"{position} ({dialogue.id})")
        ids.add(repr(dialogue.id))
    return cases


def _dialogue_flaws(dialogue: Dialogue, usual: set[str | None]) -> Iterator[tuple[str, str]]:
    labels: defaultdict[tuple[int, int], list[str | None]] = defaultdict(list)
    for link in dialogue.links:
        labels[link.head, link.dependent].append(link.relation)
    for (head, dependent), names in labels.items():
        ends = f"{head} → {dependent}"
        yield from (("stray labels", f"({ends}: {name})") for name in names if name not in usual)
        checks = {
            "self-links": head == dependent,
            "unlabelled links": None in names,
            "repeated links": len(set(names)) < len(names),
            "pairs with two labels": len(set(names)) > 1,
            "backward links": head > dependent,
        }
        yield from ((kind, f"({ends})") for kind, is_found in checks.items() if is_found)
    parents = Counter(dependent for head, dependent in labels if head != dependent)
    yield from (
        ("units with several parents", f"(unit {unit})")
        for unit, count in parents.items()
        if count > 1
    )
    for index, unit in enumerate(dialogue.units):
        if not unit.text.strip():
            yield "empty units", f"(unit {index})"
    if len(dialogue.units) > LONG_UNITS:
        yield _LONG, f"({len(dialogue.units)} units)"
    if not dialogue.links:
        yield "dialogues without a link", ""


def _spellings(corpus: Corpus, split: str, dialogues: Mapping[int, Dialogue]) -> list[str]:
    path = split_file(corpus, split)
    source = None if path.is_dir() else read_source(path, corpus.reading.encoding)
    if source is None or detect_form(source) is not Form.JSON:
        return []
    records = dialogue_records(json_values(source))
    linked = [
        place
        for place, dialogue in dialogues.items()
        if any(link.relation for link in dialogue.links)
    ]
    names = Counter(link["type"] for position in linked for link in records[position]["relations"])
    return [
        f"{name!r} for {unify_relation(name)}, {count:,} times"
        for name, count in names.most_common()
        if name and unify_relation(name) != name
    ]

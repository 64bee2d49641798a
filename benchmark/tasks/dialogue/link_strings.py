"""Links as language models write them: in Llamipa's notation, in Seq2Seq-DDP's two, or as lists."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from benchmark.data.relations import RELATIONS, unify_relation
from benchmark.data.types import Link

#: Llamipa's abbreviations. QAP and QELAB are missing because every reader knows them.
_ABBREVIATIONS = {
    "ACK": "Acknowledgement",
    "ALT": "Alternation",
    "BACK": "Background",
    "CLARIFQ": "Clarification_question",
    "COM": "Comment",
    "COND": "Conditional",
    "CONFQ": "Confirmation_question",
    "CONTIN": "Continuation",
    "CONTR": "Contrast",
    "CORR": "Correction",
    "ELAB": "Elaboration",
    "EXPL": "Explanation",
    "NARR": "Narration",
    "PAR": "Parallel",
    "RES": "Result",
    "SEQ": "Sequence",
}

# A label is one word, or one of our names with spaces. The bounds keep the search linear.
_OURS = "|".join(re.sub("[-_]", "[-_ ]", name) for name in RELATIONS)
_LABEL = rf"(?<!\w)(?P<label>{_OURS}|\w[\w.\u2010-\u2015-]{{0,80}}+)"
_EDU = r"\[\s*+edu\s*+(?P<{}>\d{{1,9}})\s*+\]".format
_PAIR = r"\(\s*+(?P<head>\d{1,9})\s*+,\s*+(?P<dependent>\d{1,9})\s*+\)"
_LLAMIPA_LINK = re.compile(rf"{_LABEL}\s*+{_PAIR}", re.IGNORECASE)
_BROKEN_LINK = re.compile(r"(?<![\w-])[\w-]*+\s?\((?:[^()]*+\)|[\d\s,]*+)")
_UNIT = re.compile(_EDU("unit"), re.IGNORECASE)
_CLAUSE = re.compile(rf"{_EDU('dependent')}\s*+is\b(?:\s++root\b(?!\s++of))?", re.IGNORECASE)
_PARENT = re.compile(rf"(?:\band\s++)?{_LABEL}\s++of\s*+{_EDU('head')}", re.IGNORECASE)
_LISTED_LINK = re.compile(
    r"(?:(?<!\d)\d{1,9}[.)]\s*+)?[\[(]\s*+(?P<head>\d{1,9})\s*+,\s*+(?P<dependent>\d{1,9})\s*+,"
    r"\s*+['\"]?(?P<label>[^\W\d][^'\"\[\](),\n]{0,80}+)['\"]?\s*+[\])]"
)
#: The end of a unit in an augmented string: [ Bo : yes | edu1 | Question_answer_pair = edu0 ]
_AUGMENTED_UNIT = re.compile(r"\|\s*+edu(?P<dependent>\d{1,9})\s*+\|(?P<parents>[^\[\]|]{0,1000}+)")
_AUGMENTED_PARENT = re.compile(rf"{_LABEL}\s*+=\s*+edu(?P<head>\d{{1,9}})", re.IGNORECASE)
#: A tokenizer's special tokens, and a terminal's colours.
_NOT_TEXT = re.compile(r"</?s>|<pad>|<\|\w{1,30}\|>|\x1b\[[\d;]*+m")
_WORD = re.compile(r"\w")
#: The notations in which each link is an item of its own.
_LINKS = (_LLAMIPA_LINK, _LISTED_LINK)


class LinkString(NamedTuple):
    """The valid links of a string, and the text of each item that was left out."""

    links: list[Link]
    dropped: list[str]


def read_link_string(text: str, unit_count: int) -> LinkString:
    """Read links in any notation. This never fails, because a model may write anything."""
    text = _NOT_TEXT.sub(" ", text)
    if text.strip().casefold() == "none":
        return LinkString([], [])
    links, dropped = [], []
    for item, link in _items(text):
        if link and link.head != link.dependent and max(link.head, link.dependent) < unit_count:
            links.append(link)
        else:
            dropped.append(item.strip())
    return LinkString(list(dict.fromkeys(links)), dropped)


def has_links(text: str) -> bool:
    """Whether any part of the text is written in one of the link notations."""
    return any(pattern.search(text) for pattern in (*_LINKS, _CLAUSE, _AUGMENTED_UNIT))


def begins_with_link(text: str) -> bool:
    """Whether the text begins with a link, which JSON and tables never do."""
    return any(pattern.match(text.lstrip()) for pattern in (*_LINKS, _CLAUSE))


def numbered_units(text: str) -> list[str]:
    """The units of Seq2Seq-DDP's `[edu0] Ana: tea? [edu1] Bo: yes`. Other text has none."""
    if not _UNIT.match(text.lstrip()) or _CLAUSE.match(text.lstrip()):
        return []
    marks: list[re.Match[str]] = []
    for mark in _UNIT.finditer(text):
        if int(mark["unit"]) == len(marks):  # any other mark is a part of a message
            marks.append(mark)
    return [piece.strip() for piece in _around(text, marks)[1:]]


def full_names(labels: Iterable[str], gold_labels: Collection[str]) -> dict[str, str]:
    """Our names for the abbreviations among `labels`, unless the gold data uses them too."""
    free = _ABBREVIATIONS.keys() - {label.upper() for label in gold_labels}
    return {label: _ABBREVIATIONS[label.upper()] for label in labels if label.upper() in free}


def _items(text: str) -> Iterator[tuple[str, Link | None]]:
    """Yield each item of the string with its link, or with None if the item is malformed."""
    if _AUGMENTED_UNIT.search(text):  # first, as it repeats the messages, which may hold anything
        return _augmented_items(text)
    pattern = next((pattern for pattern in _LINKS if pattern.search(text)), None)
    if pattern is None and _UNIT.search(text):
        return _seq2seq_items(text)
    return _whole_links(text, pattern or _LLAMIPA_LINK)


def _augmented_items(text: str) -> Iterator[tuple[str, Link | None]]:
    for unit in _AUGMENTED_UNIT.finditer(text):
        parents = list(_AUGMENTED_PARENT.finditer(unit["parents"]))
        for parent in (parent for parent in parents if parent["label"].casefold() != "root"):
            ends = int(parent["head"]), int(unit["dependent"])
            yield unit[0], Link(*ends, unify_relation(parent["label"]))
        yield from _malformed(_around(unit["parents"], parents))


def _whole_links(text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, Link | None]]:
    found = list(pattern.finditer(text))
    for match in found:
        ends = int(match["head"]), int(match["dependent"])
        yield match[0], Link(*ends, unify_relation(match["label"]))
    for gap in _around(text, found):
        yield from _malformed([*_BROKEN_LINK.findall(gap), *_BROKEN_LINK.split(gap)])


def _seq2seq_items(text: str) -> Iterator[tuple[str, Link | None]]:
    for part in text.split(";"):
        clauses = list(_CLAUSE.finditer(part))
        before, *bodies = _around(part, clauses)
        yield from _malformed([before])
        for clause, body in zip(clauses, bodies, strict=True):
            parents = list(_PARENT.finditer(body))
            for parent in parents:
                ends = int(parent["head"]), int(clause["dependent"])
                yield f"{clause[0]} {parent[0]}", Link(*ends, unify_relation(parent["label"]))
            yield from _malformed(_around(body, parents))


def _around(text: str, found: list[re.Match[str]]) -> list[str]:
    """The text before, between and after the matches."""
    starts = [0, *(match.end() for match in found)]
    stops = [*(match.start() for match in found), None]
    return [text[start:stop] for start, stop in zip(starts, stops, strict=True)]


def _malformed(pieces: Iterable[str]) -> Iterator[tuple[str, None]]:
    """Return the pieces that have a word as malformed items. Bare punctuation is ignored."""
    return ((piece, None) for piece in pieces if _WORD.search(piece))

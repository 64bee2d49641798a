"""Links as language models write them: in Llamipa's notation, or in Seq2Seq-DDP's."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from benchmark.data.relations import RELATIONS, unify_relation
from benchmark.data.types import Link

#: Llamipa's. QAP and QELAB are missing because every reader knows them.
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
#: A tokenizer's special tokens, and a terminal's colours.
_NOT_TEXT = re.compile(r"</?s>|<pad>|<\|\w{1,30}\|>|\x1b\[[\d;]*+m")
_WORD = re.compile(r"\w")


class LinkString(NamedTuple):
    """The valid links of a string, and the text of each item that was left out."""

    links: list[Link]
    dropped: list[str]


def read_link_string(text: str, unit_count: int) -> LinkString:
    """Read either notation. No string is an error, because a model may write anything."""
    text = _NOT_TEXT.sub(" ", text)
    if text.strip().casefold() == "none":
        return LinkString([], [])
    links, dropped = [], []
    is_seq2seq = _UNIT.search(text) and not _LLAMIPA_LINK.search(text)
    for item, link in _seq2seq_items(text) if is_seq2seq else _llamipa_items(text):
        if link and link.head != link.dependent and max(link.head, link.dependent) < unit_count:
            links.append(link)
        else:
            dropped.append(item.strip())
    return LinkString(list(dict.fromkeys(links)), dropped)


def has_links(text: str) -> bool:
    """Whether anything in it is written in either notation."""
    return bool(_LLAMIPA_LINK.search(text) or _CLAUSE.search(text))


def begins_with_link(text: str) -> bool:
    """As no JSON and no table does."""
    return bool(_LLAMIPA_LINK.match(text.lstrip()) or _CLAUSE.match(text.lstrip()))


def numbered_units(text: str) -> list[str]:
    """The units of Seq2Seq-DDP's `[edu0] Ana: tea? [edu1] Bo: yes`. Other text has none."""
    if not _UNIT.match(text.lstrip()) or _CLAUSE.match(text.lstrip()):
        return []
    marks: list[re.Match[str]] = []
    for mark in _UNIT.finditer(text):
        if int(mark["unit"]) == len(marks):  # any other is a part of a message
            marks.append(mark)
    return [piece.strip() for piece in _around(text, marks)[1:]]


def full_names(labels: Iterable[str], gold_labels: Collection[str]) -> dict[str, str]:
    """Our names for the abbreviations among `labels`, unless the gold data uses them too."""
    free = _ABBREVIATIONS.keys() - {label.upper() for label in gold_labels}
    return {label: _ABBREVIATIONS[label.upper()] for label in labels if label.upper() in free}


def _llamipa_items(text: str) -> Iterator[tuple[str, Link | None]]:
    found = list(_LLAMIPA_LINK.finditer(text))
    for one in found:
        yield one[0], Link(int(one["head"]), int(one["dependent"]), unify_relation(one["label"]))
    for gap in _around(text, found):
        yield from _malformed([*_BROKEN_LINK.findall(gap), *_BROKEN_LINK.split(gap)])


def _seq2seq_items(text: str) -> Iterator[tuple[str, Link | None]]:
    for part in text.split(";"):
        clauses = list(_CLAUSE.finditer(part))
        before, *bodies = _around(part, clauses)
        yield from _malformed([before])
        for clause, body in zip(clauses, bodies, strict=True):
            parents = list(_PARENT.finditer(body))
            for one in parents:
                ends = int(one["head"]), int(clause["dependent"])
                yield f"{clause[0]} {one[0]}", Link(*ends, unify_relation(one["label"]))
            yield from _malformed(_around(body, parents))


def _around(text: str, found: list[re.Match[str]]) -> list[str]:
    """The text before, between and after the matches."""
    starts, stops = [0, *(one.end() for one in found)], [*(one.start() for one in found), None]
    return [text[start:stop] for start, stop in zip(starts, stops, strict=True)]


def _malformed(pieces: Iterable[str]) -> Iterator[tuple[str, None]]:
    """Punctuation between items is no item."""
    return ((piece, None) for piece in pieces if _WORD.search(piece))

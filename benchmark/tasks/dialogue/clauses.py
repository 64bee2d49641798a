"""Cuts a message into clauses by rule, and names the relation between two of them."""

import re
import tomllib
from itertools import pairwise
from pathlib import Path

_RULES = tomllib.loads(Path(__file__).with_name("resegment.toml").read_text(encoding="utf-8"))
_RELATION_BY_WORD = {word: name for name, words in _RULES["relations"].items() for word in words}
#: A clause with fewer words, such as a name before a comma, stays with its neighbour.
MIN_WORDS = 2

# In scripts without spaces, each character counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+(?:'\w+)?")
# Molweni writes EMOJI for every emoticon.
_EMOTICON = re.compile(r"[:;=]'?-?[()DPp/|]+|\^_*\^|<3|EMOJI|[\u2600-\u27bf\U0001f300-\U0001faff]+")
_BOUNDARY = re.compile(
    rf"""
    (?: [{re.escape(_RULES["marks"])}] | \s-+ | -- ) \s+
    | [{_RULES["wide_marks"]}]+ \s*
    | \s (?= (?:{"|".join(_RULES["conjunctions"])}) \s )
    | \s (?= (?:{"|".join(_RULES["coordinators"])}) \s+ (?:{"|".join(_RULES["pronouns"])}) \b )
    """,
    re.IGNORECASE | re.VERBOSE,
)


def split_clauses(message: str) -> list[str]:
    """Return the message's clauses, in order. Only the white space between them is lost."""
    *before, last_token = message.rsplit(maxsplit=1) or [""]
    if before and _EMOTICON.fullmatch(last_token) and _has_enough_words(before[0]):
        return [*_split_words(before[0]), last_token]
    return _split_words(message)


def is_question(clause: str) -> bool:
    """Whether the clause ends in a question mark."""
    return clause.rstrip().endswith(tuple(_RULES["question_marks"]))


def relation_between(earlier: str, later: str) -> str:
    """Return the relation that attaches a clause to the one before it in its message."""
    if _EMOTICON.fullmatch(later):
        return "Comment"
    if relation := _RELATION_BY_WORD.get(_first_word(later)):
        return str(relation)
    if _RELATION_BY_WORD.get(_first_word(earlier)) == "Conditional":
        return "Conditional"
    if is_question(later):
        return "Q-Elab" if is_question(earlier) else "Continuation"
    return "Elaboration"


def _split_words(text: str) -> list[str]:
    cuts, words = [0], 0
    boundaries = [0, *(boundary.end() for boundary in _BOUNDARY.finditer(text))]
    for start, end in pairwise(boundaries):
        words += len(_WORD.findall(text, start, end))
        if words >= MIN_WORDS:
            cuts.append(end)
            words = 0
    if len(cuts) > 1 and not _has_enough_words(text[cuts[-1] :]):
        cuts.pop()
    if len(cuts) == 1:
        return [text]
    return [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]


def _has_enough_words(text: str) -> bool:
    return len(_WORD.findall(text)) >= MIN_WORDS


def _first_word(clause: str) -> str:
    word = _WORD.search(clause)
    return word[0].casefold() if word else ""

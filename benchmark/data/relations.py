"""The relation names that all corpora share, and their spellings in public files."""

import re
from functools import lru_cache
from unicodedata import normalize

RELATIONS = (
    "Acknowledgement",
    "Alternation",
    "Background",
    "Clarification_question",
    "Comment",
    "Conditional",
    "Confirmation_question",
    "Continuation",
    "Contrast",
    "Correction",
    "Elaboration",
    "Explanation",
    "Narration",
    "Parallel",
    "Q-Elab",
    "Question-answer_pair",
    "Result",
    "Sequence",
)


def _skeleton(name: str) -> str:
    return re.sub(r"[\s_.\u2010-\u2015-]", "", normalize("NFKC", name)).casefold()


_UNIFIED = {_skeleton(name): name for name in RELATIONS} | {
    "qap": "Question-answer_pair",
    "acknowledgment": "Acknowledgement",
}


@lru_cache(maxsize=1024)
def unify_relation(name: str) -> str:
    """The shared spelling of a known relation. Any other name is the user's own, and is kept."""
    return _UNIFIED.get(_skeleton(name), normalize("NFC", name.strip()))

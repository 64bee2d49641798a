"""Which field of a predictions file holds the answer, where the gold links may lie beside it."""

import re
from collections.abc import Collection

from benchmark.data.readers.messages import plain_name
from benchmark.errors import BenchmarkError

_ANSWER_WORDS = re.compile(
    "(output|pred|predict|predicted|prediction|gen|generated|generation|response|completion"
    "|hyp|hypothesis|model)s?"
)
_GOLD_WORDS = re.compile("gold|golden|true|truth|ref|reference|target|expected|correct")
#: A field of such a name is the answer even if it holds no link, as when a model has failed.
_ANSWER_NAME = re.compile(
    "(gen|model|raw)?(output|pred|predict|predicted|prediction|generated|generation|response"
    "|completion)s?(text|links|relations|edges|structure)?"
)


def words_of(name: str) -> list[str]:
    """The words of a name such as pred_head, predHead or "Head 2", in small letters."""
    return [word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def is_named_as_answer(name: str) -> bool:
    """Whether the whole name means an answer: "prediction" does, "prediction_time" does not."""
    return bool(_ANSWER_NAME.fullmatch(plain_name(name)))


def has_answer_word(name: str) -> bool:
    """Whether a part of the name says that a system made it, as in pred_head."""
    is_marked = is_named_as_answer(name) or any(map(_ANSWER_WORDS.fullmatch, words_of(name)))
    return is_marked and not has_gold_word(name)


def has_gold_word(name: str) -> bool:
    """Whether a part of the name says that it is the gold answer, as in gold_head."""
    return any(map(_GOLD_WORDS.fullmatch, words_of(name)))


def choose_answer(fields: Collection[str], file: str) -> str:
    """Among fields that all hold links, the one whose name says that it is predicted.

    Without such a name, it is the only one that is not named as gold.
    """
    chosen = sorted(filter(has_answer_word, fields)) or sorted(
        field for field in fields if not has_gold_word(field)
    )
    if not chosen:
        raise BenchmarkError(
            f"{file} has links only under {min(fields)!r}, which names the gold answer. Add the "
            'predicted links, under a name like "prediction".'
        )
    if len(chosen) > 1:
        raise BenchmarkError(
            f"{file} has links under both {chosen[0]!r} and {chosen[1]!r}. Keep only the predicted "
            'ones, or put a word like "pred" into their name alone.'
        )
    return chosen[0]

"""What the local models know about one unit."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from benchmark import Unit
from parsers.common.features import lexicon
from parsers.common.turns import turn_numbers

_WORD = re.compile(r"\w+(?:'\w+)?")
_EMOTICON = re.compile(
    r"(?<!\w)(?:[:;=]'?-?[()\[\]DPpOo/\\|3*]+|\^_*\^|<3|[xX]D|EMOJI)(?!\w)"
    r"|[\u2600-\u27bf\U0001f300-\U0001faff]"
)
_LONG_REPEAT = re.compile(r"([^\W\d])\1{3,}")
_SOUNDEX_DIGITS = str.maketrans("bfpvcgjkqsxzdtlmnraeiouy", "111122222222334556000000", "hw")


@dataclass(frozen=True)
class UnitFacts:
    """A unit's own features, and what pair features are made from."""

    features: dict[str, float]
    speaker: str
    turn: int
    is_question: bool
    content_words: frozenset[str]
    words: frozenset[str]


def describe_units(units: Sequence[Unit]) -> list[UnitFacts]:
    """The facts of every unit of a dialogue, in time linear in its length."""
    names = {unit.speaker.casefold() for unit in units if len(unit.speaker) > 2}
    name_sounds = {soundex(name) for name in names} - {""}
    first_turns: dict[str, int] = {}
    facts: list[UnitFacts] = []
    place_in_turn = 0
    for unit, turn in zip(units, turn_numbers(units), strict=True):
        place_in_turn = place_in_turn + 1 if facts and facts[-1].turn == turn else 0
        words = _words(unit.text)
        content = frozenset(words) - lexicon.FUNCTION_WORDS
        flags = _text_flags(unit.text.strip(), words) | {
            "mentions_name": not names.isdisjoint(words),
            "mentions_sound": any(soundex(w) in name_sounds for w in content if len(w) > 2),
            "opened_dialogue": unit.speaker == units[0].speaker,
            "spoke_earlier": unit.speaker in first_turns,
            f"speaker={unit.speaker}": True,  # `fit` drops this, but stored models may use it
            f"place_in_turn={min(place_in_turn, 3)}": True,
            f"turn={min(turn, 4)}": True,
        }
        # Counts become logarithms, so that a chat far longer than any in training scores sanely.
        counts = {
            "tokens": len(words),
            "position": min(turn, 30),
            "first_turn": min(first_turns.setdefault(unit.speaker, turn), 30),
        }
        features = {name: 1.0 for name, is_set in flags.items() if is_set}
        features |= {name: math.log1p(count) for name, count in counts.items()}
        facts.append(
            UnitFacts(features, unit.speaker, turn, flags["question"], content, frozenset(words))
        )
    return facts


def naming_features(speakers: Iterable[str]) -> set[str]:
    """The features that would put these speakers' names into a model."""
    names = set(speakers)
    words = {word for name in names for word in _words(name)} - lexicon.FUNCTION_WORDS
    features = {f"{place}={word}" for place in ("first", "last") for word in words}
    return features | {f"speaker={name}" for name in names}


def soundex(word: str) -> str:
    """American Soundex of a word's ASCII letters; empty if it has none."""
    letters = re.sub(r"[^a-z]", "", word.lower())
    if not letters:
        return ""
    digits = re.sub(r"(.)\1+", r"\1", letters.translate(_SOUNDEX_DIGITS))
    after_first = digits if letters[0] in "hw" else digits[1:]
    return (letters[0].upper() + after_first.replace("0", "") + "000")[:4]


def _words(text: str) -> list[str]:
    return [_LONG_REPEAT.sub(r"\1\1\1", word) for word in _WORD.findall(text.casefold())]


def _text_flags(text: str, words: list[str]) -> dict[str, bool]:
    plain = _EMOTICON.sub("", text).strip()
    first, last = (words[0], words[-1]) if words else ("", "")
    is_inverted = len(words) > 1 and first in lexicon.AUXILIARIES and words[1] in lexicon.SUBJECTS
    stems = (word.partition("'")[0] for word in words)
    subject = next((stem for stem in stems if stem in lexicon.SUBJECTS), "")
    flags = {
        f"first={first}": True,
        f"last={last}": True,
        f"subject={subject}": True,
        "emoticon": plain != text,
        "only_emoticon": bool(text) and not plain,
        "exclamation": plain.endswith("!"),
        "question_mark": plain.endswith("?"),
        "star": text.startswith("*") and text.count("*") == 1,
        "question": plain.endswith("?") or first in lexicon.WH_WORDS or is_inverted,
        "for_something": "for" in words[:-1],
    }
    for name, members in lexicon.WORD_CLASSES.items():
        flags[f"class={name}"] = not members.isdisjoint(words)
    return flags

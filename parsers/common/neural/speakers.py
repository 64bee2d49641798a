"""One-token names for speakers, and tables of which units share a speaker or a turn."""

import random
import re
import string
from collections.abc import Sequence

import torch
from torch import Tensor

from benchmark import Unit
from parsers.common.turns import turn_numbers

# A and I are left out, because they are words.
LETTERS = tuple(letter for letter in string.ascii_uppercase if letter not in "AI")
FIRST_NAMES = (
    *("Anna", "Ben", "Carl", "Diana", "Eric", "Fiona", "George", "Helen", "Ivan", "Julia"),
    *("Kevin", "Laura", "Martin", "Nina", "Oscar", "Paula", "Rita", "Simon", "Tina", "Victor"),
)
# Training draws from the first few names only, so that each is seen often.
_COMMON_NAMES = 6
_WORD = re.compile(r"\w+")


def rename_speakers(
    units: Sequence[Unit], names: Sequence[str], rng: random.Random | None, mentions: bool
) -> list[Unit]:
    """Give speakers `names` in order of appearance, or at random with `rng`.

    With `mentions`, a one-word name is replaced in the text too. Once the names run out, a
    newcomer takes the name of the speaker who has been silent longest.
    """
    speakers = list(dict.fromkeys(unit.speaker for unit in units if unit.speaker))
    pool = list(names[: max(_COMMON_NAMES, len(speakers))])
    if rng is not None:
        rng.shuffle(pool)
    alias = dict(zip(speakers, pool, strict=False))
    renamed = []
    for unit in units:
        if unit.speaker:  # The speaker moves to the end, so the first has been silent longest.
            alias[unit.speaker] = alias.pop(
                unit.speaker if unit.speaker in alias else next(iter(alias))
            )
        # A name of one or two letters is more often a word.
        mentioned = {name.casefold(): alias[name] for name in alias if mentions and len(name) > 2}
        renamed.append(Unit(_replace_words(unit.text, mentioned), alias.get(unit.speaker, "")))
    return renamed


def _replace_words(text: str, by_lower_case: dict[str, str]) -> str:
    return _WORD.sub(lambda word: by_lower_case.get(word[0].casefold(), word[0]), text)


def same_speaker(units: Sequence[Unit]) -> Tensor:
    """Return [node, node] flags, 1 for the same known speaker. Node 0 is the root."""
    numbers = {unit.speaker: number for number, unit in enumerate(units, 1) if unit.speaker}
    speakers = torch.tensor([0, *(numbers.get(unit.speaker, 0) for unit in units)])
    return ((speakers[:, None] == speakers) & (speakers > 0)).long()


def same_turn(units: Sequence[Unit]) -> Tensor:
    """Return [node, node] flags, 1 for two nodes in the same turn. Node 0 is the root."""
    turns = torch.tensor([-1, *turn_numbers(units)])
    return (turns[:, None] == turns).long()

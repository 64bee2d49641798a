"""A chat as arrays, with a row for each message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from benchmark import Unit
from parsers.threads.words import NAME, PADDING, UNKNOWN, Vocabulary, name_key, pieces

Array = NDArray[Any]
NOBODY = -1
TOKENS = 32
_WORDS = 80
_ADDRESS = re.compile(r"@\w|\S+:(\s|$)")
_RECENT_SPEAKERS = 20


@dataclass(frozen=True)
class Messages:
    """A chat with numbers for speakers and words. Unknown words are numbered within the chat."""

    speaker: Array
    #: Who is named first or with an @, and anyone else who is named.
    addressee: Array
    mentioned: Array
    #: Each message's time in minutes, or all NaN without times.
    minute: Array
    tokens: Array
    #: The features of the text's shape, as `_form` lists them.
    form: Array

    def __len__(self) -> int:
        return len(self.speaker)

    def subset(self, rows: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def words(self, vocabulary_size: int) -> Array:
        """The tokens, with one number for all that the vocabulary lacks."""
        return np.where(self.tokens < vocabulary_size, self.tokens, UNKNOWN)


class MessageReader:
    """Reads one chat in order. A name counts once its speaker has spoken."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._numbers = vocabulary, dict(vocabulary.numbers)
        self._words: dict[str, tuple[str, list[int]]] = {}
        self._speakers: dict[str, int] = {}
        #: The name keys of each speaker, in the order of the speakers' last messages.
        self._keys: dict[int, list[str]] = {}
        self._names: dict[str, int] = {}

    def read(self, units: Sequence[Unit]) -> Messages:
        """The arrays of a whole chat."""
        people = np.empty((3, len(units)), np.int64)
        tokens = np.full((len(units), TOKENS), PADDING, np.int32)
        for row, unit in enumerate(units):
            # Without a name, every message is somebody else's.
            speaker = self._speakers.setdefault(unit.speaker or f"\0{row}", len(self._speakers))
            addressee, mentioned, message_tokens = self._read(unit.text, speaker)
            people[:, row] = speaker, addressee, mentioned
            tokens[row, : len(message_tokens)] = message_tokens
            keys = self._keys.pop(speaker, None) or _keys(unit.speaker)
            self._keys[speaker] = keys
            self._names.update(dict.fromkeys(keys, speaker))
        form = np.array(list(map(_form, units)), np.float32)
        return Messages(people[0], people[1], people[2], _minutes(units), tokens, form)

    def _read(self, text: str, speaker: int) -> tuple[int, int, list[int]]:
        addressee = mentioned = last = NOBODY
        tokens: list[int] = []
        for place, word in enumerate(text.lower().split(None, _WORDS)[:_WORDS]):
            key, word_tokens = self._words.get(word) or self._add(word)
            named = self._names.get(key, NOBODY)
            is_marked = word[0] == "@" or (not place and word[-1] in ":,>")
            if named == NOBODY and is_marked:
                named = self._shortened(key, word)
            if named not in (NOBODY, last) and not is_marked and self._vocabulary.is_common(key):
                named = NOBODY
            if named in (NOBODY, speaker):
                tokens += word_tokens
            elif named != last:  # the further words of a name add nothing
                if addressee == NOBODY and (is_marked or not place):
                    addressee = named
                elif mentioned == NOBODY and named != addressee:
                    mentioned = named
                if place:
                    tokens.append(NAME)
                # "?" gets its number here even if the word does not end in it.
                question_mark = self._add("?")[1]
                if word.endswith("?"):
                    tokens += question_mark
            last = named
        # The end of a long message says whether it asks something.
        return addressee, mentioned, tokens[: TOKENS - 4] + tokens[TOKENS - 4 :][-4:]

    def _add(self, word: str) -> tuple[str, list[int]]:
        if word not in self._words:
            numbers, first = self._numbers, NAME + 1
            tokens = [numbers.setdefault(piece, len(numbers) + first) for piece in pieces(word)]
            self._words[word] = name_key(re.split(r"(?<=\w)[:,']", word)[0]), tokens
        return self._words[word]

    def _shortened(self, key: str, word: str) -> int:
        """The recent speaker whose name begins with `key`, or is the beginning of `key`."""
        if len(key) < 3 or (word[0] != "@" and key in self._vocabulary.numbers):
            return NOBODY
        for speaker in islice(reversed(self._keys), _RECENT_SPEAKERS):
            name = self._keys[speaker][0]
            if name.startswith(key) or (len(name) > 3 and key.startswith(name)):
                return speaker
        return NOBODY


def _keys(speaker: str) -> list[str]:
    """The keys that can name a speaker: the whole name, and each of its words."""
    words = [key for word in speaker.split() if (key := name_key(word))]
    return ["".join(words) or "\0", *(word for word in words if len(word) > 1)]


def _form(unit: Unit) -> list[float]:
    text = unit.text
    return [
        bool(_ADDRESS.match(text)),  # this must come first: `_without_names` clears it
        min(text.count(" "), 40) ** 0.5 / 3,
        text.endswith("?"),
        "?" in text,
        text.endswith((".", "!")),
        text.startswith("!"),
        "://" in text,
        "bot" in unit.speaker.lower(),
    ]


def _minutes(units: Sequence[Unit]) -> Array:
    """Times in whole minutes, as in IRC logs. A message without one takes the previous time."""
    times = np.array([np.nan if unit.time is None else unit.time for unit in units], float) // 60
    known = np.isfinite(times)
    filled = np.maximum.accumulate(np.where(known, np.arange(len(units)), known.argmax()))
    return times[filled]

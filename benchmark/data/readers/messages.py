"""From messages with named fields to units, for JSON and tables alike."""

import re
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from benchmark.data.types import Unit
from benchmark.errors import BenchmarkError

MAX_UNIT_CHARACTERS = 100_000
MAX_DIALOGUE_UNITS = 100_000

#: The marks of writing direction that phones put around names and numbers.
DIRECTION_MARKS = str.maketrans("", "", "\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2068\u2069")
_INVISIBLE = DIRECTION_MARKS | str.maketrans("\xa0\u2007\u202f\u2009", "    ", "\u200b\ufeff")

_CORPUS_KEYS = {"speaker", "text"}
_QUOTED = re.compile(r"""(['"])(.*?)\1""")
#: A list of names as Python prints it into a table's cell.
_WRITTEN_LIST = re.compile(r"""\[(?:(?:'[^']*'|"[^"]*"),? ?)*\]""")

#: The usual names for each field, in ranks: a lower rank counts only where no higher one is there.
_NAMES = {
    "text": (
        "text utterance message content body msg messagetext utterancetext messagecontent",
        "value edu sentence comment transcript line chat",
    ),
    "speaker": (
        "speaker speakername",
        "username authorname sendername displayname nick nickname",
        "author user sender from who participant person character",
        "name",
        "speakerid userid authorid senderid",
        "role",
        "speakers",
    ),
    "id": ("messageid msgid utteranceid unitid eduid uttid", "id"),
    "dialogue": (
        "dialogueid dialogid conversationid convid chatid sessionid meetingid",
        "dialogue dialog conversation session meeting",
    ),
}


@dataclass(frozen=True)
class Fields:
    """Which keys could hold what. Several for one field are rivals of equal rank."""

    text: tuple[str, ...]
    speaker: tuple[str, ...]
    id: tuple[str, ...]
    dialogue: tuple[str, ...]


@lru_cache(maxsize=4096)
def plain_name(key: str) -> str:
    """The key without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", normalize("NFKC", key)).casefold()


def is_plainly_text(key: str) -> bool:
    """Whether the name could hardly stand for anything else."""
    return plain_name(key) in _NAMES["text"][0].split()


@lru_cache(maxsize=256)
def find_fields(keys: tuple[str, ...]) -> Fields:
    """What a message's keys, or a table's columns, stand for."""

    def best(ranks: Iterable[str]) -> tuple[str, ...]:
        found = (
            tuple(key for name in rank.split() for key in keys if plain_name(key) == name)
            for rank in ranks
        )
        return next(filter(None, found), ())

    return Fields(**{field: best(ranks) for field, ranks in _NAMES.items()})


def message_fields(message: Mapping[Any, Any]) -> Fields:
    """A message's fields. A null counts only for the text, which a tool call sends as null."""
    if all(value is not None for value in message.values()):
        return find_fields(tuple(map(str, message)))
    given = find_fields(tuple(str(key) for key, value in message.items() if value is not None))
    text = given.text or find_fields(tuple(map(str, message))).text
    return Fields(text, given.speaker, given.id, given.dialogue)


def read_unit(
    message: Any, where: str, fields: Fields | None = None, line: int | None = None
) -> Unit:
    """A message as a unit. Its other fields become the unit's extras."""
    if fields is None and type(message) is dict and message.keys() == _CORPUS_KEYS:
        # A corpus has many thousands of these, and no field needs to be looked for.
        text, name = message["text"], message["speaker"]
        if isinstance(text, str) and isinstance(name, str):
            return new_unit(text, _speaker(name, where), where, line=line)
    if isinstance(message, Mapping):
        fields = _with_machine_role(fields or message_fields(message), message)
    # A tool call or a photo has a speaker and something structured, but no text.
    has_attachment = (
        fields and not fields.text and fields.speaker and any(map(_is_structure, message.values()))
    )
    if fields is None or not (fields.text or has_attachment):
        raise BenchmarkError(
            f'{where}: found {reprlib.repr(message)}. Write {{"speaker": NAME, "text": TEXT}}, '
            'or {"role": ROLE, "content": TEXT}.'
        )
    content, speaker, unit_id = (
        message[keys[0]] if keys else None for keys in (fields.text, fields.speaker, fields.id)
    )
    # A structure holds more than its text or name, so it stays among the extras.
    used = {
        keys[0]
        for keys in (fields.text, fields.speaker, fields.id)
        if keys and (is_scalar(message[keys[0]]) or message[keys[0]] is None)
    }
    extra = {key: value for key, value in message.items() if key not in used}
    text, name = _text(content, where), _speaker(speaker, where)
    return new_unit(
        text, name, where, unit_id if is_scalar(unit_id) and unit_id != "" else None, extra, line
    )


def new_unit(
    text: str,
    speaker: str,
    where: str,
    unit_id: Any = None,
    extra: Mapping[str, Any] | None = None,
    line: int | None = None,
    time: float | None = None,
) -> Unit:
    """A unit in normal form, within the limit."""
    text = normalize("NFC", text)
    if len(text) > MAX_UNIT_CHARACTERS:
        raise BenchmarkError(
            f"{where}: {len(text):,} characters is over the limit of {MAX_UNIT_CHARACTERS:,}. "
            "Split the unit."
        )
    return Unit(text, plain_speaker(speaker), unit_id, extra or {}, time, line)


@lru_cache(maxsize=4096)
def plain_speaker(name: str) -> str:
    """One name for one person, whichever spaces and direction marks a program has put in it."""
    return normalize("NFC", name.translate(_INVISIBLE).strip())


class TooManyUnitsError(BenchmarkError):
    """A dialogue is over the limit."""

    def __init__(self, where: str, count: str) -> None:
        limit = f"{MAX_DIALOGUE_UNITS:,}"
        super().__init__(
            f"{where}: {count} units is over the limit of {limit}. Split the dialogue."
        )
        self.where = where

    def of_a_beginning(self) -> "TooManyUnitsError":
        """The same error, where only the beginning of the dialogue was counted."""
        return TooManyUnitsError(self.where, f"more than {MAX_DIALOGUE_UNITS:,}")


def check_unit_count(count: int, where: str) -> None:
    """Refuse a dialogue over the limit."""
    if count > MAX_DIALOGUE_UNITS:
        raise TooManyUnitsError(where, f"{count:,}")


def is_scalar(value: Any) -> bool:
    """Whether the value is text or a number."""
    return isinstance(value, (str, int, float)) and not isinstance(value, bool)


def _is_structure(value: Any) -> bool:
    return isinstance(value, (dict, list))


def _with_machine_role(fields: Fields, message: Mapping[Any, Any]) -> Fields:
    """Take the role as the speaker of a machine's message, whose `user` is only the account."""
    is_account = fields.speaker and plain_name(fields.speaker[0]).startswith("user")
    roles = [key for key in message if plain_name(str(key)) == "role"] if is_account else []
    if roles and str(message[roles[0]]).lower() in ("assistant", "system", "tool"):
        return replace(fields, speaker=(roles[0],))
    return fields


def _text(content: Any, where: str) -> str:
    if content is None or is_scalar(content):
        return "" if content is None else str(content)
    if isinstance(content, list) and all(isinstance(part, (str, dict)) for part in content):
        parts = [part.get("text") if isinstance(part, dict) else part for part in content]
        is_typed = all(isinstance(part, str) or {"type", "text"} & part.keys() for part in content)
        if is_typed:  # images and tool calls have a type, and no text
            return "\n".join(part for part in parts if isinstance(part, str))
    raise BenchmarkError(f"{where}: the text is {reprlib.repr(content)}. Make it a string.")


def _speaker(speaker: Any, where: str) -> str:
    name = speaker
    if isinstance(speaker, dict):
        fields = message_fields(speaker)
        name = next((speaker[key] for key in (*fields.speaker, *fields.id)), speaker)
    if isinstance(speaker, str) and _WRITTEN_LIST.fullmatch(speaker):
        name = " & ".join(found[1] for found in _QUOTED.findall(speaker))
    if isinstance(speaker, list) and all(map(is_scalar, speaker)):
        name = " & ".join(map(str, speaker))
    if name is not None and not is_scalar(name):
        raise BenchmarkError(f"{where}: the speaker is {reprlib.repr(speaker)}. Give a name.")
    return "" if name is None else str(name)

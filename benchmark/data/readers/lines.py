"""The lines of a transcript, and how each would begin a message if it stood alone."""

import io
import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from benchmark.data.reading import Source
from benchmark.errors import BenchmarkError

#: The marks that a phone puts at the start of a line.
LEADING_MARKS = "\u200e\u200f\ufeff"
_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|(?:[A-Z][a-z]{2} ){1,2} ?\d{1,2}(?:,? \d{4})?"
_HALF_DAY = r"\s?(?:[AaPp]\.?\s?[Mm]\b\.?|UTC\b|GMT\b)"
_CLOCK = rf"\d{{1,2}}:\d\d(?::\d\d)?(?:[.,]\d{{1,9}})?(?:{_HALF_DAY}|Z\b|\s?[+-]\d\d:?\d\d\b)?"
_AFTER_DATE = rf"(?:[,\sT]{{1,3}}|\s[^\W\d]{{1,3}}\s)(?:{_CLOCK}|\d{{1,2}}\.\d\d(?:\.\d\d)?)"
_TIME = rf"(?:{_DATE}){_AFTER_DATE}|{_CLOCK}"
#: In brackets, any layout will do, as long as it has digits as a time or a date does.
_BRACKETED = r"[\[(](?P<time>[^\[\]()]{0,20}?\d[-:./]\d[^\[\]()]{0,50})[\])]"
_LEADING_TIME = re.compile(rf"(?:{_BRACKETED}|(?P<bare>{_TIME})(?=:?\s))\s*(?:[-|:]\s)?\s*")
_CUE = re.compile(rf"({_CLOCK}) --> {_CLOCK}(?: \w+:\S+)*")
_VOICE = re.compile(r"<v ([^<>]{1,60})>(.*?)(?:</v>)?")
_IRC = re.compile(r"<[ ~&@%+]?(?P<name>[^\s<>=\"][^<>=\"]{0,39})>(?:\s|$)")
_TABBED = re.compile(r"[~&@%+]?(?P<name>[^\s:][^\t:]{0,39})\t")
_NAMED = re.compile(
    rf"(?P<name>[^\s:\uff1a][^:\uff1a\t]{{0,59}}?)(?:\s*{_BRACKETED}|\s+(?P<bare>{_TIME}))?\s?"
    r"(?:(?P<spaced>:(?:\*\*)?(?:\s|$)|\uff1a)|(?<!\d):(?!//)|:(?![\d/]))"
)
#: How a program that transcribes speech labels a segment.
DIARISED = re.compile(r"[\[(](?P<name>speaker[ _]?(?:\d{1,3}|[A-Z?]))[\])]:?", re.IGNORECASE)
_HEADING = re.compile(rf"(?P<name>[^\s:][^:]{{0,59}}?)\s+(?:{_BRACKETED}|(?P<bare>{_TIME}))")
_PARTICLES = frozenset(
    ("al", "bin", "da", "de", "del", "der", "di", "du", "la", "le", "van", "von")
)


class Style(Enum):
    """How a message begins."""

    IRC = auto()
    TABBED = auto()
    NAMED = auto()
    #: A name and a time, with the text on the lines below.
    HEADED = auto()


@dataclass(frozen=True)
class Opening:
    """The start of a message."""

    style: Style
    speaker: str
    time: str
    text: str
    #: Whether a space follows the colon: "Ana: hi" rather than "Ana:hi".
    is_spaced: bool = True


@dataclass(frozen=True)
class Line:
    """A line of a transcript that is not blank."""

    number: int
    indent: int
    whole: str
    time: str
    #: What follows a leading time.
    rest: str
    opening: Opening | None


def read_lines(source: Source) -> list[Line]:
    """The lines that are not blank, without the cue numbers and time ranges of subtitles.

    A cue's start becomes the time of the message that follows it.
    """
    lines: list[Line] = []
    cue_time = ""
    for number, raw in enumerate(io.StringIO(source.text, newline=None), 1):
        line = read_line(number, raw)
        if cue := _CUE.fullmatch(line.whole):
            if lines and lines[-1].number == number - 1 and " " not in lines[-1].whole:
                lines.pop()
            cue_time = cue[1]
        elif line.whole:
            if cue_time and (voice := _VOICE.fullmatch(line.whole)):
                line = read_line(number, f"{voice[1]}: {voice[2]}")
            if cue_time and line.opening:
                line = replace(line, opening=replace(line.opening, time=cue_time))
            lines.append(line)
            cue_time = ""
    if not lines:
        raise BenchmarkError(f"{source.name} is empty. It should hold at least one message.")
    return lines


def read_line(number: int, raw: str) -> Line:
    """Split a line into its indent, its time and the opening of a message."""
    whole = bare_line(raw)
    stamp = _LEADING_TIME.match(whole)
    time, rest = (stamp["time"] or stamp["bare"], whole[stamp.end() :]) if stamp else ("", whole)
    opening = _opening(time, rest, is_tabbed=bool(stamp and "\t" in stamp[0]))
    return Line(number, len(raw) - len(raw.lstrip()), whole, time, rest, opening)


def bare_line(raw: str) -> str:
    """The line without the spaces around it and the marks before it."""
    return raw.strip().lstrip(LEADING_MARKS)


def opens_message(raw: str) -> bool:
    """Whether the line would clearly begin a message of a transcript."""
    opening = read_line(0, raw).opening
    return bool(opening and opening.is_spaced and is_name(opening.speaker))


def is_name(speaker: str) -> bool:
    """Whether the words before a colon look like a name: "Mary Ann", but not "the error is"."""
    words = speaker.split()
    if len(words) > 4 or re.search(r'[?!=";]|,\S', speaker):
        return False
    numbered = len(words) == 2 and (words[1].isdigit() or len(words[1]) == 1)
    return len(words) == 1 or numbered or all(not w[0].islower() or w in _PARTICLES for w in words)


def _unbracketed(name: str) -> str:
    return name[1:-1] if re.fullmatch(r"\[[^\[\]]+\]", name) else name


def _opening(time: str, rest: str, is_tabbed: bool) -> Opening | None:
    if match := _IRC.match(rest):
        return Opening(Style.IRC, match["name"], time, rest[match.end() :].strip())
    # The tab before an empty message has been stripped with the line's end.
    if is_tabbed and (match := _TABBED.match(rest + "\t")):
        return Opening(Style.TABBED, match["name"], time, rest[match.end() :].strip())
    if match := DIARISED.match(rest):
        speaker = "" if "?" in match["name"] else match["name"]
        return Opening(Style.NAMED, speaker, time, rest[match.end() :].strip())
    if match := _NAMED.match(rest):
        speaker, text = _unbracketed(match["name"].strip("* ")), rest[match.end() :].strip()
        time = time or match["time"] or match["bare"] or ""
        return Opening(Style.NAMED, speaker, time, text, bool(match["spaced"]))
    if not time and (match := _HEADING.fullmatch(rest)) and is_name(match["name"]):
        return Opening(Style.HEADED, match["name"], match["time"] or match["bare"], "")
    return None

"""Plain text: `speaker: text` transcripts and IRC logs, with or without times."""

import io
import logging
import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

from benchmark.data.readers import messages
from benchmark.data.reading import Source
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError

_DATE = r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|(?:[A-Z][a-z]{2} ){1,2} ?\d{1,2}(?:,? \d{4})?"
_CLOCK = (
    r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,9})?"
    r"(?:\s?(?:[AaPp]\.?[Mm]\.?|UTC|GMT)(?!\w)|Z(?!\w)|\s?[+-]\d\d:?\d\d(?!\d))?"
)
_TIME = rf"(?:(?:{_DATE})[,\sT]{{1,3}})?{_CLOCK}"
_LEADING_TIME = re.compile(rf"(?:[\[(]({_TIME}|{_DATE})[\])]|({_TIME})(?=\s))\s*(?:[-|:]\s)?\s*")
_TRAILING_TIME = rf"\s*[\[(](?P<time>{_TIME})[\])]"
_IRC = re.compile(r"<[ ~&@%+]?(?P<name>[^\s<>]{1,40})>(?:\s|$)")
_TABBED = re.compile(r"[~&@%+]?(?P<name>[^\s:]{1,40})\t")
_NAMED = re.compile(
    r"(?P<name>[^\s:\uff1a][^:\uff1a\t]{0,59}?)"
    rf"(?:{_TRAILING_TIME})?\s?(?:(?P<spaced>:(?:\*\*)?(?:\s|$)|\uff1a)|:(?!//))"
)
_ACTION = re.compile(r"\*\s+(?P<name>\S{1,40})\s")
_NOTICE = re.compile(
    r"(?:-!-|\*\*\*|===|-->|<--|---?|=!=)\s|\*\s+\S+ .{0,200}has (?:joined|left|quit)"
)
_PARTICLES = frozenset(
    ("al", "bin", "da", "de", "del", "der", "di", "du", "la", "le", "van", "von")
)
_MAX_TITLE_LINES = 10

log = logging.getLogger(__name__)


class _Style(Enum):
    IRC = auto()
    TABBED = auto()
    NAMED = auto()


@dataclass(frozen=True)
class _Line:
    number: int
    indent: int
    whole: str
    time: str
    #: What follows a leading time.
    rest: str


@dataclass(frozen=True)
class _Opening:
    """How a line would begin a message."""

    style: _Style
    speaker: str
    time: str
    text: str
    #: "Ana: hi" rather than "Ana:hi".
    is_spaced: bool = True


def lines_in(source: Source) -> Dialogue:
    """Each line that is not blank, as a message without a speaker."""
    lines = _lines(source)
    messages.check_unit_count(len(lines), source.name)
    units = [messages.new_unit(one.whole, "", f"{source.name}, line {one.number}") for one in lines]
    return Dialogue(None, tuple(units))


def dialogue_in(source: Source) -> Dialogue:
    """The whole text as one dialogue. A line that begins no message continues the one before."""
    lines = _lines(source)
    layout = _Layout(source, lines)
    drafts: list[tuple[int, _Opening, list[str]]] = []
    skipped: list[_Line] = []
    for line in lines:
        if layout.is_notice(line):
            skipped.append(line)
        elif opening := layout.opening(line):
            drafts.append((line.number, opening, [opening.text]))
        elif drafts and not (layout.is_timed and line.time and line.indent <= layout.indent):
            drafts[-1][2].append(line.whole)
        else:
            skipped.append(line)
    if not drafts or sum(line.number < drafts[0][0] for line in lines) > layout.max_title_lines:
        raise _no_speaker(source, lines[0])
    messages.check_unit_count(len(drafts), source.name)
    _notify(source, skipped, "left out as a title, or as a notice that nobody said")
    advice = "read as part of the message before. If it names a speaker, capitalise the name"
    _notify(source, layout.doubtful, advice)
    units = [
        messages.new_unit(
            "\n".join(filter(None, texts)),
            opening.speaker,
            f"{source.name}, line {number}",
            extra={"time": opening.time} if opening.time else None,
        )
        for number, opening, texts in drafts
    ]
    return Dialogue(None, tuple(units))


class _Layout:
    """What the file as a whole says about which lines begin a message."""

    def __init__(self, source: Source, lines: list[_Line]) -> None:
        found = {line.number: one for line in lines if (one := _opening(line))}
        openers = [line for line in lines if line.number in found and not _NOTICE.match(line.rest)]
        if not openers:
            raise _no_speaker(source, lines[0])
        # Times are padded with spaces at times, so a line that has one is never "indented".
        timed = [line for line in openers if found[line.number].time]
        self.indent = min(line.indent for line in openers)
        flush = [line for line in openers if line.indent == self.indent]
        self.is_timed = bool(timed) and (timed[0] is openers[0] or 2 * len(timed) >= len(flush))
        if self.is_timed:
            self.indent = max(line.indent for line in timed)
        typical = [found[line.number] for line in (timed if self.is_timed else flush)]
        [(self.style, _)] = Counter(one.style for one in typical).most_common(1)
        spaced = [one for one in typical if one.is_spaced]
        self._needs_space = 2 * len(spaced) >= len(typical)
        self._turns = Counter(one.speaker for one in (spaced if self._needs_space else typical))
        self._found = found
        self.max_title_lines = max(_MAX_TITLE_LINES, len(lines) * (self.style is not _Style.NAMED))
        self.doubtful: list[_Line] = []

    def is_notice(self, line: _Line) -> bool:
        """Joins, parts and the like."""
        is_log = self.style is not _Style.NAMED or bool(self.is_timed and line.time)
        return is_log and line.indent <= self.indent and bool(_NOTICE.match(line.rest))

    def opening(self, line: _Line) -> _Opening | None:
        if line.indent > self.indent:
            return None
        action = _ACTION.match(line.rest)
        if (
            action
            and self.style is not _Style.NAMED
            and (line.time or action["name"] in self._turns)
        ):
            return _Opening(
                self.style, action["name"], line.time, line.rest[action.end() :].strip()
            )
        one = self._found.get(line.number)
        if one is None:
            return None
        is_known = one.speaker in self._turns
        if one.style is not self.style or (self._needs_space and not one.is_spaced):
            # In an IRC log, "ana: try this" is addressed to Ana.
            return one if is_known and self.style is _Style.NAMED else None
        if self.is_timed:
            return one if one.time or is_known else None
        if one.style is _Style.NAMED and self._turns[one.speaker] < 2 and not _is_name(one.speaker):
            if len(one.speaker.split()) <= 3:
                self.doubtful.append(line)
            return None
        return one


def _lines(source: Source) -> list[_Line]:
    lines = []
    for number, raw in enumerate(io.StringIO(source.text, newline=None), 1):
        # Phones put direction marks before the lines of an export.
        if whole := raw.strip().lstrip("\u200e\u200f\ufeff"):
            time = _LEADING_TIME.match(whole)
            stamp, rest = (time[1] or time[2], whole[time.end() :]) if time else ("", whole)
            lines.append(_Line(number, len(raw) - len(raw.lstrip()), whole, stamp, rest))
    if not lines:
        raise BenchmarkError(f"{source.name} is empty. It should hold at least one message.")
    return lines


def _opening(line: _Line) -> _Opening | None:
    if match := _IRC.match(line.rest):
        return _Opening(_Style.IRC, match["name"], line.time, line.rest[match.end() :].strip())
    # The tab before an empty message has been stripped with the line's end.
    if line.time and "\t" in line.whole and (match := _TABBED.match(line.rest + "\t")):
        return _Opening(_Style.TABBED, match["name"], line.time, line.rest[match.end() :].strip())
    if match := _NAMED.match(line.rest):
        speaker, text = match["name"].strip("* "), line.rest[match.end() :].strip()
        time = line.time or match["time"] or ""
        return _Opening(_Style.NAMED, speaker, time, text, bool(match["spaced"]))
    return None


def _is_name(speaker: str) -> bool:
    """For what stands before a colon only once: "Mary Ann" is, and "the error is" is not."""
    words = speaker.split()
    if len(words) > 4 or re.search(r"[,?!=\"]", speaker):
        return False
    numbered = len(words) == 2 and (words[1].isdigit() or len(words[1]) == 1)
    return len(words) == 1 or numbered or all(not w[0].islower() or w in _PARTICLES for w in words)


def _no_speaker(source: Source, line: _Line) -> BenchmarkError:
    return BenchmarkError(
        f"{source.name}, line {line.number}: {line.whole[:60]!r} names no speaker, and the text is "
        "neither JSON nor a table with a header. Write `speaker: text`; or, for a message on each "
        "line, give `parse` --input-format lines."
    )


def _notify(source: Source, lines: list[_Line], what: str) -> None:
    if lines:
        others = f" and {len(lines) - 1:,} more" if len(lines) > 1 else ""
        first = lines[0]
        log.warning(
            "%s, line %d (%r)%s: %s.", source.name, first.number, first.whole[:40], others, what
        )

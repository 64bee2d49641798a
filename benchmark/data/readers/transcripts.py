"""Plain text: `speaker: text` transcripts and IRC logs, with or without times."""

import re
from collections import Counter
from dataclasses import replace

from benchmark.data.readers import messages
from benchmark.data.readers.file import NoChatError
from benchmark.data.readers.lines import DIARISED, Line, Opening, Style, is_name, read_lines
from benchmark.data.readers.log_dates import DATE_LINE, time_fields, timestamps
from benchmark.data.readers.tally import Tally
from benchmark.data.reading import Source
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError

_ACTION = re.compile(r"\*\s+(?P<name>\S{1,40})\s")
_NOTICE = re.compile(
    r"(?:-!-|\*\*\*|===|-->|<--|---?|=!=)\s"
    r"|\*\s+(?:(?:Joins|Parts|Quits):|\S+ .{0,200}has (?:joined|left|quit))"
)
_MAX_TITLE_LINES = 10


def lines_in(source: Source) -> Dialogue:
    """Each line that is not blank, as a message without a speaker."""
    lines = read_lines(source)
    messages.check_unit_count(len(lines), source.name)
    units = [
        messages.new_unit(line.whole, "", f"{source.name}, line {line.number}", line=line.number)
        for line in lines
    ]
    return Dialogue(None, tuple(units))


def dialogue_in(source: Source, tally: Tally) -> Dialogue:
    """The whole text as one dialogue. A line that begins no message continues the one before."""
    lines = _without_alignment(read_lines(source))
    layout = _Layout(source, lines)
    drafts: list[tuple[int, Opening, list[str]]] = []
    skipped: list[Line] = []
    doubtful: list[Line] = []
    for line in lines:
        if layout.is_notice(line):
            skipped.append(line)
        elif opening := layout.opening(line, is_first=not drafts):
            drafts.append((line.number, opening, [opening.text]))
        elif drafts and not (layout.is_timed and line.time and line.indent <= layout.indent):
            drafts[-1][2].append(line.whole)
            if layout.may_name_a_speaker(line):
                doubtful.append(line)
        else:
            skipped.append(line)
    title_lines = sum(line.number < drafts[0][0] for line in lines) if drafts else 0
    if not drafts or (layout.style is Style.NAMED and title_lines > _MAX_TITLE_LINES):
        raise _no_speaker(source, lines[0])
    messages.check_unit_count(len(drafts), source.name)
    tally.left_out["line"] += len(skipped)
    _notify(source, tally, skipped, "left out as a title, or as a notice such as a join")
    advice = "If it is a message, write it as the others, with a capitalised name"
    _notify(source, tally, doubtful, f"read as part of the message before. {advice}")
    dated = timestamps(
        {number: opening.time for number, opening, _ in drafts},
        {line.number: line.rest for line in skipped if DATE_LINE.match(line.rest)},
    )
    speakers = _speakers_in_ids([opening.speaker for _, opening, _ in drafts])
    units = [
        messages.new_unit(
            "\n".join(filter(None, texts)),
            speakers.get(opening.speaker, opening.speaker),
            f"{source.name}, line {number}",
            opening.speaker if speakers else None,
            extra=time_fields(opening.time, dated.get(number)),
            line=number,
        )
        for number, opening, texts in drafts
    ]
    return Dialogue(None, tuple(units))


class _Layout:
    """What the file as a whole says about which lines begin a message."""

    def __init__(self, source: Source, lines: list[Line]) -> None:
        found = [
            (line, line.opening) for line in lines if line.opening and not _NOTICE.match(line.rest)
        ]
        found = [(line, opening) for line, opening in found if not DATE_LINE.match(line.rest)]
        # A pasted <html> looks like an empty IRC message.
        found = [
            (line, opening)
            for line, opening in found
            if opening.text or opening.style is not Style.IRC
        ] or found
        if not found:
            raise _no_speaker(source, lines[0])
        self.indent = min(line.indent for line, _ in found)
        flush = [opening for line, opening in found if line.indent == self.indent]
        timed = [opening for _, opening in found if opening.time]
        self.is_timed = _are_all_timed(timed, [opening for opening in flush if not opening.time])
        if self.is_timed:  # times may be padded with spaces
            self.indent = max(line.indent for line, opening in found if opening.time)
        typical = timed if self.is_timed else flush
        [(self.style, _)] = Counter(opening.style for opening in typical).most_common(1)
        spaced = [opening for opening in typical if opening.is_spaced]
        self._needs_space = 2 * len(spaced) >= len(typical)
        self._turns = Counter(
            opening.speaker for opening in (spaced if self._needs_space else typical)
        )
        segments = sum(bool(DIARISED.match(line.rest) and opening.text) for line, opening in found)
        self._has_segments = 2 * segments > len(found)

    def is_notice(self, line: Line) -> bool:
        """Whether the line is a date line or a server's notice, such as a join or a part."""
        is_log = self.style in (Style.IRC, Style.TABBED) or bool(self.is_timed and line.time)
        is_date = (is_log or self.is_timed) and DATE_LINE.match(line.rest)
        return line.indent <= self.indent and bool(is_date or (is_log and _NOTICE.match(line.rest)))

    def opening(self, line: Line, is_first: bool) -> Opening | None:
        """The opening of the message that the line begins, or None if it begins none."""
        if line.indent > self.indent and not is_first:
            return None
        action = self.style in (Style.IRC, Style.TABBED) and _ACTION.match(line.rest)
        if action and (line.time or action["name"] in self._turns):
            return Opening(self.style, action["name"], line.time, line.rest[action.end() :].strip())
        opening = line.opening
        if self._has_segments:  # each line is a segment, even without a known speaker
            unnamed = Opening(self.style, "", line.time, line.rest)
            return opening if DIARISED.match(line.rest) else unnamed
        # In an IRC log, "ana: try this" is addressed to Ana.
        if (
            opening is None
            or opening.style is not self.style
            or (self.is_timed and not opening.time)
        ):
            return None
        if self._needs_space and not opening.is_spaced:
            return opening if opening.speaker in self._turns else None
        if opening.style is Style.IRC and not (
            opening.text or opening.time or opening.speaker in self._turns
        ):
            return None
        is_plain = opening.style is Style.NAMED and not opening.time
        if is_plain and self._turns[opening.speaker] < 2 and not is_name(opening.speaker):
            return None
        return opening

    def may_name_a_speaker(self, line: Line) -> bool:
        """Whether a line that was read as a continuation may begin a message after all."""
        opening = line.opening
        if opening is None or not (
            opening.style is self.style is Style.NAMED and opening.is_spaced
        ):
            return False
        is_flush = line.indent <= self.indent
        return len(opening.speaker.split()) <= 3 if is_flush else opening.speaker in self._turns


def _speakers_in_ids(names: list[str]) -> dict[str, str]:
    """If the names are numbered message ids, map each to the speaker in it, which may be empty."""
    numbered = [re.fullmatch(r"(.*?)[_-]?(\d{3,}|XX\d)", name) for name in names]
    if len(set(names)) < len(names) or not all(numbered):
        return {}
    stems = [match[1] for match in numbered if match]
    # Ids count from the start. A few numbered names of one kind may be those of people.
    is_counted = any(match[2].lstrip("0") in ("", "1") for match in numbered if match)
    if (
        not is_counted
        or len(set(stems)) == len(stems)
        or (len(set(stems)) == 1 and len(names) < 10)
    ):
        return {}
    shared = re.sub(r"[^\W_]*$", "", stems[0]) if len(set(stems)) > 1 else stems[0]
    shared = shared if all(stem.startswith(shared) for stem in stems) else ""
    return {name: stem.removeprefix(shared) for name, stem in zip(names, stems, strict=True)}


def _are_all_timed(timed: list[Opening], untimed: list[Opening]) -> bool:
    """Whether every message has a time, rather than one here and there."""
    if not timed:
        return False
    [(style, _)] = Counter(opening.style for opening in timed).most_common(1)
    if style is Style.HEADED:
        return len(timed) > len(untimed)
    rivals = [opening for opening in untimed if opening.style is style]
    turns = Counter(opening.speaker for opening in (*timed, *rivals))
    regulars = sum(turns[opening.speaker] > 1 for opening in rivals)
    return 2 * regulars < len(timed) if len(timed) > 1 else not untimed


def _without_alignment(lines: list[Line]) -> list[Line]:
    """Remove the indent of names that are padded so that their colons line up."""
    named = [line for line in lines if line.opening and line.opening.style is Style.NAMED]
    columns = {line.indent + line.whole.find(":") for line in named}
    if len(columns) > 1 or len(named) < 3:
        return lines
    numbers = {line.number for line in named}
    return [replace(line, indent=0) if line.number in numbers else line for line in lines]


def _no_speaker(source: Source, line: Line) -> BenchmarkError:
    return NoChatError(
        f"{source.name}, line {line.number}: {line.whole[:60]!r} names no speaker, and the text is "
        "neither JSON nor a table with a header. Write `speaker: text`; or, for a message on each "
        "line, give `parse` --input-format lines."
    )


def _notify(source: Source, tally: Tally, lines: list[Line], what: str) -> None:
    if lines:
        place = f"{source.name}, line {lines[0].number} ({lines[0].whole[:40]!r})"
        tally.notice(place, what, len(lines))

"""WebVTT and SubRip, with or without speakers. A cue is a message, unless several speak in it."""

import html
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.file import File
from benchmark.data.readers.lines import is_name
from benchmark.data.readers.tally import Tally
from benchmark.errors import BenchmarkError

_TIMING = re.compile(r"(\d[\d:.,]*)\s*-->")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{1,60})?\s([^<>]{1,100})>")
#: Only tags that these formats have: any other "<" is text.
_TAG = re.compile(
    r"</(?:[biucv]|lang|ruby|rt|font)>|<(?:[biuc]|lang|ruby|rt|font)(?:[. ][^<>]{0,200})?>(?=.)"
    r"|<\d[\d:.]{4,12}>|\{\\an?\d\}"
)
_NAMED = re.compile(r"(?:-|>>)?\s*\[?(?P<name>[^\s:\[\]][^:\[\]]{0,59}?)\]?(?::(?:\s|$)|\uff1a)")
_DASH = re.compile(r"(?:[-\u2013]|>>)\s*(?=[^\d\s-])")


@dataclass(frozen=True)
class _Cue:
    start: str
    seconds: float
    #: Each line of its text, with its number in the file.
    lines: list[tuple[int, str]]


@dataclass(frozen=True)
class Subtitles:
    """A reader of either WebVTT or SubRip."""

    format: str
    opening: re.Pattern[str]

    def fits(self, file: File) -> bool:
        """Whether the file begins as this format does."""
        return bool(self.opening.match(file.text))

    def read(self, files: Sequence[File], tally: Tally) -> Iterator[Chat]:
        """Yield a chat for each file."""
        for file in files:
            cues = _without_rolling(_without_highlighting(self._cues(file, tally), tally), tally)
            speakers = _speakers(cues)
            found = [message for cue in cues for message in _messages(file, cue, speakers)]
            yield Chat(file.name, has_exact_times=False, messages=found)

    def _cues(self, file: File, tally: Tally) -> Iterator[_Cue]:
        """Yield the file's cues.

        The webvtt library skips what it cannot read, so each of its cues is looked up in the file
        again.
        """
        import webvtt

        lines = [line.strip() for line in io.StringIO(file.text, newline=None)]
        for i in range(len(lines) - 2):
            # YouTube opens a cue with a line that holds only a space, which must not end it.
            is_open = _TIMING.match(lines[i]) and not lines[i + 1] and lines[i + 2]
            if is_open and not re.search("-->|^NOTE", " ".join(lines[i + 2 : i + 4])):
                lines[i + 1] = "&nbsp;"
        start = next((place for place, line in enumerate(lines) if line), 0)
        try:
            captions = webvtt.from_buffer(lines[start:], self.format).captions
        except (webvtt.errors.MalformedFileError, webvtt.errors.MalformedCaptionError) as error:
            raise BenchmarkError(
                f"{file.name} is not valid {self.format.upper()} ({error}). Export it again, or "
                "pass --input-format transcript."
            ) from error
        pending = [caption for caption in reversed(captions) if caption.lines]
        timings = [(i, match[1]) for i, line in enumerate(lines) if (match := _TIMING.match(line))]
        ends = [place for place, _ in timings[1:]]
        if timings:
            ends.append(len(lines))
        for (place, stamp), end in zip(timings, ends, strict=True):
            # The line above a cue's times is its number or its name.
            stop = end - (end < len(lines) and (lines[end - 1].isdigit() or not lines[end - 2]))
            below = [(i + 1, lines[i]) for i in range(place + 1, stop) if lines[i]]
            count = len(pending[-1].lines) if pending else 0
            if pending and [text for _, text in below[:count]] == pending[-1].lines:
                hours, minutes, seconds = pending.pop().start.split(":")
                yield _Cue(
                    stamp, 3600 * int(hours) + 60 * int(minutes) + float(seconds), below[:count]
                )
                below = below[count:]
            elif below and below[0][0] == place + 2:
                mark = "," if self.format == "srt" else "."
                raise file.source.error(
                    place + 1,
                    "this cue cannot be read. Write its number, then its times as "
                    f"00:01:02{mark}000 --> 00:01:05{mark}000, then its text.",
                )
            if below and not below[0][1].startswith("NOTE"):
                tally.left_out["line"] += len(below)
                tally.notice(
                    f"{file.name}, line {below[0][0]}", "left out, as it is in no cue", len(below)
                )


VTT = Subtitles("vtt", re.compile(r"\s*WEBVTT\b"))
SRT = Subtitles("srt", re.compile(r"\s*\d+[ \t]*[\r\n]+\d+:\d\d:\d\d[,.]\d+ *-->"))


def _without_highlighting(cues: Iterable[_Cue], tally: Tally) -> Iterator[_Cue]:
    """Drop the cues that repeat a text only to underline its next word."""
    shown, reached = "", -1
    for cue in cues:
        marked = " ".join(text for _, text in cue.lines)
        place = marked.find("<u>")
        # Between two words, the text may come once more without an underline.
        goes_on = place > reached or (place < 0 <= reached)
        if _plain(marked) == shown and goes_on:
            reached = max(reached, place)
            tally.left_out["repeated line"] += len(cue.lines)
        else:
            shown, reached = _plain(marked), place
            yield cue


def _without_rolling(found: Iterable[_Cue], tally: Tally) -> list[_Cue]:
    """Drop the lines that a cue of rolling captions repeats from the end of the cue before."""
    cues = [replace(cue, lines=[line for line in cue.lines if _plain(line[1])]) for cue in found]
    cues = [cue for cue in cues if cue.lines]
    texts = [[_plain(text).split() for _, text in cue.lines] for cue in cues]
    repeats = [
        max(
            count
            for count in range(min(len(current), 4) + 1)
            if current[:count] == last[len(last) - count :]
        )
        for last, current in pairwise([[], *texts])
    ]
    rolls = any(0 < count < len(current) for count, current in zip(repeats, texts, strict=True))
    if not rolls or 2 * sum(map(bool, repeats)) < len(cues):
        return cues
    tally.left_out["repeated line"] += sum(repeats)
    new = (replace(cue, lines=cue.lines[count:]) for cue, count in zip(cues, repeats, strict=True))
    return [cue for cue in new if cue.lines]


def _speakers(cues: list[_Cue]) -> set[str]:
    """The speakers' names.

    What stands before a colon is a name if most cues have one, or if it comes again.
    """
    openings = (_NAMED.match(_plain(cue.lines[0][1])) for cue in cues)
    counts = Counter(match["name"] for match in openings if match)
    is_usual = 2 * counts.total() > len(cues)
    return {
        name
        for name, count in counts.items()
        if (is_usual or count > 1 or name.isupper()) and (is_name(name) or (is_usual and count > 1))
    }


def _messages(file: File, cue: _Cue, speakers: set[str]) -> list[Message]:
    turns: list[tuple[int, str, list[str]]] = []
    has_dashes = len(cue.lines) > 1 and all(_DASH.match(_plain(text)) for _, text in cue.lines)
    for number, raw in cue.lines:
        before, *voiced = _VOICE.split(raw)
        text = _plain(before)
        if (named := _NAMED.match(text)) and named["name"] in speakers:
            turns.append((number, named["name"], [text[named.end() :].strip()]))
        elif text and (has_dashes or not turns):
            turns.append((number, "", [_DASH.sub("", text, count=1) if has_dashes else text]))
        elif text:
            turns[-1][2].append(text)
        for name, words in zip(voiced[::2], voiced[1::2], strict=True):
            if not (turns and turns[-1][1] == html.unescape(name)):
                turns.append((number, html.unescape(name), []))
            turns[-1][2].append(_plain(words))
    return [
        Message(
            f"{file.name}, line {number}",
            speaker,
            "\n".join(filter(None, texts)),
            cue.seconds,
            line=number,
            extra={"time": cue.start},
        )
        for number, speaker, texts in turns
    ]


def _plain(text: str) -> str:
    return html.unescape(_TAG.sub("", text)).strip()

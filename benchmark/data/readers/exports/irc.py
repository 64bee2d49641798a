"""IRC logs whose lines name their channel."""

import re
from collections.abc import Iterator, Sequence

from benchmark.data.readers.exports import logs
from benchmark.data.readers.exports.chat import Chat, Message
from benchmark.data.readers.file import File
from benchmark.data.readers.log_dates import DATE_LINE, time_fields, timestamps
from benchmark.data.readers.tally import Tally

_TIME = r"\[?(?:\d{4}-\d\d-\d\d[\sT]\[?)?\d{1,2}:\d\d(?::\d\d)?Z?\]?"
#: Without its #, a channel is known only by the date that follows it. A weekday is none.
_BARE_CHANNEL = r"(?!(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )[^\s\[<]{1,80}(?=\s+\[?\d{4}-\d\d-\d\d)"
_START = re.compile(
    rf"(?:\[?(?P<before>#[^\s\]]{{1,80}}|{_BARE_CHANNEL})\]?\s+)?(?:(?P<time>{_TIME})\s+)?"
    r"(?:\[?(?P<after>#[^\s\]]{1,80})\]?\s+)?"
    r"(?:(?:<[ ~&@%+]?(?P<nick>[^\s<>]{1,40})>|\*\s+(?P<actor>\S{1,40}))(?P<text>\s.*|$)"
    r"|(?:\d{4}-\d\d-\d\d\s+)?(?:-!-|\*\*\*|===|-->|<--|---?)\s"
    rf"|{DATE_LINE.pattern}|(?(time)|(?!)))"
)
_JOIN = re.compile(r"(?:Joins|Parts|Quits):|\S+ .{0,200}has (?:joined|left|quit)")


def fits(file: File) -> bool:
    """Whether most messages name a channel. A log without channels is read as a transcript."""
    for count in (40, 10_000):  # a log may open with a whole channel's joins
        lines = logs.first_matches(file, _START, count)
        if (found := [line for line in lines if line["nick"] and line["text"]]) or not lines:
            break
    return 2 * sum(bool(line["before"] or line["after"]) for line in found) > len(found)


def read(files: Sequence[File], tally: Tally) -> Iterator[Chat]:
    """Yield a chat for each channel. A chat with dates runs on from one file to the next."""
    for file in files:
        chats: dict[str | None, Chat] = {}
        found = list(logs.entries(file, _START, "#tea 2026-03-02 [10:05] <ana> tea?", tally))
        clocks = {entry.line: re.sub(r"[\[\]]", "", entry.match["time"] or "") for entry in found}
        notices = {entry.line: entry.match.string for entry in found if entry.match["text"] is None}
        dated = timestamps(clocks, notices)
        for entry in found:
            line = entry.match
            speaker = line["nick"] or line["actor"]
            if not speaker or (line["actor"] and _JOIN.match(speaker + line["text"])):
                tally.left_out["notice"] += 1
                continue
            channel, time = line["before"] or line["after"], clocks[entry.line]
            is_dated, stamp = "-" in time, dated.get(entry.line, time)
            chat = Chat(file.name, channel, channel if is_dated else None, has_exact_times=False)
            text, extra = entry.text(line["text"]), time_fields(time, dated.get(entry.line))
            message = Message(entry.where, speaker, text, stamp, line=entry.line, extra=extra)
            chats.setdefault(channel, chat).messages.append(message)
        yield from chats.values()

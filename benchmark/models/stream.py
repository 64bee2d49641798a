"""Parses messages one at a time, each from the earlier messages alone."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from numbers import Integral, Real

from benchmark.data.readers.messages import new_unit
from benchmark.data.threads import CONTEXT
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError
from benchmark.tasks.chats.inputs import with_plain_spaces
from benchmark.tasks.chats.known_links import with_stated_replies

#: How many of the latest messages the model sees.
MEMORY = 200


@dataclass(frozen=True)
class Answer:
    """Where a message belongs. Messages and threads count from 0, over the whole stream.

    Attributes:
        link: The link to the message's parent, or None if the message starts a thread.
    """

    index: int
    thread: int
    link: Link | None


class Stream:
    """One channel's messages, as `Model.stream` returns it. An answer is never revised."""

    def __init__(self, predict: Callable[[Sequence[Dialogue]], list[list[Link]]]) -> None:
        self._predict = predict
        self._units, self._stated = deque[Unit](maxlen=MEMORY - 1), deque[Link](maxlen=MEMORY)
        self._threads: list[int] = []
        self._thread_count = 0

    def add(
        self,
        speaker: str,
        text: str,
        time: datetime | float | None = None,
        reply_to: int | None = None,
    ) -> Answer:
        """Take the next message, and return its thread and its link.

        Args:
            time: A datetime, or seconds such as `time.time()` gives.
            reply_to: The `index` of the message that it is known to reply to.
        """
        index, first = len(self._threads), len(self._threads) - len(self._units)
        unit = _unit(speaker, text, time, f"Message {index}")
        if reply_to is not None and not (isinstance(reply_to, Integral) and 0 <= reply_to < index):
            raise BenchmarkError(
                f"Message {index}: reply_to is {reply_to!r}. Give an earlier answer's index."
            )
        stated: list[Link] = (
            [] if reply_to is None else [Link(int(reply_to), index, None, known=True)]
        )
        known = [_moved(link, -first) for link in (*self._stated, *stated) if link.head >= first]
        shown = with_plain_spaces(Dialogue(None, (*self._units, unit)), known)
        [links] = self._predict([replace(shown, extra={CONTEXT: index - first})])
        predicted = [
            _moved(link, first) for link in links if link.head < link.dependent == index - first
        ]
        link = max(
            with_stated_replies(predicted, stated),
            key=lambda link: link.confidence or 0,
            default=None,
        )
        self._units.append(unit)
        self._stated.extend(stated)
        self._threads.append(self._threads[link.head] if link else self._thread_count)
        self._thread_count += link is None
        return Answer(index, self._threads[-1], link)


def _unit(speaker: object, text: object, time: object, where: str) -> Unit:
    if not (isinstance(speaker, str) and isinstance(text, str)):
        raise BenchmarkError(f"{where}: give the speaker and the text as two strings.")
    seconds = time.timestamp() if isinstance(time, datetime) else time
    if not (seconds is None or isinstance(seconds, Real)):
        raise BenchmarkError(f"{where}: the time is {time!r}. Give a datetime, or seconds.")
    return replace(new_unit(text, speaker, where), time=None if seconds is None else float(seconds))


def _moved(link: Link, by: int) -> Link:
    return replace(link, head=link.head + by, dependent=link.dependent + by)

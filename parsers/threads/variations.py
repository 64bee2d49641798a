"""Variations of the training logs that resemble other kinds of chat."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from parsers.threads.labelled import Labelled
from parsers.threads.messages import NOBODY

#: These set how many threads a small chat has, and the share of one-message threads that stay.
_QUIET_THREADS, _LONE_SHARE = (1, 1, 1, 2, 2, 3, 4, 8), 0.3
_SLOW_THREADS = (2, 4, 16, 32, 32, 64)
_DAY = 24 * 60


def varied(log: Labelled, share: float, is_paced: bool, rng: random.Random) -> Iterator[Labelled]:
    """The log, perhaps disguised; and some of its threads as small chats, and as slow ones."""
    yield _disguised(log, share, share, is_paced, rng)
    for chat in _parts(log, _QUIET_THREADS, 3 * share, rng):
        yield _disguised(chat, 0.4, 0.8, is_paced, rng)
    for chat in _parts(log, _SLOW_THREADS, 4 * share * is_paced, rng):
        yield _without_names(_slowed(chat, rng), 0.7, rng)


def _parts(
    log: Labelled, counts: tuple[int, ...], share: float, rng: random.Random
) -> Iterator[Labelled]:
    sizes = Counter(log.threads[log.start :].tolist())
    # Far more messages go unanswered in a public channel than in a small group.
    threads = [thread for thread in sizes if sizes[thread] > 1 or rng.random() < _LONE_SHARE]
    while threads:
        count = rng.choice(counts)
        chosen, threads = threads[:count], threads[count:]
        rows = log.start + np.flatnonzero(np.isin(log.threads[log.start :], chosen))
        if rng.random() < share and len(rows) > 1:
            yield log.subset(rows)


def _disguised(
    log: Labelled, times: float, names: float, is_paced: bool, rng: random.Random
) -> Labelled:
    """At random, remove or rescale the log's times, and hide its addressees."""
    minute = log.messages.minute
    if rng.random() < times:
        minute = minute * np.nan
    elif rng.random() < times:
        minute = (minute - minute[0]) * _scale(rng, *((0.2, 600) if is_paced else (2, 20))) // 1
    return _without_names(replace(log, messages=replace(log.messages, minute=minute)), names, rng)


def _without_names(log: Labelled, chance: float, rng: random.Random) -> Labelled:
    if rng.random() >= chance:
        return log
    messages, hidden = log.messages, rng.choice([0.5, 1.0, 1.0])
    is_hidden = np.array([rng.random() < hidden for _ in range(len(messages))])
    form = messages.form.copy()
    form[is_hidden, 0] = 0
    addressee = np.where(is_hidden, NOBODY, messages.addressee)
    return replace(log, messages=replace(messages, addressee=addressee, form=form))


def _slowed(log: Labelled, rng: random.Random) -> Labelled:
    """Give the threads new times: people answer when they next look, and sleep at night."""
    wait, spread = _scale(rng, 0.3, 200), rng.uniform(0.8, 2.2)
    between = min(wait * _scale(rng, 10, 2000), 3 * _DAY)
    minutes, begin = np.zeros(len(log.messages)), rng.uniform(0, _DAY)
    latest: dict[int, int] = {}
    for row, thread in enumerate(log.threads.tolist()):
        if (before := latest.get(thread)) is None:
            minutes[row] = begin = begin + between * rng.lognormvariate(0, 1.2)
        else:
            goes_on = log.messages.speaker[row] == log.messages.speaker[before]
            usual = 0.4 if goes_on and rng.random() < 0.8 else wait
            minutes[row] = minutes[before] + usual * rng.lognormvariate(0, spread)
        latest[thread] = row
    night = rng.choice([0, 8, 10, 14]) * 60
    minutes += minutes // (_DAY - night) * night
    timed = replace(log, messages=replace(log.messages, minute=minutes // 1))
    return timed.subset(np.argsort(minutes, kind="stable"))


def _scale(rng: random.Random, least: float, most: float) -> float:
    return math.exp(rng.uniform(math.log(least), math.log(most)))

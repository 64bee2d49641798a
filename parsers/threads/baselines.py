"""Two baselines beside `previous`, which look only at times and speakers."""

from collections.abc import Sequence
from itertools import pairwise

from benchmark import Card, Context, Dialogue, Link
from parsers.common.logs import chain, context_lines, spoken
from parsers.common.saving import SavedParser

_MINUTES = (1, 2, 5, 10, 20, 30, 60, 120, 240, 480, 720, 1440, 2880, 10_080)


class Pause(SavedParser):
    """Starts a thread after a silence, and else links each message to the one before."""

    tasks = ("threads",)
    uses_encoder, deterministic, uses_gpu = False, True, False
    card = Card(encoding="none", decoding="previous message, or a start after a pause", floor=True)
    holds_words = False
    state_names = ("minutes",)
    minutes = 60

    def fit(self, train: Sequence[Dialogue], dev: Sequence[Dialogue], context: Context) -> None:
        def score(minutes: int) -> float:
            return context.score(dev or train, [_links(log, minutes) for log in dev or train])

        self.minutes = context.notes["minutes"] = max(_MINUTES, key=score)

    def predict(self, dialogues: Sequence[Dialogue]) -> list[list[Link]]:
        return [_links(log, self.minutes) for log in dialogues]


class OtherSpeaker(SavedParser):
    """Links each message to the latest one by another speaker, as most stated replies do."""

    tasks = ("threads",)
    uses_encoder, deterministic, uses_gpu = False, True, False
    card = Card(encoding="none", decoding="latest message of another speaker", floor=True)
    holds_words = False

    def fit(self, train: Sequence[Dialogue], dev: Sequence[Dialogue], context: Context) -> None:
        """There is nothing to learn."""

    def predict(self, dialogues: Sequence[Dialogue]) -> list[list[Link]]:
        return list(map(_to_others, dialogues))


def _links(log: Dialogue, minutes: int) -> list[Link]:
    def is_pause(head: int, dependent: int) -> bool:
        before, after = log.units[head].time, log.units[dependent].time
        return before is not None and after is not None and after - before > 60 * minutes

    return [Link(*ends, None) for ends in chain(log) if not is_pause(*ends)]


def _to_others(log: Dialogue) -> list[Link]:
    links, parent = [], None
    for before, line in pairwise(spoken(log)):
        speaker = log.units[line].speaker
        parent = parent if speaker and speaker == log.units[before].speaker else before
        if parent is not None and line >= context_lines(log):
            links.append(Link(parent, line, None))
    return links

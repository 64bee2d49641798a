"""What a chat's own labels say: every link, only the threads, or only some replies."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from benchmark.data.readers import Form
from benchmark.data.readers.messages import check_unit_count, plain_name
from benchmark.data.readers.options import Labels
from benchmark.data.readers.replies import BLANK, as_key
from benchmark.data.threads import thread_numbers
from benchmark.data.types import Dialogue, Link, Unit

#: In a log's `extra`, unless it has every link.
LABELLED_WITH = "labelled_with"
_THREAD_EXPORTS = {Form.SLACK, Form.GOOGLE_CHAT, Form.ZULIP}
_HAND_MADE = {Form.JSON, Form.TABLE, Form.RSD}
_THREAD_FIELDS = ("thread", "threadid")


def labels_of(log: Dialogue) -> Labels:
    """What its links stand for."""
    return Labels(log.extra.get(LABELLED_WITH, Labels.LINKS))


def with_threads(log: Dialogue, threads: Iterable[Hashable]) -> Dialogue:
    """Each message is linked to the one before in its thread, which need not be its parent."""
    latest, links = dict[Hashable, int](), []
    for line, thread in enumerate(threads):
        if thread in latest:
            links.append(Link(latest[thread], line, None))
        latest[thread] = line
    extra = {**log.extra, LABELLED_WITH: Labels.THREADS.value}
    return replace(log, links=tuple(links), extra=extra)


def as_labelled(logs: list[Dialogue], forms: set[Form], asked: str | None) -> list[Dialogue]:
    """The logs of one input, which had these formats. `asked` overrides the guess."""
    if not asked and any(LABELLED_WITH in log.extra for log in logs):
        return logs
    labels = Labels(asked or _guess(logs, forms))
    if labels == Labels.LINKS and not asked:
        return logs
    if labels != Labels.THREADS:
        return [replace(log, extra={**log.extra, LABELLED_WITH: labels.value}) for log in logs]
    if Form.ZULIP in forms:
        return _zulip_channels(logs)
    if any(log.links for log in logs):
        return [with_threads(log, thread_numbers(len(log.units), log.links)) for log in logs]
    # The reader takes a column thread_id for one of separate dialogues.
    if all(as_key(log.id) == _thread_field(log.units[0]) != "" for log in logs if log.units):
        return [_merged(None, logs)]
    return [
        with_threads(log, (_thread_field(unit) or line for line, unit in enumerate(log.units)))
        for log in logs
    ]


def _guess(logs: Sequence[Dialogue], forms: set[Form]) -> Labels:
    units, links = [x for log in logs for x in log.units], [x for log in logs for x in log.links]
    is_teams_channel = Form.TEAMS in forms and any(unit.extra.get("replyToId") for unit in units)
    if (
        forms & _THREAD_EXPORTS
        or is_teams_channel
        or (not links and any(map(_thread_field, units)))
    ):
        return Labels.THREADS
    # People press "reply" on few messages. Where most have a parent, somebody labelled them all.
    is_whole = forms <= _HAND_MADE and 2 * len(links) >= len(units) - len(logs)
    return Labels.LINKS if is_whole or not all(link.known for link in links) else Labels.REPLIES


def _thread_field(unit: Unit) -> str:
    names = (as_key(unit.extra[key]) for key in unit.extra if plain_name(key) in _THREAD_FIELDS)
    return next((name for name in names if name.lower() not in BLANK), "")


def _zulip_channels(topics: Sequence[Dialogue]) -> list[Dialogue]:
    """Direct messages have no topics, and so no labels."""
    channels: dict[str, list[Dialogue]] = {}
    for topic in topics:
        if isinstance(channel := topic.units[0].extra.get("display_recipient", ""), str):
            channels.setdefault(channel, []).append(topic)
    return [_merged(channel, own) for channel, own in channels.items()]


def _merged(name: str | None, threads: Sequence[Dialogue]) -> Dialogue:
    messages = [(unit, number) for number, one in enumerate(threads) for unit in one.units]
    check_unit_count(len(messages), name or "The chat")
    messages.sort(key=lambda one: (one[0].time or 0, one[0].line or 0, str(one[0].id)))
    log = Dialogue(name, tuple(unit for unit, _ in messages))
    return with_threads(log, (number for _, number in messages))

"""What a log's labels say: every link, only the threads, or only some replies."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from benchmark.data.readers.options import Labels
from benchmark.data.threads import CONTEXT, thread_numbers
from benchmark.data.types import Dialogue, Link

#: The key in a log's `extra` for its kind of labels. A log without it has every link.
LABELLED_WITH = "labelled_with"


def labels_of(log: Dialogue) -> Labels:
    """Return the kind of labels that the log has: links, threads or replies."""
    return Labels(log.extra.get(LABELLED_WITH, Labels.LINKS))


def with_threads(log: Dialogue, threads: Iterable[Hashable]) -> Dialogue:
    """Each message is linked to the one before in its thread, which need not be its parent."""
    latest, links = dict[Hashable, int](), []
    for line, thread in enumerate(threads):
        if thread in latest:
            links.append(Link(latest[thread], line, None))
        latest[thread] = line
    return marked(replace(log, links=tuple(links)), Labels.THREADS)


def marked(log: Dialogue, labels: Labels) -> Dialogue:
    """Return the log, marked with the kind of labels that it has."""
    return replace(log, extra={**log.extra, LABELLED_WITH: labels.value})


def held_out_ends(logs: Sequence[Dialogue]) -> tuple[list[Dialogue], list[Dialogue]]:
    """Cut each log before the last tenth of its links, and return the beginnings and the ends.

    A log with fewer than ten links stays whole among the beginnings.
    """
    beginnings, ends = [], []
    for log in logs:
        if len(log.links) < 10:
            beginnings.append(log)
            continue
        cut = log.links[-(len(log.links) // 10)].dependent
        earlier = tuple(link for link in log.links if link.dependent < cut)
        beginnings.append(replace(log, units=log.units[:cut], links=earlier))
        ends.append(_end(log, cut))
    return beginnings, ends


def _end(log: Dialogue, cut: int) -> Dialogue:
    """Return the end of a log, with the earlier lines as context.

    A log labelled only with threads loses the earlier lines, because only their labels could
    join a thread.
    """
    if labels_of(log) == Labels.THREADS:
        alone = replace(log, units=log.units[cut:], extra={**log.extra, CONTEXT: 0})
        return with_threads(alone, thread_numbers(len(log.units), log.links)[cut:])
    later = tuple(link for link in log.links if link.dependent >= cut)
    return replace(log, links=later, extra={**log.extra, CONTEXT: cut})

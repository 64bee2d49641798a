"""The official format of links: a line `LOG:1002 1003 -` for each, and a start linked to itself."""

import re
from collections.abc import Mapping, Sequence

from benchmark.data.reading import Source
from benchmark.data.types import Dialogue, Link
from benchmark.suggestions import suggestion
from benchmark.tasks.threads.metrics import with_starts

LINE = re.compile(r"(?:(?P<log>.*):)?\s*(\d{1,9})\s+(\d{1,9})(?:\s+-)?")


def log_name(path: str) -> str:
    """Return a log's name: its path without folders and suffixes."""
    return re.split(r"[/\\]", path.strip())[-1].partition(".")[0]


def read_links(source: Source, sizes: Mapping[str, float]) -> dict[str, list[Link]]:
    """Return each log's links, self-links included. A file for a single log need not name it.

    `sizes` has the number of lines of each log.
    """
    names = list(sizes)
    links: dict[str, list[Link]] = {name: [] for name in names}
    for number, line in enumerate(map(str.strip, source.text.splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if not (parts := LINE.fullmatch(line)) or (parts["log"] is None and len(names) > 1):
            raise source.error(number, f"cannot read {line[:60]!r}. Write LOG:1002 1003 -")
        given = names[0] if parts["log"] is None else parts["log"].strip()
        if (name := given if given in links else log_name(given)) not in links:
            raise source.error(
                number,
                f"the gold data has no log {name!r}.{suggestion(name, names)} Check the corpus, "
                "the split, and the --profile if it has caps.",
            )
        head, dependent = sorted((int(parts[2]), int(parts[3])))
        if dependent >= sizes[name]:
            fault = f"{name} has no line {dependent}. Count its {sizes[name]} lines from 0."
            raise source.error(number, fault)
        links[name].append(Link(head, dependent, None))
    return links


def names_of(logs: Sequence[Dialogue]) -> list[str]:
    """Return the logs' ids if those tell them apart, and otherwise their positions."""
    ids = [str(log.id) for log in logs if log.id is not None]
    return ids if len(set(ids)) == len(logs) else list(map(str, range(len(logs))))


def format_links(logs: Sequence[Dialogue], answers: Sequence[Sequence[Link]]) -> str:
    """Return the links in the format that the official scripts read."""
    lines = []
    for name, log, links in zip(names_of(logs), logs, answers, strict=True):
        ends = sorted(with_starts(log, links))
        lines += [f"{name}:{head} {dependent} -\n" for dependent, head in ends]
    return "".join(lines)

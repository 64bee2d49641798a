"""The IRC corpora. A split is a file of links, and a file for each log."""

import csv
import math
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from benchmark.data.corpora.download import fetch_file
from benchmark.data.corpora.manifest import Corpus
from benchmark.data.reading import read_source
from benchmark.data.threads import CONTEXT
from benchmark.data.types import Dialogue, Unit
from benchmark.tasks.threads.logs import NOTICE, normal_links
from benchmark.tasks.threads.official import log_name, read_links

_FOLDER = Path(__file__).parent
#: A message, an action, or a notice to the channel. Any other line is the server's.
_LINE = re.compile(r"\[(\d\d):(\d\d)\] (?:<(.*?)>| \* (\S+)|-(\S+?):#\S+-) ?(.*)", re.DOTALL)
_HALF_DAY = 12 * 3600


@cache
def read_corpora() -> list[Corpus]:
    """With the digests of `files.tsv`."""
    manifest = tomllib.loads((_FOLDER / "corpora.toml").read_text(encoding="utf-8"))
    with (_FOLDER / "files.tsv").open(encoding="utf-8", newline="") as table:
        rows = csv.DictReader(table, delimiter="\t")
        files = {row["path"]: {"file": manifest["release"] | row} for row in rows}

    def source(split: dict[str, str]) -> dict[str, Any]:
        if "bundled" in split:
            return {"bundled": _FOLDER / split["bundled"]}
        logs = (path for path in files if path.startswith(split["logs"]) and ".raw." in path)
        return files[split["links"]] | {"layers": {log_name(path): files[path] for path in logs}}

    entries = manifest["corpora"]
    for entry in entries.values():
        entry["splits"] = {name: source(split) for name, split in entry["splits"].items()}
    return [Corpus(name=name, domain=name, tasks=("threads",), **entries[name]) for name in entries]


def load_logs(corpus: Corpus, split: str) -> list[Dialogue]:
    """The lines before the first that has a link are context."""
    source, logs = corpus.source(split), []
    assert source.file is not None
    sizes = dict.fromkeys(source.layers, math.inf)
    links = read_links(read_source(fetch_file(source.file, corpus)), sizes)
    for name, layer in source.layers.items():
        assert layer.file is not None
        units = _units(fetch_file(layer.file, corpus).read_bytes().decode("utf-8"))
        context = min(link.dependent for link in links[name])
        logs.append(Dialogue(name, units, tuple(normal_links(links[name])), {CONTEXT: context}))
    return logs


def _units(text: str) -> tuple[Unit, ...]:
    units, now = list[Unit](), None
    # Not `splitlines`: some messages hold other characters that it breaks at.
    for line in text.removesuffix("\n").split("\n"):
        if not (parts := _LINE.match(line)):
            units.append(Unit(line.removeprefix("=== "), extra={NOTICE: True}, time=now))
            continue
        # The clock has no date, and in some logs only twelve hours. It may step back a minute.
        clock = 3600 * int(parts[1]) + 60 * int(parts[2])
        step = 0 if now is None else (clock - now + 300) % _HALF_DAY - 300
        now = clock if now is None else now + max(step, 0)
        units.append(Unit(parts[6].strip(), parts[3] or parts[4] or parts[5] or "", time=now))
    return tuple(units)

"""The registered corpora, and which files make up each log."""

import csv
import math
import tomllib
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from benchmark.data.corpora.download import fetch_file
from benchmark.data.corpora.manifest import Corpus
from benchmark.data.reading import read_source
from benchmark.data.threads import CONTEXT
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.tasks.threads import log_files
from benchmark.tasks.threads.labels import with_threads
from benchmark.tasks.threads.logs import ANNOTATORS, normal_links
from benchmark.tasks.threads.official import log_name, read_links

_FOLDER = Path(__file__).parent


@cache
def read_corpora() -> list[Corpus]:
    """Return the corpora of `corpora.toml`, with the digests of `files.tsv`."""
    manifest = tomllib.loads((_FOLDER / "corpora.toml").read_text(encoding="utf-8"))
    with (_FOLDER / "files.tsv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))

    def source(split: dict[str, Any], release: dict[str, str]) -> dict[str, Any]:
        if "bundled" in split:
            return {"bundled": _FOLDER / split["bundled"]}
        files = {row["path"]: {"file": release | row} for row in rows}
        logs = [path for path in files if path.startswith(tuple(split["logs"]))]
        layers = {PurePosixPath(path).name: files[path] for path in logs}
        return files[split.get("links", logs[0])] | {"layers": layers}

    entries = manifest["corpora"]
    for entry in entries.values():
        release = manifest["releases"].get(entry.pop("release", None))
        entry["splits"] = {name: source(split, release) for name, split in entry["splits"].items()}
    return [Corpus(name=name, domain=name, tasks=("threads",), **entries[name]) for name in entries]


def load_logs(corpus: Corpus, split: str) -> list[Dialogue]:
    """Return the logs of a split whose files are pinned."""
    source = corpus.source(split)
    files = {
        name: fetch_file(layer.file, corpus) for name, layer in source.layers.items() if layer.file
    }
    if corpus.name == "gitter":
        rooms = ((log_name(name), log_files.gitter_room(path)) for name, path in files.items())
        return [with_threads(Dialogue(name, units), threads) for name, (units, threads) in rooms]
    if corpus.name == "irc-channels":
        names = [name.removesuffix(".ascii.txt") for name in files if ".ascii." in name]
        return [
            _log(
                name,
                log_files.dated_log(files[f"{name}.ascii.txt"]),
                _links(files[f"{name}.annotation.txt"]),
            )
            for name in names
        ]
    assert source.file is not None
    logs = {log_name(name): path for name, path in files.items() if ".raw." in name}
    links = read_links(read_source(fetch_file(source.file, corpus)), dict.fromkeys(logs, math.inf))
    return [
        _log(
            name,
            log_files.irc_log(path),
            links[name],
            *(
                _links(files[file_name])
                for file_name in files
                if file_name.startswith(f"{name}.annotation.")
            ),
        )
        for name, path in logs.items()
    ]


def _links(path: Path) -> list[Link]:
    return read_links(read_source(path), {"": math.inf})[""]


def _log(name: str, units: list[Unit], links: list[Link], *annotators: list[Link]) -> Dialogue:
    """Build a log. The lines before the first one with a link are context."""
    extra: dict[str, Any] = {CONTEXT: min(link.dependent for link in links)}
    if annotators:
        extra[ANNOTATORS] = [
            [[link.head, link.dependent] for link in annotation] for annotation in annotators
        ]
    return Dialogue(name, tuple(units), tuple(normal_links(links)), extra)

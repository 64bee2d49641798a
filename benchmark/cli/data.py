"""`data`: list, fetch and count the corpora."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer
from tabulate import tabulate

from benchmark.data.download import cache_folder, fetch_corpus, is_cached
from benchmark.data.manifest import Corpus, get_corpus, registered_corpora
from benchmark.tasks import DEFAULT_TASK, get_task

app = typer.Typer(help="List, fetch and count the corpora.", no_args_is_help=True)
log = logging.getLogger(__name__)


@app.command("list")
def list_corpora() -> None:
    """Show every corpus, its licence, and whether it is on this machine."""
    rows = [
        [corpus.name, _whereabouts(corpus), corpus.licence, corpus.citation, corpus.description]
        for corpus in registered_corpora().values()
    ]
    headers = ["corpus", "here", "licence", "cite", "description"]
    print(tabulate(rows, headers, maxcolwidths=[None, None, None, None, 44]))
    print(f"\nCache: {cache_folder()}")


@app.command()
def fetch(
    corpora: Annotated[list[str], typer.Argument(metavar="CORPUS...")],
    to: Annotated[
        Path | None, typer.Option(metavar="MIRROR", help="Also copy into a portable mirror.")
    ] = None,
) -> None:
    """Download corpora into the cache, check their digests, and print their paths."""
    for corpus in [get_corpus(name) for name in corpora]:
        if not corpus.files:
            log.info("%s is bundled; there is nothing to fetch.", corpus.name)
        for path in fetch_corpus(corpus, to):
            print(path)
    if to is not None and to.is_dir():
        log.info("To use it offline, set DISCOURSE_BENCH_MIRROR to %s.", to.resolve())


@app.command()
def stats(
    corpus: str,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Count the dialogues, units and links of each split."""
    task, entry = get_task(DEFAULT_TASK), get_corpus(corpus)
    counts = {split: task.statistics(task.load(entry, split)) for split in entry.splits}
    if as_json:
        print(json.dumps(counts, indent=1))
    else:
        rows = [
            [name.replace("_", " "), *(sizes[name] for sizes in counts.values())]
            for name in next(iter(counts.values()))
        ]
        print(tabulate(rows, [corpus, *counts], intfmt=","))


def _whereabouts(corpus: Corpus) -> str:
    cached = [is_cached(file) for file in corpus.files]
    if not cached:
        return "bundled"
    return "cached" if all(cached) else "in part" if any(cached) else "no"

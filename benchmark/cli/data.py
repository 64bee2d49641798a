"""`data`: list, fetch, count, export and audit the corpora, and compare annotations."""

import json
import logging
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from tabulate import tabulate

from benchmark.api import agree as agreement
from benchmark.api import data as api
from benchmark.cli import options
from benchmark.cli.options import option, parse_fields
from benchmark.cli.output import check_out, write_result
from benchmark.data.corpora.download import cache_folder, fetch_corpus, is_cached
from benchmark.data.corpora.manifest import Corpus
from benchmark.data.readers import ReadOptions
from benchmark.errors import without_controls
from benchmark.output.serialise import dicts_as_csv
from benchmark.output.text import printable
from benchmark.profiles import load_profile
from benchmark.tasks import registered_corpora, registered_tasks
from benchmark.tasks.catalogue import get_corpus
from benchmark.tasks.registry import unless_default

app = typer.Typer(help="Fetch, count, export, audit or compare corpora.", no_args_is_help=True)
log = logging.getLogger(__name__)


@app.command("list")
def list_corpora() -> None:
    """Show every corpus, its licence, and whether it is on this machine."""
    rows = [
        [corpus.name, _whereabouts(corpus), _terms(corpus), corpus.citation, corpus.description]
        for corpus in registered_corpora().values()
    ]
    headers = ["corpus", "here", "licence", "cite", "description"]
    print(tabulate(rows, headers, maxcolwidths=[None, None, 24, 28, 44]))
    advice = dict.fromkeys(task.licence_advice for task in registered_tasks().values())
    print("", *filter(None, advice), f"Cache: {cache_folder()}", sep="\n")


@app.command()
def fetch(
    corpora: Annotated[list[str], typer.Argument(metavar="CORPUS...")],
    to: Annotated[Path | None, option("MIRROR", "Also copy into a portable mirror.")] = None,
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
    as_json: options.AsJson = False,
    task: Annotated[str | None, option("T", "Count only this task's files.")] = None,
) -> None:
    """Count each split: dialogues, units and links, or documents, tokens and labels."""
    counts = api.count_splits(corpus, task)
    if as_json:
        print(json.dumps(counts, indent=1))
    else:
        rows = [
            [name.replace("_", " "), *(sizes[name] for sizes in counts.values())]
            for name in next(iter(counts.values()))
        ]
        print(without_controls(tabulate(rows, [corpus, *counts], intfmt=",")))


@app.command()
def export(
    corpus: str,
    to: Annotated[Path, option("DIR", "Gets train, dev and test files.")],
    profile: Annotated[str | None, option("P", "Cap the splits as this profile does.")] = None,
    task: options.CorpusTask = None,
    folds: Annotated[int | None, option("K", "Write K folds, each in a folder.")] = None,
) -> None:
    """Write our splits for a system that runs elsewhere, the test set without its answers."""
    loaded = api.load_corpus(corpus, task, profile)
    entry = loaded.about
    fold_count = load_profile(profile).folds if profile and folds is None else folds
    for path in api.export_corpus(loaded, to, fold_count):
        print(path)
    if entry.folder is None:
        log.info("%s is licensed %s. Please cite %s.", entry.name, entry.licence, entry.citation)
    words = ["--test", corpus, *(["--profile", profile] if profile else [])]
    words += unless_default(loaded.task.name, "--task")
    words += ["--folds", str(folds)] if folds else []
    if fold_count:
        log.info(
            "For each fold K, train in fold-K, fill in the %s of its test file, and run: "
            "discourse-bench submit FILE --name NAME %s --seed K",
            loaded.task.answer_place,
            shlex.join(words),
        )
    elif "test" in entry.splits:
        log.info(
            "Fill in the %s of the test file, then run: discourse-bench submit FILE --name NAME %s",
            loaded.task.answer_place,
            shlex.join(words),
        )


@app.command()
def audit(corpus: str, as_json: options.AsJson = False, task: options.CorpusTask = None) -> None:
    """Find repeats within and across splits, and flawed links, in the files as published."""
    findings = api.audit(corpus, task)
    if as_json:
        entries = [asdict(finding) | {"count": len(finding.cases)} for finding in findings]
        print(json.dumps(entries, indent=1))
        return
    splits = list(dict.fromkeys(finding.split for finding in findings))
    counts: dict[str, dict[str, int]] = {}
    for finding in findings:
        counts.setdefault(finding.kind, {})[finding.split] = len(finding.cases)
    rows = [[kind, *map(found.get, splits)] for kind, found in counts.items()]
    print(without_controls(tabulate(rows, [corpus, *splits], intfmt=",")))
    # The first kind lists every example.
    flaws = [finding for finding in findings if finding.cases and finding.kind != findings[0].kind]
    if flaws:
        print("\nThe first cases, by their position in the split's file (--json lists all):")
    for finding in flaws:
        print(f"  {finding.split}, {finding.kind}: {printable('; '.join(finding.cases[:3]))}")


@app.command()
def agree(
    files: Annotated[list[Path], typer.Argument(metavar="A B [C...]", help="One per annotator.")],
    as_json: options.AsJson = False,
    disagreements: Annotated[
        Path | None, option("FILE", "Write each unit whose links differ, as CSV.")
    ] = None,
    input_format: options.InputFormat = None,
    input_encoding: options.InputEncoding = None,
    columns: options.Columns = None,
    heads_from: options.HeadsFrom = 0,
    fields: options.Fields = None,
) -> None:
    """Measure how far annotations of the same dialogues agree."""
    check_out(disagreements, files)
    reading = ReadOptions(input_format, input_encoding, columns, heads_from, parse_fields(fields))
    found = agreement.agree(*files, reading=reading)
    print(json.dumps(found, indent=1) if as_json else found)
    if disagreements:
        write_result(dicts_as_csv(found.disagreements, "\r\n"), disagreements)


def _terms(corpus: Corpus) -> str:
    return corpus.licence.partition(", at ")[0]


def _whereabouts(corpus: Corpus) -> str:
    cached = [is_cached(file) for file in corpus.files]
    if not cached:
        return "bundled"
    return "cached" if all(cached) else "in part" if any(cached) else "no"

"""The works behind a table: their keys for LaTeX, and their BibTeX entries."""

import re
from collections.abc import Iterable, Iterator

from benchmark.output.text import printable
from benchmark.report.table import Table
from benchmark.results.rows import Row
from benchmark.tasks import JOIN, is_sample, registered_corpora, registered_tasks


def sources(rows: Iterable[Row]) -> Iterator[tuple[str, str]]:
    """The rows' systems, scoring and corpora, as author and year, with what each is cited for."""
    for row in rows:
        record = row.first
        yield record.card.paper, record.parser
        yield row.task.references.scoring, "the scoring"
        earlier = [corpus.name for corpus in record.init.corpora] if record.init else []
        for name in (*earlier, *record.train.split(JOIN), record.test):
            if name in registered_corpora() and not is_sample(name):
                yield registered_corpora()[name].citation, name


def cited_keys(table: Table) -> list[str]:
    """The BibTeX keys of the table's sources that have an entry."""
    entries = _entries()
    known = (entries[citation] for citation, _ in table.sources if citation in entries)
    return list(dict.fromkeys(re.split("[{,]", entry)[1] for entry in known))


def render_bibtex(tables: Iterable[Table]) -> str:
    """The entries that these tables cite in LaTeX, each under a comment on what it is for."""
    entries = _entries()
    uses: dict[str, set[str]] = {}
    for citation, use in (source for table in tables for source in table.sources):
        if citation and not citation.startswith("ours"):
            uses.setdefault(citation, set()).add(use)
    parts = []
    for citation in sorted(uses, key=lambda work: (work not in entries, work.casefold())):
        remark = f"{', '.join(sorted(uses[citation]))}: {citation}"
        entry = f"\n{entries[citation]}" if citation in entries else ". Add its entry yourself."
        # BibTeX has no comments, and takes any @ for the start of an entry.
        parts.append(f"% {printable(remark).replace('@', ' at ')}{entry}")
    return "\n\n".join(parts or ["% These results have no corpus or system to cite."]) + "\n"


def _entries() -> dict[str, str]:
    tasks = registered_tasks().values()
    return {name: entry for task in tasks for name, entry in task.references.bibliography.items()}

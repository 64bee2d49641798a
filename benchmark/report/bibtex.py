"""BibTeX for the corpora and the systems behind some results."""

from collections.abc import Iterator, Sequence

from benchmark.output.text import printable
from benchmark.report.published_figures import literature
from benchmark.report.summary import View, summaries
from benchmark.results.record import Record
from benchmark.results.rows import ranked_groups
from benchmark.tasks import JOIN, get_task, is_sample, registered_corpora, registered_tasks


def render_bibtex(records: Sequence[Record], view: View = View()) -> str:  # noqa: B008
    """Each entry under a comment that says what it is for."""
    entries = {
        citation: entry
        for task in registered_tasks().values()
        for citation, entry in task.references.bibliography.items()
    }
    uses: dict[str, set[str]] = {}
    own = (pair for record in records for pair in _citations(record))
    for citation, use in (*own, *_published(records, view)):
        if citation and not citation.startswith("ours"):
            uses.setdefault(citation, set()).add(use)
    parts = []
    for citation in sorted(uses, key=lambda one: (one not in entries, one.casefold())):
        remark = f"{', '.join(sorted(uses[citation]))}: {citation}"
        entry = f"\n{entries[citation]}" if citation in entries else ". Add its entry yourself."
        # BibTeX knows no comments, and takes any @ for the start of an entry.
        parts.append(f"% {printable(remark).replace('@', ' at ')}{entry}")
    return "\n\n".join(parts or ["% These results have no corpus or system to cite."]) + "\n"


def _published(records: Sequence[Record], view: View) -> Iterator[tuple[str, str]]:
    """The systems whose published figures the summaries show."""
    for summary in summaries(ranked_groups(records), view):
        references = summary.task.references
        for parser, system in references.systems.items() if summary.has_paper_figures else ():
            yield references.citation(system), parser
        yield from (
            (references.citation(name), "its published score") for name in literature(summary)
        )


def _citations(record: Record) -> Iterator[tuple[str, str]]:
    """Each as its author and year, with what it is cited for."""
    yield record.card.paper, record.parser
    yield get_task(record.task).references.scoring, "the scoring"
    earlier = [corpus.name for corpus in record.init.corpora] if record.init else []
    for name in (*earlier, *record.train.split(JOIN), record.test):
        if name in registered_corpora() and not is_sample(name):
            yield registered_corpora()[name].citation, name

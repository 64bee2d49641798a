"""Reference scores: what other people have published for a task, and the notes that go with it."""

import csv
import re
import tomllib
from pathlib import Path
from typing import Self

from pydantic import BaseModel


class Figure(BaseModel):
    """What one system has published for one pair of corpora."""

    system: str
    source: str
    scorer: str | None
    #: The scores, by the metrics' names in `reference_scores.tsv`.
    scores: dict[str, float]


class References(BaseModel):
    """A family's `reference_notes.toml`, and one task's lines of its `reference_scores.tsv`."""

    #: Each score has a task, system, train, test, metric, value and source.
    scores: list[dict[str, str]] = []
    title: str = "Published results"
    #: Markdown on how the set-up of the published results differs from ours.
    set_up: str = ""
    #: Why a system's scores are not comparable, or are in doubt. Each note begins with its mark.
    footnotes: dict[str, str] = {}
    #: Each system's scoring convention, where it is known. It is empty if all systems follow ours.
    scorers: dict[str, str] = {}
    #: The paper and table that a profile reproduces, the profile, and the paper's proposed parser.
    paper: str = ""
    profile: str = ""
    proposed: str = ""
    #: The system of that table that each of our parsers re-implements, in the table's order.
    systems: dict[str, str] = {}
    #: What the task's baseline does, as the subject of a sentence.
    baseline: str = ""
    #: Whose way of scoring the task follows, as author and year.
    scoring: str = ""
    #: From `references.bib`: each entry, by the author and year in the comment above it.
    bibliography: dict[str, str] = {}

    @classmethod
    def read(cls, folder: Path, task: str) -> Self:
        """Read a task's reference files from a folder. Any of the files may be missing."""
        names = ("reference_scores.tsv", "reference_notes.toml", "references.bib")
        scores, notes, entries = (
            path.read_text("utf-8-sig") if path.is_file() else ""
            for path in map(folder.joinpath, names)
        )
        lines = csv.DictReader(scores.splitlines(), delimiter="\t")
        return cls(
            scores=[line for line in lines if line["task"] == task],
            bibliography=dict(re.findall(r"^% ([^\n]+)\n(@.+?^\})", entries, re.M | re.S)),
            **tomllib.loads(notes),
        )

    @property
    def corpora(self) -> list[str]:
        """The test corpora that have a score."""
        return sorted({row["test"] for row in self.scores})

    @property
    def authors(self) -> str:
        """The `paper` without the place of its table."""
        return self.paper.partition(", Table")[0]

    def is_scorer_unknown(self, system: str) -> bool:
        """Whether the system's scorer is unknown. It never is if all systems follow ours."""
        return bool(self.scorers) and system not in self.scorers

    def citation(self, text: str) -> str:
        """Return the bibliography's author and year that occur in the text, or an empty string."""
        return next((name for name in self.bibliography if name in text), "")

    def bibtex_key(self, text: str) -> str:
        """Return the BibTeX key of the work that the text cites, or an empty string."""
        found = re.match(r"@\w+\{([\w:-]+),", self.bibliography.get(self.citation(text), ""))
        return found[1] if found else ""

    def figures(self, train: str, test: str) -> dict[str, Figure]:
        """Return each system's published scores for this pair of corpora."""
        found: dict[str, Figure] = {}
        for row in self.scores:
            if (row["train"], row["test"]) == (train, test):
                name, source = row["system"], row["source"]
                blank = Figure(system=name, source=source, scorer=self.scorers.get(name), scores={})
                found.setdefault(name, blank).scores[row["metric"]] = float(row["value"])
        return found

    def paper_figure(self, parser: str, train: str, test: str) -> Figure | None:
        """What the paper's table gives for the system that the parser re-implements, if any."""
        return self.figures(train, test).get(self.systems.get(parser, ""))

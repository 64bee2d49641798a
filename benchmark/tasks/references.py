"""Reference scores: what other people have published for a task, and the notes that go with it."""

import csv
import re
import tomllib
from pathlib import Path
from typing import Self

from pydantic import BaseModel


class References(BaseModel):
    """A family's `reference_notes.toml`, and one task's lines of its `reference_scores.tsv`."""

    #: Each has a task, system, train, test, metric, value and source.
    scores: list[dict[str, str]] = []
    title: str = "Published results"
    #: Markdown on how their set-up differs from ours.
    set_up: str = ""
    #: By system: why its scores are not like for like, or in doubt. Each begins with its mark.
    footnotes: dict[str, str] = {}
    #: The table that one profile repeats: where it is, and the parser that its paper proposes.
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
        """Any of the files may be missing."""
        names = ("reference_scores.tsv", "reference_notes.toml", "references.bib")
        scores, notes, entries = (
            path.read_text("utf-8-sig") if path.is_file() else ""
            for path in map(folder.joinpath, names)
        )
        lines = csv.DictReader(scores.splitlines(), delimiter="\t")
        return cls(
            scores=[one for one in lines if one["task"] == task],
            bibliography=dict(re.findall(r"^% ([^\n]+)\n(@.+?^\})", entries, re.M | re.S)),
            **tomllib.loads(notes),
        )

    @property
    def corpora(self) -> list[str]:
        """The test corpora that have a score."""
        return sorted({one["test"] for one in self.scores})

    def paper_scores(self, parser: str, train: str, test: str) -> dict[str, float]:
        """What the paper's table gives for the system that the parser re-implements, if any."""
        wanted = (self.systems.get(parser), train, test)
        own = (one for one in self.scores if (one["system"], one["train"], one["test"]) == wanted)
        return {one["metric"]: float(one["value"]) for one in own}

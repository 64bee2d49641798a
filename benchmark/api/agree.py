"""`agree`: how far several annotations of the same dialogues agree."""

import logging
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import InstanceOf

from benchmark.api.arguments import Name, library_call
from benchmark.data.matching import shared_dialogues
from benchmark.data.readers import ReadOptions, read_dialogues
from benchmark.data.types import Dialogue
from benchmark.errors import BenchmarkError
from benchmark.report.agreement import describe_agreement
from benchmark.scoring.agreement import MEASURES, agreement, disagreements

log = logging.getLogger(__name__)


class Agreement(dict[str, Any]):
    """What `data agree --json` prints. Printed, it is a short report.

    Attributes:
        disagreements: A dict for each unit to which two files give different links.
    """

    disagreements: list[dict[str, Any]]

    def __repr__(self) -> str:
        return describe_agreement(self)


@library_call
def agree(*files: Name, reading: InstanceOf[ReadOptions] | None = None) -> Agreement:
    """Compare two or more annotations of the same dialogues, pair by pair.

    Args:
        files: A file for each annotator, in any format with links.
        reading: How to read them, as `ReadOptions(heads_from=1)`.

    Returns:
        A dict with "link_f1", "labelled_f1", "parent_kappa" and "relation_kappa", as means over
        the "pairs". Each pair has its own, with their "intervals", its "confusions", the number of
        shared "dialogues", and how many of each file's were "left_out".

    Example:
        >>> benchmark.agree("first.xlsx", "second.xlsx")["relation_kappa"]
    """
    if len(files) < 2:
        raise BenchmarkError("Agreement needs two annotations or more. Name a file for each.")
    annotations = [(str(file), _read(Path(file).expanduser(), reading)) for file in files]
    pairs, differences = [], []
    for (a, first), (b, second) in combinations(annotations, 2):
        if not (shared := shared_dialogues(first, second)):
            raise BenchmarkError(
                f"{a} and {b} share no dialogue, by its text or its id. Give annotations of the "
                "same messages, divided into the same dialogues."
            )
        both = [(first[position], other) for position, other in shared.items()]
        if blank := sum(bool(ours.links) != bool(theirs.links) for ours, theirs in both):
            log.warning("%s and %s: only one has any link in %d of the dialogues.", a, b, blank)
        left_out = [len(first) - len(shared), len(second) - len(shared)]
        sizes = {"dialogues": len(shared), "left_out": left_out}
        pairs.append({"a": a, "b": b, **sizes, **agreement(both)})
        for position, other in shared.items():
            name = position if first[position].id is None else first[position].id
            about = {"a": a, "b": b, "dialogue": name}
            differences += [about | entry for entry in disagreements(first[position], other)]
    found = Agreement({measure: _mean([pair[measure] for pair in pairs]) for measure in MEASURES})
    found["pairs"], found.disagreements = pairs, differences
    return found


def _read(path: Path, reading: ReadOptions | None) -> list[Dialogue]:
    """Read an annotation. Drop links from a unit to itself, with which some people mark a root."""
    dialogues = [
        replace(
            dialogue, links=tuple(link for link in dialogue.links if link.head != link.dependent)
        )
        for dialogue in read_dialogues(path, reading)
    ]
    if not any(dialogue.links for dialogue in dialogues):
        raise BenchmarkError(
            f'{path} has no links. Add "relations", or in a table the columns head and relation.'
        )
    return dialogues


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None

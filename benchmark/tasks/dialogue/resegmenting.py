"""Recuts labelled dialogues: it splits messages into clauses, or merges clauses into turns."""

import math
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import pairwise

from benchmark.data.types import Dialogue, Link, Unit
from benchmark.tasks.dialogue.clauses import is_question, relation_between, split_clauses

#: The share of a corpus's training dialogues that gets a recut copy, by the corpus's units.
SHARES = {"messages": 0.5, "clauses": 1.0}


def recut_copies(
    dialogues: Sequence[Dialogue], units: str, relations: Container[str]
) -> list[Dialogue]:
    """Return recut copies of the first dialogues, as many as `SHARES` gives for these units.

    A dialogue whose units would not change gets no copy.
    """
    copies = []
    for dialogue in dialogues[: math.ceil(SHARES[units] * len(dialogues))]:
        copy = merge_turns(dialogue) if units == "clauses" else split_messages(dialogue, relations)
        if len(copy.units) != len(dialogue.units):
            copies.append(copy)
    return copies


def split_messages(dialogue: Dialogue, relations: Container[str]) -> Dialogue:
    """Make each clause a unit, linked to the clause before by one of `relations` or by none.

    A link into a message enters its first clause. A link out of it leaves its last question, or
    else its last clause.
    """
    units: list[Unit] = []
    links: list[Link] = []
    entries, exits = [], []
    for message in dialogue.units:
        clauses, first = split_clauses(message.text), len(units)
        units += [replace(message, text=clause) for clause in clauses]
        for place, (earlier, later) in enumerate(pairwise(clauses), first):
            relation = relation_between(earlier, later)
            links.append(Link(place, place + 1, relation if relation in relations else None))
        questions = [place for place, clause in enumerate(clauses, first) if is_question(clause)]
        entries.append(first)
        exits.append(questions[-1] if questions else len(units) - 1)
    links += [
        replace(link, head=exits[link.head], dependent=entries[link.dependent])
        for link in dialogue.links
    ]
    return replace(dialogue, units=tuple(units), links=_in_order(links))


def merge_turns(dialogue: Dialogue) -> Dialogue:
    """Each turn becomes one unit, with the id and the time of its first clause.

    Links inside a turn vanish. Of several links between two turns, the shortest stays.
    """
    turns: list[list[Unit]] = []
    turn_of = []
    for clause in dialogue.units:
        if not (turns and clause.speaker and clause.speaker == turns[-1][0].speaker):
            turns.append([])
        turns[-1].append(clause)
        turn_of.append(len(turns) - 1)
    links: dict[tuple[int, int], Link] = {}
    for link in sorted(
        dialogue.links, key=lambda link: (not link.known, abs(link.dependent - link.head))
    ):
        head, dependent = turn_of[link.head], turn_of[link.dependent]
        if head != dependent:
            links.setdefault((head, dependent), replace(link, head=head, dependent=dependent))
    units = [replace(turn[0], text=" ".join(clause.text for clause in turn)) for turn in turns]
    return replace(dialogue, units=tuple(units), links=_in_order(list(links.values())))


def _in_order(links: list[Link]) -> tuple[Link, ...]:
    return tuple(sorted(links, key=lambda link: (link.dependent, link.head)))

"""What the model is told and asked."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from benchmark import Link, Unit

#: What the dependent does to its head.
_MEANINGS = {
    "Acknowledgement": "shows that it was understood or accepted",
    "Alternation": "offers an alternative to it",
    "Background": "gives the setting for it",
    "Clarification_question": "asks what it means",
    "Comment": "gives an opinion on it",
    "Conditional": "is the other half of its if-then",
    "Confirmation_question": "asks whether it was done right",
    "Continuation": "adds another point on the same topic",
    "Contrast": "says something opposed to it",
    "Correction": "corrects it",
    "Elaboration": "gives more detail on it",
    "Explanation": "gives its cause or reason",
    "Narration": "tells what happens next",
    "Parallel": "says the like of something else",
    "Q-Elab": "asks a follow-up question to it",
    "Question-answer_pair": "answers it",
    "Result": "is its consequence",
    "Sequence": "is the next action after it",
}


@dataclass(frozen=True)
class Question:
    """The units that a prompt shows, and the last of them, whose links it asks for."""

    shown: range
    new: range

    def allows(self, link: Link) -> bool:
        """Whether the link is one of those asked for."""
        is_inside = link.dependent in self.new and link.head in self.shown
        return is_inside and link.head != link.dependent

    def text(self, units: Sequence[Unit], links: Sequence[Link], characters: int) -> str:
        """The question as a prompt. Units keep the numbers that they have in the dialogue."""

        def lines(indices: Iterable[int]) -> str:
            return "\n".join(
                " ".join(f"{i} <{units[i].speaker}> {units[i].text[:characters]}".split())
                for i in indices
            )

        if self.new == self.shown:
            return f"Units:\n{lines(self.shown)}\n\nGive the links."
        earlier = range(self.shown.start, self.new.start)
        known = (link for link in links if link.dependent in earlier and link.head in earlier)
        return (
            f"Earlier units:\n{lines(earlier)}\n\nTheir links:\n{format_links(known)}\n\n"
            f"New units:\n{lines(self.new)}\n\nGive only the links whose dependent is a new unit."
        )


def instructions(relations: Sequence[str]) -> str:
    """The task, the labels of the training corpus, and the form of an answer."""
    listing = (f"- {name}: {_MEANINGS.get(name, '')}".removesuffix(": ") for name in relations)
    shape = '{"links": [{"head": NUMBER, "dependent": NUMBER, "relation": NAME}, ...]}'
    return "\n".join(
        [
            "You analyse the structure of a chat. Each line is a unit: its number, its <speaker> "
            "and its text. Link each unit (the dependent) to the unit that it responds to or "
            "builds on (its head). Most units have one head, and it comes earlier. A unit that "
            "opens a new topic has none.",
            "",
            "Name each link by what the dependent does to its head:",
            *listing,
            "",
            f"Reply with JSON and nothing else: {shape}",
        ]
    )


def format_links(links: Iterable[Link]) -> str:
    """The links as JSON, in the form in which the model is to write them."""
    ordered = sorted(links, key=lambda link: (link.dependent, link.head))
    entries = [
        {"head": link.head, "dependent": link.dependent, "relation": link.relation}
        for link in ordered
    ]
    return json.dumps({"links": entries}, ensure_ascii=False)

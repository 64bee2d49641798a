"""The replies that an input states, joined with a model's links."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from benchmark.data.threads import by_dependent
from benchmark.data.types import Dialogue, Link
from benchmark.tasks.predictions import Imported


def with_stated_replies(predicted: Iterable[Link], stated: Iterable[Link]) -> list[Link]:
    """A stated reply replaces the model's parents of its unit.

    It takes the relation that the model gave that link, or else that of the unit's best link.
    """
    parents = by_dependent(predicted)
    for dependent, replies in by_dependent(stated).items():
        ranked = sorted(
            parents.get(dependent, ()), key=lambda link: (-(link.confidence or 0), -link.head)
        )
        parents[dependent] = []
        for head in dict.fromkeys(reply.head for reply in replies):
            best = [link for link in ranked if link.head == head] or ranked
            relation = best[0].relation if best else None
            parents[dependent].append(Link(head, dependent, relation, 1.0, known=True))
    return [link for dependent in sorted(parents) for link in parents[dependent]]


def stated_replies(dialogue: Dialogue) -> list[Link]:
    """Return the links that the dialogue's input states, except self-links."""
    return [link for link in dialogue.links if link.known and link.head != link.dependent]


def between_units(replies: Sequence[Link], segmented: Dialogue) -> list[Link]:
    """Link the last unit of each parent message to the first unit of its reply."""
    messages = [unit.extra["message_index"] for unit in segmented.units]
    last = {message: place for place, message in enumerate(messages)}
    return [
        replace(link, head=last[link.head], dependent=last.get(link.dependent - 1, -1) + 1)
        for link in replies
    ]


def without_copied_links(imported: Imported[list[Link]]) -> Imported[list[Link]]:
    """Before scoring, remove the links that the input stated, because no model found them."""
    answers = [[link for link in links if not link.known] for links in imported.answers]
    copied = sum(map(len, imported.answers)) - sum(map(len, answers))
    return Imported(answers, imported.omissions | ({"copied_links": copied} if copied else {}))

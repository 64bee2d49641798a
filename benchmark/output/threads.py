"""Dialogues as indented threads, for the terminal."""

from collections.abc import Iterator, Sequence

from benchmark.data.threads import thread_numbers
from benchmark.data.types import Dialogue, Link
from benchmark.output.labels import dialogue_title, link_label, unit_label

#: Indenting stops at this depth, or a long exchange would run off the screen.
MAX_INDENTS = 12


def render_threads(dialogues: Sequence[Dialogue]) -> str:
    """The dialogues, thread by thread. Each unit has a line that ends with its parents."""
    blocks = []
    for position, dialogue in enumerate(dialogues):
        has_title = len(dialogues) > 1 or dialogue.id is not None
        title = [dialogue_title(position, dialogue)] if has_title else []
        blocks.append("\n".join([*title, *_lines(dialogue)]))
    return "\n\n".join(blocks) + "\n"


def _lines(dialogue: Dialogue) -> Iterator[str]:
    parents: list[list[Link]] = [[] for _ in dialogue.units]
    for link in sorted(dialogue.links, key=lambda link: (-(link.confidence or 0), -link.head)):
        parents[link.dependent].append(link)
    # A unit goes under its most confident earlier parent. A later parent could close a cycle.
    replies: dict[int | None, list[int]] = {}
    for index, links in enumerate(parents):
        head = next((link.head for link in links if link.head < index), None)
        replies.setdefault(head, []).append(index)
    threads, shown = thread_numbers(len(dialogue.units), dialogue.links), -1
    roots = sorted(replies.get(None, []), key=threads.__getitem__)
    pending, has_several = [(index, 0) for index in reversed(roots)], any(threads)
    while pending:
        index, depth = pending.pop()
        if has_several and threads[index] != shown:
            shown = threads[index]
            yield f"\nThread {shown}" if shown else f"Thread {shown}"
        pending += [(reply, depth + 1) for reply in reversed(replies.get(index, []))]
        links_text = "; ".join(f"{link.head} {link_label(link)}" for link in parents[index])
        line = "  " * min(depth, MAX_INDENTS) + unit_label(index, dialogue.units[index])
        yield f"{line}  [← {links_text}]" if links_text else line

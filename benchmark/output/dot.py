"""Dialogues as one Graphviz graph."""

import textwrap
from collections.abc import Sequence

from benchmark.data.types import Dialogue
from benchmark.output.labels import dialogue_title, link_label, unit_label

_LINE_CHARACTERS, _LINES = 44, 8
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})


def render_dot(dialogues: Sequence[Dialogue]) -> str:
    """The dialogues as Graphviz source. If there are several, each gets a frame."""
    lines = ["digraph discourse {", "  node [shape=box, style=rounded];"]
    for number, dialogue in enumerate(dialogues):
        body = []
        for index, unit in enumerate(dialogue.units):
            label = textwrap.wrap(unit_label(index, unit), _LINE_CHARACTERS, max_lines=_LINES)
            body.append(f"d{number}u{index} [label={_quoted(*label)}];")
        for link in dialogue.links:
            ends = f"d{number}u{link.head} -> d{number}u{link.dependent}"
            body.append(f"{ends} [label={_quoted(link_label(link))}];")
        if len(dialogues) > 1:
            title = f"label={_quoted(dialogue_title(number, dialogue))};"
            body = [f"subgraph cluster{number} {{", *(f"  {line}" for line in (title, *body)), "}"]
        lines += [f"  {line}" for line in body]
    return "\n".join([*lines, "}"]) + "\n"


def _quoted(*lines: str) -> str:
    return '"' + "\n".join(lines).translate(_ESCAPES) + '"'

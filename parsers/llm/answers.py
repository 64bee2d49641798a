"""The links in what a model wrote, which may be wrapped in prose, cut off or wrong."""

import json
import re
from collections.abc import Sequence

from benchmark import Link
from parsers.llm.prompts import Question

_THOUGHTS = re.compile(r"\A.*</think>|<think>.*\Z", re.DOTALL)
#: An item is an innermost object or a triple. Reading each alone saves an answer that is cut off.
_ITEM = re.compile(r"\{[^{}\[\]]*\}|\[\s*-?\d+\s*,[^{}\[\]]*\]")
_NO_LINKS = re.compile(r"\[\s*\]")
_ROOT = ("-1", "none", "root")


def read_answer(
    text: str, question: Question, relations: Sequence[str]
) -> tuple[list[Link] | None, int]:
    """The valid links (None if the text is no list of links), and the number of invalid ones."""
    text = _THOUGHTS.sub("", text)
    items = _ITEM.findall(text)
    if not items:
        return [] if _NO_LINKS.search(text) or not text.strip() else None, 0
    names = {_letters(name): name for name in relations}
    links, dropped = [], 0
    for item in items:
        try:
            head, dependent, relation = _fields(item)
            if head.lower() in _ROOT:
                continue
            link = Link(int(head), int(dependent), names[_letters(relation)] if names else None)
        except (KeyError, ValueError):
            link = None
        if link and question.allows(link):
            links.append(link)
        else:
            dropped += 1
    return list(dict.fromkeys(links)), dropped


def _fields(item: str) -> list[str]:
    values = json.loads(item)
    if isinstance(values, dict):
        values = [values["head"], values["dependent"], values.get("relation")]
    return list(map(str, values))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()

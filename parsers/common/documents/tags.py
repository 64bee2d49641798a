"""The tagging tasks, and their answers as one tag per token."""

from collections.abc import Sequence

from benchmark import BenchmarkError, Context, Document, Parser

SEGMENTATION = ("segmentation-treebanked", "segmentation-plain")
CONNECTIVES = ("connectives-treebanked", "connectives-plain")
TAGGING = (*SEGMENTATION, *CONNECTIVES)
RELATIONS = "relations"
OUTSIDE, BEGIN, INSIDE = range(3)


def task_of(parser: Parser, context: Context) -> str:
    """The context's task. The harness always names one, but another caller may forget to."""
    if context.task not in parser.tasks:
        raise BenchmarkError(f"Pass Context(task=...) with one of: {', '.join(parser.tasks)}.")
    return context.task


def is_plain(task: str) -> bool:
    """Whether the task gives neither sentences nor syntax."""
    return task.endswith("-plain")


def tag_count(task: str) -> int:
    """The number of tags that the task has. Segmentation has no inside tag."""
    return 3 if task in CONNECTIVES else 2


def gold_tags(document: Document) -> list[int]:
    """One gold tag for each token. A document has the gold answer of one task only."""
    tags = [OUTSIDE] * len(document.tokens)
    for start, stop in (*((index, index + 1) for index in document.starts), *document.connectives):
        tags[start:stop] = [BEGIN] + [INSIDE] * (stop - start - 1)
    return tags


def as_answer(task: str, tags: Sequence[int]) -> list[int] | list[tuple[int, int]]:
    """Turn tags into the task's answer. An inside tag after an outside one opens a connective."""
    spans: list[tuple[int, int]] = []
    for index, tag in enumerate(tags):
        if tag == INSIDE and spans and spans[-1][1] == index:
            spans[-1] = (spans[-1][0], index + 1)
        elif tag != OUTSIDE:
            spans.append((index, index + 1))
    return spans if task in CONNECTIVES else [start for start, _ in spans]

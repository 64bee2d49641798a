"""Raw messages as discourse units, by a model of the task `segmentation-plain`."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from benchmark.data.documents import Document, Token
from benchmark.data.types import Dialogue, Unit

#: Raw messages have neither sentences nor syntax.
SEGMENTER_TASK = "segmentation-plain"
#: This tokenises as eng.sdrt.stac does, with one token for each Chinese or Japanese character.
_TOKEN = re.compile(
    r"""
      https?://\S+ | [:;=]-?(?:[()/]|[dpo](?!\w)) | \^_?\^ | \.{2,}
    | [\u3040-\u30ff\u3400-\u9fff]
    | (?<!\w)[a-z]{1,8}?(?=n['\u2019]t\b) | (?<=\w)(?:n['\u2019]t|['\u2019](?:s|m|d|ll|re|ve))\b
    | (?:[^\W\u3040-\u30ff\u3400-\u9fff] | (?<=\w)[-/.@](?=\w) | (?<=\d)[:,](?=\d))+
    | \S
    """,
    re.IGNORECASE | re.VERBOSE,
)


def token_spans(text: str) -> list[tuple[int, int]]:
    """Return each token's start and end. Only white space lies outside the tokens."""
    return [match.span() for match in _TOKEN.finditer(text)]


def split_messages(
    dialogues: Sequence[Dialogue], segment: Callable[[list[Document]], Sequence[Sequence[int]]]
) -> list[Dialogue]:
    """Split each message into the units that a segmenter finds. No unit spans two messages.

    The segmenter reads a conversation as one text, as it did in training.
    """
    spans = [[token_spans(unit.text) for unit in dialogue.units] for dialogue in dialogues]
    documents = list(map(_as_document, dialogues, spans))
    answers = iter(segment([document for document in documents if document.tokens]))
    split = []
    for dialogue, document, tokens in zip(dialogues, documents, spans, strict=True):
        starts = next(answers) if document.tokens else []
        units: list[Unit] = []
        for index, (first, stop) in enumerate(pairwise(accumulate(map(len, tokens), initial=0))):
            inside = starts[bisect_left(starts, first + 1) : bisect_left(starts, stop)]
            message_starts = [start - first for start in inside]
            units += _units(dialogue.units[index], index, tokens[index], message_starts)
        split.append(replace(dialogue, units=tuple(units), links=()))
    return split


def _as_document(dialogue: Dialogue, spans: list[list[tuple[int, int]]]) -> Document:
    tokens = (
        Token(message.text[start:end].replace("\u2019", "'"))
        for message, message_spans in zip(dialogue.units, spans, strict=True)
        for start, end in message_spans
    )
    return Document(str(dialogue.id), tuple(tokens))


def _units(
    message: Unit, index: int, spans: list[tuple[int, int]], starts: list[int]
) -> Iterator[Unit]:
    # Without a space before it, a start could cut "don't" or a joined emoji in two.
    cuts = [
        i for i in starts if spans[i - 1][1] < spans[i][0] or _may_touch(message.text, spans[i])
    ]
    for first, stop in pairwise([0, *cuts, len(spans)]):
        start, end = (spans[first][0], spans[stop - 1][1]) if spans else (0, 0)
        place = {"message_index": index, "char_start": start, "char_end": end}
        yield replace(message, text=message.text[start:end], extra={**message.extra, **place})


def _may_touch(text: str, span: tuple[int, int]) -> bool:
    """Whether a unit may start at this token although no space comes before it.

    It may at a word after punctuation, as in "no,sorry", and in a script without spaces.
    """
    before, first = text[span[0] - 1], text[span[0]]
    return first.isalnum() and (before in ".,;:!?" or first >= "\u3040")

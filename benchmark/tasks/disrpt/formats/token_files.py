"""Documents from .tok and .conllu files."""

import logging
import re
from collections.abc import Iterator, Sequence

from benchmark.data.documents import Document, Sentence, Token
from benchmark.data.reading import Source
from benchmark.errors import BenchmarkError
from benchmark.tasks.disrpt.formats.token_lines import EMPTY, Block, Label, Line, read_blocks

_SPEAKER = re.compile(r"#\s*speaker\s*=\s*(.*)")
_MARKS = frozenset({Label.START, Label.CONNECTIVE, Label.INSIDE})

log = logging.getLogger(__name__)


def read_documents(source: Source) -> list[Document]:
    """Return a file's documents, with their sentences, syntax, unit starts and connectives."""
    blocks = read_blocks(source)
    if not blocks:
        raise BenchmarkError(f"{source.name} has no tokens. Name a .tok or .conllu file.")
    lines = (line for block in blocks for line in block.lines)
    if stray := [line.number for line in lines if line.labels & _MARKS and not line.is_token]:
        log.warning(
            "%s: %d labels on multiword lines or ellipsis nodes do not count, first on line %d.",
            *(source.name, len(stray), stray[0]),
        )
    return [as_document(block, position) for position, block in enumerate(blocks)]


def as_document(block: Block, position: int) -> Document:
    """Turn a block into a document. A block without a name is named by its place in the file."""
    tokens: list[Token] = []
    sentences = []
    for speaker, lines in _sentences(block):
        sentences.append(Sentence(len(tokens), len(tokens) + len(lines), speaker))
        tokens += map(_token, lines, _heads(lines, len(tokens)))
    return Document(
        block.name or f"document {position + 1}",
        tuple(tokens),
        tuple(sentences),
        starts=starts_in(block.tokens),
        connectives=connectives_in(block.tokens),
    )


def starts_in(lines: Sequence[Line]) -> tuple[int, ...]:
    """The tokens that begin a unit."""
    return tuple(index for index, line in enumerate(lines) if Label.START in line.labels)


def connectives_in(lines: Sequence[Line]) -> tuple[tuple[int, int], ...]:
    """Return the connectives' spans. As in the official scorer, an inside label opens none."""
    spans: list[tuple[int, int]] = []
    for index, line in enumerate(lines):
        if Label.CONNECTIVE in line.labels:
            spans.append((index, index + 1))
        elif Label.INSIDE in line.labels and spans and spans[-1][1] == index:
            spans[-1] = (spans[-1][0], index + 1)
    return tuple(spans)


def _sentences(block: Block) -> Iterator[tuple[str, list[Line]]]:
    speaker, lines = "", list[Line]()
    for line in (*block.lines, Line(0, "")):
        # Some tools drop blank lines, but the numbers still begin anew.
        is_end = not line.columns or (line.is_token and line.columns[0] == "1")
        if lines and is_end:
            yield speaker, lines
            speaker, lines = "", []
        if line.is_token:
            lines.append(line)
        elif named := _SPEAKER.fullmatch(line.text):
            speaker = named[1]


def _heads(lines: list[Line], offset: int) -> list[int | None]:
    """Return each token's head as an index in the document.

    If any head lies outside the sentence, the sentence was parsed as a part of another, so all
    its heads are None.
    """
    places = {line.columns[0]: offset + index for index, line in enumerate(lines)}
    heads = [line.columns[6] for line in lines]
    if not set(heads) <= {*places, "0", EMPTY}:
        return [None] * len(lines)
    return [places.get(head) for head in heads]


def _token(line: Line, head: int | None) -> Token:
    form, lemma = line.columns[1:3]
    upos, xpos, features, _, deprel = (
        "" if column == EMPTY else column for column in line.columns[3:8]
    )
    lemma = {EMPTY: form, "*LOWER*": form.lower()}.get(lemma, lemma)
    return Token(form, lemma, upos, xpos, features, head, deprel)

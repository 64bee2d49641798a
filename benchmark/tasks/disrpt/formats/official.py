"""Predictions in the shared task's own formats: the gold file, with other labels."""

import logging
from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from benchmark.data.documents import Document
from benchmark.data.reading import Source
from benchmark.errors import BenchmarkError
from benchmark.tasks.disrpt.formats import relation_files, token_lines
from benchmark.tasks.disrpt.formats.relation_files import LABEL
from benchmark.tasks.disrpt.formats.token_files import as_document
from benchmark.tasks.disrpt.formats.token_lines import EMPTY, Block, Label, Line

#: These columns of a .rels file would give the answer away.
_REVEALING_COLUMNS = ("orig_label", "rel_type")
_OFFICIAL_WIDTHS = [12, 15]

log = logging.getLogger(__name__)


def align_tokens(source: Source, gold: Sequence[Document]) -> list[list[Line]]:
    """The token lines of each gold document: by name if the names agree, else by position."""
    blocks = token_lines.read_blocks(source)
    by_name = {block.name: block for block in blocks}
    if len(blocks) == len(gold) and sorted(by_name) == sorted(document.id for document in gold):
        blocks = [by_name[document.id] for document in gold]
    lines = [line for block in blocks for line in block.tokens]
    words = [(document.id, word) for document in gold for word in document.words]
    differing = [
        (line, name, word)
        for line, (name, word) in zip(lines, words, strict=False)
        if line.columns[1] != word and line.columns[1].strip(EMPTY) and word.strip(EMPTY)
    ]
    where = ""
    if differing:
        line, name, word = differing[0]
        where = f" Line {line.number} has {line.columns[1]!r} where {name} has {word!r}."
    if len(lines) != len(words):
        raise BenchmarkError(
            f"{source.name} has {len(lines):,} tokens, and the gold data {len(words):,}.{where} "
            "Write a line for every gold token, in its order."
        )
    if 2 * len(differing) > len(words):
        raise BenchmarkError(
            f"{source.name} is another text than the gold data.{where} "
            "Check the corpus, the split and the order of the documents."
        )
    if differing:
        log.warning("%s: %d forms differ from the gold data.%s", source.name, len(differing), where)
    remaining = iter(lines)
    return [list(islice(remaining, len(document.tokens))) for document in gold]


def align_labels(source: Source, gold: Sequence[Document]) -> list[list[str]]:
    """Return each document's labels from the file's last column, matching rows by position.

    The file may leave out the header and all other columns.
    """
    lines = _labelled_lines(source)
    pairs = ((pair, place) for place, document in enumerate(gold) for pair in document.pairs)
    wanted = sorted(pairs, key=lambda entry: entry[0].row)
    if len(lines) != len(wanted):
        raise BenchmarkError(
            f"{source.name} has {len(lines):,} rows, and the gold data {len(wanted):,}. "
            "Write one for every gold row, in its order."
        )
    labels = {}
    for (number, cells), (pair, place) in zip(lines, wanted, strict=True):
        if len(cells) > 3:
            offsets = tuple(
                relation_files.read_offsets(source, number, cell) for cell in cells[1:3]
            )
            if (cells[0], *offsets) != (gold[place].id, pair.first.tokens, pair.second.tokens):
                message = f"gold's row {pair.row + 1} is another pair. Keep the gold file's order."
                raise source.error(number, message)
        # A fold's documents come from two files, whose rows share their numbers.
        labels[place, pair.row] = cells[-1]
    return [
        [labels[place, pair.row] for pair in document.pairs] for place, document in enumerate(gold)
    ]


def relabel_tokens(
    source: Source,
    labels_for: Callable[[Document], Mapping[int, Label] | None],
    outside: Label | None,
) -> str:
    """Return the file with new labels, spelled as in its year's shared task.

    A document for which `labels_for` returns None is left out.
    """
    blocks = token_lines.read_blocks(source)
    is_2025 = any(_has_2025_label(line) for block in blocks for line in block.tokens)
    texts = []
    for position, block in enumerate(blocks):
        if (labels := labels_for(as_document(block, position))) is not None:
            spellings = {index: label.value[is_2025] for index, label in labels.items()}
            texts.append(
                _relabelled(block, spellings, outside.value[1] if outside and is_2025 else "")
            )
    return "".join(texts)


def format_plain(documents: Sequence[Document], labels: Sequence[Mapping[int, Label]]) -> str:
    """Return the content of a .tok file, with the labels spelled as in 2021."""
    lines = []
    for document, token_labels in zip(documents, labels, strict=True):
        lines.append(f"# newdoc id = {document.id}")
        for index, word in enumerate(document.words):
            label = token_labels[index].value[0] if index in token_labels else EMPTY
            lines.append(
                "\t".join([str(index + 1), word, *[EMPTY] * (token_lines.COLUMNS - 3), label])
            )
        lines.append("")
    return "\n".join(lines) + "\n"


def relabel_rows(source: Source, labels: Mapping[int, str | None]) -> str:
    """Return the header and the rows at the positions in `labels`, with those labels."""
    rows = relation_files.read_rows(source)
    lines = ["\t".join(rows[0].cells)]
    for position in sorted(labels):
        cells = rows[position].cells | {LABEL: labels[position] or EMPTY}
        lines.append(
            "\t".join(
                EMPTY if column in _REVEALING_COLUMNS else cell for column, cell in cells.items()
            )
        )
    return "\n".join(lines) + "\n"


def join_rows(texts: Sequence[str], parts: Sequence[Sequence[Document]]) -> str:
    """Join files that `relabel_rows` wrote, in the order that `align_labels` expects."""
    numbered: list[tuple[int, str]] = []
    for text, documents in zip(texts, parts, strict=True):
        header, *lines = text.removesuffix("\n").split("\n")
        rows = sorted(pair.row for document in documents for pair in document.pairs)
        numbered += zip(rows, lines, strict=True)
    numbered.sort(key=lambda entry: entry[0])
    return "\n".join([header, *(line for _, line in numbered)]) + "\n"


def _labelled_lines(source: Source) -> list[tuple[int, list[str]]]:
    """Return the rows under any header, and refuse a row with a wrong number of columns.

    In a row that lacks its label, the last cell would be `orig_label`, which is often the answer.
    """
    lines = relation_files.split_lines(source)
    first = [cell.lower() for cell in lines[0][1]] if lines else []
    has_header = first[-1:] == [LABEL] or first[:2] == ["doc", "unit1_toks"]
    if has_header and first[-1] in _REVEALING_COLUMNS:
        raise source.error(lines[0][0], f"the last column is {first[-1]}. Add one named {LABEL}.")
    widths = [len(first)] if has_header or len(first) <= 3 else _OFFICIAL_WIDTHS
    for number, cells in lines:
        if len(cells) not in widths:
            raise source.error(
                number,
                f"expected {' or '.join(map(str, widths))} columns with the label last, found "
                f"{len(cells)}. Write {EMPTY} for a label or cell that is missing.",
            )
    return [line for line in lines if not (has_header and line[1] == lines[0][1])]


def _has_2025_label(line: Line) -> bool:
    return any(label.value[1] in line.columns[-1] for label in line.labels)


def _relabelled(block: Block, labels: Mapping[int, str], outside: str) -> str:
    texts, index = [], 0
    for line in block.lines:
        if not line.columns:
            texts.append(line.text)
            continue
        items = [
            item
            for item in line.columns[-1].split("|")
            if item != EMPTY and not token_lines.is_label(item)
        ]
        label = labels.get(index, outside) if line.is_token else ""
        index += line.is_token
        last = "|".join(filter(None, [label, *items])) or EMPTY
        texts.append("\t".join([*line.columns[:-1], last]))
    return "\n".join(texts).strip("\n") + "\n\n"

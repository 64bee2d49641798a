"""Pretrained vectors for a set of words."""

import gzip
import io
import math
import zlib
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor

from benchmark import BenchmarkError
from parsers.common.neural.encoder import Encoder

#: GloVe's values have this standard deviation. The published learning rates and dropout assume it.
_GLOVE_SPREAD = 0.5
_ADVICE = "Each line must hold a word and its numbers, as in glove.6B.100d.txt."


def encoder_vectors(
    encoder: Encoder, words: Sequence[str], size: int
) -> tuple[dict[str, Tensor], int]:
    """Return the input embeddings of one-token words, on at most `size` principal axes."""
    # To some tokenizers, a word without a space before it is the rest of another.
    pieces = encoder.tokenizer.split([f" {word}" for word in words], limit=2)
    unknown = [encoder.tokenizer.pretrained.unk_token_id]
    ids = {w: p[0] for w, p in zip(words, pieces, strict=True) if len(p) == 1 and p != unknown}
    table = encoder.transformer.get_input_embeddings().weight.detach()
    centred = table - table.mean(dim=0)
    axes = torch.linalg.eigh(centred.T @ centred).eigenvectors[:, -size:]
    reduced = centred @ axes
    reduced *= _GLOVE_SPREAD / reduced.std()
    return {word: reduced[token] for word, token in ids.items()}, axes.shape[1]


def read_glove(path: Path, wanted: Container[str]) -> tuple[dict[str, Tensor], int]:
    """Read the wanted words' vectors and their size from GloVe or word2vec text, or its gzip."""
    vectors: dict[str, Tensor] = {}
    size = 0
    for number, line in enumerate(_lines(path), 1):
        fields = line.split()
        if not fields or (not size and len(fields) == 2 and all(map(str.isdigit, fields))):
            continue  # word2vec's files open with their counts
        size = size or len(fields) - 1
        # A few of GloVe's words are white space or contain some.
        if not size or len(fields) < size + (not line[0].isspace()):
            raise BenchmarkError(f"{path}, line {number} has too few numbers. {_ADVICE}")
        word = " ".join(fields[:-size])
        if (word in wanted and word not in vectors) or not vectors:
            vector = _numbers(fields[-size:], f"{path}, line {number}")
            if word in wanted:
                vectors[word] = vector
    if not vectors:
        raise BenchmarkError(f"{path} has no vector for any word of the training data. {_ADVICE}")
    return vectors, size


def _numbers(fields: list[str], place: str) -> Tensor:
    try:
        values = list(map(float, fields))
    except ValueError:
        values = [math.nan]
    if not all(map(math.isfinite, values)):
        raise BenchmarkError(f"{place} has a value that is not a number. {_ADVICE}")
    return torch.tensor(values)


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
            start = stream.peek(4)
            if start.startswith(b"PK\x03\x04"):
                raise BenchmarkError(f"{path} is a zip archive. Unpack it, and name one file.")
            encoding = "utf-16" if start.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
            yield from io.TextIOWrapper(stream, encoding, errors="replace")
    except (OSError, EOFError, zlib.error) as error:
        raise BenchmarkError(
            f"The word vectors {path} cannot be read ({error}). Name a whole, readable file."
        ) from error

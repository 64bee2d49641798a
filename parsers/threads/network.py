"""The network that scores a message's candidates. The same lines run on NumPy and on torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from parsers.threads.messages import Array
from parsers.threads.words import PADDING

Weights = Mapping[str, Any]
#: The score of a candidate that lies before the chat's start.
IMPOSSIBLE = -1e4


@dataclass(frozen=True)
class Shape:
    """The sizes of a network. With a `width` of 0, it is linear."""

    width: int
    word_size: int
    #: Whether a third layer sees the best of all candidates, and the two messages interact.
    compares: bool = False


@dataclass(frozen=True)
class Library:
    """The operations that NumPy and torch spell differently."""

    activate: Callable[[Any], Any]
    join: Callable[[list[Any]], Any]
    largest: Callable[[Any], Any]
    take: Callable[[Any, Any], Any]
    drop: Callable[[Any], Any] = lambda values: values


NUMPY = Library(
    activate=lambda values: np.maximum(values, 0, out=values),
    join=lambda parts: np.concatenate(parts, axis=1),
    largest=lambda values: values.max(axis=1),
    take=lambda table, rows: table.take(rows, axis=0),
)


def sizes(shape: Shape, pair: int, message: int, vocabulary: int) -> dict[str, tuple[int, ...]]:
    """The size of each weight, for so many features and words."""
    width, message = shape.width or 1, message + 2 * shape.word_size
    found = {"pair": (pair, width), "bias": (width,), "messages": (message, 3 * width)}
    if shape.word_size:
        found["words"] = (vocabulary, shape.word_size)
    if shape.width:
        found |= {"second": (width, width), "second_bias": (width,), "score": (width,)}
    if shape.compares:
        found |= {"match": (message, width), "matched": (width // 2, width)}
        found |= {"third": (width, width), "rivals": (width, width), "third_bias": (width,)}
    return found


def read_messages(weights: Weights, features: Any, words: Any, using: Library = NUMPY) -> Any:
    """A vector for each message: its features, the mean of its words, and its first word."""
    if "words" not in weights:
        return features
    vectors, is_word = using.take(weights["words"], words), words != PADDING
    mean = (vectors * is_word[:, :, None]).sum(1) / (is_word.sum(1)[:, None] + 1) ** 0.5
    return using.join([features, using.drop(using.join([mean, vectors[:, 0]]))])


def score(weights: Weights, pairs: Any, messages: Any, parents: Any, using: Library = NUMPY) -> Any:
    """Score [row, candidate]. `parents` indexes `messages`, and column 0 is the row itself."""
    (rows, candidates), width = parents.shape, len(weights["bias"])
    projected, dependents = messages @ weights["messages"], parents[:, 0]
    hidden = (pairs.reshape(rows * candidates, -1) @ weights["pair"]).reshape(rows, candidates, -1)
    hidden += using.take(projected[:, :width], parents)
    hidden += using.take(projected[:, width : 2 * width], dependents)[:, None] + weights["bias"]
    hidden[:, 0] += using.take(projected[:, 2 * width :], dependents)  # as the start of a thread
    if "second" not in weights:
        return hidden[:, :, 0]
    hidden = hidden.reshape(-1, width)
    if "match" in weights:
        keys, half = messages @ weights["match"], width // 2
        product = (
            using.take(keys[:, :half], parents) * using.take(keys[:, half:], dependents)[:, None]
        )
        hidden = hidden + product.reshape(-1, half) @ weights["matched"]
    hidden = using.activate(using.activate(hidden) @ weights["second"] + weights["second_bias"])
    if "third" in weights:
        best = using.largest(hidden.reshape(rows, candidates, width))
        third = (hidden @ weights["third"]).reshape(rows, candidates, width)
        third += (best @ weights["rivals"] + weights["third_bias"])[:, None]
        hidden = hidden + using.activate(third).reshape(-1, width)
    return (hidden @ weights["score"]).reshape(rows, candidates)


def softmax(scores: Array) -> Array:
    """The softmax of each row."""
    values = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(values / values.sum(axis=1, keepdims=True))

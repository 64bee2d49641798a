"""Grouping examples into batches by their number of tokens."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar


class Encodable(Protocol):
    """Anything that can be batched by its size."""

    @property
    def tokens(self) -> int:
        """The number of tokens that the encoder reads for this input."""


class Example(Encodable, Protocol):
    """One input of a network, small enough to fit in memory alone."""

    @property
    def decisions(self) -> int:
        """The number of terms that this example adds to the loss."""


E = TypeVar("E", bound=Example)
T = TypeVar("T", bound=Encodable)


def by_tokens(examples: Iterable[T], budget: int) -> Iterator[list[T]]:
    """Batch consecutive examples, up to `budget` tokens each. A larger example goes alone."""
    batch: list[T] = []
    tokens = 0
    for example in examples:
        if batch and tokens + example.tokens > budget:
            yield batch
            batch, tokens = [], 0
        batch.append(example)
        tokens += example.tokens
    if batch:
        yield batch


def length_buckets(lengths: Sequence[int], max_padding: float, budget: int) -> list[list[int]]:
    """Group the indices, so that padding is at most `max_padding` of any group's tokens."""
    buckets: list[list[int]] = []
    real = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        real += lengths[index]
        padded = lengths[buckets[-1][0]] * (len(buckets[-1]) + 1) if buckets else None
        if padded is not None and padded <= budget and padded - real <= max_padding * padded:
            buckets[-1].append(index)
        else:
            buckets.append([index])
            real = lengths[index]
    return buckets

"""Divides examples into folds for cross-validation, so that related ones stay together."""

from collections.abc import Hashable, Iterable, Sequence

from benchmark.errors import BenchmarkError


class TooFewGroupsError(BenchmarkError):
    """A corpus cannot give every fold a group of its own."""


def join_by_keys(keys: Iterable[Iterable[Hashable]]) -> list[int]:
    """Return each example's group. Examples that share a key are joined, transitively."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import, and only folds need it

    examples, first_with_key = DisjointSet(), dict[Hashable, int]()
    for position, example_keys in enumerate(keys):
        examples.add(position)
        for key in example_keys:
            examples.merge(position, first_with_key.setdefault(key, position))
    return numbered(examples[position] for position in range(len(examples)))


def numbered(groups: Iterable[Hashable]) -> list[int]:
    """Number the groups from 0, in the order in which they first occur."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(group, len(numbers)) for group in groups]


def assign_folds(groups: Sequence[int], fingerprints: Sequence[str], count: int) -> list[int]:
    """Each example's fold, from 1. The largest group goes first, always to the smallest fold.

    Fingerprints break the ties, so the order of a file does not matter.
    """
    members: dict[int, list[str]] = {}
    for group, fingerprint in zip(groups, fingerprints, strict=True):
        members.setdefault(group, []).append(fingerprint)
    sizes, fold_of = [0] * count, {}
    for group in sorted(members, key=lambda group: (-len(members[group]), sorted(members[group]))):
        smallest = sizes.index(min(sizes))
        sizes[smallest] += len(members[group])
        fold_of[group] = smallest + 1
    return [fold_of[group] for group in groups]

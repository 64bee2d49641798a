"""Random forests of scikit-learn as plain arrays, which are saved without a pickle."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_LEAF = -1
_BLOCK = 1024


@dataclass(frozen=True)
class Forest:
    """A random forest, with the nodes of all its trees concatenated."""

    roots: Array
    #: The children, as [node, side]. A leaf has _LEAF first, and then its row of `shares`.
    children: Array
    features: Array
    thresholds: Array
    #: The class probabilities, as [leaf, class].
    shares: Array

    @classmethod
    def of(cls, fitted: Any, class_count: int) -> Self:
        """Convert a fitted classifier whose classes are numbers below `class_count`."""
        trees = [estimator.tree_ for estimator in fitted.estimators_]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        sides = [np.stack([tree.children_left, tree.children_right], 1) for tree in trees]
        is_leaf = np.concatenate(sides)[:, 0] == _LEAF
        children = np.concatenate([side + root for side, root in zip(sides, roots, strict=True)])
        children[is_leaf] = [(_LEAF, row) for row in range(is_leaf.sum())]
        shares = np.zeros((is_leaf.sum(), class_count), np.float32)
        shares[:, fitted.classes_] = np.concatenate([tree.value[:, 0] for tree in trees])[is_leaf]
        features = np.concatenate([tree.feature for tree in trees]).astype(np.int32)
        thresholds = np.concatenate([tree.threshold for tree in trees])
        return cls(roots, children.astype(np.int32), features, thresholds, shares)

    def probabilities(self, rows: Any) -> Array:
        """What `predict_proba` gives for a dense or sparse matrix, as [row, class]."""
        result = np.zeros((rows.shape[0], self.shares.shape[1]))
        for start in range(0, len(result), _BLOCK):
            block = rows[start : start + _BLOCK]
            dense = block.toarray() if hasattr(block, "toarray") else block
            leaves = self._leaves(dense.astype(np.float32))
            result[start : start + _BLOCK] = self.shares[leaves].mean(axis=1, dtype=np.float64)
        return result

    @property
    def node_count(self) -> int:
        return len(self.children)

    def arrays(self, name: str) -> dict[str, Array]:
        """The arrays, prefixed with `name` so that one file can hold several forests."""
        return {f"{name}.{key}": value for key, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, name: str, arrays: Mapping[str, Array]) -> Self:
        """The inverse of `arrays`."""
        return cls(**{key: arrays[f"{name}.{key}"] for key in cls.__dataclass_fields__})

    def _leaves(self, rows: Array) -> Array:
        nodes = np.tile(self.roots, len(rows))
        walking = np.arange(len(nodes))
        while len(walking := walking[self.children[nodes[walking], 0] != _LEAF]):
            here = nodes[walking]
            values = rows[walking // len(self.roots), self.features[here]]
            nodes[walking] = self.children[here, (values > self.thresholds[here]).astype(int)]
        leaves: Array = self.children[nodes, 1]
        return leaves.reshape(len(rows), -1)


@dataclass(frozen=True)
class OneVersusRest:
    """A forest for each class, which tells it (1) from all the others (0)."""

    forests: list[Forest]

    def probabilities(self, rows: Any) -> Array:
        """Each forest's probability of its class, as [row, class]. A row need not add up to 1."""
        return np.column_stack([forest.probabilities(rows)[:, 1] for forest in self.forests])

    @property
    def node_count(self) -> int:
        return sum(forest.node_count for forest in self.forests)

    def arrays(self, name: str) -> dict[str, Array]:
        """The arrays, prefixed with `name` so that one file can hold several forests."""
        parts = (forest.arrays(f"{name}.{index}") for index, forest in enumerate(self.forests))
        return {key: array for part in parts for key, array in part.items()}

    @classmethod
    def from_arrays(cls, name: str, arrays: Mapping[str, Array]) -> Self:
        """The inverse of `arrays`."""
        size = sum(key.startswith(f"{name}.") and key.endswith(".roots") for key in arrays)
        return cls([Forest.from_arrays(f"{name}.{index}", arrays) for index in range(size)])

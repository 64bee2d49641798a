"""Two logistic regressions over pairs: is there a link, and which relation does it have?"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from benchmark import Dialogue, Link
from parsers.common.features.pair_features import candidate_pairs, pair_features
from parsers.common.features.unit_features import UnitFacts, describe_units, naming_features
from parsers.common.windows import ROOT

Pair = tuple[int, int]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class LocalScores:
    """The local models' scores for the candidate pairs of one dialogue."""

    turns: list[int]
    #: Each (head, dependent)'s row in the two arrays.
    rows: dict[Pair, int]
    log_odds: Floats
    relation_probabilities: Floats
    relations: Sequence[str | None]

    def probability(self, pair: Pair) -> float:
        """The probability of a link between the pair's units."""
        return float(special.expit(self.log_odds[self.rows[pair]]))

    def link(self, pair: Pair) -> Link:
        """The pair as a link, with its likeliest relation."""
        best = int(self.relation_probabilities[self.rows[pair]].argmax())
        return Link(*pair, self.relations[best], self.probability(pair))


@dataclass(frozen=True)
class LocalModels:
    """The two regressions. Weights are arrays of [classes, features + 1], the intercept last."""

    window: int
    columns: dict[str, int]
    relations: Sequence[str | None]
    link_weights: Floats
    relation_weights: Floats

    @classmethod
    def fit(cls, train: Sequence[Dialogue], window: int, strength: float) -> Self:
        """Fit both models. `strength` is scikit-learn's C: the inverse of the L2 penalty."""
        columns: dict[str, int] = defaultdict(lambda: len(columns))
        is_link: list[bool] = []
        matrices, labelled_rows, relations = [], [], []
        # Drop speakers' names: models get shared, and a name says nothing about another chat.
        names = naming_features(unit.speaker for dialogue in train for unit in dialogue.units)
        for dialogue in train:
            facts = describe_units(dialogue.units)
            for unit in facts:
                for feature in unit.features.keys() & names:
                    del unit.features[feature]
            pairs = list(candidate_pairs(facts, window))
            rows = {pair: row for row, pair in enumerate(pairs, len(is_link))}
            gold = _gold_pairs(dialogue)
            matrices.append(_feature_matrix(facts, pairs, columns, grow=True))
            is_link += [pair in gold for pair in pairs]
            for link in dialogue.links:
                if link.relation and (link.head, link.dependent) in rows:
                    labelled_rows.append(rows[link.head, link.dependent])
                    relations.append(link.relation)
        for matrix in matrices:
            matrix.resize(matrix.shape[0], len(columns))
        features = sparse.vstack(matrices, format="csr")
        known = sorted(set(relations))
        labels = [known.index(relation) for relation in relations]
        return cls(
            window,
            dict(columns),
            known or [None],
            _regress(features, list(map(int, is_link)), 2, strength),
            _regress(features[labelled_rows], labels, max(len(known), 1), strength),
        )

    def score(self, dialogue: Dialogue) -> LocalScores:
        """Score every candidate pair."""
        facts = describe_units(dialogue.units)
        pairs = list(candidate_pairs(facts, self.window))
        features = _feature_matrix(facts, pairs, self.columns, grow=False)
        link, relation = (
            features @ weights[:, :-1].T + weights[:, -1]
            for weights in (self.link_weights, self.relation_weights)
        )
        return LocalScores(
            [unit.turn for unit in facts],
            {pair: row for row, pair in enumerate(pairs)},
            link[:, 1] - link[:, 0],
            special.softmax(relation, axis=1),
            self.relations,
        )


def _gold_pairs(dialogue: Dialogue) -> set[Pair]:
    pairs = {(link.head, link.dependent) for link in dialogue.links}
    parentless = set(range(len(dialogue.units))) - {dependent for _, dependent in pairs}
    return pairs | {(ROOT, unit) for unit in parentless}


def _feature_matrix(
    facts: Sequence[UnitFacts], pairs: Sequence[Pair], columns: dict[str, int], grow: bool
) -> Any:
    """A matrix with a row for each pair. Each unit's features are indexed only once."""

    def index(rows: Iterable[dict[str, float]], prefix: str) -> tuple[Any, ...]:
        values, indices, starts = [], [], [0]
        for row in rows:
            for name, value in row.items():
                if grow or prefix + name in columns:
                    values.append(value)
                    indices.append(columns[prefix + name])
            starts.append(len(values))
        return np.array(values, float), np.array(indices, np.int32), np.array(starts, np.int32)

    parts = (
        # The empty last row is the root's, where index ROOT points.
        index([*(unit.features for unit in facts), {}], "parent:"),
        index((unit.features for unit in facts), "child:"),
        index((pair_features(facts, *pair) for pair in pairs), "pair:"),
    )
    parents, children, both = (
        sparse.csr_array(part, shape=(len(part[2]) - 1, len(columns))) for part in parts
    )
    heads, dependents = np.array(pairs, dtype=np.int32).reshape(-1, 2).T
    return parents[heads] + children[dependents] + both


def _regress(features: Any, labels: list[int], class_count: int, strength: float) -> Floats:
    """Fit the weights of a softmax. With fewer than two classes, there is nothing to fit."""
    weights = np.zeros((class_count, features.shape[1] + 1))
    if len(set(labels)) < 2:
        weights[labels[:1], -1] = 10.0
        return weights
    from sklearn.linear_model import LogisticRegression  # slow, and only training needs it

    model = LogisticRegression(C=strength, solver="newton-cg", max_iter=200).fit(features, labels)
    # For two classes, scikit-learn gives only the second one's row.
    weights[class_count - len(model.coef_) :] = np.column_stack([model.coef_, model.intercept_])
    return weights

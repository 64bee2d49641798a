"""Partition function, marginals and best tree, against a list of every tree."""

import math
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from benchmark import Link
from parsers.common.trees.decoding import best_heads, best_labelled_tree
from parsers.common.trees.matrix_tree import log_partition, marginals
from parsers.common.trees.targets import all_parents, nearest_parents
from tests.helpers import all_trees

trees_of = cache(lambda units: np.array(all_trees(units)))


@st.composite
def score_tables(draw):
    """Up to five units, with ties, huge scores and forbidden arcs. The chain is always allowed."""
    units = draw(st.integers(1, 5))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    scores = rng.normal(size=(units + 1, units + 1)) * draw(st.sampled_from([0, 1, 30, 1000]))
    if draw(st.booleans()):
        scores = scores.round()
    forbidden = rng.random(scores.shape) < draw(st.sampled_from([0, 0.4]))
    if draw(st.booleans()):
        forbidden |= np.tri(units + 1, dtype=bool)
    return np.where(forbidden & ~np.eye(units + 1, k=1, dtype=bool), -np.inf, scores)


def enumerate_trees(scores):
    trees, dependents = trees_of(len(scores) - 1), np.arange(1, len(scores))
    totals = scores[trees, dependents].sum(axis=1)
    shares = np.zeros_like(scores)
    np.add.at(shares, (trees, dependents), np.exp(totals - logsumexp(totals))[:, None])
    return logsumexp(totals), shares, totals.max()


@given(st.lists(score_tables(), min_size=1, max_size=3))
def test_partition_and_marginals_of_a_padded_batch(tables):
    batch = torch.full((len(tables), 7, 7), math.nan, dtype=torch.float64)
    for row, table in zip(batch, tables, strict=True):
        row[: len(table), : len(table)] = torch.from_numpy(table)
    lengths = torch.tensor([len(table) - 1 for table in tables])
    found = zip(tables, log_partition(batch, lengths), marginals(batch, lengths), strict=True)
    for table, log_z, shares in found:
        expected_log_z, expected_shares, _ = enumerate_trees(table)
        assert float(log_z) == pytest.approx(expected_log_z, abs=1e-8)
        padded = np.pad(expected_shares, (0, 7 - len(table)))
        np.testing.assert_allclose(shares.numpy(), padded, atol=1e-8)


@given(score_tables())
def test_best_tree(table):
    heads = best_heads(table)
    assert heads in trees_of(len(heads)).tolist()
    assert table[heads, np.arange(1, len(table))].sum() == pytest.approx(enumerate_trees(table)[2])


@pytest.mark.parametrize("seed", range(10))
def test_best_labelled_tree(seed):
    scores = np.random.default_rng(seed).normal(size=(4, 4, 2))
    labelled = [
        list(zip(heads, labels, strict=True))
        for heads in all_trees(3)
        for labels in np.ndindex(2, 2, 2)
    ]
    best = max(labelled, key=lambda t: sum(scores[h, m, r] for m, (h, r) in enumerate(t, 1)))
    assert best_labelled_tree(scores) == best


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
@pytest.mark.parametrize(
    ("arcs", "score"), [([(0, 1)], 800), ([(1, 2), (2, 1)], 20), ([(1, 2), (2, 1)], 40)]
)
def test_scores_that_break_a_plain_determinant(arcs, score, dtype):
    scores = torch.zeros(1, 3, 3, dtype=dtype)
    for arc in arcs:
        scores[0][arc] = score
    with torch.autocast("cpu", torch.bfloat16):
        log_z = log_partition(scores, torch.tensor([2]))
    assert float(log_z) == pytest.approx(score + math.log(2), abs=1e-6)


@pytest.mark.parametrize("units", [1, 8, 40])
def test_zero_scores_count_the_trees(units):
    scores, lengths = torch.zeros(1, units + 1, units + 1), torch.tensor([units])
    forward = scores.masked_fill(torch.ones_like(scores, dtype=torch.bool).tril(), -math.inf)
    assert float(log_partition(scores, lengths)) == pytest.approx((units - 1) * math.log(units + 1))
    assert float(log_partition(forward, lengths)) == pytest.approx(math.lgamma(units + 1))


def test_with_forward_arcs_the_partition_is_an_independent_softmax():
    scores = torch.randn(1, 30, 30, generator=torch.Generator().manual_seed(0)).double() * 10
    scores = scores.masked_fill(torch.ones_like(scores, dtype=torch.bool).tril(), -math.inf)
    columns, lengths = scores[0, :, 1:], torch.tensor([29])
    torch.testing.assert_close(log_partition(scores, lengths)[0], columns.logsumexp(0).sum())
    torch.testing.assert_close(marginals(scores, lengths)[0, :, 1:], columns.softmax(0))


@pytest.mark.parametrize("seed", range(30))
def test_the_best_tree_with_one_root_child(seed):
    units = 1 + seed % 4
    scores = np.random.default_rng(seed).normal(size=(units + 1, units + 1, 2))
    scores[0] += 2
    trees = [heads for heads in all_trees(units) if heads.count(0) == 1]
    best = max(trees, key=lambda heads: sum(scores[h, d].max() for d, h in enumerate(heads, 1)))
    assert tuple(head for head, _ in best_labelled_tree(scores, single_root=True)) == best


def test_arcs_that_allow_no_tree():
    cycle = np.full((3, 3), -np.inf)
    cycle[1, 2] = cycle[2, 1] = 0
    assert float(log_partition(torch.from_numpy(cycle)[None], torch.tensor([2]))) == -math.inf
    with pytest.raises(ValueError, match="no spanning tree"):
        best_heads(cycle)


@pytest.mark.parametrize(("backward", "later"), [(0, {}), (1, {5: 6}), (2, {0: 2, 5: 6})])
def test_training_targets(backward, later):
    # Unit 3's only parent, 4, descends from it, so that link can never be a target.
    arcs = [(1, 2), (3, 2), (1, 4), (3, 4), (4, 3), (6, 5), (2, 0)]
    parents = nearest_parents([Link(*arc, "A") for arc in arcs], backward)
    assert {unit: link.head for unit, link in parents.items()} == {2: 1, 4: 3} | later


@pytest.mark.parametrize(("backward", "later"), [(0, {}), (1, {5: [6]}), (2, {0: [2], 5: [6]})])
def test_all_parents_keep_every_link_that_closes_no_cycle(backward, later):
    arcs = [(1, 2), (1, 4), (3, 4), (4, 3), (6, 5), (2, 0), (6, 6)]
    parents = all_parents([Link(*arc, "A") for arc in arcs], backward)
    heads = {unit: [link.head for link in links] for unit, links in parents.items()}
    assert heads == {2: [1], 4: [3, 1]} | later

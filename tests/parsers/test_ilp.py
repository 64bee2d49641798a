"""The ILP against exhaustive search over every labelled forward graph."""

import itertools
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import logit

from parsers import ilp
from parsers.common.features.classifiers import LocalScores
from parsers.common.features.decoding import best_tree
from parsers.common.windows import ROOT, Window
from parsers.ilp import ILP, SUBORDINATING
from parsers.ilp.solver import Solution
from tests.helpers import all_trees

RELATIONS = ["Comment", "Continuation", "Result"]
RULES = [{"chain_turns": a, "right_frontier": b} for a in (False, True) for b in (False, True)]


def random_scores(seed, units, backward=False, zeros=0.15):
    rng = np.random.default_rng(seed)
    pairs = [(h, d) for d in range(units) for h in range(ROOT, units if backward else d) if h != d]
    link = np.where(rng.random(len(pairs)) < zeros, 0.001, rng.uniform(0.01, 0.99, len(pairs)))
    return LocalScores(
        turns=np.cumsum(rng.random(units) < 0.7).tolist(),
        rows={pair: row for row, pair in enumerate(pairs)},
        log_odds=logit(link),
        relation_probabilities=rng.dirichlet([0.4] * len(RELATIONS), len(pairs)),
        relations=RELATIONS,
    )


def decode(scores, rules, density=1.0, **settings):
    parser, tally = ILP(**settings), Counter()
    parser.density = density
    links = parser.decode(scores, rules, tally)
    return {(link.head, link.dependent): link.relation for link in links}, tally


def gains(scores, pair, relation):
    label = scores.relation_probabilities[scores.rows[pair], RELATIONS.index(relation)]
    return round(100 * scores.probability(pair)), round(100 * label)


def objective(scores, graph):
    return sum(sum(gains(scores, *arc)) for arc in graph.items())


def is_feasible(scores, graph, rules, density, max_children=7):
    """The paper's constraints, written out again without the product's help."""
    units = len(scores.turns)
    in_turn = {(i, i + 1) for i in range(units - 1) if scores.turns[i] == scores.turns[i + 1]}
    forced = in_turn if rules["chain_turns"] else set()

    @cache
    def ways(i, k):
        below = (j for j in range(i + 1, k) if graph.get((i, j)) in SUBORDINATING)
        return 1 if k == i + 1 else sum(ways(j, k) > 0 for j in below)

    def keeps_the_frontier():
        every_pair = itertools.combinations(range(units), 2)
        return all(ways(*pair) for pair in graph) and all(ways(*pair) <= 2 for pair in every_pair)

    return (
        {dependent for _, dependent in graph} == set(range(1, units))
        and len(graph) + 1 <= density * units + 1e-9
        and max(Counter(head for head, _ in graph).values()) <= max_children
        and forced <= graph.keys()
        and all(pair in forced or min(gains(scores, pair, r)) > 0 for pair, r in graph.items())
        and (not rules["right_frontier"] or keeps_the_frontier())
    )


def all_graphs(units, max_links):
    pairs = list(itertools.combinations(range(units), 2))
    for size in range(units - 1, max_links + 1):
        for chosen in itertools.combinations(pairs, size):
            if len({dependent for _, dependent in chosen}) == units - 1:
                for labels in itertools.product(RELATIONS, repeat=size):
                    yield dict(zip(chosen, labels, strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("rules", RULES, ids=str)
@pytest.mark.parametrize("seed", range(12))
def test_equals_exhaustive_search(seed, rules):
    units, density = [(3, 1.4), (4, 1.0), (4, 1.5), (5, 1.0)][seed % 4] if seed else (5, 1.2)
    max_children = 2 if seed % 3 == 2 else 7  # seven can never bind in so small a case
    scores = random_scores(seed, units)
    feasible = [
        graph
        for graph in all_graphs(units, int(density * units) - 1)
        if is_feasible(scores, graph, rules, density, max_children)
    ]
    graph, tally = decode(scores, rules, density, max_children=max_children)
    assert tally["infeasible"] == tally["fell_back_to_tree"] == (not feasible)
    if feasible:
        assert graph in feasible
        assert objective(scores, graph) == max(objective(scores, solution) for solution in feasible)


@pytest.mark.slow
@pytest.mark.parametrize("rules", RULES, ids=str)
def test_constraints_hold_across_the_programs_of_a_long_dialogue(rules):
    scores = random_scores(0, 40, zeros=0)
    scores.log_odds[[row for (head, _), row in scores.rows.items() if head == 0]] = 9
    graph, tally = decode(scores, rules, density=1.25, window=12, program_units=4)
    assert tally["programs"] > 5
    assert tally["fell_back_to_tree"] == 0
    assert is_feasible(scores, graph, rules, 1.25)
    assert len(graph) > 39, "some unit has a second parent"


def test_at_most_two_children_of_a_unit_stay_on_the_frontier():
    scores = random_scores(0, 5, zeros=0)
    wanted = [(0, 1), (0, 2), (0, 3), (1, 2), (2, 3), (3, 4)]
    scores.log_odds[:] = [3 if pair in wanted else -9 for pair in scores.rows]
    scores.relation_probabilities[:] = [0.6, 0.3, 0.1]
    free, bound = (decode(scores, rules, density=1.4)[0] for rules in RULES[:2])
    assert free == dict.fromkeys(wanted, "Comment")
    assert not is_feasible(scores, free, RULES[1], 1.4)
    assert is_feasible(scores, bound, RULES[1], 1.4)
    assert sorted(bound.values()) == ["Comment"] * 5 + ["Continuation"]


def test_a_real_limit_is_counted_and_the_answer_is_still_valid():
    scores, rules = random_scores(1, 20, zeros=0), RULES[1]
    graph, tally = decode(scores, rules, density=1.2, time_limit=1e-9)
    assert tally["hit_time_limit"] == 1
    assert tally["fell_back_to_tree"] == tally["invalid_solutions"]
    assert {dependent for _, dependent in graph} <= set(range(1, 20))
    assert tally["fell_back_to_tree"] or is_feasible(scores, graph, rules, 1.2)


def test_a_node_limit_gives_the_same_answer_every_time():
    scores = random_scores(2, 12, zeros=0)
    answers = [decode(scores, RULES[1], density=1.3, node_limit=0) for _ in range(2)]
    assert answers[0] == answers[1]
    assert answers[0][1]["hit_node_limit"] == 1


def test_an_invalid_optimum_falls_back_to_the_tree(monkeypatch):
    monkeypatch.setattr(ilp, "solve", lambda program, *limits: Solution(program.arcs))
    scores = random_scores(3, 6)
    graph, tally = decode(scores, RULES[0])
    assert (tally["invalid_solutions"], tally["fell_back_to_tree"]) == (1, 1)
    assert graph.keys() == {pair for pair in best_tree(scores, False, False) if pair[0] != ROOT}


def test_validation_names_each_broken_constraint():
    parser = ILP()
    parser.density = 1.25
    program = parser.program(random_scores(0, 4, zeros=0), RULES[0], Window(0, 0, 4), [])
    arcs = {arc.pair: replace(arc, subordinating=False) for arc in program.arcs}
    program = replace(program, arcs=list(arcs.values()))
    star = [arcs[0, 1], arcs[0, 2], arcs[0, 3]]
    assert program.violation(star) is None
    assert program.violation(star[:2]) == "parents"
    assert program.violation([*star, star[0]]) == "one label a link"
    assert program.violation([*star, arcs[1, 2], arcs[1, 3]]) == "density"
    assert program.violation([*star, replace(arcs[1, 2], gain=999)]) == "candidates"
    assert replace(program, forced=frozenset({(1, 2)})).violation(star) == "turns"
    assert replace(program, right_frontier=True).violation(star) == "right frontier"
    assert replace(program, max_children=2).violation(star) == "out-degree"


@pytest.mark.parametrize("turn_starts_only", [False, True])
@pytest.mark.parametrize("chain_turns", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_tree_is_the_best_that_the_turn_rules_allow(seed, chain_turns, turn_starts_only):
    scores = random_scores(seed, 5, backward=True, zeros=0)
    starts = {ROOT, *(scores.turns.index(turn) for turn in scores.turns)}

    def obeys(head, unit):
        if unit in starts:
            return head in starts or not turn_starts_only
        return head == unit - 1 or not chain_turns

    trees = [[(head - 1, unit) for unit, head in enumerate(heads)] for heads in all_trees(5)]
    allowed = [tree for tree in trees if all(obeys(*pair) for pair in tree)]
    best = max(allowed, key=lambda tree: sum(scores.log_odds[scores.rows[p]] for p in tree))
    assert best_tree(scores, chain_turns, turn_starts_only) == best

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from benchmark import Link
from benchmark.scoring.counts import Counts
from benchmark.tasks import get_task
from benchmark.tasks.catalogue import get_corpus
from benchmark.tasks.dialogue.splits import load_split
from tests.helpers import dialogue

TASK = get_task("dialogue")
UNITS = 4
ARCS = [(h, d, r) for h, d in itertools.permutations(range(UNITS), 2) for r in "AB"]
GRAPHS = st.lists(st.sampled_from(ARCS), max_size=6)


@pytest.mark.corpora
@pytest.mark.parametrize(
    ("corpus", "expected"),
    [
        ("stac", [(724, 1239, 1154), (239, 1241, 1154), (615, 1126, 1045), (130, 1128, 1045)]),
        (
            "molweni",
            [(2993, 4430, 4430), (1020, 4430, 4430), (2493, 3911, 3930), (520, 3911, 3930)],
        ),
    ],
)
def test_reference_counts(corpus, expected):
    gold = load_split(get_corpus(corpus), "test")
    chains = [
        [Link(i - 1, i, "Question-answer_pair") for i in range(1, len(d.units))] for d in gold
    ]
    assert list(count_corpus(gold, chains).values()) == [Counts(*counts) for counts in expected]


def count_corpus(gold, answers):
    tallies = get_task("dialogue").tally(gold, answers)
    return {tuple(metric.split("_")): Counts(**tally.totals) for metric, tally in tallies.items()}


def test_a_worked_example():
    gold = [
        dialogue(4, [(0, 1, "A"), (0, 1, "B"), (0, 3, "A"), (1, 3, "A"), (3, 2, "B")]),
        dialogue(2),
    ]
    answers = [[Link(0, 1, "A"), Link(0, 1, "A"), Link(1, 3, "B")], [Link(0, 1, "A")]]
    assert count_corpus(gold, answers) == {
        ("rooted", "uas"): Counts(hits=3, gold=5, predicted=4),
        ("rooted", "las"): Counts(hits=2, gold=6, predicted=4),
        ("strict", "uas"): Counts(hits=2, gold=4, predicted=3),
        ("strict", "las"): Counts(hits=1, gold=5, predicted=3),
    }


def indicators(graph, rooted, labelled):
    cells = [arc in graph for arc in ARCS]
    if not labelled:
        cells = [first or second for first, second in zip(cells[::2], cells[1::2], strict=True)]
    return cells + [all(arc[1] != unit for arc in graph) for unit in range(UNITS) if rooted]


@given(st.lists(st.tuples(GRAPHS, GRAPHS), min_size=1, max_size=3))
def test_agrees_with_scikit_learn(cases):
    gold = [dialogue(UNITS, graph) for graph, _ in cases]
    counts = TASK.score(gold, [[Link(*arc) for arc in graph] for _, graph in cases]).counts
    for convention, measure in itertools.product(("rooted", "strict"), ("uas", "las")):
        rooted, expected, given_ = convention == "rooted", [False], [False]
        for truth, answer in cases:
            if truth or not rooted:
                expected += indicators(truth, rooted, measure == "las")
                given_ += indicators(answer, rooted, measure == "las")
        reference = precision_recall_fscore_support(
            expected, given_, average="binary", zero_division=0
        )
        ours = [counts[convention][measure][key] / 100 for key in ("precision", "recall", "f1")]
        assert ours == pytest.approx(reference[:3])


@given(GRAPHS)
def test_the_ceiling_is_the_best_of_all_forward_trees(graph):
    gold = [dialogue(UNITS, graph)]
    choices = [[None, *(Link(h, d, r) for h in range(d) for r in "AB")] for d in range(UNITS)]
    trees = [TASK.score(gold, [list(filter(None, t))]).metrics for t in itertools.product(*choices)]
    assert TASK.ceiling(gold) == {metric: max(t[metric] for t in trees) for metric in TASK.metrics}


def test_the_signature_changes_with_any_gold_link():
    signatures = {
        TASK.signature("toy:test", [dialogue(3, links)])
        for links in ([(0, 1, "A")], [(0, 1, "B")], [(0, 2, "A")], [(0, 1, "A"), (0, 2, "A")])
    }
    assert len(signatures) == 4
    assert all(
        signature.startswith("toy:test|data:") and "|scorer:1" in signature
        for signature in signatures
    )

import itertools
import math
from collections import Counter

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, mutual_info_score

import benchmark
from benchmark import Dialogue, Link, Unit
from benchmark.data.threads import thread_numbers
from benchmark.tasks import get_task
from parsers.previous import Previous

TASK = get_task("threads")


@st.composite
def cases(draw):
    size = draw(st.integers(2, 5))
    context = draw(st.integers(0, size - 1))
    ends = st.tuples(st.integers(0, size - 1), st.integers(context, size - 1))
    bare = Dialogue("log", [Unit("x")] * size, extra={"context_lines": context})
    gold, given = (
        TASK.check_answer(bare, [Link(*pair, None) for pair in draw(st.lists(ends, max_size=5))])
        for _ in range(2)
    )
    return Dialogue("log", bare.units, gold, bare.extra), given


def threads(logs, answers):
    """By networkx, as sets of (log, scored line)."""
    found = []
    for number, (log, links) in enumerate(zip(logs, answers, strict=True)):
        graph = nx.Graph([(link.head, link.dependent) for link in links])
        graph.add_nodes_from(range(len(log.units)))
        for part in nx.connected_components(graph):
            found.append({(number, line) for line in part if line >= log.extra["context_lines"]})
    return [frozenset(thread) for thread in found if thread]


def best_matching(gold, given):
    size = max(len(gold), len(given))
    padded = [*given, *[frozenset()] * (size - len(given))]
    return max(
        sum(len(a & b) for a, b in zip(gold, order, strict=True))
        for order in itertools.permutations(padded, len(gold))
    )


@given(st.lists(cases(), min_size=1, max_size=3))
def test_the_metrics_of_threads_equal_independent_ones(pairs):
    logs, answers = zip(*pairs, strict=True)
    scores = TASK.score(logs, answers).metrics
    gold, given = threads(logs, [log.links for log in logs]), threads(logs, answers)
    lines = sorted(set().union(*gold))
    a, b = (
        [next(n for n, t in enumerate(side) if x in t) for x in lines] for side in (gold, given)
    )
    nats = mutual_info_score(a, a) + mutual_info_score(b, b) - 2 * mutual_info_score(a, b)
    matched = sum(best_matching(threads([x], [x.links]), threads([x], [y])) for x, y in pairs)
    large = [{thread for thread in side if len(thread) > 1} for side in (gold, given)]
    assert scores["vi"] == pytest.approx(100 * (1 - nats / math.log(max(len(a), 2))), abs=1e-5)
    assert scores["ari"] == pytest.approx(100 * adjusted_rand_score(a, b))
    assert scores["one_to_one"] == pytest.approx(100 * matched / len(lines))
    exact = 200 * len(large[0] & large[1]) / max(len(large[0]) + len(large[1]), 1)
    assert scores["exact_f1"] == pytest.approx(exact)


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=12))
def test_threads_are_numbered_by_their_first_messages(ends):
    graph = nx.Graph(ends)
    graph.add_nodes_from(range(12))
    parts = sorted(nx.connected_components(graph), key=min)
    expected = [next(n for n, part in enumerate(parts) if unit in part) for unit in range(12)]
    assert thread_numbers(12, [Link(*pair, None) for pair in ends]) == expected


def test_starts_and_all_parents_count_as_links_and_context_lines_do_not():
    gold = [Link(0, 2, None), Link(1, 2, None), Link(4, 4, None), Link(2, 4, None)]
    log = Dialogue("log", [Unit("x")] * 6, gold, {"context_lines": 2})
    answer = [Link(0, 1, None), Link(2, 1, None), Link(3, 3, None), Link(3, 5, None)]
    counts = benchmark.score([log], [answer], task="threads").counts["link_f1"]
    assert counts == {"hits": 3, "gold": 6, "predicted": 4}


def test_a_long_log_is_resampled_by_stretches():
    gold = [Link(i - 1, i, None) for i in range(1, 1000)]
    log = Dialogue("log", [Unit("x")] * 1000, gold)
    assert TASK.analyse([log], [gold[:499]]).parts == [10]
    scores = benchmark.score([log], [gold[:499]], task="threads")
    assert (scores["link_f1"], scores.interval("link_f1")) == (50, (20, 80))


@pytest.mark.slow
@pytest.mark.corpora
@pytest.mark.parametrize(
    ("split", "counts", "values", "sizes"),
    [
        ("dev", [771, 2607, 2500], [30.19, 66.20, 14.88, 23.92, 0], [12_500, 2500, 2607, 462, 494]),
        (
            "test",
            [1784, 5187, 5000],
            [35.03, 66.07, 14.72, 27.56, 0],
            [15_000, 5000, 5187, 922, 961],
        ),
    ],
)
def test_the_baseline_gets_the_official_scripts_values(split, counts, values, sizes):
    logs, parser = benchmark.load_corpus("irc").split(split), Previous()
    parser.fit(logs, [], None)
    scores = benchmark.score(logs, parser.predict(logs))
    assert list(scores.counts["link_f1"].values()) == counts
    assert [round(value, 2) for value in scores.values()] == values
    assert list(TASK.statistics(logs).values()) == [10, *sizes]


@pytest.mark.slow
@pytest.mark.corpora
def test_the_other_splits_have_their_sizes_and_times():
    train, [linux] = benchmark.load_corpus("irc").train, benchmark.load_corpus("irc-linux").test
    assert list(TASK.statistics(train).values())[:5] == [153, 220_463, 67_463, 69_395, 16_754]
    assert list(TASK.statistics([linux]).values())[:4] == [1, 1000, 1000, 1001]
    times = ([unit.time for unit in log.units if unit.speaker] for log in train)
    pauses = Counter(b - a for log_times in times for a, b in itertools.pairwise(log_times))
    assert 0 == min(pauses) < max(pauses) < 3 * 3600  # the clocks wrap around

from hypothesis import given
from hypothesis import strategies as st

from benchmark import Link
from benchmark.tasks import get_task
from tests.helpers import dialogue

TASK = get_task("dialogue")


def test_a_worked_example():
    gold = dialogue(6, [(0, 1, "A"), (0, 3, "A"), (2, 3, "B"), (5, 4, "B"), (0, 5, "A")])
    answer = [
        Link(*link) for link in [(0, 1, "A"), (0, 3, "B"), (3, 4, "B"), (0, 5, "A"), (4, 5, "C")]
    ]
    analysis = TASK.analyse([gold], [answer])
    found = {
        name: {bucket: counts for bucket, counts in buckets.items() if any(counts)}
        for name, buckets in analysis.breakdowns.items()
    }
    assert found == {
        "length_uas": {"5-8": (5, 7, 7)},
        "length_las": {"5-8": (4, 7, 7)},
        "relation": {"A": (2, 3, 2), "B": (0, 2, 2), "C": (0, 0, 1)},
        "distance": {"1": (1, 3, 3), "3": (1, 1, 1), "4-5": (1, 1, 1)},
        "turn": {"turn start": (3, 5, 5)},
        "kind_recall": {
            "only parent": (2, 2, 3),
            "nearest of several": (0, 1, 1),
            "second parent": (1, 1, 1),
            "backward link": (0, 1, 0),
        },
        "kind_precision": {
            "only parent": (2, 2, 3),
            "nearest of several": (0, 1, 1),
            "second parent": (1, 1, 1),
            "backward link": (0, 1, 0),
        },
    }
    assert analysis.confusion == {"A": {"A": 2, "B": 1}, "B": {"(link missed)": 2}}


ends = st.integers(0, 11)
graphs = st.lists(
    st.tuples(ends, ends, st.sampled_from(["A", "B", None])).filter(lambda x: x[0] != x[1])
)


@given(st.lists(st.tuples(st.integers(12, 90), graphs, graphs), min_size=1, max_size=4))
def test_the_parts_add_up_to_the_scores(cases):
    gold = [dialogue(size, links) for size, links, _ in cases]
    answers = [[Link(*link) for link in links] for *_, links in cases]
    analysis, counts = TASK.analyse(gold, answers), TASK.score(gold, answers).counts

    def total(convention, measure):
        return [counts[convention][measure][key] for key in ("hits", "gold", "predicted")]

    for name, metric in {
        "length_uas": ("rooted", "uas"),
        "length_las": ("rooted", "las"),
        "relation": ("strict", "las"),
        "distance": ("strict", "uas"),
        "kind_recall": ("strict", "uas"),
        "kind_precision": ("strict", "uas"),
    }.items():
        parts = analysis.breakdowns[name].values()
        assert [sum(part[i] for part in parts) for i in range(3)] == total(*metric)
    for metric, tallies in analysis.by_example.items():
        assert [sum(column) for _, column in tallies] == total(*metric.split("_"))
    diagonal = sum(given.get(label, 0) for label, given in analysis.confusion.items())
    cells = sum(sum(given.values()) for given in analysis.confusion.values())
    assert [diagonal, cells] == total("strict", "las")[:2]

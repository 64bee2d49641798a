"""Which examples a fold trains on and scores."""

import random
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark import BenchmarkError
from benchmark.profiles import load_profile
from benchmark.tasks import Catalogue, Datasets, get_task
from benchmark.tasks.folds import assign_folds, join_by_keys
from benchmark.tasks.partitions import Fold
from tests.helpers import write_json

TASK = get_task("dialogue")


@given(st.lists(st.lists(st.integers(0, 12), max_size=3), max_size=15))
def test_groups_are_the_components_of_shared_keys(keys):
    graph = nx.Graph(
        (place, f"key {key}") for place, example_keys in enumerate(keys) for key in example_keys
    )
    graph.add_nodes_from(range(len(keys)))
    groups = join_by_keys(keys)
    for a in range(len(keys)):
        for b in range(a):
            assert (groups[a] == groups[b]) == nx.has_path(graph, a, b)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.integers(2, 5), st.randoms())
def test_folds_keep_groups_whole_are_balanced_and_ignore_the_order(groups, count, rng):
    fingerprints = [f"{place:02}" for place in range(len(groups))]
    folds = assign_folds(groups, fingerprints, count)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    sizes = [folds.count(fold) for fold in range(1, count + 1)]
    assert max(sizes) - min(sizes) <= max(Counter(groups).values())
    order = rng.sample(range(len(groups)), len(groups))
    shuffled = assign_folds([groups[i] for i in order], [fingerprints[i] for i in order], count)
    assert shuffled == [folds[i] for i in order]


def chat(words, **fields):
    edus = [{"speaker": "ab"[place % 2], "text": word} for place, word in enumerate(words)]
    return {"edus": edus, "relations": [{"x": 0, "y": 1, "type": "Comment"}], **fields}


def own_corpus(train, test=None, toml=""):
    Path("mine").mkdir()
    write_json("mine/train.json", train)
    write_json("mine/dev.json", [chat(["dev", "only"])])
    if test:
        write_json("mine/test.json", test)
    Path("mine/corpus.toml").write_text(toml)
    return Datasets(TASK, {}, Catalogue({"mine": Path("mine")}))


def test_a_users_dialogues_stay_together_by_id_and_by_repeats():
    train = [chat("abcd", id=1), chat("efgh", id=1), chat("ijkl", id=2), chat("mnop"), chat("qr")]
    test = [chat("ijkx", id=3), chat("QR"), chat("stuv")]
    assert own_corpus(train, test).pool("mine").groups == [0, 0, 1, 2, 3, 1, 3, 4]


def test_corpus_toml_names_another_field():
    train = [chat(f"{n}x", id=0, meeting=n // 2) for n in range(6)]
    assert own_corpus(train, toml='group = "meeting"').pool("mine").groups == [0, 0, 1, 1, 2, 2]


def test_the_field_may_be_a_tables_column():
    datasets = own_corpus([], toml='group = "team"')
    Path("mine/train.json").unlink()
    rows = [f"{n},m{n // 2},A,hi {n},,\n{n},m{n // 2},B,yo,0,Comment" for n in range(4)]
    Path("mine/train.csv").write_text(
        "\n".join(["dialogue,team,speaker,text,head,relation", *rows])
    )
    assert datasets.pool("mine").groups == [0, 0, 1, 1]


def test_a_field_that_an_example_lacks_is_refused():
    datasets = own_corpus([chat("ab", meeting=1), chat("cd")], toml='group = "meeting"')
    with pytest.raises(
        BenchmarkError, match=r"groups by meeting, .* no such field: 2 units: c / d"
    ):
        datasets.pool("mine")


def test_too_few_groups_are_refused():
    datasets = own_corpus([chat(f"{n}x", id=n % 2) for n in range(9)])
    with pytest.raises(BenchmarkError, match=r"too small for 3 folds.* 2 groups. Lower --folds"):
        datasets.folds("mine", 3)


def test_every_example_is_scored_once_and_never_by_a_model_that_saw_its_group():
    rng = random.Random(0)
    chats = [chat([f"hello {n}", "hi"], id=rng.randrange(12)) for n in range(50)]
    datasets = own_corpus(chats[:40], chats[40:])
    scored = []
    for number in (1, 2, 3):
        fold = Fold(datasets, 3, number)
        train, test = fold.learned("mine", "train").examples, fold.scored("mine", "test").examples
        assert len(train) + len(test) == 50
        assert {x.id for x in train}.isdisjoint(x.id for x in test)
        assert [x.units[0].text for x in fold.learned("mine", "dev").examples] == ["dev"]
        scored += test
    assert sorted(x.units[0].text for x in scored) == sorted(f"hello {n}" for n in range(50))


@pytest.mark.corpora
@pytest.mark.parametrize(
    ("name", "groups", "scored", "digest"),
    [("stac", 41, 1028, "be25648216c6"), ("molweni", 3704, 1500, "8c4cc92800cf")],
)
def test_the_real_folds(name, groups, scored, digest):
    datasets = Datasets(TASK, load_profile("folds").for_task("dialogue").caps)
    assert len(set(datasets.pool(name).groups)) == groups
    folds = [Fold(datasets, 5, number) for number in range(1, 6)]
    assert sum(fold.scored(name, "test").summary.size for fold in folds) == scored
    assert f"{name}:5-folds|data:{digest}" in folds[0].signature(name, "test")
    for fold in folds:
        train, test = fold.learned(name, "train").examples, fold.scored(name, "test").examples
        assert 815 < len(train) <= 825
        assert TASK.overlap(train, test) == (0, 0)

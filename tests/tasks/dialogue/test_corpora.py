import copy
import dataclasses
import itertools
import json
import pickle

import pytest

from benchmark import Dialogue, Link, Unit
from benchmark.data.corpora.manifest import SPLITS
from benchmark.data.relations import RELATIONS, unify_relation
from benchmark.tasks import get_task
from benchmark.tasks.catalogue import get_corpus
from benchmark.tasks.dialogue.splits import load_split

COUNTS = {
    "stac": [(917, 10192, 9890), (109, 1240, 1219), (111, 1156, 1126)],
    "molweni": [(8771, 77374, 68565), (500, 4386, 3880), (500, 4430, 3911)],
    "msdc": [(307, 16285, 19578), (100, 5537, 6663), (133, 6875, 8239)],
}


@pytest.mark.slow
@pytest.mark.corpora
@pytest.mark.parametrize("name", COUNTS)
def test_real_counts(cli, name):
    stats = json.loads(cli("data", "stats", name, "--json").out)
    found = [tuple(stats[s][key] for key in ("dialogues", "units", "links")) for s in SPLITS]
    assert found == COUNTS[name]


@pytest.mark.slow
@pytest.mark.corpora
@pytest.mark.parametrize(("name", "unlabelled"), [("stac", 0), ("molweni", 1)])
def test_real_splits_are_disjoint_and_share_relation_names(name, unlabelled):
    splits = [load_split(get_corpus(name), split) for split in SPLITS]
    for first, second in itertools.combinations(splits, 2):
        assert not {d.units for d in first} & {d.units for d in second}
    relations = [link.relation for d in splits[0] for link in d.links]
    assert set(relations) - {None} == set(RELATIONS) - {"Confirmation_question", "Sequence"}
    assert relations.count(None) == unlabelled


@pytest.mark.corpora
def test_fetch_writes_a_mirror(cli, tmp_path):
    outcome = cli("data", "fetch", "stac", "--to", "stick")
    assert outcome.status == 0
    assert all((tmp_path / "stick" / f.location).is_file() for f in get_corpus("stac").files)
    assert "cached" in next(x for x in cli("data", "list").out.splitlines() if x.startswith("stac"))


def test_molweni_9000_differs_from_molweni_only_in_its_training_file():
    papers, ours = get_corpus("molweni-9000"), get_corpus("molweni")
    assert [papers.splits[split] == ours.splits[split] for split in SPLITS] == [False, True, True]
    assert papers.splits["train"].file.path == "DP/train.json"


@pytest.mark.parametrize("name", ["sample-plans", "sample-repairs"])
def test_the_sample_is_varied(name):
    corpus = get_corpus(name)
    dialogues = [d for split in SPLITS for d in load_split(corpus, split)]
    stats = get_task("dialogue").statistics(dialogues)
    assert "model-labelled" in corpus.description
    assert len({d.units for d in dialogues}) == len(dialogues) >= 40
    assert stats["backward_links"] > 0
    assert stats["units_with_several_parents"] > 0
    assert any(
        a.head < b.head < a.dependent < b.dependent
        for d in dialogues
        for a, b in itertools.permutations(d.links, 2)
    )
    assert {link.relation for d in dialogues for link in d.links} <= set(RELATIONS)


@pytest.mark.parametrize(
    ("spelling", "unified"),
    [
        *((name, "Question-answer_pair") for name in ("QAP", " QAP", "Question_answer_pair")),
        ("Q\u2013Elab", "Q-Elab"),
        ("q_elab", "Q-Elab"),
        ("ACKNOWLEDGMENT", "Acknowledgement"),
        ("Clarification question", "Clarification_question"),
        ("my_Label", "my_Label"),
    ],
)
def test_relation_spellings(spelling, unified):
    assert unify_relation(spelling) == unified


def test_the_types_are_immutable_yet_can_be_copied_and_hashed():
    dialogue = Dialogue("d", [Unit("hi", "ana", extra={"time": 1})], [Link(0, 0, "x")])
    with pytest.raises(dataclasses.FrozenInstanceError):
        dialogue.links = ()
    with pytest.raises(TypeError):
        dialogue.units[0].extra["time"] = 2
    assert {dialogue} == {copy.deepcopy(dialogue), pickle.loads(pickle.dumps(dialogue))}

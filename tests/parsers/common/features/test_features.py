import numpy as np
import pytest
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmark import Unit
from parsers.common.features.classifiers import LocalModels
from parsers.common.features.pair_features import candidate_pairs, pair_features
from parsers.common.features.unit_features import describe_units, naming_features, soundex
from parsers.common.windows import ROOT
from parsers.maxent_mst import MaxentMST

CHAT = [
    Unit("Hellooooo, can you spare wheat for ore? :)", "Robin"),
    Unit("no robyn!", "Kai"),
    Unit("*not yet", "Kai"),
    Unit(":D", "Robin"),
]


@pytest.mark.parametrize(
    ("name", "code"),
    [("Robert", "R163"), ("Ashcraft", "A261"), ("Tymczak", "T522"), ("Pfister", "P236"), ("7", "")],
)
def test_soundex(name, code):
    assert soundex(name) == code


def test_unit_features():
    first, second, third, fourth = (set(unit.features) for unit in describe_units(CHAT))
    assert {"first=hellooo", "last=ore", "question", "emoticon", "class=resource"} <= first
    assert {"subject=you", "for_something", "opened_dialogue"} <= first
    assert {"mentions_sound", "exclamation", "class=refusal"} <= second
    assert not {"mentions_name", "question", "spoke_earlier"} & second
    assert {"star", "spoke_earlier", "place_in_turn=1"} <= third
    assert "only_emoticon" in fourth - first


def test_only_one_speakers_units_link_backward():
    pairs = set(candidate_pairs(describe_units(CHAT), window=3))
    assert {(head, unit) for head, unit in pairs if head > unit} == {(2, 1), (3, 0)}
    assert (0, 3) not in set(candidate_pairs(describe_units(CHAT), window=2))


def test_stored_weights_give_scikit_learns_probabilities(sample):
    rows, is_link, labelled = [], [], []
    names = naming_features(unit.speaker for dialogue in sample["dev"] for unit in dialogue.units)
    for dialogue in sample["dev"]:
        facts = describe_units(dialogue.units)
        gold = {(link.head, link.dependent): link.relation for link in dialogue.links}
        for head, unit in candidate_pairs(facts, 20):
            unit_features = {
                "p": {} if head == ROOT else facts[head].features,
                "c": facts[unit].features,
            }
            named = {
                side + name: x
                for side, values in unit_features.items()
                for name, x in values.items()
            }
            named = {key: value for key, value in named.items() if key[1:] not in names}
            if (head, unit) in gold:
                labelled.append((len(rows), gold[head, unit]))
            rows.append(named | {"_" + n: x for n, x in pair_features(facts, head, unit).items()})
            is_link.append(
                (head, unit) in gold or (head == ROOT and all(d != unit for _, d in gold))
            )
    matrix = DictVectorizer(sparse=False).fit_transform(rows)
    indices, relations = map(list, zip(*labelled, strict=True))
    link = LogisticRegression(tol=1e-8, max_iter=999).fit(matrix, is_link)
    relation = LogisticRegression(tol=1e-8, max_iter=999).fit(matrix[indices], relations)

    scores = LocalModels.fit(sample["dev"], 20, 1.0).score(sample["dev"][0])
    first = matrix[: len(scores.rows)]
    np.testing.assert_allclose(scores.log_odds, link.decision_function(first), atol=0.1)
    np.testing.assert_allclose(
        scores.relation_probabilities, relation.predict_proba(first), atol=0.01
    )


def test_dev_decides_only_the_rules_left_open(sample, make_context):
    scores = iter([10.0, 30.0])
    context = make_context(score=lambda gold, answers: next(scores))
    parser = MaxentMST(chain_turns=False)
    parser.fit(sample["train"], sample["dev"], context)
    assert parser.rules == {"chain_turns": False, "turn_starts_only": True}
    assert [trial["score"] for trial in context.notes["dev_score_by_rules"]] == [10, 30]

"""`load_corpus` and `score`, as a notebook calls them."""

import json

import pytest

import benchmark
from benchmark import BenchmarkError, Link
from tests.helpers import sample_folder, write_json

PLANS = benchmark.load_corpus("sample-plans")


def chains(dialogues):
    return [[Link(i - 1, i, "Comment") for i in range(1, len(d.units))] for d in dialogues]


def test_a_corpus_has_its_splits_and_a_profile_caps_them(tmp_path):
    assert list(map(len, (PLANS.train, PLANS.dev, PLANS.test))) == [28, 6, 10]
    assert repr(PLANS.test) == "<sample-plans:test: 10 dialogues>"
    assert benchmark.load_corpus(sample_folder("sample-plans")).test == PLANS.test
    profile = tmp_path / "few.toml"
    profile.write_text('[tasks.dialogue]\ncorpora = []\nencoder = "tiny"\ncaps = { test = 3 }')
    assert len(benchmark.load_corpus("sample-plans", profile=profile).test) == 3


def test_links_score_as_their_file_does(cli):
    links = chains(PLANS.test)
    entries = [
        [{"x": x.head, "y": x.dependent, "type": x.relation} for x in answer] for answer in links
    ]
    file = write_json("answers.json", [{"relations": entry} for entry in entries])
    printed = json.loads(cli("score", "sample-plans:test", file, "--json").out)
    scores = benchmark.score(PLANS.test, links)
    assert 0 < scores["rooted_las"] == printed["rooted"]["las"]["f1"]
    assert list(scores.interval("strict_uas")) == printed["intervals"]["strict_uas"]
    assert scores.signature == printed["signature"]
    assert f"{scores}\n" == cli("score", "sample-plans:test", file).out
    assert (
        scores == benchmark.score("sample-plans:test", links) == benchmark.score(PLANS.test, file)
    )
    assert benchmark.score(list(PLANS.test), iter(links)).signature.startswith("file|")


def test_dialogues_with_links_are_answers_too():
    assert set(benchmark.score(PLANS.test[:2], PLANS.test[:2]).values()) == {100}


def test_a_split_knows_its_task():
    test = benchmark.load_corpus("sample-units", task="relations").test[:2]
    assert benchmark.score(test, [[p.label for p in document.pairs] for document in test]) == {
        "accuracy": 100
    }


@pytest.mark.corpora
def test_near_repeats_are_resampled_together_as_on_the_leaderboard():
    test = benchmark.load_corpus("molweni").test
    board = benchmark.load_results(with_published=True)
    [row] = board.filter(profile="cpu", parser="previous", train="molweni", test="molweni").rows
    interval = benchmark.score(test, chains(test)).interval("rooted_uas")
    assert list(interval) == row["intervals"]["rooted_uas"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: benchmark.load_corpus("stak"), "Did you mean 'stac'"),
        (lambda: benchmark.load_corpus("stac").test, "Cannot get stac"),
        (lambda: benchmark.load_corpus(None), "argument name"),
        (lambda: benchmark.load_corpus("sample-plans", task="relations").dev, "no gold data"),
        (lambda: benchmark.score(PLANS.test, [[]]), "answers for 1 dialogues"),
        (lambda: benchmark.score(PLANS.test, [[(0, 1, "x")]] * 10), "dialogue 0.*Give a Link"),
        (lambda: benchmark.score(PLANS, []), "a list of Dialogue"),
        (lambda: benchmark.score(PLANS.test, PLANS.dev), "no gold dialogue is left for 6"),
        (lambda: benchmark.score([], []), "a list of Dialogue"),
        (lambda: benchmark.score(PLANS.test, "absent.json"), "Cannot read absent.json"),
        (lambda: benchmark.score(PLANS.test, PLANS.test).interval("las"), "Unknown metric"),
    ],
)
def test_bad_input_raises_our_error(call, message):
    with pytest.raises(BenchmarkError, match=message):
        call()

import json
import subprocess
import sys

import pytest

from benchmark.tasks.dialogue.predictions import format_predictions
from tests.helpers import write_json

UNITS = [{"speaker": "a", "text": text} for text in ("tea?", "yes", "good")]
ANSWER = {"x": 0, "y": 1, "type": "Question-answer_pair"}
GOLD = [
    {"id": name, "edus": UNITS, "relations": [ANSWER, {"x": 1, "y": 2, "type": "Comment"}]}
    for name in ("first", "second")
]
GOOD = {"relations": [{**ANSWER, "type": "qap"}, {"x": 1, "y": 2, "type": "Result"}]}


def test_json_output(cli):
    predictions = write_json("p.json", [GOOD, {"relations": []}])
    scores = json.loads(cli("score", write_json("g.json", GOLD), predictions, "--json").out)
    assert scores["strict"]["uas"] == pytest.approx(
        {"hits": 2, "gold": 4, "predicted": 2, "precision": 100, "recall": 50, "f1": 200 / 3}
    )
    assert [scores["rooted"]["las"][key] for key in ("hits", "gold", "predicted")] == [3, 6, 6]
    assert scores["signature"] in cli("score", "g.json", "p.json").out


def test_a_relation_that_gold_never_uses_gets_a_notice(cli):
    odd = {"relations": [{**ANSWER, "type": "answer"}]}
    outcome = cli("score", write_json("g.json", GOLD), write_json("p.json", [GOOD, odd]))
    assert (outcome.status, outcome.err) == (0, "p.json: the gold data never uses ['answer'].\n")


@pytest.mark.parametrize(
    ("second", "fault"),
    [
        ({"relations": [{**ANSWER, "y": 3}]}, "out of range for 3 units"),
        ({"relations": [{**ANSWER, "x": -1}]}, "out of range for 3 units"),
        ({"relations": [{**ANSWER, "x": 0.5}]}, "a whole number"),
        ({"relations": [{**ANSWER, "y": True}]}, "a whole number"),
        ({"relations": [{**ANSWER, "x": 1}]}, "linked to itself"),
        ({"relations": [{**ANSWER, "type": 3}]}, "Give its name"),
        ({"relations": [{**ANSWER, "confidence": 7}]}, "from 0 to 1"),
        ({"relations": [{"x": 0, "y": 1, "label": "Comment"}]}, '"type": RELATION'),
        ({"relations": 7}, "Make it a list"),
        ({"links": []}, '"relations" is missing'),
        (None, "is an object"),
    ],
)
def test_a_bad_record_is_named(cli, second, fault):
    outcome = cli("score", write_json("g.json", GOLD), write_json("p.json", [GOOD, second]))
    assert (outcome.status, outcome.out) == (2, "")
    assert "p.json, dialogue 1 (id 'second')" in outcome.err
    assert fault in outcome.err


@pytest.mark.parametrize("other", [{"fingerprint": "0123"}, {"edus": UNITS[:2]}])
def test_an_entry_for_another_dialogue_is_named(cli, other):
    answers = write_json("p.json", [GOOD, {"relations": [], **other}])
    outcome = cli("score", write_json("g.json", GOLD), answers)
    assert (outcome.status, outcome.out) == (2, "")
    assert "by their text or fingerprint: entry 1" in outcome.err


@pytest.mark.parametrize(("count", "named"), [(1, "dialogue 1 (id 'second')"), (3, "dialogue 2")])
def test_a_wrong_count_is_named(cli, count, named):
    outcome = cli("score", write_json("g.json", GOLD), write_json("p.json", [GOOD] * count))
    assert outcome.status == 2
    assert f"answers for {count} dialogues, but the gold data has 2: {named}" in outcome.err


def test_our_predictions_hold_no_text_and_score_against_a_split(cli, sample, tmp_path):
    gold = sample["test"]
    content = format_predictions(gold, [d.links for d in gold])
    (tmp_path / "p.json").write_text(content)
    assert not any(u.text in content for d in gold for u in d.units if len(u.text) > 12)
    scores = json.loads(cli("score", "sample-plans:test", "p.json", "--json").out)
    assert scores["rooted"]["las"]["f1"] == scores["strict"]["las"]["f1"] == 100
    assert "fingerprint" in cli("score", "sample-repairs:test", "p.json").err


@pytest.mark.parametrize(
    ("gold", "hint"),
    [
        ("stak:test", "Did you mean 'stac'?"),
        ("stac:tset", "dev, test, train"),
        ("stac", "as in stac:test"),
        ("nowhere.json", "Cannot read nowhere.json"),
    ],
)
def test_a_bad_gold_argument(cli, gold, hint):
    outcome = cli("score", gold, write_json("p.json", [GOOD]))
    assert outcome.status == 2
    assert hint in outcome.err


@pytest.mark.parametrize("arguments", [["--help"], ["score", "g.json", "g.json"]])
def test_help_and_score_import_no_neural_framework(arguments):
    write_json("g.json", GOLD)
    command = [sys.executable, "-X", "importtime", "-m", "benchmark", *arguments]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}
    assert "benchmark" in imported
    assert not imported & {"torch", "transformers", "sklearn", "parsers"}


@pytest.mark.parametrize("count", [1, 30])
def test_a_uniform_test_set_has_no_interval(cli, count):
    edus = [{"speaker": "a", "text": text} for text in "xyz"]
    links = [{"x": 0, "y": n, "type": "Comment"} for n in (1, 2)]
    write_json("gold.json", [{"edus": edus, "relations": links}] * count)
    write_json("half.json", [{"relations": links[:1]}] * count)
    scored = json.loads(cli("score", "gold.json", "half.json", "--json").out)
    assert set(scored["intervals"].values()) == {None}
    assert cli("score", "gold.json", "half.json").out.count("none") == 4

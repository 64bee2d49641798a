"""`score`, `submit` and `show` on other systems' link strings and labels."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import benchmark
from benchmark import BenchmarkError
from tests.helpers import own_records, sample_folder, write_json

ENTRY = ["--name", "theirs", "--profile", "sample", "--test"]


def write_lines(gold, rename=None, junk=""):
    def item(link):
        return f"{(rename or {}).get(link.relation, link.relation)}({link.head},{link.dependent})"

    lines = (" ".join(map(item, dialogue.links)) for dialogue in gold)
    Path("out.txt").write_text("".join(f"{line} {junk}\n" for line in lines))
    return "out.txt"


def test_score_shows_what_was_left_out(cli, sample):
    arguments = ["score", "sample-plans:test", write_lines(sample["test"][:9], junk="ACK(1,99)")]
    assert "--allow-missing" in cli(*arguments).err
    outcome = cli(*arguments, "--allow-missing")
    assert "(!) 9 malformed or invalid links were dropped.\n" in outcome.out
    assert "(!) no answer was given for 1 of the dialogues.\n" in outcome.out
    assert "such as 'ACK(1,99)' in dialogue 0" in outcome.err
    printed = json.loads(cli(*arguments, "--allow-missing", "--json").out)
    assert printed["omissions"] == {"dropped_links": 9, "unanswered": 1}
    assert printed["strict"]["las"]["hits"] == sum(len(d.links) for d in sample["test"][:9])


def test_show_draws_link_strings(cli, sample):
    file = write_lines(sample["test"], {"Question-answer_pair": "CONFQ"})
    assert "Confirmation_question" in cli("show", "sample-plans:test", "--predictions", file).out


def test_the_map_renames_own_gold_data_but_no_registered_corpus(cli, sample):
    labels = {"reply": "Question-answer_pair"}
    file = write_lines(sample["test"], {"Question-answer_pair": "reply"})
    options = ["--label-map", write_json("map.json", labels), "--json"]
    printed = json.loads(cli("score", "sample-plans:test", file, *options).out)
    assert printed["scores"]["strict_las"] == 100
    folder, merge = sample_folder("sample-plans"), {"QAP": "reply"}
    assert benchmark.score("sample-plans:test", file, label_map=merge)["strict_las"] < 100
    for gold_source in (
        folder / "test.json",
        f"{shutil.copytree(folder, 'own')}:test",
        sample["test"],
    ):
        assert benchmark.score(gold_source, file, label_map=merge)["strict_las"] == 100


def test_the_map_works_for_disrpt_relations():
    test = benchmark.load_corpus("sample-units", task="relations").test
    answers = [[f"my-{pair.label}" for pair in document.pairs] for document in test]
    labels = {label: label.removeprefix("my-") for answer in answers for label in answer}
    file = write_json(
        "p.json", {"task": "relations", "documents": [{"labels": x} for x in answers]}
    )
    assert benchmark.score(test, answers) == {"accuracy": 0}
    for given in (answers, file):
        assert benchmark.score(test, given, label_map=labels) == {"accuracy": 100}
    with pytest.raises(BenchmarkError, match="Leave out --allow-missing"):
        benchmark.score(test, answers, allow_missing=True)


@pytest.mark.slow
def test_a_submission_keeps_its_caveats_when_its_command_is_repeated(cli, sample):
    file = write_lines(sample["test"][:9], {"Acknowledgement": "ACK"}, "oops")
    outcome = cli("submit", file, *ENTRY, "sample-plans", "--allow-missing")
    assert "9 malformed or invalid links were dropped" in outcome.out
    [record] = own_records().values()
    assert (record.omissions, record.unmapped_labels) == ({"dropped_links": 9, "unanswered": 1}, {})
    shutil.copy(record.location.with_name(record.predictions.file), ".")
    assert cli(*shlex.split(record.command)[3:]).status == 0
    assert list(own_records().values()) == [record]
    assert cli("verify", "runs").status == 0


@pytest.mark.slow
def test_a_submission_on_a_relabelled_corpus_is_verified_and_ranked(cli, sample):
    shutil.copytree(sample_folder("sample-plans"), "own")
    labels = write_json("map.json", {"QAP": "reply"})
    file = write_lines(sample["test"], {"Question-answer_pair": "reply"})
    outcome = cli("submit", file, *ENTRY, "own", "--label-map", labels)
    assert "previous" in outcome.out
    [record] = own_records().values()
    assert record.scores["strict_las"] == 100
    assert record.command.endswith("--label-map map.json")
    assert cli("verify", "runs").status == 0

"""--corpus FOLDER."""

import gzip
import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from benchmark.output.serialise import render_csv, render_json, render_json_lines
from benchmark.results.store import find_records
from benchmark.tasks import get_task
from benchmark.tasks.catalogue import Catalogue
from benchmark.tasks.splits import Datasets

pytestmark = pytest.mark.slow

RUN = ["run", "--parser", "previous", "--profile", "sample"]


def relabelled(dialogues, label):
    return [replace(d, links=[replace(x, relation=label) for x in d.links]) for d in dialogues]


def write_corpus(folder, **files):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for split, dialogues in files.items():
        Path(folder, f"{split}.json").write_text(render_json(dialogues), encoding="utf-8")
    return Path(folder)


def records():
    return {(r.train, r.test): r for r in find_records(Path("runs")).values()}


def test_a_folder_in_mixed_formats_scores_as_the_corpus_that_it_copies(cli, sample):
    folder = write_corpus("my data/c++", validation=sample["dev"]).resolve()
    (folder / "chats_TRAIN.csv").write_text(render_csv(sample["train"]), encoding="utf-8")
    (folder / "test.jsonl.gz").write_bytes(
        gzip.compress(render_json_lines(sample["test"]).encode())
    )
    outcome = cli(*RUN, "--corpus", folder, "--corpus", "sample-plans")
    assert outcome.status == 0, outcome.err
    from_folder, registered = records()["c__", "c__"], records()["sample-plans", "sample-plans"]
    assert (from_folder.data, from_folder.scores, from_folder.in_domain) == (
        registered.data,
        registered.scores,
        True,
    )
    assert not records()["sample-plans", "c__"].in_domain
    assert str(Path.cwd()) not in from_folder.model_dump_json()
    assert "0 to run" in cli(*shlex.split(from_folder.command)[3:]).err
    assert json.loads(cli("data", "stats", folder, "--json").out)["dev"]["dialogues"] == 6
    predictions = from_folder.location.with_name(from_folder.predictions.file)
    assert from_folder.signature in cli("score", f"{folder}:test", predictions).out

    assert cli("verify", "runs").status == 0
    moved = shutil.move(folder, "c++")
    assert "--corpus" in cli("verify", "runs").err
    assert cli("verify", "runs", "--corpus", moved).status == 0


def test_without_dev_a_fixed_part_of_train_is_held_out(cli, sample):
    write_corpus("mine", train=sample["train"], test=sample["test"])
    assert "mine has no dev file" in cli(*RUN, "--corpus", "mine").err
    assert "mine has no dev file, so a fixed tenth" in cli("leaderboard", "runs").out

    def splits(dialogues):
        datasets = Datasets(
            get_task("dialogue"), {}, Catalogue({"c": write_corpus("c", train=dialogues)})
        )
        return [
            {dialogue.id for dialogue in datasets.examples("c", split)}
            for split in ("train", "dev")
        ]

    train, dev = splits(sample["train"])
    assert (len(train), len(dev), train & dev) == (26, 2, set())
    assert splits(sample["train"][::-1] * 2) == [train, dev]


def test_a_test_file_alone_is_a_target_and_unseen_relations_are_errors(cli, sample):
    write_corpus(
        "own", train=relabelled(sample["train"], "reply"), dev=relabelled(sample["dev"], "reply")
    )
    write_corpus("target", test=relabelled(sample["test"], "<new>"))
    outcome = cli(*RUN, "--corpus", "own", "--corpus", "target")
    [(cell, record)] = records().items()
    links = sum(len(dialogue.links) for dialogue in sample["test"])
    assert (cell, record.unseen_labels) == (("own", "target"), {"<new>": links})
    assert record.dev_scores["strict_las"] == record.dev_scores["strict_uas"] > 0
    assert record.counts["strict"]["las"].items() >= {"hits": 0, "gold": links}.items()
    assert f"count as errors: <new> ({links})" in outcome.err
    assert rf"count as errors: \<new\> ({links})" in cli("leaderboard", "runs").out
    assert f"{links} gold answers have labels that training never saw" in outcome.out


def test_what_repeats_a_scored_dialogue_is_left_out_of_training(cli, sample):
    longest = max(sample["train"][2:], key=lambda dialogue: len(dialogue.units))
    shortened = replace(longest, units=longest.units[:-1], links=())
    write_corpus("mine", train=sample["train"], dev=sample["dev"], test=sample["test"])
    assert "Left out" not in cli(*RUN, "--corpus", "mine").err
    write_corpus("mine", test=[*sample["train"][:2], shortened])
    assert (
        "Left out of training and dev: 3 of mine's dialogues" in cli(*RUN, "--corpus", "mine").err
    )
    assert "test, repeats from train: 0 = 0; 1 = 1" in cli("data", "audit", "mine").out


def test_a_folder_with_a_registered_name_stays_apart(cli, sample):
    write_corpus("stac", **sample)
    assert cli(*RUN, "--corpus", "./stac").status == 0
    assert "--train ./stac --test ./stac" in records()["stac-folder", "stac-folder"].command


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ("--corpus only-test", "say what to train on"),
        ("--corpus only-train", "--dev-only"),
        ("--train only-test", "only-test has no train file"),
        ("--corpus only-test/test.json", "pass --folds 5"),
        ("--corpus a", "has no train or test file"),
        ("--corpus twice", "train.csv and train.json could each be"),
        ("--corpus single", "too few dialogues"),
        ("--corpus unlinked", "no links to learn from"),
    ],
)
def test_mistakes(cli, sample, options, hint):
    train, test = sample["train"], sample["test"]
    write_corpus("only-test", test=test), write_corpus("a/only-test", test=test)
    write_corpus("only-train", train=train), write_corpus("single", train=train[:1], test=test)
    write_corpus("unlinked", train=[replace(dialogue, links=()) for dialogue in train], test=test)
    (write_corpus("twice", train=train) / "train.csv").touch()
    outcome = cli(*RUN, *options.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert hint in outcome.err

"""First-root and one-parent, on graphs worked out by hand and on the published predictions."""

import gzip
import json
from pathlib import Path

import pytest

from benchmark import Dialogue, Link, Unit
from benchmark.results.loading import packaged_folder
from benchmark.scoring.counts import Counts
from benchmark.tasks.dialogue.other_scorers import count


def dialogue(size, *links):
    return Dialogue("d", [Unit(f"unit {n}") for n in range(size)], [Link(*link) for link in links])


def test_first_root_adds_one_right_link_unless_there_is_only_one_unit():
    gold = dialogue(4, (0, 1, "a"), (1, 2, "a"))
    counts = count(gold, [Link(0, 1, "b")])
    assert (counts["first_root_uas"], counts["first_root_las"]) == (
        Counts(2, 3, 2),
        Counts(1, 3, 2),
    )
    assert count(dialogue(1), [])["first_root_las"] == Counts()


@pytest.mark.parametrize(
    ("gold", "right"),
    [
        ([(1, 2, "near"), (0, 2, "far")], [(1, 2, "near")]),
        ([(0, 1, "first"), (0, 1, "repeat")], [(0, 1, "first")]),
        ([(2, 1, "turned")], [(1, 2, "turned")]),
        ([(2, 1, "turned"), (0, 2, "later")], [(0, 2, "later")]),
        ([(2, 0, "dropped")], []),
    ],
)
def test_one_parent_keeps_one_gold_answer_for_each_unit(gold, right):
    assert count(dialogue(3, *gold), [Link(*x) for x in right])["one_parent_las"] == Counts(3, 3, 3)


def test_one_parent_takes_the_most_confident_earlier_parent_of_a_short_dialogue():
    answer = [Link(0, 2, "a", 0.6), Link(1, 2, "a", 0.5), Link(3, 2, "a", 0.9)]
    assert count(dialogue(28, (0, 2, "a")), answer)["one_parent_las"] == Counts(28, 28, 28)
    assert count(dialogue(28, (1, 2, "a")), answer)["one_parent_uas"] == Counts(27, 28, 28)
    assert count(dialogue(29, (0, 2, "a")), answer)["one_parent_las"] == Counts()


@pytest.mark.corpora
@pytest.mark.parametrize(
    ("parser", "first_root", "hits"),
    [("maxent-mst", [70.6, 52.9], [737, 559]), ("one-pass", [76.4, 60.9], [776, 625])],
)
def test_the_published_predictions_for_stac(cli, parser, first_root, hits):
    stored = f"records/paper/dialogue/{parser}/stac--stac-test--seed1.predictions.json.gz"
    Path("p.json").write_bytes(gzip.decompress((packaged_folder() / stored).read_bytes()))
    plain = json.loads(cli("score", "stac:test", "p.json", "--json").out)
    found = json.loads(cli("score", "stac:test", "p.json", "--json", "--all-conventions").out)
    assert [round(score["f1"], 1) for score in found["first_root"].values()] == first_root
    assert [(x["hits"], x["gold"]) for x in found["one_parent"].values()] == [
        (n, 994) for n in hits
    ]
    assert (found["rooted"], found["signature"]) == (plain["rooted"], plain["signature"])
    assert "one_parent" not in plain


@pytest.mark.slow
@pytest.mark.parametrize("options", [["--summary"], [], ["--format=csv"], ["--format=json"]])
def test_the_leaderboard_adds_them_without_a_corpus(cli, monkeypatch, options):
    monkeypatch.delenv("DISCOURSE_BENCH_MIRROR", raising=False)
    folder = packaged_folder() / "records/paper/dialogue/multiple-choice"
    assert "57.2" not in cli("leaderboard", folder, "--format=csv", "--test=stac").out
    text = cli("leaderboard", folder, "--all-conventions", "--test=stac", *options).out
    assert all(score in text for score in ("57.2", "53.28" if "format" in str(options) else "53.3"))

"""A task that `benchmark/` has never heard of goes through every command."""

import json
import math
import shlex
from pathlib import Path

import numpy as np
import pytest

import benchmark
from benchmark.tasks import is_sample, registered_corpora, registered_tasks
from tests.helpers import write_json
from tests.tasks import toy

TEST_FILE = Path(toy.__file__).with_name("test.csv")
GOLD = np.array([message.replies for message in toy.ReplyCount().read_gold(TEST_FILE)])
PARSERS = """
from statistics import fmean
from benchmark import Parser

class Mean(Parser):
    tasks, uses_encoder, marks = ("reply-count",), False, ""

    def kind(self, message):
        return message.text[-1] in self.marks

    def fit(self, train, dev, context):
        kinds = (False, True) if self.marks else (False,)
        self.means = [fmean(one.replies for one in train if self.kind(one) == k) for k in kinds]

    def predict(self, messages):
        assert all(one.replies is None for one in messages)
        return [self.means[self.kind(one)] for one in messages]

    def save(self, folder):
        (folder / "means").write_text(" ".join(map(str, self.means)))

    @classmethod
    def load(cls, folder):
        parser = cls()
        parser.means = list(map(float, (folder / "means").read_text().split()))
        return parser

class Questions(Mean):
    marks = "?"
"""


@pytest.fixture
def install(monkeypatch, tmp_path):
    def install(*places):
        info = tmp_path / "site/toy-1.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Name: toy\nVersion: 1\n")
        points = "".join(f"toy{number} = {place}\n" for number, place in enumerate(places))
        (info / "entry_points.txt").write_text(f"[discourse_bench.tasks]\n{points}")
        monkeypatch.syspath_prepend(info.parent)
        forget_tasks()

    yield install
    forget_tasks()


def forget_tasks():
    registered_tasks.cache_clear()
    registered_corpora.cache_clear()


@pytest.fixture
def installed(install):
    install("tests.tasks.toy:TASKS")
    Path("guess.py").write_text(PARSERS)


def succeeding(cli):
    def call(command):
        outcome = cli(*shlex.split(command))
        assert outcome.status == 0, outcome.err + outcome.out
        return outcome.out

    return call


@pytest.mark.slow
def test_it_runs_scores_compares_publishes_verifies_and_parses(cli, installed):
    call = succeeding(cli)
    screen = call("run --task reply-count --parser guess.py:Mean --parser guess.py:Questions")
    assert "Counting replies, quick profile" in screen
    assert screen.index("| Questions") < screen.index("| Mean")

    best, worst = json.loads(call("leaderboard runs --format json"))
    answers = np.array([3.5, 1 / 3] * (len(GOLD) // 2))
    rmse = -math.sqrt(((answers - GOLD) ** 2).mean())
    assert best["scores"] == pytest.approx({"close": 100, "rmse": rmse})
    assert best["intervals"]["rmse"][0] < rmse < best["intervals"]["rmse"][1] < 0
    assert (worst["parser"], worst["tied_with_best"]) == ("Mean", False)
    for form in ("markdown", "csv", "latex", "html"):
        assert "Questions" in call(f"leaderboard runs --format {form}")
        assert "Questions" in call(f"leaderboard runs --format {form} --summary")

    [predictions] = Path("runs").rglob("Questions/*.predictions.json")
    for gold in ("toy-forum:test", TEST_FILE):
        assert json.loads(call(f"score {gold} {predictions} --json"))["scores"] == best["scores"]
    assert "Questions is better than this trained model of Mean" in call(
        "compare runs Mean Questions"
    )

    call(f"submit {predictions} --name elsewhere --test toy-forum --profile quick")
    call("publish runs/quick --to board")
    page = Path("board/reply-count.md").read_text(encoding="utf-8")
    assert all(text in page for text in ("elsewhere (submitted)", "No paper"))
    assert "Verified. Records: 3." in call("verify board")
    [record] = Path("board").rglob("Mean/*.record.json")
    edited = json.loads(record.read_bytes())
    write_json(record, edited | {"scores": edited["scores"] | {"rmse": 0}})
    assert cli("verify", "board").status == 1

    call("train guess.py:Questions --task reply-count --corpus toy-forum --out model")
    assert call(f"parse model {TEST_FILE}") == predictions.read_text()
    assert benchmark.load_model("model").parse(toy.Message("anyone?")) == 3.5
    assert "keeps the contract" in call("parsers check guess.py:Questions")


def test_its_interval_is_that_of_a_plain_bootstrap(installed):
    answers = np.random.default_rng(0).uniform(0, 4, len(GOLD))
    scores = benchmark.score(benchmark.load_corpus("toy-forum").test, answers)
    picks = np.random.default_rng(1).integers(len(GOLD), size=(20_000, len(GOLD)))
    resampled = -np.sqrt(((answers - GOLD)[picks] ** 2).mean(axis=1))
    expected = np.quantile(resampled, [0.025, 0.975])
    assert scores.interval("rmse") == pytest.approx(expected, abs=0.05)


def test_its_corpora_are_listed_counted_and_exported(cli, installed):
    call = succeeding(cli)
    assert "toy-forum" in call("data list")
    assert json.loads(call("data stats toy-forum --json"))["test"] == {"messages": len(GOLD)}
    call("data export toy-forum --to out")
    assert {message["replies"] for message in json.loads(Path("out/test.json").read_bytes())} == {
        None
    }


def test_a_wrong_answer_names_its_example(installed):
    with pytest.raises(benchmark.BenchmarkError, match="message 1: -1 is no number of replies"):
        benchmark.score(benchmark.load_corpus("toy-forum").test, [0, -1] * (len(GOLD) // 2))


@pytest.mark.parametrize("place", ["no_such_module:TASKS", "benchmark.tasks.dialogue:TASKS"])
def test_a_broken_plugin_costs_only_its_own_tasks(install, caplog, place):
    install(place, "tests.tasks.toy:TASKS")
    assert {"dialogue", "relations", "reply-count"} <= registered_tasks().keys()
    assert f"The tasks of {place} are left out" in caplog.text


def test_the_guide_shows_this_task():
    guide = (Path(__file__).parents[2] / "docs/tasks.md").read_text(encoding="utf-8")
    source = Path(toy.__file__).read_text(encoding="utf-8").replace("  # noqa: RUF012", "")
    assert source[source.index("import csv") :] in guide


def test_a_task_with_its_own_suffix_reads_its_corpora_and_users_folders(installed, monkeypatch):
    monkeypatch.setattr(toy.ReplyCount, "layers", ("forum",))
    Path("mine").mkdir()
    Path("mine/test.forum").write_bytes("text,replies\ncafé?,2\n".encode("cp1252"))
    assert len(benchmark.load_corpus("toy-forum").test) == len(GOLD)
    assert benchmark.load_corpus("mine").test == [toy.Message("café?", 2)]
    assert benchmark.score("mine/test.forum", [5])["rmse"] == -3


def test_a_task_without_corpora_says_what_is_missing(cli, installed, monkeypatch):
    monkeypatch.setattr(toy.ReplyCount, "corpora", lambda task: {})
    outcome = cli("run", "--task", "reply-count", "--parser", "guess.py:Mean")
    assert outcome.status == 2
    assert "check that its corpora.toml was installed" in outcome.err


def test_only_a_sample_counts_as_one(installed):
    assert [is_sample(name) for name in ("toy-forum", "sample-plans")] == [False, True]


def test_any_fault_in_a_structured_answer_is_explained(installed, monkeypatch):
    monkeypatch.setattr(toy.ReplyCount, "check_answer", lambda self, example, answer: answer["n"])
    with pytest.raises(benchmark.BenchmarkError, match="message 0: KeyError: 'n'"):
        benchmark.score("toy-forum:test", [{}] * len(GOLD))

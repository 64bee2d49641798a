"""Cross-validation as a user runs it."""

import csv
import io
import json
import shlex
from pathlib import Path

import pytest

import benchmark
from benchmark import BenchmarkError, Link, Parser
from benchmark.harness.cluster.archive import pack_job, unpack_job
from benchmark.harness.config import RunConfig
from benchmark.harness.planning.plan import plan_run
from benchmark.results.store import find_records
from benchmark.tasks import Datasets, get_task
from benchmark.tasks.partitions import Fold
from tests.helpers import fit_count, sample_folder, write_json, write_plugin

PLANS = "sample-plans"
SAMPLE = ["--profile", "sample", "--corpus", PLANS]
IN_FOLDS = ["--profile", "sample", "--folds", "3"]
TASK = get_task("dialogue")


class Memory(Parser):
    """Perfect on whatever it has seen, and silent otherwise."""

    def fit(self, train, dev, context):
        self.links = {dialogue.units: list(dialogue.links) for dialogue in (*train, *dev)}

    def predict(self, dialogues):
        return [self.links.get(dialogue.units, []) for dialogue in dialogues]


def plan(**options):
    return plan_run(RunConfig(**{"parsers": ["maxent-mst"], "profile": "sample", **options}))


def submit_folds(cli, name, keep=lambda link: True, folds=(1, 2, 3)):
    """Enters each fold's gold links, as far as `keep` picks them."""
    for number in folds:
        scored = Fold(Datasets(TASK, {}), 3, number).scored(PLANS, "test").examples
        answers = [list(filter(keep, dialogue.links)) for dialogue in scored]
        Path("answers.json").write_text(TASK.format_predictions(scored, answers))
        arguments = ["--name", name, "--test", PLANS, *IN_FOLDS, "--seed", number]
        outcome = cli("submit", "answers.json", *arguments)
        assert outcome.status == 0, outcome.err


def test_each_fold_is_a_job_even_for_a_deterministic_parser():
    jobs = plan(folds=3).jobs
    assert [job.experiment.seed for job in jobs] == [1, 1, 2, 2, 3, 3]
    # The in-domain and the cross-domain column score the same dialogues.
    assert [x.data for x in jobs[0].evaluations] == [x.data for x in jobs[1].evaluations]
    assert jobs[0].title == "maxent-mst on sample-plans, fold 1 of 3"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "needs 2 folds or more, not 1"),
        ({"folds": 0}, "needs 2 folds or more, not 0"),
        ({"folds": 500}, "sample-plans is too small for 500 folds"),
        ({"folds": 3, "seeds": [4]}, "There is no fold 4"),
        ({"folds": 3, "shots": [5]}, "--shots needs the fixed splits"),
        ({"folds": 3, "dev_only": True}, "--dev-only scores no fold"),
    ],
)
def test_what_cannot_be_cross_validated_is_refused_before_any_training(options, message):
    with pytest.raises(BenchmarkError, match=message):
        plan(**options)


def test_tuning_with_the_folds_profile_reads_no_test_file():
    Path("mine").mkdir()
    Path("mine/train.json").write_bytes((sample_folder(PLANS) / "train.json").read_bytes())
    Path("mine/test.json").write_text("not JSON")
    [job] = plan(profile="folds", corpora=["mine"], dev_only=True).jobs
    assert job.experiment.profile.folds is None
    assert [evaluation.split for evaluation in job.evaluations] == ["dev"]


@pytest.mark.corpora
def test_a_starting_model_that_has_seen_the_pool_is_refused():
    with pytest.raises(BenchmarkError, match="has learned from irc, whose folds hold its training"):
        benchmark.run("untangle", task="threads", train="irc", test="irc", init="bundled", folds=3)


def test_a_cluster_gets_the_files_of_the_whole_pool(tmp_path):
    Path("mine").mkdir()
    for name in ("train.json", "test.json"):
        Path("mine", name).write_bytes((sample_folder(PLANS) / name).read_bytes())
    job = plan(folds=3, train=["mine"], test=[PLANS]).jobs[0]
    moved = unpack_job(pack_job(job), tmp_path / "worker")
    assert moved.partition().learned("mine", "train").summary == job.train_data


@pytest.mark.slow
def test_a_row_pools_its_folds_and_no_model_has_seen_what_it_is_scored_on():
    results = benchmark.run(Memory, corpora=PLANS, profile="sample", folds=3)
    rows = {row["parser"]: row for row in results.rows}
    assert rows["Memory"]["scores"]["strict_uas"] == 0
    corpus = benchmark.load_corpus(PLANS)
    pool = corpus.train + corpus.test
    chain = [[Link(i - 1, i, None) for i in range(1, len(x.units))] for x in pool]
    expected = benchmark.score(pool, chain)
    assert rows["previous"]["scores"]["rooted_uas"] == pytest.approx(expected["rooted_uas"])
    assert (rows["previous"]["folds"], rows["previous"]["spread"]) == (3, {})
    assert len(results.links(Memory)) == sum(len(dialogue.links) for dialogue in pool)
    [line, _] = csv.DictReader(io.StringIO(results.leaderboard("csv")))
    assert (line["seeds"], line["ranked"]) == ("1 2 3", "True")
    assert "over 3 folds of train and test together" in results.summary("latex")
    assert results.leaderboard("html").count(pool[0].units[0].text) >= 1


@pytest.mark.slow
def test_folds_can_be_added_later_and_then_published_and_verified(cli):
    command = ["run", "--parser", write_plugin(), *SAMPLE, "--folds", "2"]
    assert "1 of 2 folds" in cli(*command, "--seed", "2").out
    assert cli("publish", "runs/sample", "--to", "board").status == 0
    assert "Rows that lack a fold" in cli("leaderboard", "board", "--format", "latex").out
    assert "lacks 1 of its folds" in cli("compare", "board", "Mine", "previous").err

    assert "of 2 folds" not in cli(*command).out
    assert fit_count() == 2
    assert cli("run", "--parser", "mine.py:Mine", *SAMPLE).status == 0  # the fixed split, beside it
    assert cli("publish", "runs/sample", "--to", "board").status == 0
    assert cli("verify", "board").status == 0
    rows = json.loads(cli("leaderboard", "board", "--format", "json").out)
    mine = {row["folds"]: row for row in rows if row["parser"] == "Mine"}
    assert {folds: row["seeds"] for folds, row in mine.items()} == {None: [1], 2: [1, 2]}
    assert cli(*shlex.split(mine[2]["command"])[3:]).status == 0
    assert fit_count() == 3

    [path, *_] = Path("board").glob("records/*/*/Mine/*2folds--seed1.record.json")
    record = json.loads(path.read_bytes())
    record["analysis"]["groups"][1] = 0
    write_json(path, record)
    assert "other values for analysis" in cli("verify", "board").out


@pytest.mark.slow
def test_a_row_that_lacks_a_fold_is_never_ranked_or_tested(cli):
    submit_folds(cli, "partial", folds=(1, 2))
    submit_folds(cli, "half", lambda link: link.dependent % 2)
    rows = benchmark.load_results("runs/sample").rows
    assert [(row["parser"], row["ranked"]) for row in rows] == [
        ("half", True),
        ("previous", True),
        ("partial", False),
    ]
    assert rows[2]["p_against_best"] is None
    assert rows[2]["caveats"] == ["only 2 of the 3 folds, so not ranked"]
    [found] = benchmark.compare("runs/sample", "half")
    assert (found["b"]["name"], found["examples"]) == ("previous (baseline)", 38)
    assert "half is better than previous." in cli("compare", "runs/sample", "half", "previous").out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "corpus", "suffix"),
    [
        ("dialogue", PLANS, "json"),
        ("threads", "sample-threads", "json"),
        ("segmentation-treebanked", "sample-units", "conllu"),
        ("relations", "sample-units", "rels"),
    ],
)
def test_a_system_that_runs_elsewhere_gets_the_same_folds(cli, task, corpus, suffix):
    options = ["--task", task, "--profile", "sample", "--folds", "2"]
    assert "--folds 2 --seed K" in cli("data", "export", corpus, "--to", "data", *options).err
    submit = ["submit", "--name", "oracle", "--test", corpus, *options]
    assert "Say which fold" in cli(*submit, f"data/fold-1/test.{suffix}").err
    # Of two folds, what the one trains on is what the other scores, with its answers.
    assert cli(*submit, f"data/fold-1/train.{suffix}", "--seed", "1").status == 2
    for fold, other in ((1, 2), (2, 1)):
        outcome = cli(*submit, f"data/fold-{other}/train.{suffix}", "--seed", fold)
        assert outcome.status == 0, outcome.err
    [oracle, *_] = benchmark.load_results("runs/sample").rows
    assert (oracle["parser"], oracle["ranked"]) == ("oracle", True)
    assert oracle["scores"][get_task(task).main_metric] == 100
    assert all(record.analysis.groups for record in find_records(Path("runs")).values())
    assert cli("verify", "runs/sample").status == 0

import json
import re
import shutil
from pathlib import Path

import pytest

import benchmark
from benchmark import BenchmarkError, Link, Parser, Settings
from tests.helpers import fit_count, own_records, sample_folder, write_plugin

SAMPLE = {"corpus": "sample-plans", "profile": "sample"}


class Options(Settings):
    back: int = 3
    relation: str = "Comment"


class Back(Parser):
    uses_encoder = False
    settings = Options()

    def fit(self, train, dev, context):
        assert self.settings.back > 0

    def predict(self, dialogues):
        back, relation = self.settings.back, self.settings.relation
        return [[Link(i - back, i, relation) for i in range(back, len(d.units))] for d in dialogues]


@pytest.mark.slow
def test_the_ranking_is_that_of_the_dev_scores_and_no_test_file_is_read():
    shutil.copytree(sample_folder("sample-plans"), "mine")
    Path("mine/test.json").write_text("not JSON")
    grid = {"back": range(1, 3), "relation": ["Comment", "QAP"]}
    found = benchmark.sweep(Back, grid=grid, corpus="mine", profile="sample")
    dev = benchmark.load_corpus("mine").dev
    expected = [
        benchmark.score(dev, Back(**row["settings"]).predict(dev))["rooted_las"]
        for row in found.rows
    ]
    assert [row["scores"]["rooted_las"] for row in found.rows] == expected
    assert expected == sorted(expected, reverse=True)
    assert (len(expected), found.best, found.test) == (4, {"back": 1, "relation": "QAP"}, None)
    assert {record.settings_tried for record in own_records().values()} == {4}


@pytest.mark.slow
def test_only_the_best_is_tested_and_it_stands_in_the_summary():
    found = benchmark.sweep(Back, {"back": [2, 1, 3, "1", 0]}, then_test=True, **SAMPLE)
    [tested] = [record for record in own_records().values() if record.split == "test"]
    assert (tested.variant, tested.settings_tried) == ({"back": 1}, 4)
    assert found.rows[-1] == {"settings": {"back": 0}, "scores": {}}
    assert len(found.dev.failures) == 1
    assert "The best of 4 settings on dev: Back on sample-plans, back=1" in found.test.summary()
    assert benchmark.compare(found.test, found.name, "previous")[0]["a"]["name"] == "Back:back=1"
    scores = {row["settings"]["back"]: row["scores"].get("rooted_las") for row in found.rows}
    ablations = found.dev.ablations("latex")
    assert re.search(rf"back=1 & .*{re.escape(f'{scores[1] - scores[3]:+.1f}')}", ablations)
    assert "ddagger$ &" not in ablations  # one class, though each trial is planned alone


@pytest.mark.slow
def test_of_two_sweeps_the_summary_shows_the_better_on_dev():
    benchmark.sweep(Back, {"back": [1, 2]}, then_test=True, **SAMPLE)
    benchmark.sweep(Back, {"back": [2, 4]}, then_test=True, **SAMPLE)
    for path, record in own_records().items():
        if record.variant == {"back": 2}:
            record.model_copy(update={"dev_scores": {"rooted_las": 99.0}}).write(path)
    assert "Back on sample-plans, back=2" in benchmark.load_results("runs").summary()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grid": {}}, "needs values"),
        ({"grid": {"back": []}}, "needs values"),
        ({"grid": {"bakc": [1]}}, "Did you mean 'back'"),
        ({"grid": {"back": [1, "far"]}}, "Invalid setting of Back: back"),
        ({"grid": {"back": [1]}, "settings": {"back": 2}}, "both in the grid and"),
        ({"grid": {"back": range(2000)}}, "2,000 combinations"),
        ({"grid": {"back": [1]}, "test": "sample-repairs"}, "--then-test"),
    ],
)
def test_a_wrong_grid_is_refused_before_anything_runs(arguments, message):
    with pytest.raises(BenchmarkError, match=message):
        benchmark.sweep(Back, **arguments, **SAMPLE)
    assert not Path("runs").exists()


@pytest.mark.slow
def test_nothing_is_tested_if_every_setting_fails():
    with pytest.raises(BenchmarkError, match=r"Every setting failed\. AssertionError"):
        benchmark.sweep(Back, {"back": [0, -1]}, then_test=True, **SAMPLE)


@pytest.mark.slow
def test_the_command_reuses_earlier_work_and_trains_no_model_twice(cli):
    plugin, common = write_plugin(), ("--corpus", "sample-plans", "--profile", "sample")
    assert cli("run", "--parser", plugin, "--dev-only", *common).status == 0
    outcome = cli("sweep", plugin, "--grid", "relation=Comment,QAP", "--then-test", *common)
    assert outcome.status == 0, outcome.err
    assert re.search(r"\| QAP .*\n\| Comment ", outcome.out)
    assert fit_count() == 2
    rows = json.loads(cli("leaderboard", "runs", "--format", "json").out)
    assert [row["settings_tried"] for row in rows if row["parser"] == "Mine"] == [2, 2, 2]
    assert cli("verify", "runs/sample").status == 0
    assert "Write KEY=V1,V2" in cli("sweep", plugin, "--grid", "relation").err


def test_a_dry_run_lists_the_jobs(cli):
    options = ["--grid=window=2,4", "--profile=sample", "--corpus=sample-plans", "--dry-run"]
    plan = cli("sweep", "maxent-mst", *options).out
    assert [line.split()[-1] for line in plan.splitlines() if "window=" in line] == ["train"] * 2
    assert not Path("runs").exists()
    assert (
        "no record holds it"
        in cli(
            "sweep",
            "llm",
            "--set=llm.model=m",
            "--set=llm.base_url=http://127.0.0.1/v1",
            "--grid=retries=1,2",
            *options[1:],
        ).err
    )

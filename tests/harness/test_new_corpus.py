"""What the author of a new corpus does: one file, extra inputs, a sweep, an error analysis."""

import json
import shutil
from pathlib import Path

import pandas
import pytest

import benchmark
from benchmark.data.corpora.split_files import only_file
from benchmark.tasks.labels import model_labels
from tests.helpers import own_records

FIRST = Path(__file__).parents[2] / "examples/annotation/first.csv"
RUN = ("run", "--profile=sample", "--jobs=1")
PLUGIN = """
from benchmark import Link, Parser, Settings

class Options(Settings):
    distance: int = 3

class Mine(Parser):
    settings = Options()
    deterministic = True

    def fit(self, train, dev, context):
        pass

    def predict(self, dialogues):
        step = self.settings.distance
        return [
            [
                Link(n - step, n, " ".join(d.units[n].extra) or "Expand")
                for n in range(step, len(d.units))
            ]
            for d in dialogues
        ]

    def save(self, folder):
        pass

    @classmethod
    def load(cls, folder):
        return cls()
"""


def folder(toml="", **columns):
    frame = pandas.read_csv(FIRST).assign(**columns)
    is_test = frame.dialogue.isin(frame.dialogue.unique()[:8])
    Path("own").mkdir(exist_ok=True)
    frame[~is_test].to_excel("own/train.xlsx", index=False)
    frame[is_test].to_parquet("own/test.parquet")
    Path("own/corpus.toml").write_text(toml, "utf-8")
    Path("mine.py").write_text(PLUGIN, "utf-8")


def test_a_folder_takes_workbooks_and_parquet_unless_it_has_their_export():
    folder()
    corpus = benchmark.load_corpus("own")
    assert (len(corpus.train) + len(corpus.dev), len(corpus.test)) == (22, 8)
    shutil.copy(FIRST, "own/test.csv")
    assert len(benchmark.load_corpus("own").test) == 30


@pytest.mark.parametrize("notes", ["README.txt", "README.txt.gz", "licence.txt"])
def test_notes_beside_one_file_are_no_second_file(notes):
    Path("own").mkdir()
    Path("own", notes).touch()
    assert only_file(shutil.copy(FIRST, Path("own/chats.csv")).parent) == Path("own/chats.csv")


@pytest.mark.slow
def test_one_file_is_a_corpus_for_folds(cli):
    shutil.copy(FIRST, "chats.csv")
    command = (*RUN, "--parser=previous", "--corpus=chats.csv")
    assert "--folds 5" in cli(*command).err
    assert cli(*command, "--folds=3").status == 0
    assert sum(x.data["scored"].size for x in benchmark.load_results("runs").records) == 27
    assert cli("publish", "runs").status == cli("verify", "leaderboard").status == 0


@pytest.mark.slow
def test_predict_gets_the_declared_fields_and_no_other(cli):
    folder('inputs = ["addressee"]', Addressee="Bo", secret="x")
    outcome = cli(*RUN, "--parser=mine.py:Mine", "--corpus=own")
    assert "the parsers got: addressee" in " ".join(outcome.out.split())
    [record] = (record for record in own_records().values() if record.parser == "Mine")
    assert set(record.unmapped_labels) == {"addressee"}
    model = benchmark.load_model(next(Path("runs/sample/models").glob("Mine*")))
    messages = [{"speaker": "A", "text": "tea?", "addressee": "B", "secret": "x"}] * 4
    assert [link.relation for link in model.parse(messages).links] == ["addressee"]
    Path("own/corpus.toml").unlink()
    assert "the parsers got" not in cli(*RUN, "--parser=mine.py:Mine", "--corpus=own").out


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("head", "holds the links"),
        ("to", "holds the links"),
        ("act", "holds the links"),
        ("nobody", "no such extra field"),
    ],
)
def test_a_field_that_holds_the_links_is_no_input(cli, name, fault):
    folder(f'inputs = ["{name}"]', to=lambda x: x["head"], act=lambda x: x.relation)
    assert fault in cli(*RUN, "--parser=previous", "--corpus=own").err


@pytest.mark.slow
@pytest.mark.parametrize("then_test", [[], ["--then-test"]])
def test_a_winner_that_becomes_the_default_keeps_its_count_and_has_one_row(cli, then_test):
    folder()
    where = ("--corpus=own", "--profile=sample", "--jobs=1")
    assert cli("sweep", "mine.py:Mine", "--grid=distance=1,2,3", *where, *then_test).status == 0
    for default, tried in ((2, None), (1, 3)):
        Path("mine.py").write_text(PLUGIN.replace("int = 3", f"int = {default}"), "utf-8")
        assert cli("run", "--parser=mine.py:Mine", *where).status == 0
        rows = json.loads(cli("leaderboard", "runs", "--format=json").out)
        plugin_rows = [row for row in rows if (row["parser"], row["split"]) == ("Mine", "test")]
        assert [row["settings_tried"] for row in plugin_rows if not row["variant"]] == [tried]
    assert len(plugin_rows) == 1
    assert cli("publish", "runs").status == 0
    assert [path.name for path in Path("leaderboard/records").rglob("Mine*")] == ["Mine"]


def test_a_model_keeps_its_labels_only_in_its_own_scheme():
    earlier = ["Comment", "Result", "Contrast"]
    assert model_labels({"Comment": 3}, earlier) == ("Comment", "Contrast", "Result")
    assert model_labels({"Comment": 30, "Answer": 70}, earlier) == ("Answer", "Comment")
    assert model_labels({}, earlier) == ("Comment", "Contrast", "Result")


def test_each_bucket_has_the_scores_of_the_breakdown(cli, three_rows):
    rows = {row["parser"]: row for row in benchmark.load_results("runs").rows}
    for by, name in (("relation", "relation"), ("distance", "distance"), ("length", "length_las")):
        [found] = benchmark.compare("runs", "close", "poor", by=by)
        for bucket in found["buckets"]:
            a, b = (rows[x]["breakdowns"][name][bucket["bucket"]] for x in ("close", "poor"))
            assert (bucket["gold"], bucket["a"], bucket["b"]) == pytest.approx(
                (a["gold"], a["f1"], b["f1"])
            )
        assert any(bucket["interval"] for bucket in found["buckets"])
    lines = cli("compare", "runs", "close", "poor", "--by=distance", "--format=csv").out
    assert lines.startswith("table,bucket,gold,a,b,difference,p_value,p_holm,low,high\n")
    assert "Choose from" in cli("compare", "runs", "close", "poor", "--by=colour").err

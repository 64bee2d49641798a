import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchmark
from benchmark import BenchmarkError, Link, Parser
from benchmark.tasks import Datasets, get_task
from benchmark.tasks.partitions import FewShots
from tests.helpers import own_records, sample_folder, write_json

DATASETS = Datasets(get_task("dialogue"), {"train": 3})
#: Its model is the list of all that it has been trained on.
REMEMBERING = """
import json
from benchmark import Link, Parser

class Memory(Parser):
    uses_encoder, sizes = False, []

    def start_from(self, folder):
        self.sizes = self.load(folder).sizes

    def fit(self, train, dev, context):
        self.sizes = [*self.sizes, [len(train), len(dev)]]

    def predict(self, dialogues):
        self.context.notes["sizes"] = self.sizes
        return [[Link(0, 1, "Comment")] for _ in dialogues]

    def save(self, folder):
        (folder / "sizes.json").write_text(json.dumps(self.sizes))

    @classmethod
    def load(cls, folder):
        parser = cls()
        parser.sizes = json.loads((folder / "sizes.json").read_text())
        return parser
"""


class Reach(Parser):
    """The more it is trained on, the more units it links."""

    uses_encoder = False

    def fit(self, train, dev, context):
        self.units = len(train) + context.seed

    def predict(self, dialogues):
        sizes = [min(len(dialogue.units), self.units) for dialogue in dialogues]
        return [[Link(i - 1, i, "Question-answer_pair") for i in range(1, n)] for n in sizes]


class Other(Reach):
    pass


@pytest.fixture
def memory():
    Path("memory.py").write_text(REMEMBERING)
    return "memory.py:Memory"


@given(st.integers(1, 27), st.integers(0, 1000))
def test_shots_are_nested_subsets_of_the_whole_split_with_a_fifth_as_dev(shots, seed):
    few, more = (FewShots(DATASETS, size, seed) for size in (shots, shots + 1))
    train, dev = (few.learned("sample-plans", split).examples for split in ("train", "dev"))
    assert (len(train), len(dev)) == (shots, -(-shots // 5))
    assert set(train) < set(more.learned("sample-plans", "train").examples)
    assert set(dev) <= set(DATASETS.whole("sample-plans", "dev"))


def test_each_seed_has_its_own_shots():
    shots = (FewShots(DATASETS, 5, seed) for seed in (1, 2, 1))
    subsets = [few.learned("sample-plans", "train").examples for few in shots]
    assert subsets[0] == subsets[2] != subsets[1]


@pytest.mark.parametrize(("shots", "message"), [(29, "only 28 dialogues"), (0, "from 1, or 0")])
def test_shots_must_be_at_hand(shots, message):
    with pytest.raises(BenchmarkError, match=message):
        benchmark.run(Reach, corpora="sample-plans", profile="sample", shots=shots)


@pytest.mark.slow
def test_a_learning_curve_says_how_much_was_labelled_and_ends_with_all_the_data(cli):
    options = {"corpora": "sample-plans", "profile": "sample", "seeds": [1, 2]}
    benchmark.run(Reach, **options)
    results = benchmark.run(Reach, shots=[2, 6], **options)
    plugin_rows = [row for row in results.rows if row["parser"] == "Reach"]
    cells = {
        row["variant"].get("shots", 28): "{rooted_uas:.1f} / {rooted_las:.1f}".format(
            **row["scores"]
        )
        for row in plugin_rows
    }
    header, *lines = [line.split(",") for line in results.curves("csv").splitlines()[:4]]
    assert header == ["Train", "Dev", "Reach from scratch"]
    assert [line[:2] for line in lines] == [["2", "1"], ["6", "2"], ["28", "6"]]
    assert all(cell.startswith(cells[int(train)]) for train, _, cell in lines)
    with pytest.raises(BenchmarkError, match="no ablation"):
        results.ablations()
    assert cli("leaderboard", "runs", "--curves", "--plot", "curve.svg").status == 0
    assert "6 + 2" in Path("curve.svg").read_text()
    assert cli("publish", "runs/sample").status == cli("verify", "leaderboard").status == 0
    [plot] = re.findall(
        r"!\[Learning curve.*\]\((.*)\)", Path("leaderboard/dialogue.md").read_text()
    )
    assert Path("leaderboard", plot).is_file()
    cli("publish", "--withdraw", "Reach:shots=2", "--withdraw", "Reach:shots=6")
    assert not Path("leaderboard", plot).exists()

    lone = benchmark.run(Reach, shots=[2], **options, out="lone")
    assert lone.curves("csv").splitlines()[1].startswith("2,1,")
    assert "Learning curve" in lone._repr_markdown_()
    assert "A row with shots=N trained on only N." in lone.leaderboard("markdown")
    for format in ("markdown", "latex"):
        assert "Learning curve" in results.leaderboard(format)
        assert "Learning curve" not in lone.leaderboard(format)
        assert "shots=2" in lone.leaderboard(format)
    benchmark.run(Other, shots=[6], **options, out="lone")
    assert "Other from scratch" in cli("leaderboard", "lone", "--curves").out
    assert "Learning curve" not in cli("leaderboard", "lone").out


@pytest.mark.slow
def test_the_starting_model_is_in_the_key_the_record_and_the_card(cli, memory):
    benchmark.train(memory, "sample-plans", "start")
    options = ["--parser", memory, "--corpus", "sample-repairs", "--profile", "sample"]
    options += ["--init", "start", "--shots", "0", "--shots", "5"]
    assert cli("run", *options).status == 0
    records = {record.shots.count: record for record in own_records().values()}
    assert records[0].prediction.notes["sizes"] == [[28, 6]]
    assert records[5].prediction.notes["sizes"] == [[28, 6], [5, 1]]
    assert [corpus.name for corpus in records[5].init.corpora] == ["sample-plans"]
    assert records[5].command.endswith("--init start --shots 5")
    [card] = (
        path
        for path in Path("runs").glob("*/models/Memory*/README.md")
        if " 5 |" in path.read_text()
    )
    assert re.search(r"sample-plans .* 28 .*\n.*sample-repairs", card.read_text())

    shutil.move("start", "moved")
    options[options.index("start")] = "moved"
    assert cli("run", *options, "--dry-run").out.count("reused") == 2
    benchmark.train(memory, "sample-plans", "moved", shots=4, replace=True)
    assert "reused" not in cli("run", *options, "--dry-run").out
    assert "run that parser alone" in cli("run", *options, "--parser", "previous").err


@pytest.mark.slow
def test_what_the_starting_model_saw_counts_as_leakage_even_when_its_corpus_is_gone(memory):
    Path("old").mkdir()
    shutil.copy(sample_folder("sample-plans") / "test.json", "old/train.json")
    benchmark.train(memory, "old", "start")
    shutil.rmtree("old")
    results = benchmark.run(memory, corpora="sample-plans", profile="sample", init="start")
    [record] = own_records().values()
    assert record.leakage == (10, 0)
    assert "10 repeat one that the model has seen" in repr(results)


@pytest.mark.slow
def test_a_parser_without_start_from_is_refused():
    benchmark.train("previous", "sample-plans", "start")
    with pytest.raises(BenchmarkError, match="previous cannot be fine-tuned"):
        benchmark.run("previous", corpora="sample-repairs", profile="sample", init="start")


@pytest.mark.slow
def test_a_label_map_renames_a_corpus_and_the_answers(cli):
    shutil.copytree(sample_folder("sample-plans"), "mine")
    for path in Path("mine").glob("*.json"):
        path.write_text(path.read_text().replace("Question-answer_pair", "ANSWER"))
    labels = write_json("labels.json", {"ANSWER": "qap"})
    options = {"profile": "sample", "out": "runs"}
    mapped = benchmark.run(Reach, corpora="mine", label_map=labels, **options)
    usual = benchmark.run(Reach, corpora="sample-plans", **options)
    assert [row["scores"] for row in mapped.rows] == [row["scores"] for row in usual.rows]
    assert cli("verify", "runs").status == 0
    labels.write_text(json.dumps(["ANSWER"]))
    with pytest.raises(BenchmarkError, match=r"labels\.json is .*Make it an object"):
        benchmark.run(Reach, corpora="mine", label_map=labels, **options)

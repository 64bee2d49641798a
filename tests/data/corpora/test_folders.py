"""Other people's corpora, as they are laid out."""

import io
import json
import zipfile
from pathlib import Path

import pytest

import benchmark
from benchmark import BenchmarkError, Link
from benchmark.data.readers import ReadOptions
from benchmark.data.reading import Source
from benchmark.harness.cluster.archive import pack_job, unpack_job
from benchmark.harness.config import RunConfig
from benchmark.harness.planning.plan import plan_run
from benchmark.tasks import Catalogue
from tests.helpers import dialogues_in

LINKED = "speaker,text,head,relation\nAna,tea?,,\nBo,yes,0,QAP\n"
JSON = json.dumps([{"edus": [{"text": "a"}] * 2, "relations": [{"x": 0, "y": 1, "type": "A"}]}])
RSD = (
    "1\tIf it rains ,\t0\t_\t_\t_\t2\tcondition_r\t_\tdm-if-1\n"
    '2\t" we stay in\t0\t_\t_\tlen=4\t0\tROOT\t_\t_\n'
    "3\tand bake .\t1\t_\t_\t_\t2\tjoint_m\t1:result:0:0:_\t_\n"
)
BARE = "d1\t1\tx\tAna\ttea?\t0\troot\nd1\t2\tx\tBo\tyes, please\t1\tQAP\nd2\t1\tx\tCy\thi\t0\t_\n"
COLUMNS = "dialogue,id,_,speaker,text,head,relation"
QAP = Link(0, 1, "Question-answer_pair")


def write(files):
    for name, text in files.items():
        Path("c", name).parent.mkdir(parents=True, exist_ok=True)
        Path("c", name).write_text(text, encoding="utf-8")


def read(text, name="a.txt", **options):
    return dialogues_in(Source(name, text), options=ReadOptions(**options))


@pytest.mark.parametrize(
    ("files", "train", "dev"),
    [
        ("train/train.json train.txt dev/dev.json", "train/train.json", "dev/dev.json"),
        ("train/train.json train/train.txt eval/eval.json", "train/train.json", "eval/eval.json"),
        ("train.json train.txt valid/dev.json eval.json", "train.json", "valid/dev.json"),
        ("train.json train/train.json train.rsd eval.json", "train.json", "eval.json"),
        ("train.json dev.txt eval.json", "train.json", "eval.json"),
        ("train/train.json TRAIN.txt", "TRAIN.txt", None),
        ("train.json test_eval.json eval_SCORES.json dev/package.json", "train.json", None),
        ("train/a.rsd train/b.rsd train.txt dev.rsd", "train", "dev.rsd"),
    ],
)
def test_which_file_is_which_split(files, train, dev):
    texts = {".json": JSON, ".txt": "Some notes.\n", ".rsd": RSD}
    special = {"TRAIN.txt": LINKED, "eval_SCORES.json": '{"f1": 1}'}
    write({name: special.get(name, texts[Path(name).suffix]) for name in files.split()})
    found = {split: source.path for split, source in Catalogue().find("c").splits.items()}
    assert (found["train"], found.get("dev")) == (Path("c", train), dev and Path("c", dev))


@pytest.mark.parametrize(
    "text",
    [
        BARE,
        "sep=;\n" + BARE.replace("\t", ";"),
        "Chat\tNo\tx\tWho\tMessage\tUp\tKind\n" + BARE,
        BARE.replace("d1\t1", "d1\t0").replace("d1\t2", "d1\t1"),
        BARE.replace("d1\t1", "d1\tm7"),
        BARE.replace("d1\t1", "d1\t7").replace("1\tQAP", "7\tQAP"),
    ],
)
def test_named_columns_and_heads_from_1(text):
    first, second = read(text, columns=COLUMNS, heads_from=1)
    assert [(u.speaker, u.text, u.extra) for u in first.units] == [
        ("Ana", "tea?", {}),
        ("Bo", "yes, please", {}),
    ]
    assert (first.id, first.links, second.links) == ("d1", (QAP,), ())


def test_heads_from_1_under_a_header():
    assert read("text,head,relation\na,0,\nb,1,QAP\n", "a.csv", heads_from=1)[0].links == (QAP,)


def test_rsd():
    [found] = read(RSD, "GUM_rain.rsd")
    assert (found.id, found.links) == (
        "GUM_rain",
        (Link(1, 0, "condition_r"), Link(1, 2, "joint_m")),
    )
    assert (found.units[1].id, found.units[1].text) == (2, '" we stay in')
    assert found.units[2].extra == {"depth": "1", "secondary_edges": "1:result:0:0:_"}
    assert [dialogue.links for dialogue in read(f"{RSD}\n{RSD}", "standard input")] == [
        found.links
    ] * 2


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (BARE, {"columns": COLUMNS}, "line 1: the head is '0'.* --heads-from 1"),
        (BARE, {"columns": "speaker,text,x"}, "does not have the 3 columns"),
        (BARE + "d2\t2\n", {"columns": COLUMNS}, "line 4: 2 cells under 7"),
        (BARE, {"columns": "speaker,txt"}, "lack text"),
        (BARE, {"heads_from": 2}, "Give 0 or 1"),
        (RSD.replace("2\tjoint", "9\tjoint"), {}, "line 3: the head is '9'"),
        (RSD.replace("3\tand", "4\tand"), {}, "line 3: the id is '4'"),
        (RSD.replace("\tlen=4", ""), {}, "line 2: 9 columns"),
    ],
)
def test_mistakes(text, options, message):
    with pytest.raises(BenchmarkError, match=message):
        read(text, **options)


def test_a_folder_of_rsd_files_is_a_split(cli):
    write({"test/b.rsd": RSD, "test/a.rsd": RSD, "test/README.txt": "Notes."})
    assert [dialogue.id for dialogue in benchmark.load_corpus("c").test] == ["a", "b"]
    assert cli("data", "audit", "c").status == 0
    assert "and bake" in cli("show", "c/test").out


def test_corpus_toml_stands_for_the_flags(cli):
    write({"test.tsv": BARE, "corpus.toml": f'columns = "{COLUMNS}"\nheads-from = 1\n'})
    assert benchmark.load_corpus("c").test[0].links == (QAP,)
    assert "Question" in cli("show", "c/test.tsv", "--columns", COLUMNS, "--heads-from", 1).out
    write({"corpus.toml": 'colums = "text"'})
    with pytest.raises(BenchmarkError, match=r"corpus\.toml: .*colums.*columns"):
        benchmark.load_corpus("c")


def test_score_reads_its_gold_file_with_the_options(cli):
    answers = [{"relations": [{"x": 0, "y": 1, "type": "QAP"}]}, {"relations": []}]
    write({"test.tsv": BARE, "p.json": json.dumps(answers)})
    flags = ["c/p.json", "--columns", COLUMNS, "--heads-from", 1, "--json"]
    assert json.loads(cli("score", "c/test.tsv", *flags).out)["scores"]["strict_las"] == 100
    assert "corpus.toml" in cli("score", "c:test", *flags).err


@pytest.mark.slow
def test_a_cluster_gets_the_folder_as_it_is():
    toml = f'columns = "{COLUMNS}"\nheads_from = 1'
    files = {"train/train.tsv": BARE, "eval/eval.tsv": BARE, "test/a.rsd": RSD, "corpus.toml": toml}
    write({**files, "train.txt": "Notes."})
    [job] = plan_run(RunConfig(parsers=["previous"], corpora=["c"], profile="sample")).jobs
    packed = pack_job(job)
    names = set(zipfile.ZipFile(io.BytesIO(packed)).namelist())
    assert names == {"job.json", *(f"corpora/c/{name}" for name in files)}
    moved = unpack_job(packed, Path("there")).folders["c"]
    assert benchmark.load_corpus(moved).dev == benchmark.load_corpus("c").dev

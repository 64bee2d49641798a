"""No command loses what a user has made."""

import json
import shutil
from pathlib import Path

import pyarrow
import pytest
from pyarrow.parquet import write_table

from benchmark import BenchmarkError
from benchmark.data.readers import binary_tables, read_chats
from benchmark.report.plots import Plot
from tests.helpers import fit_count, own_records, sample_folder, write_json, write_plugin

GOLD = sample_folder("sample-plans") / "test.json"
pytestmark = pytest.mark.slow


def test_two_corpora_of_one_name_keep_their_records(cli):
    shutil.copytree(sample_folder("sample-plans"), "acme/data")
    shutil.copytree(sample_folder("sample-repairs"), "globex/data")
    run = ["run", "--parser", write_plugin(), "--profile", "sample", "--corpus"]
    for folder in ("acme/data", "globex/data", "acme/data", "globex/data"):
        assert cli(*run, folder).status == 0
    assert (sorted(x.test for x in own_records().values()), fit_count()) == (
        ["data", "globex-data"],
        2,
    )
    assert cli("verify", "runs").status == 0

    # A corpus that has moved keeps its name, and another does not inherit that of a deleted one.
    Path("acme").rename("initech")
    assert (cli(*run, "initech/data").status, fit_count()) == (0, 2)
    shutil.rmtree("initech")
    shutil.copytree(sample_folder("sample-repairs"), "hooli/data")
    assert cli(*run, "hooli/data").status == 0
    assert sorted(x.test for x in own_records().values()) == ["data", "globex-data", "hooli-data"]


def test_an_input_in_a_folder_is_not_replaced_but_an_earlier_drawing_is(cli):
    Path("chats").mkdir()
    shutil.copy(GOLD, "chats/gold.json")
    refused = cli("show", "chats", "--out", "chats/gold.json", "--format", "svg")
    assert (refused.status, "is an input" in refused.err) == (2, True)
    assert Path("chats/gold.json").read_bytes() == GOLD.read_bytes()
    assert [cli("show", "chats", "--out", "chats/arcs.svg").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gold.json", GOLD.read_text("utf-8")),
        (
            "faulty.json",
            '[{"edus": [{"text": "a"}], "relations": [{"x": 0, "y": 7, "type": "X"}]}]',
        ),
        ("gold.csv", "speaker,text,head,relation\nAna,tea?,,\nBo,yes,0,QAP\n"),
        ("from-1.csv", "speaker,text,head,relation\nAna,tea?,0,\nBo,yes,1,QAP\n"),
        ("replies.csv", "id,speaker,text,reply_to\n1,Ana,tea?,\n2,Bo,yes,1\n"),
    ],
    ids=lambda value: value[:12],
)
def test_annotated_links_are_not_replaced(cli, name, content):
    Path("chat.txt").write_text("Ana: tea?\nBo: yes\n")
    Path(name).write_text(content, "utf-8")
    assert "holds annotated links" in cli("parse", "chat.txt", "--out", name).err
    assert Path(name).read_text("utf-8") == content


def test_an_earlier_parse_is_replaced_unless_it_was_corrected(cli):
    Path("chat.txt").write_text("Ana: who has the key?\nBo: Ana: I do\nAna: Bo: thanks\n")
    for name in ("out.json", "out.jsonl", "out.csv", "out.dot"):
        assert [cli("parse", "chat.txt", "--out", name).status for _ in range(2)] == [0, 0]
    [parse] = json.loads(Path("out.json").read_bytes())
    parse["relations"].append({"x": 0, "y": 2, "type": "Comment"})
    write_json("out.json", [parse])
    assert cli("parse", "chat.txt", "--out", "out.json").status == 2


def test_a_boards_own_text_stays(cli, submit, monkeypatch):
    monkeypatch.setattr(Plot, "svg", lambda plot: f"<svg>{plot.stamp}</svg>")
    submit("first")
    assert cli("publish", "runs").status == cli("publish", "runs").status == 0
    assert not list(Path("leaderboard").glob("*edited*"))
    for page in (Path("leaderboard/README.md"), Path("runs/sample/LEADERBOARD.md")):
        page.write_text("Ask Ana.\n" + page.read_text("utf-8"), "utf-8")
    Path("leaderboard/INTRO.md").write_text("# Our board\n\nFor the tea group.\n")
    submit("second")
    assert "kept as README.edited.md" in cli("publish", "runs").err
    for aside in ("leaderboard/README.edited.md", "runs/sample/LEADERBOARD.edited.md"):
        assert Path(aside).read_text("utf-8").startswith("Ask Ana.")
    front = Path("leaderboard/README.md").read_text("utf-8")
    assert front.startswith("# Our board\n\nFor the tea group.\n")
    assert cli("verify", "leaderboard").status == 0


@pytest.mark.parametrize("more", [{}, {"dialogue_id": "one"}])
def test_a_small_parquet_file_of_millions_of_rows_is_refused_at_its_beginning(monkeypatch, more):
    columns = {"speaker": "Ana", "text": "hi", **more}
    table = pyarrow.table({key: pyarrow.repeat(x, 3_000_000) for key, x in columns.items()})
    write_table(table, "big.parquet")
    converted, plain_rows = [], binary_tables.plain_rows
    monkeypatch.setattr(binary_tables, "plain_rows", lambda x: converted.extend(x) or plain_rows(x))
    with pytest.raises(BenchmarkError, match="more than 100,000 units is over the limit"):
        read_chats("big.parquet")
    assert len(converted) < 110_000

"""Predictions in the shapes in which other code bases write them. The files are invented."""

import csv
import json
from pathlib import Path

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchmark
from benchmark import BenchmarkError, ReadOptions
from tests.helpers import dialogue, sample_folder, write_json

FILES = Path(__file__).with_name("predictions")
GOLD = FILES / "gold-2.json"
HEADER = ["dialogue_id", "id", "speaker", "text", "head", "relation"]


def gold_rows(first=0):
    """Those of gold-2.json as a table, with ids and heads from `first`."""
    rows = []
    for chat in json.loads(GOLD.read_bytes()):
        parents = {link["y"]: (link["x"] + first, link["type"]) for link in chat["relations"]}
        for place, unit in enumerate(chat["edus"]):
            link = parents.get(place, (0 if first else "", ""))
            rows.append([chat["id"], place + first, unit["speaker"], unit["text"], *link])
    return rows


def write_table(rows, header=HEADER, name="out.csv"):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows] if header else rows)
    return name


@pytest.mark.parametrize(
    ("gold", "file", "metric", "right"),
    [
        ("gold.json", "gold-beside-answer.jsonl", "strict_las", 36.36),
        ("gold-2.json", "gold-beside-pred.json", "strict_uas", 0),
        ("gold-2.json", "gold-beside-pred.csv", "strict_uas", 50),
        ("gold-2.json", "gold-beside-pred.csv", "strict_las", 0),
        ("gold-chatid.json", "pred-chatid.json", "rooted_las", 100),
        ("gold-noid.json", "pred-numbered.json", "rooted_las", 100),
        ("gold-2.json", "pred-sorted.csv", "rooted_las", 100),
        ("gold-2.json", "from-frame.csv", "rooted_uas", 25),
        ("gold.json", "list-notation.jsonl", "rooted_las", 100),
        ("gold.json", "augmented-notation.jsonl", "rooted_las", 100),
        ("gold.json", "dummy-root.json", "rooted_las", 100),
        ("gold.json", "turn-by-turn.txt", "rooted_las", 100),
        ("rsd-prediction.rsd", "rsd-prediction.rsd", "rooted_las", 100),
    ],
)
def test_the_right_score(cli, gold, file, metric, right):
    printed = json.loads(cli("score", FILES / gold, FILES / file, "--json").out)
    assert printed["scores"][metric] == pytest.approx(right, abs=0.01)
    assert "dropped_links" not in printed["omissions"]
    assert benchmark.score(FILES / gold, FILES / file) == printed["scores"]


@pytest.mark.slow
def test_submit_scores_the_answer_and_not_the_gold_beside_it(cli):
    chats = json.loads((sample_folder("sample-plans") / "test.json").read_bytes())
    write_json("out.json", [chat | {"output": "1. [0, 1, 'Narration']"} for chat in chats])
    assert cli("submit", "out.json", "--name", "gpt", "--test", "sample-plans").status == 0
    [row] = (row for row in benchmark.load_results("runs").rows if row["parser"] == "gpt")
    assert row["scores"]["strict_las"] == 0


def test_other_text_needs_the_users_word(cli):
    command = ["score", GOLD, FILES / "pred-other-text.json"]
    assert (cli(*command).status, "--allow-other-text" in cli(*command).err) == (2, True)
    assert (
        json.loads(cli(*command, "--allow-other-text", "--json").out)["scores"]["rooted_uas"] == 75
    )


@pytest.mark.parametrize("suffix", ["", "_id", "ID"])
@pytest.mark.parametrize("word", ["dialogue", "conversation", "session", "meeting"])
def test_every_name_of_a_dialogues_id(word, suffix):
    chats, key = json.loads(GOLD.read_bytes()), word + suffix
    write_json("out.json", [{key: x["id"], "relations": x["relations"]} for x in chats[::-1]])
    assert benchmark.score(GOLD, "out.json")["rooted_las"] == 100


@pytest.mark.parametrize("pattern", ["{}", "dialogue_{}"])
@pytest.mark.parametrize("first", [0, 1])
def test_numbers_that_were_sorted_as_text(pattern, first):
    gold = [dialogue(14, [(place, 13, "Result")], name=None) for place in range(12)]
    entries = [{"id": pattern.format(n + first), "output": f"RES({n},13)"} for n in range(12)]
    assert benchmark.score(gold, sorted(entries, key=lambda x: x["id"]))["strict_las"] == 100


def test_other_numbers_out_of_order_are_refused():
    entries = json.loads((FILES / "pred-numbered.json").read_bytes())
    write_json("out.json", [entry | {"id": 10 * entry["id"]} for entry in entries])
    with pytest.raises(BenchmarkError, match="cannot be matched for certain"):
        benchmark.score(FILES / "gold-noid.json", "out.json")


@given(st.permutations(range(9)))
def test_rows_in_any_order(order):
    gold = json.loads(GOLD.read_bytes())
    gold[0]["relations"].append({"x": 2, "y": 3, "type": "Comment"})
    rows = [*gold_rows(), ["a", 3, "Ana", "thanks", 2, "Comment"]]
    file = write_table([rows[place] for place in order])
    assert benchmark.score(write_json("gold.json", gold), file)["rooted_las"] == 100


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"gpt": [{"x": 0, "y": 3, "type": "Comment"}]}, "both 'gpt' and 'relations'"),
        ({"second_try": "COM(0,3)"}, "both 'relations' and 'second_try'"),
        ({"output": "0 -> 3"}, "no links that can be read, only such as '0 -> 3'"),
        ({"pred_relations": []}, "no links that can be read"),
        ({"edus": [{"text": "hi", "pred_head": 0}]}, "'pred_head' in its messages"),
    ],
)
def test_json_that_does_not_say_which_links_are_the_answer(more, message):
    write_json("out.json", [chat | more for chat in json.loads(GOLD.read_bytes())])
    with pytest.raises(BenchmarkError, match=message):
        benchmark.score(GOLD, "out.json")


def test_links_that_are_named_as_gold_are_never_scored():
    chats = [{"id": x["id"], "gold_links": x["relations"]} for x in json.loads(GOLD.read_bytes())]
    with pytest.raises(BenchmarkError, match="only under 'gold_links'"):
        benchmark.score(GOLD, write_json("out.json", chats))
    write_json("out.json", [chat | {"links": [[0, 3, "Comment"]]} for chat in chats])
    assert benchmark.score(GOLD, "out.json")["strict_uas"] == 0


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["head_gpt", "relation_gpt"], "both 'head' and 'head_gpt'"),
        (["parent", "note"], "both 'head' and 'parent'"),
        (["pred_head", "note"], "'pred_head' and 'relation'"),
        (["note", "pred_relation"], "'pred_relation' and 'head'"),
        (["note", "prediction"], "'prediction' and 'head'"),
    ],
)
def test_a_table_that_does_not_say_which_links_are_the_answer(columns, message):
    write_table([[*row, 0, "Comment"] for row in gold_rows()], HEADER + columns)
    with pytest.raises(BenchmarkError, match=message):
        benchmark.score(GOLD, "out.csv")


def test_columns_about_a_link_are_no_rivals():
    more = ["parent_text", "head_score", "relation_score", "type"]
    write_table([[*row, "hi", 0.5, 0.5, "chat"] for row in gold_rows()], HEADER + more)
    assert benchmark.score(GOLD, "out.csv")["rooted_las"] == 100


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_a_workbook_and_parquet(suffix):
    frame = pandas.read_csv(write_table(gold_rows()))
    frame.to_excel("out.xlsx", index=False) if suffix == "xlsx" else frame.to_parquet("out.parquet")
    assert benchmark.score(GOLD, f"out.{suffix}")["rooted_las"] == 100


def test_reading_options_hold_for_both_files_as_far_as_they_fit():
    reading = ReadOptions(columns="dialogue,_,speaker,text,head,relation", heads_from=1)
    gold = write_table(gold_rows(1), None, "gold.csv")
    frame = FILES / "from-frame.csv"
    Path("parsed.csv").write_text(frame.read_text().replace("True", "False"))
    assert benchmark.score(gold, gold, reading=reading)["rooted_las"] == 100
    assert benchmark.score(gold, GOLD, reading=reading)["rooted_las"] == 100
    assert benchmark.score(gold, "parsed.csv", reading=reading)["rooted_uas"] == 100
    split = benchmark.load_corpus("sample-plans").test
    with pytest.raises(BenchmarkError, match="no gold dialogue is left"):
        benchmark.score(split, gold, reading=reading)


@pytest.mark.parametrize("content", ['[{"relations": []}, {"relations": []}]', '["sorry", "no"]'])
def test_a_file_without_any_link_is_refused(content):
    Path("out.json").write_text(content)
    with pytest.raises(BenchmarkError, match="no links that can be read"):
        benchmark.score(GOLD, "out.json")

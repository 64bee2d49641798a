"""The two notations for links, and the files that hold them."""

import json
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchmark
from benchmark import BenchmarkError, Link
from benchmark.tasks import get_task
from benchmark.tasks.dialogue.link_strings import numbered_units, read_link_string
from tests.helpers import dialogue, write_json

QAP, ACK = "Question-answer_pair", "Acknowledgement"
THREE = [Link(0, 1, QAP), Link(0, 2, "Result"), Link(1, 2, ACK)]
GOLD = [
    dialogue(3, [(0, 1, QAP), (1, 2, ACK), (0, 2, "Result")]),
    dialogue(1),
    dialogue(2, [(0, 1, "Q-Elab")]),
]
ANSWERS = [THREE, [], [Link(0, 1, "Q-Elab")]]
LLAMIPA = ["QAP(0,1) ACK(1,2) RES(0,2)", "", "QELAB(0,1)"]
SEQ2SEQ = [
    "[edu0] is root; [edu1] is Question_answer_pair of [edu0]; "
    "[edu2] is Acknowledgement of [edu1] Result of [edu0]",
    "[edu0] is root",
    "[edu0] is root; [edu1] is Q_Elab of [edu0]",
]


def imported(content, name="out.txt", gold=GOLD, **options):
    Path(name).write_bytes(content.encode())
    return get_task("dialogue").import_predictions(Path(name), gold, **options)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("text", "links", "dropped"),
    [
        ("QAP(0,1), Comment (2, 1);QAP(0,1)", [(0, 1, QAP), (2, 1, "Comment")], []),
        ("question-answer pair(0,1)</s>", [(0, 1, QAP)], []),
        ("\x1b[32mX(0,1)\x1b[0m", [(0, 1, "X")], []),
        ("my.label(0,1)", [(0, 1, "my.label")], []),
        (" None ", [], []),
        ("X(1,1) X(0,3) X(0,2)", [(0, 2, "X")], ["X(1,1)", "X(0,3)"]),
        ("X(-1,0) X(a,b) X(0,2) X(1,", [(0, 2, "X")], ["X(-1,0)", "X(a,b)", "X(1,"]),
        ("X(1 Y(0,2) (0,1)", [(0, 2, "Y")], ["X(1", "(0,1)"]),
        ("Sure, here it is: X(0,1).", [(0, 1, "X")], ["Sure, here it is:"]),
        ("<pad> [edu0] is root; [edu1] is; [edu2] is X of [edu1]", [(1, 2, "X")], []),
        ("[edu2] is X of [edu0] and Y of [edu1]", [(0, 2, "X"), (1, 2, "Y")], []),
        ("[edu1] is X of [edu2]\n[edu2] is Y of [edu0]", [(2, 1, "X"), (0, 2, "Y")], []),
        ("[edu1] is X of [edu0] Y of [edu1]", [(0, 1, "X")], ["[edu1] is Y of [edu1]"]),
        ("[edu3] is X of [edu0]; [edu2] is Y of [ed", [], ["[edu3] is X of [edu0]", "Y of [ed"]),
        (
            "1. [0, 1, 'X']\n2. (1, 2, \"Y z\") 3. [2, 9, X]",
            [(0, 1, "X"), (1, 2, "Y z")],
            ["3. [2, 9, X]"],
        ),
        ("[ A : X(0,1) | edu2 | X = edu0 Y = edu1 ]", [(0, 2, "X"), (1, 2, "Y")], []),
        ("[edu1] is; [edu2] X of [edu0]", [], ["[edu2] X of [edu0]"]),
    ],
)
def test_a_string(text, links, dropped):
    assert read_link_string(text, 3) == ([Link(*link) for link in links], dropped)


PIECES = ["[edu", "]", " is ", " of ", "root", "(", ")", ",", ";", " ", "-", "X", *"0123"]


@given(st.lists(st.sampled_from([*PIECES, "X(0,", "[edu1] is X of [edu"])).map("".join))
def test_any_string_gives_valid_links(text):
    for link in read_link_string(text, 3).links:
        assert len({link.head, link.dependent} & {0, 1, 2}) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece", ["a", "a-", "a.", " ", "(", "(1", "[edu1] is ", "and ", "1", "|edu1|"]
)
def test_a_model_that_repeats_itself_is_read_in_linear_time(piece):
    start = time.process_time()
    for opening in ("", "[edu1] is "):
        assert read_link_string(opening + piece * 100_000, 3).links == []
    assert time.process_time() - start < 10


def test_a_marker_within_a_message_is_text():
    assert numbered_units("[edu0] A: see [edu5] [edu1] B: ok") == ["A: see [edu5]", "B: ok"]


@pytest.mark.parametrize("strings", [LLAMIPA, SEQ2SEQ])
@pytest.mark.parametrize(
    "write",
    [
        "\n".join,
        lambda strings: "\ufeff" + "\r\n".join(strings) + "\r\n\r\n",
        lambda strings: "```\n" + "\n".join(strings) + "\n```\n",
        lambda strings: "\n" + "\n\n".join(string or "none" for string in strings),
        json.dumps,
        json_lines,
        lambda strings: json_lines({"n": 1, "anything": string} for string in strings),
        lambda strings: json_lines({"relations": string} for string in strings),
        lambda strings: json_lines({"relations": [], "output": string} for string in strings),
        lambda strings: json_lines({"structure": "X(0,1)", "gen_output": s} for s in strings),
    ],
)
def test_each_kind_of_file(strings, write):
    found = imported(write(strings))
    assert (found.answers, found.omissions) == (ANSWERS, {})


def test_a_useless_output_is_not_replaced_by_the_gold_answer_beside_it():
    with pytest.raises(BenchmarkError, match="no links that can be read, only such as 'sorry'"):
        imported(json_lines({"structure": string, "gen_output": "sorry"} for string in SEQ2SEQ))


def test_null_is_no_answer():
    found = imported(json.dumps([LLAMIPA[0], None, None]), allow_missing=True)
    assert (found.answers, found.omissions) == ([THREE, [], []], {"unanswered": 2})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Ana: tea?\nBo: yes\n", "out.txt has no links"),
        ("QAP(0,1)\nQAP(0,1)\n", "answers for 2 dialogues.*without gold links.*: dialogue 1"),
        ("QAP(0,1)\n", "answers for 1 dialogues.*the gap may be earlier"),
        ("QAP(0,1)\n" * 4, "dialogue 3 is the first extra one"),
        (json.dumps([None, "", ""]), "no answer for 1 of.*dialogue 0"),
        (json_lines([{"a": "X(0,1)", "b": "Y(0,1)"}] * 3), "under both 'a' and 'b'"),
        (json_lines([{"a": "X(0,1)"}, {}, {}]), "out.txt, entry 1: it has no link string"),
    ],
)
def test_a_bad_file(content, message):
    with pytest.raises(BenchmarkError, match=message):
        imported(content)


def test_a_stored_file_is_read_literally():
    file = write_json("p.json", [{"relations": [{"x": 0, "y": 1, "type": "ack"}]}])
    task = get_task("dialogue")
    assert task.read_predictions(file, GOLD[:1]) == [[Link(0, 1, "ack")]]
    assert task.import_predictions(file, GOLD[:1]).answers == [[Link(0, 1, ACK)]]


def test_an_abbreviation_that_gold_uses_stays():
    gold = [dialogue(3, [(0, 1, "RES"), (1, 2, ACK)])]
    assert benchmark.score(gold, ["RES(0,1) ACK(1,2)"])["strict_las"] == 100


def test_the_label_map_wins_over_an_abbreviation():
    found = imported("RES(0,1) COM(0,2)", gold=GOLD[:1], labels={"RES": QAP, "Comment": "Result"})
    assert found.answers == [THREE[:2]]

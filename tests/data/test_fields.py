"""Times, replies, channels and --field in tables and plain JSON."""

from datetime import datetime

import pytest

from benchmark import BenchmarkError
from benchmark.data.readers.times import read_times
from benchmark.data.reading import Source
from tests.data.test_exports import gaps, read, replies
from tests.data.test_readers import said
from tests.helpers import dialogues_in

DAY = 86_400


@pytest.mark.parametrize(
    ("stamps", "expected"),
    [
        (["23:59", "00:01", "00:00"], [120, 60]),
        (["12:59", "01:01"], [120]),
        (["11:59 PM", "12:01 AM"], [120]),
        (["0:03", "59:03", "1:00:03"], [3540, 3600]),
        (["00:00.500 --> 00:03.000", "01:00.000 --> 01:03.000"], [59.5]),
        (["2026-03-02T10:00:00Z", "2026-03-02 12:00:30+02:00"], [30]),
        (["2026-03-02 10:00:00 UTC", "2026/03/02 11:00 +0100", "10:05"], [0, 300]),
        (["01/02/2026 10:00", "01/03/2026 10:00", "13/03/2026 10:00"], [28 * DAY, 40 * DAY]),
        (["01/02/2026 10:00", "01/03/2026 10:00", "01/13/2026 10:00"], [DAY, 11 * DAY]),
        (["01/02/2026", "02/02/2026"], [DAY]),
        (["01.02.2026", "01.03.2026"], [28 * DAY]),
        (["10:02, 5/3/2026", "10:03, 5/3/2026"], [60]),
        (["May 31 23:59:00", "Jun  1 00:01:00"], [120]),
        (["Mon, 2 Mar 2026 1:00 pm", "Tue, 3 Mar 2026 1:00 pm"], [DAY]),
        ([1767000000, "1767000001.5", 1767000002000], [1.5, 2]),
        ([datetime(2026, 3, 2), datetime(2026, 3, 3)], [DAY]),
    ],
)
def test_times(stamps, expected):
    [[first, *others]] = read_times([stamps])
    assert [time - first for time in others] == expected


def test_what_is_no_time():
    assert read_times([["", None, "soon", True, [1], "99/99/99", float("nan")]]) == [[None] * 7]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.log", "[23:59] <a> x\n[00:01] <b> y\n"),
        ("a.csv", "Date,Time,user,text\n2/3/26,23:59,a,x\n3/3/26,0:01,b,y\n"),
        ("a.csv", "date,time,user,text\n46083,23:59,a,x\n46084,0:01,b,y\n"),
        ("a.csv", "created_at,user,text\n2026-03-03 00:01,b,y\n2026-03-02 23:59,a,x\n"),
        (
            "a.json",
            '{"segments": [{"start": 0.5, "text": "x"}, {"start": 120.5, "text": "y"}]}',
        ),
    ],
)
def test_the_guessing_readers_fill_times_and_put_the_oldest_first(name, text):
    [found] = read(text, name)
    assert ([unit.text for unit in found.units], gaps(found)) == (["x", "y"], [0, 120])


def test_a_corpus_keeps_its_order_its_channels_and_its_links():
    text = "channel,id,time,user,text,head,relation\n"
    text += "a,1,2026-03-03,p,x,,\nb,2,2026-03-02,p,y,1,R\na,3,2026-03-01,q,z,2,R\n"
    [found] = dialogues_in(Source("a.csv", text))
    assert ([unit.text for unit in found.units], len(found.links)) == (list("xyz"), 2)
    assert read(text.replace("2,R\n", "9,R\n"), "a.csv")[0].links == ()


def test_times_that_fall_in_only_some_dialogues_change_no_order():
    text = "chat_id,time,text\nA,3,a\nA,2,b\nA,1,c\nB,1,d\nB,2,e\n"
    assert [unit.text for dialogue in read(text, "a.csv") for unit in dialogue.units] == list(
        "abcde"
    )


def test_a_reply_names_an_id_rather_than_an_index():
    assert replies(read("index,id,text,reply_to\n0,1,a,\n1,2,b,\n2,3,c,1\n", "a.csv")[0]) == [
        (0, 2)
    ]


def test_a_recordings_channels_are_one_dialogue():
    assert len(read("channel,speaker,text\n0,a,x\n1,b,y\n0,a,z\n", "a.csv")) == 1


def test_a_row_without_a_dialogue_follows_its_reply():
    first, second = read("chat_id,id,text,reply_to\nA,1,a,\nB,2,b,\n,3,c,1.0\n,4,d,\n", "a.csv")
    assert ([unit.id for unit in first.units], replies(first)) == (["1", "3", "4"], [(0, 1)])
    assert len(second.units) == 1


def test_heads_without_relations_are_replies():
    [found] = read("a\tx\t0\nb\ty\t1\n", columns="speaker,text,head", heads_from=1)
    assert replies(found) == [(0, 1)]
    assert read("id,text,reply_to\n1,a,\n2,b,1\n", "a.csv", ignore_replies=True)[0].links == ()


def test_a_repeated_id_gets_a_notice(caplog):
    [found] = read("id,text,reply_to\n1,a,\n1,b,\n2,c,1\n", "a.csv")
    assert replies(found) == [(1, 2)]
    assert "a.csv, line 3 (id '1'): an earlier message has this id" in caplog.text


def test_no_break_spaces_make_no_second_speaker():
    [found] = read("Ana\xa0Li: a\nAna Li: b\n")
    assert {unit.speaker for unit in found.units} == {"Ana Li"}


def test_lines_of_json():
    [found] = read('[{"text": "a }{\\" b", "x": {"y": {}}},\n\n {\n"text": "c"}]')
    assert [unit.line for unit in found.units] == [1, 3]


FIELDS = {"speaker": "by.nick", "text": "parts.0.m.body", "id": "n", "time": "n"}


@pytest.mark.parametrize(
    "wrap", [list, lambda found: {"result": {"items": found}}, lambda x: {"messages": x}]
)
def test_fields_of_json(wrap):
    def message(number, room, target):
        defaults = {"n": number, "by": {"nick": f"p{number}"}, "text": "no", "in": {"room": room}}
        return {**defaults, "parts": [{"m.body": f"m{number}"}], "re": {"to": target}}

    content = wrap([message(1, "a", None), message(2, "b", None), message(5, "a", 1)])
    first, second = read(content, fields=FIELDS | {"dialogue": "in.room", "reply_to": "re.to"})
    assert (said(first), replies(first)) == ([("p1", "m1"), ("p5", "m5")], [(0, 1)])
    assert (gaps(first), second.id, second.units[0].id) == ([0, 4], "b", 2)
    assert first.units[0].extra["input.text"] == "no"


def test_fields_of_a_table():
    text = "Export\nchat_id;Wer;Was;text;Raum\n1;Ana;tea?;x;a\n2;Bo;yes;y;a\n"
    [found] = read(text, fields={"speaker": "wer", "text": "Was", "dialogue": "Raum"})
    assert (found.id, said(found)) == ("a", [("Ana", "tea?"), ("Bo", "yes")])
    assert found.units[0].extra == {"chat_id": "1", "input.text": "x", "Raum": "a"}


@pytest.mark.parametrize(
    ("content", "fields", "message"),
    [
        ("who,text\na,b\n", {"speaker": "wo"}, "no field 'wo'; its first record has 'who', 'text'"),
        ([{"text": "a"}], {"speaker": "by.nick"}, "no field 'by.nick'"),
        ("at,text\nsoon,b\n", {"time": "at"}, "line 2: 'soon' is no time"),
        ("who,text\na,b\n", {"author": "who"}, "author.*speaker"),
        ([{"by": "a", "said": "b"}], {}, "--field text=NAME"),
    ],
)
def test_mistakes(content, fields, message):
    with pytest.raises(BenchmarkError, match=message):
        read(content, fields=fields)

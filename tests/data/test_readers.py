"""One conversation in every form that people have it in."""

import contextlib
import csv
import gc
import gzip
import io
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmark import BenchmarkError, Link
from benchmark.data.json_text import MAX_JSON_DEPTH, json_values
from benchmark.data.readers import Form, ReadOptions, read_dialogues
from benchmark.data.reading import Source
from tests.helpers import dialogues_in

CHAT = [
    ("Zoë", 'tea at 5:30, or "later"; you pick'),
    ("Bo", "see http://tea.example\nthe menu is: long"),
    ("Mary Ann", "=1+1 | 50% <b>"),
    ("Zoë", ""),
    ("Bo", "Zoë: yes"),
]


def table(separator, header=("speaker", "text"), **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **options).writerows([header, *CHAT])
    return text.getvalue()


def log(pattern, indent="  "):
    return "".join(pattern.format(name, text.replace("\n", f"\n{indent}")) for name, text in CHAT)


def messages(speaker, text, **more):
    return [{speaker: name, text: words, **more} for name, words in CHAT]


def as_json(value):
    return json.dumps(value, ensure_ascii=False)


FORMS = {
    "corpus.json": as_json([{"edus": messages("speaker", "text")}]),
    "single.json": as_json({"edus": messages("speaker", "text"), "relations": None}),
    "wrapped.json": as_json({"data": {"dialogues": [{"edus": messages("speaker", "text")}]}}),
    "api.json": as_json(messages("role", "content")),
    "request.json": as_json({"model": "m", "messages": messages("name", "content", role="user")}),
    "nested.json": as_json([messages("role", "content")]),
    "shared.json": as_json({"conversations": messages("from", "value")}),
    "parts.json": as_json(
        [{"role": n, "content": [{"type": "text", "text": t}] if t else None} for n, t in CHAT]
    ),
    "authors.json": as_json([{"author": {"id": 1, "name": n}, "content": t} for n, t in CHAT]),
    "messages.jsonl": "\n".join(map(as_json, messages("user", "text"))),
    "comma.csv": table(","),
    "semicolon.csv": "sep=;\n" + table(";", ("Author", "Message")),
    "quoted.csv": table(",", (" User Name ", "UTTERANCE"), quoting=csv.QUOTE_ALL),
    "titled.csv": "Chat export,\nMessage,\n,\n" + table(",") + ",\n\n",
    "tabs.tsv": table("\t", ("role", "content")),
    "pipes.txt": table("|", ("nick", "body")),
    "table-without-suffix": table(","),
    "fenced.md": f"```csv\n{table(',')}```\n",
    "padded.csv": table(",").replace("yes", "yes\0\0"),
    "coloured.txt": log("\x1b[32m{}\x1b[0m: {}\n"),
    "plain.txt": log("{}: {}\n"),
    "flush.txt": log("{}: {}\n\n", indent=""),
    "titled.txt": "Tea planning, 3 May\n\n" + log("{}: {}\n"),
    "indented.txt": log("    {}: {}\n", indent="      "),
    "tight.txt": log("{}:{}\n"),
    "bold.md": log("**{}:** {}\n"),
    "bracketed.txt": log("[10:02:03] {}: {}\n", indent=""),
    "iso.log": log("2026-05-03T10:02:03+02:00 {}: {}\n"),
    "phone.txt": log("5/3/26, 10:02 PM - {}: {}\n", indent=""),
    "web.txt": log("[10:02, 5/3/2026] {}: {}\n", indent=""),
    "french.txt": log("05/03/2026 à 10:02 - {}: {}\n"),
    "spanish.txt": log("5/3/26, 10:02 a. m. - {}: {}\n"),
    "finnish.txt": log("5.3.2026 10.02.11 - {}: {}\n"),
    "ranges.txt": log("[00:00.000 --> 00:03.000] {}: {}\n"),
    "colon.txt": log("10:02: {}: {}\n"),
    "bare-after.txt": log("{} 00:01:02: {}\n"),
    "one-time.txt": "[00:00] " + log("{}: {}\n"),
    "stray-space.txt": " " + log("{}: {}\n"),
    "headed.txt": log("{}  0:03\n{}\n\n", indent=""),
    "meeting.txt": log("00:02:01\t{}\t{}\n"),
    "spaced-nicks.log": log("[10:03] <{}> {}\n"),
    "cues.vtt": "WEBVTT\n\n" + log("7\n00:00:01.000 --> 00:00:03.000\n{}: {}\n\n", indent=""),
    "two-cell-title.csv": "Meeting,Transcript\n\n" + table(","),
    "dated-title": "Exported: 3 May\n" + table(","),
    "other-key.json": as_json([{"id": "m1", "transcript": messages("speaker", "text")}]),
    "response.json": as_json({"message": "success", "result": messages("speaker", "text")}),
    "after.txt": log("{} (10:02): {}\n"),
}
IRC_FORMS = {
    "bare.log": log("<{}> {}\n", indent=""),
    "timed.log": "--- Log opened\n" + log("[10:02] <@{}> {}\n10:03 -!- cy has joined #tea\n"),
    "padded.log": log("May 03 10:02:03 < {}> {}\n"),
    "tabbed.log": log("2026-05-03 10:02:03\t+{}\t{}\n2026-05-03 10:02:04\t-->\tcy joined\n"),
}
SAVINGS = {
    "utf-8": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
}
#: One letter outside ASCII, or NUL bytes, leave too little to recognise a code page by.
UNCLEAR_CODE_PAGE = {"messages.jsonl", "french.txt", "padded.csv"}


def said(dialogue):
    return [(unit.speaker, unit.text) for unit in dialogue.units]


def read(name, text):
    return dialogues_in(Source(name, text))


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_the_same_however_it_was_saved(name):
    for saving, save in SAVINGS.items():
        Path(name).write_bytes(save(FORMS[name]))
        is_named = saving == "windows" and name in UNCLEAR_CODE_PAGE
        options = ReadOptions(encoding="cp1252" if is_named else None)
        assert list(map(said, read_dialogues(Path(name), options))) == [CHAT]
    assert list(map(said, read("standard input", FORMS[name]))) == [CHAT]


@pytest.mark.parametrize("name", IRC_FORMS)
def test_irc_logs(name):
    [found] = read(name, IRC_FORMS[name].replace("Mary Ann", "mary|away"))
    assert said(found) == [(who.replace("Mary Ann", "mary|away"), text) for who, text in CHAT]


def test_any_script_and_emoji():
    chat = [("美咲", "お茶は？🍵"), ("علي", "نعم\u2028شكرا"), ("Ана", "👩‍👩‍👧")]  # noqa: RUF001
    for name, pattern in {
        "a.txt": "{}\uff1a{}\n",
        "a.log": "<{}> {}\n",
        "a.csv": "{},{}\n",
    }.items():
        text = "speaker,text\n" * name.endswith("csv") + "".join(pattern.format(*x) for x in chat)
        assert said(read(name, text)[0]) == chat


def test_what_is_left_out_or_doubtful_is_said(caplog):
    [found] = read("a.log", "[9:00] * ana waves\n[9:01] *** bo has quit\n[9:02] <ana> oh\n")
    assert said(found) == [("ana", "waves"), ("ana", "oh")]
    assert found.units[1].extra == {"time": "9:02"}
    assert "a.log, line 2" in caplog.text
    assert said(read("a.txt", "Ana: hi\nold tom: hello\n")[0]) == [("Ana", "hi\nold tom: hello")]
    assert "a.txt, line 2 ('old tom: hello'): read as part of the message before" in caplog.text


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        ("[1:01] <a> which?\n[1:02] <b> just time, user, message\n[1:03] <a> ok, thanks", "aba"),
        ("a: columns\n  id,name,comment\nb: ok, thanks", "ab"),
        ("a: it fails\n<html>\n<head>\n<body>\nb: close them", "ab"),
        ("[1:01] a: buy\nb: milk\n[1:02] b: ok\n[1:03] a: thanks", "aba"),
        ("Host: tea?\n   b: yes\nHost: milk?\n   b: no", ["Host", "b"] * 2),
        ("[1:01] * Joins: c (c@host)\n[1:02] <a> hi", "a"),
        ("Dr. Li, MD: hello\nb: see you\nTomorrow 10:30", ["Dr. Li, MD", "b"]),
        ("WEBVTT\n\n00:01.000 --> 00:03.000\n<v Bo Li>hi</v>", ["Bo Li"]),
        ("user_id,role,content\n42,user,hi\n42,assistant,hello", ["42", "assistant"]),
        ("id,parent_id,type,author,body\n1,,post,a,tea?\n2,1,comment,b,yes", "ab"),
        ('[{"role": "a", "content": "rain?"}, {"role": "b", "tool_calls": [{"id": 1}]}]', "ab"),
    ],
)
def test_lines_that_look_like_something_else(text, speakers):
    [found] = read("standard input", text)
    assert [unit.speaker for unit in found.units] == list(speakers)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_mark_in_another_script(encoding):
    Path("chat").write_bytes("安娜: 你好\n小波: 好\n".encode(encoding))
    assert said(read_dialogues(Path("chat"))[0]) == [("安娜", "你好"), ("小波", "好")]


def test_plain_lines_are_read_on_request():
    [found] = dialogues_in(Source("a.txt", "hi\n\nnote: this\n"), ReadOptions(Form.LINES))
    assert said(found) == [("", "hi"), ("", "note: this")]


def test_ids_extras_and_several_dialogues_in_a_table():
    text = "Chat ID;id;time;user;text\nA;m1;9:00;ana;hi\nB;m1;9:01;bo;yo\n;m2;;cy;\nA;007;;bo;x\n"
    first, second = read("a.csv", text)
    assert (first.id, [unit.id for unit in first.units]) == ("A", ["m1", "007"])
    assert first.units[0].extra == {"time": "9:00"}
    assert said(second) == [("bo", "yo"), ("cy", "")]


def test_several_dialogues_in_a_list_of_messages():
    lines = [{"chat_id": chat, "text": text} for chat, text in [(1, "a"), (2, "b"), (1, "c")]]
    found = read("a.json", json.dumps(lines))
    assert [(dialogue.id, [unit.text for unit in dialogue.units]) for dialogue in found] == [
        (1, ["a", "c"]),
        (2, ["b"]),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "text,head,relation\na,,\nb,0.0,qap\nc,1,mine\n",
        "id,text,head,relation\n1,a,n/a,ROOT\n2,b,1E+00,QAP.\n3,c,\uff12,mine\n",
        "id,text,parent_id,relation\n1,a,,\n2,b,1,QAP\n3,c,2,mine\n",
        "index;text;head;relation;confidence\n1;a;-1;;\n2;b;1;qap;0,5\n3;c;2;mine;1\n",
    ],
)
def test_links_in_a_table(text):
    assert read("a.csv", text)[0].links == (Link(0, 1, "Question-answer_pair"), Link(1, 2, "mine"))


def test_tsv_without_quoting_keeps_its_quotes():
    [found] = read("a.tsv", 'speaker\ttext\nana\t"so it begins\nbo\tand ends"\n')
    assert said(found) == [("ana", '"so it begins'), ("bo", 'and ends"')]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", " \n", "is empty"),
        ("a.csv", "speaker,text\n", "no rows"),
        ("a.csv", "ana,hi\nbo,yo\n", "no header .* begins with 'ana,hi'"),
        ("a.csv", "\nuser,text,message\na,b,c\n", "line 2: the columns 'text' and 'message'"),
        ("a.csv", "author,sender,text\na,b,c\n", "could each be the speaker"),
        ("a.csv", "user,kind,said\nana,message,hi\nbo,message,yo\n", "no header"),
        ("a.csv", "chat_id,text\n,(words)\nA,hi\n", "line 2 names no dialogue"),
        ("a.csv", "text,head,relation\na,,\nb,NaN,QAP\n", "line 3: the head is 'NaN'"),
        ("a.json", '[{"role": "a"}, {"role": "b", "content": "x"}]', "message 0: found"),
        ("a.csv", "line,speaker,words\n1,ana,hi\n", "'line' holds only numbers"),
        ("a.csv", "text,head,relation\na,0,root\nb,1,QAP\n", "line 2: .* Heads count from 0"),
        ("a.txt", "Tuesday at 10:02 or so\nand 11:15 too\n", "names no speaker"),
        ("a.csv", "x,x,text\na,b,c\n", "2 columns are named 'x'"),
        ("a.csv", 'speaker,text\nana,"a\nb"\nbo,yes, please\n', "line 4: 3 cells under 2 columns"),
        ("a.csv", "speaker,text\nana,hi\nsecond line\n", "line 3: 1 cells"),
        ("a.csv", 'speaker,text\nana,"hi\nbo,yo\n', "line 2: a cell's quotes"),
        ("a.csv", "id,text,head,relation\n1,a,,\n2,b,7,x\n", "line 3: the head is '7'"),
        ("a.csv", "id,text,head,relation\n1,a,,\n1,b,,\n", "line 3: id '1' is taken"),
        ("a.csv", "text\n" + "a" * 200_000, "line 2: .* limit of 100,000"),
        ("a.txt", "ana: hi\n" + "word\n" * 30_000, "line 1: .* limit of 100,000"),
        ("a.txt", "just some\nprose here\n", "line 1: 'just some' names no speaker"),
        ("a.json", '[{"role": "a", "content": "x"}, {"role": "b"}]', "message 1: found"),
        ("a.json", '[{"role": "a", "content": {"x": 1}}]', "message 0: the text is"),
        ("a.json", '{"edus": [[{"text": "a"}]]}', "dialogue 0, unit 0: found"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_ambiguous_is_named(name, text, message):
    with pytest.raises(BenchmarkError, match=f"(?s){name}.*{message}"):
        read(name, text)


@pytest.mark.parametrize("start", ["text\n", ""], ids=["table", "transcript"])
def test_the_limit_on_units(monkeypatch, start):
    monkeypatch.setattr("benchmark.data.readers.messages.MAX_DIALOGUE_UNITS", 3)
    with pytest.raises(BenchmarkError, match="4 units is over the limit of 3"):
        read("a.csv" if start else "a.txt", start + "a: b\n" * 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04\x14\x00\x00\x00", "a workbook as CSV"),
    ],
)
def test_bytes_that_would_be_misread(content, message):
    Path("chat").write_bytes(content)
    with pytest.raises(BenchmarkError, match=message):
        read_dialogues(Path("chat"))


PIECES = [
    *",;|\t\n\r\"':<>[]{}* -\0\ufeff\x1c\x85",
    "10:02",
    "text",
    "head",
    "relation",
    "id",
    "0",
    "null",
]


@st.composite
def damaged(draw):
    name = draw(st.sampled_from([*FORMS, *IRC_FORMS, "links.csv"]))
    text = (FORMS | IRC_FORMS).get(name, "index,text,head,relation,confidence\n0,a,,,\n1,b,0,x,1\n")
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        new = "".join(draw(st.lists(st.sampled_from(PIECES), max_size=4)))
        text = text[:start] + new + text[start + draw(st.integers(0, 30)) :]
    return name, text


@settings(suppress_health_check=list(HealthCheck), max_examples=500)
@given(damaged(), st.sampled_from([None, None, *Form]))
def test_no_damage_ends_in_a_traceback(case, form):
    with contextlib.suppress(BenchmarkError):
        for found in dialogues_in(Source(*case), ReadOptions(form)):
            assert all(max(x.head, x.dependent) < len(found.units) for x in found.links)


@pytest.mark.parametrize("innermost", ["[]", "{}", '{"a": "b"}'])
def test_json_may_nest_exactly_as_deep_as_the_limit(innermost):
    def nested(depth):
        return Source("a.json", "[" * (depth - 1) + innermost + "]" * (depth - 1))

    assert json_values(nested(MAX_JSON_DEPTH))
    with pytest.raises(BenchmarkError, match="nests JSON deeper"):
        json_values(nested(MAX_JSON_DEPTH + 1))


@pytest.mark.parametrize("is_enabled", [True, False])
def test_reading_leaves_garbage_collection_as_it_was(request, is_enabled):
    request.addfinalizer(gc.enable)
    (gc.enable if is_enabled else gc.disable)()
    with pytest.raises(BenchmarkError):
        read_dialogues(Path("missing.json"))
    assert gc.isenabled() == is_enabled

"""Other groups' corpora, in the shapes in which they are published. The files are invented."""

import logging
from pathlib import Path

import pandas
import pytest

import benchmark
from benchmark.data.readers import ReadOptions, read_dialogues
from benchmark.data.reading import Source
from benchmark.errors import BenchmarkError
from tests.helpers import dialogues_in, write_json

FILES = Path(__file__).parent / "published"
TWO = ["ab", "cd"]
DIARISED = ["SPEAKER_00", "", "SPEAKER_01", "SPEAKER_00"]


def speakers(dialogues):
    return [[unit.speaker for unit in dialogue.units] for dialogue in dialogues]


def table(text, **fields):
    return dialogues_in(Source("chat.csv", text.replace(" | ", "\n")), ReadOptions(fields=fields))


def texts(dialogues):
    return ["".join(unit.text for unit in dialogue.units) for dialogue in dialogues]


@pytest.mark.parametrize(
    ("name", "ids", "expected"),
    [
        (
            "scenes.csv",
            ["1-3-1", "1-3-2", "1-4-1"],
            [["Ana Ray", "Bo Lin"], ["Cy Moss", "Ana Ray"], ["Bo Lin", "Ana Ray & Cy Moss"]],
        ),
        ("tickets.csv", ["a", "b"], [["Ana", "Bo", "Cy", "Ana"], ["Di", "Ed", "Di", "Ed"]]),
        ("shuffled-times.csv", ["b", "a"], [["Di", "Ed", "Di", "Ed"], ["Ana", "Bo", "Cy", "Ana"]]),
        ("newest-first.jsonl", ["L10", "L7"], [["u0", "u1", "u0"], ["u3", "u2"]]),
        (
            "speakers-list.json",
            ["e1_c1", "e1_c2"],
            [["Ana", "Bo", "Cy", "Ana"], ["Dee", "Eli", "Dee", "Fay"]],
        ),
        ("container.json", [None, None], [["Speaker 1", "Speaker 2"] * 2] * 2),
        ("container-by-id.json", ["va_1", "va_2"], [list("ABAB")] * 2),
        ("eou.txt", [None, None], [list("ABA"), list("AB")]),
        ("speaker-in-id.txt", [None], [list("FMFM")]),
        ("speaker-in-brackets.txt", [None], [["speaker 0", "speaker 1"] * 2]),
        ("unlabelled-line.txt", [None], [DIARISED]),
        ("highlight.srt", [None], [["SPEAKER_00", "SPEAKER_01"]]),
    ],
)
def test_each_has_its_dialogues_and_speakers(name, ids, expected):
    found = read_dialogues(FILES / name)
    assert ([dialogue.id for dialogue in found], speakers(found)) == (ids, expected)


def test_times_texts_and_links_survive():
    [iemocap] = read_dialogues(FILES / "speaker-in-id.txt")
    assert [unit.time for unit in iemocap.units] == [1.2, 3.1, 4.4, 5.5]
    assert texts(read_dialogues(FILES / "highlight.srt")) == ["Who has it?I do."]
    movie = read_dialogues(FILES / "newest-first.jsonl")[0]
    assert [unit.id for unit in movie.units] == ["L10", "L11", "L12"]
    options = ReadOptions(columns="dialogue,_,_,speaker,text,id,head,relation", heads_from=1)
    for dialogue in (movie, *read_dialogues(FILES / "pair-head.csv", options)):
        assert [(link.head, link.dependent) for link in dialogue.links] == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ((FILES / "markup.aa").read_text("utf-8"), "XML"),
        ("<chat>\n<turn who='a'>tea?</turn>\n</chat>\n", "XML"),
        ("# sent_id = 1\n# text = Tea?\n1\tTea\ttea\tNOUN\t_\t_\t0\troot\t_\t_\n", "CoNLL-U"),
        ("1\tTea\ttea\tNOUN\t_\t_\t0\troot\t_\t_\n", "CoNLL-U"),
    ],
)
def test_markup_is_refused_by_name(text, name):
    with pytest.raises(BenchmarkError, match=f"is {name}"):
        dialogues_in(Source("file.txt", text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("call_id,speaker,text | 1,A,a | 2,C,c | 1,B,b | 2,D,d", ["ab", "cd"]),
        ("episode,scene,speaker,text | 1,1,A,a | ,,B,b | ,2,A,c | ,,B,d", ["ab", "cd"]),
        ("widget_id,speaker,text | 7,A,a | 7,B,b | 9,A,c | 9,B,d", ["ab", "cd"]),
        ("film,turn,speaker,text | x,1,A,a | x,2,B,b | y,1,A,c | y,2,B,d", ["ab", "cd"]),
        ("clip_id,turn,speaker,text | x,2,B,b | y,1,A,c | x,1,A,a | y,2,B,d", ["ab", "cd"]),
        ("dyad_id,session,turn,speaker,text | 1,1,1,A,a | 1,1,2,B,b | 2,1,1,A,c | 2,1,2,B,d", TWO),
        ("topic_id,turn,speaker,text | 1,1,A,a | 1,2,B,b | 2,1,A,c | 2,2,B,d", TWO),
        ("tape_id,speaker,text,head,relation | x,A,a,, | x,B,b,0,R | y,A,c,, | y,B,d,0,R", TWO),
        ("id,speaker,text,head,relation | 2,A,c,0,R | 0,A,a,, | 1,B,b,0,R", ["abc"]),
        ("scene,id,speaker,text,head,relation | 1,1,A,a,, | 1,2,B,b,, | 2,3,A,c,1,R", ["abc"]),
        ("is_valid,speaker,text | 1,A,a | 1,B,b | 0,A,c | 0,B,d", ["abcd"]),
        ("speaker,text,start | A,a,1.5 | B,b,5.5 | A,c,9.5 | B,d,0.5 | A,e,4.5", ["abcde"]),
        ("mic_id,speaker,text | 1,A,a | 1,A,b | 2,B,c | 2,B,d", ["abcd"]),
        ("doc_id,speaker,text | 1,A,a | 2,B,b | 3,A,c | 4,B,d", ["abcd"]),
        ("emotion_id,speaker,text | 0,A,a | 0,B,b | 1,A,c | 1,B,d", ["abcd"]),
        ("mood,speaker,text | sad,A,a | sad,B,b | glad,A,c | glad,B,d", ["abcd"]),
        ("page_id,id,reply_to,speaker,text | 1,1,,A,a | 1,2,,B,b | 2,3,1,A,c | 2,4,,B,d", ["abcd"]),
        ("speaker,text,time | A,a,3 | B,b,1 | A,c,2", ["abc"]),
        ("turn,speaker,text,start | 1,A,a,2.5 | 2,B,b,2.0 | 3,A,c,4.0", ["abc"]),
        ("id,reply_to,speaker,text | 1,,A,a | 3,2,A,c | 2,1,B,b | 4,3,B,d", ["abcd"]),
    ],
)
def test_only_the_right_columns_divide_and_order(text, expected):
    assert texts(table(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("user_101: a\nuser_102: b\nuser_103: c", [["user_101", "user_102", "user_103"]]),
        ("t_F000: a\nt_MXX0: b\nt_F001: c", [list("FMF")]),
        ("[SPEAKER_00]:\nWe are over.\n[SPEAKER_01]:\nOh.", [["SPEAKER_00", "SPEAKER_01"]]),
        ("hi __eou__ there __eou__ __eot__ yes __eou__", [list("AAB")]),
        ('{"utterances": ["Bo: a", "Ana: b"], "speakers": ["Ana", "Bo"]}', [["Bo", "Ana"]]),
        ('[[["M: a", "W: b"], "1"], [["W: c"], "2"]]', [["M", "W"], ["W"]]),
    ],
)
def test_speakers_are_neither_lost_nor_invented(text, expected):
    assert speakers(dialogues_in(Source("chat.txt", text))) == expected


def test_notes_beside_messages_without_speakers_are_no_dialogue():
    log = '[{"text": "a"}, {"text": "b"}, {"text": "c"}]'
    text = f'{{"d1": {{"goal": {{"hints": ["Note: x", "Also: y"]}}, "log": {log}}}}}'
    with pytest.raises(BenchmarkError, match="--field text=NAME"):
        dialogues_in(Source("data.json", text))


def test_a_parsed_frame_scores_as_its_parses_do(model):
    gold = pandas.read_csv(Path(__file__).parents[2] / "examples/annotation/second.csv")
    gold.assign(id=gold.id + 1, head=gold["head"] + 1).to_csv("gold.csv", index=False)
    frame = pandas.read_csv("gold.csv")
    model.parse_frame(frame).to_csv("parsed.csv", index=False)
    direct = benchmark.score("gold.csv", model.parse_all(frame))
    assert benchmark.score("gold.csv", "parsed.csv") == direct


def test_an_answer_is_found_by_its_id_and_is_never_passed_over(cli):
    units = [{"speaker": "A", "text": text} for text in "abc"]
    links = [[{"x": head, "y": 2, "type": "Comment"}] for head in (0, 1)]
    answers = [
        {"doc_id": name, "relations": relations}
        for name, relations in zip("xy", links, strict=True)
    ]
    gold = write_json("gold.json", [answer | {"edus": units} for answer in answers])
    assert benchmark.score(gold, write_json("p.json", answers[::-1]))["strict_las"] == 100
    copied = [answer | {"answer": "0 -> 1: Comment"} for answer in answers]
    assert "no links that can be read" in cli("score", gold, write_json("p.json", copied)).err
    Path("labels.csv").write_bytes((FILES / "pair-head.csv").read_bytes())
    assert "holds annotated links" in cli("parse", gold, "--out", "labels.csv").err


def test_the_user_is_asked_where_it_is_not_certain(caplog):
    text = "box_id,lot_id,speaker,text | 1,1,A,a | 1,1,B,b | 1,2,A,c | 1,2,B,d | 2,3,A,e | 2,3,B,f"
    with pytest.raises(BenchmarkError, match="'box_id' and 'lot_id' could each divide"):
        table(text)
    assert texts(table(text, dialogue="box_id")) == ["abcd", "ef"]
    assert [dialogue.id for dialogue in table(text, dialogue="box_id,lot_id")][-1] == "2-3"
    assert texts(table(text, dialogue="-")) == ["abcdef"]
    with caplog.at_level(logging.WARNING):
        table("box_id,speaker,text | 1,A,a | 2,A,b | 1,B,c | 2,B,d")
    assert "pass --field dialogue=box_id" in caplog.text


@pytest.fixture(scope="module")
def model():
    return benchmark.load_model()


def test_a_frame_gets_its_parse_row_by_row(model):
    shuffled = pandas.read_csv(FILES / "shuffled-times.csv")
    halves = pandas.concat([shuffled[:4], shuffled[4:].reset_index(drop=True)])
    plain = shuffled.rename(columns={"Speaker": "speaker", "Utterance": "text"})
    for frame in (shuffled, halves, plain, shuffled.set_index(["Dialogue_ID", "Speaker"])):
        before, parsed = frame.copy(), model.parse_frame(frame)
        assert parsed[list(frame.columns)].equals(before)
        assert frame.equals(before)
        assert list(parsed.unit) == list(shuffled.Utterance_ID)
        assert (parsed.parent.fillna(-1).to_numpy() < parsed.unit.to_numpy()).all()
    again = model.parse_frame(shuffled.assign(confidence="mine"))
    assert (set(again.confidence), list(again.predicted_unit)) == ({"mine"}, list(parsed.unit))


def test_the_added_columns_have_the_same_types_whatever_the_parse(model):
    for texts_of_rows in (["tea?"], ["tea?", "yes, please", "me too"]):
        parsed = model.parse_frame(pandas.DataFrame({"speaker": "Ana", "text": texts_of_rows}))
        types = parsed.dtypes[["unit", "parent", "confidence", "thread"]]
        assert list(map(str, types)) == ["Int64", "Int64", "float64", "Int64"]


def test_a_frame_of_lists_keeps_its_speakers(model, caplog):
    frame = pandas.DataFrame({"utterances": [["tea?", "yes", "me too"]], "speakers": [list("XYZ")]})
    assert speakers(model.parse_all(frame)) == [list("XYZ")]
    assert model.parse_frame(frame).unit[0] == [0, 1, 2]
    model.parse_all(frame.assign(speakers=[["X", "Y"]]))
    assert "not one for each turn" in caplog.text


def test_an_arrow_table_gets_its_parse(model):
    table = pytest.importorskip("pyarrow.csv").read_csv(FILES / "tickets.csv")
    assert model.parse_frame(table)["unit"].to_pylist() == [0, 1, 2, 3] * 2

import contextlib
import gzip
import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from benchmark import BenchmarkError, Dialogue, Link, Unit
from benchmark.data import reading
from benchmark.data.json_text import read_json_values
from benchmark.data.readers import read_dialogues
from benchmark.tasks import get_task
from tests.helpers import dialogue, write_json

RECORD = {
    "id": "tea",
    "edus": [{"speaker": "Zoë", "text": "café at 5?"}, {"speaker": "Bo", "text": "yes"}],
    "relations": [{"x": 0, "y": 1, "type": "QAP"}],
}
EXPECTED = Dialogue(
    "tea", [Unit("café at 5?", "Zoë"), Unit("yes", "Bo")], [Link(0, 1, "Question-answer_pair")]
)
TEXT = json.dumps([RECORD, RECORD], ensure_ascii=False, indent=1)
SAVED_FORMS = {
    "utf-8": TEXT.encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 without bom": TEXT.encode("utf-16-be"),
    "utf-32": TEXT.encode("utf-32"),
    "windows-1252": TEXT.encode("cp1252"),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "decomposed accents": unicodedata.normalize("NFD", TEXT).encode(),
    "padded speaker": TEXT.replace('"Bo"', '" Bo "').encode(),
    "markdown fence": f"```json\n{TEXT}\n```\n".encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "json lines": f"{json.dumps(RECORD)}\n\n{json.dumps(RECORD)}\n".encode(),
    "wrapped": f'{{"data": {{"title": "t", "dialogues": {TEXT}}}}}'.encode(),
    "indices as text": TEXT.replace('"y": 1', '"y": "1"').encode(),
    "indices as floats": TEXT.replace('"y": 1', '"y": 1.0').encode(),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_reads_the_same_however_it_was_saved(form):
    Path("chat.json").write_bytes(SAVED_FORMS[form])
    assert read_dialogues(Path("chat.json")) == [EXPECTED, EXPECTED]


@pytest.mark.parametrize(
    ("encoding", "speaker", "text"),
    [
        ("cp1251", "Ann", "a long line in English, and then привет"),
        ("cp1251", "Анна", "привет, как дела?"),
        ("cp1250", "Łukasz", "Cześć, czy ktoś może mi pomóc z żółtą kartką?"),
        ("big5", "小明", "你好嗎 我們今天去哪裡"),
        ("gbk", "安娜", "今天晚上去哪里吃饭"),
    ],
)
def test_another_encoding_is_recognised_or_named(cli, encoding, speaker, text):
    Path("chat.txt").write_bytes(f"{speaker}: {text}\n{speaker}: {text}\n".encode(encoding))
    assert reading.read_text(Path("chat.txt")).count(f"{speaker}: {text}") == 2
    assert text in cli("show", "chat.txt", "--input-encoding", encoding).out
    for wrong in ("ascii", "no-such", "hex"):
        assert cli("show", "chat.txt", "--input-encoding", wrong).status == 2


@pytest.mark.parametrize(
    "text",
    [
        "João: não, ação é só",
        "Jürgen: schön, 5 €",
        "a: é",
        "Ann: that costs £5",
        "[10:00] <\x0304ana\x03> \x02café\x02 time\x0f\n" * 5,
        "Päivi: hyvää päivää, mitä tänään?\n" * 30,
    ],
)
def test_short_files_in_windows_1252(text):
    Path("chat.txt").write_bytes(text.encode("cp1252"))
    assert reading.read_text(Path("chat.txt")) == text


@settings(suppress_health_check=list(HealthCheck), max_examples=300)
@given(st.text(st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff")))
@example("→")
@example("hi\0\nb: → ok é")
def test_utf_8_is_never_taken_for_another_encoding(text):
    Path("chat.txt").write_bytes(f"a: {text}\n".encode())
    assert reading.read_text(Path("chat.txt")) == f"a: {text}\n"


@pytest.mark.parametrize(
    ("name", "start", "line"),
    [
        ("a.txt", "", "a: b\n"),
        ("a.csv", "speaker,text\r", "a,b\r"),
        ("a.jsonl", "", '{"text": "b"}\n'),
    ],
)
def test_a_file_far_over_the_limit_is_not_read_to_its_end(monkeypatch, name, start, line):
    monkeypatch.setattr("benchmark.data.readers.messages.MAX_DIALOGUE_UNITS", 100)
    Path(name).write_text(start + line * 2000, newline="")
    with pytest.raises(BenchmarkError, match="more than 100 units is over the limit"):
        read_dialogues(Path(name))


def test_many_lines_are_no_fault_in_themselves(monkeypatch, caplog):
    monkeypatch.setattr("benchmark.data.readers.messages.MAX_DIALOGUE_UNITS", 100)
    Path("a.txt").write_text("Minutes\n" + ("Ana: b\n" + "and on\n" * 20) * 100)
    assert len(read_dialogues(Path("a.txt"))[0].units) == 100
    assert caplog.text.count("left out") == 1


def test_own_ids_and_extra_fields_are_kept():
    record = {"id": 7, "room": "a", "edus": [{"id": "m1", "text": "hi", "time": "9:00"}]}
    [found] = read_dialogues(write_json("chat.json", record))
    assert found == Dialogue(7, [Unit("hi", "", "m1", {"time": "9:00"})], [], {"room": "a"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b'[{"edus": []},\n]', "Remove the comma"),
        (b"// made by hand\n[]", "line 1, column 1.*Remove the comment"),
        (b"[]", "holds no dialogues"),
        (TEXT[:-9].encode(), r"line \d+, column \d+: not valid JSON"),
        # Without the time, every test worker gives this case the same name.
        (gzip.compress(TEXT.encode(), mtime=0)[:-9], "damaged gzip"),
        (b"[" * 65 + b"]" * 65, "limit of 64"),
        (b"[" * 200_000, "limit of 64"),
        (b"[[]]", "dialogue 0: found"),
        (b'[{"id": "a", "units": []}]', r"dialogue 0 \(id 'a'\): \"edus\" is missing"),
        (b'[{"edus": [{"text": "a"}, "b"]}]', "dialogue 0, unit 1"),
        (json.dumps({"edus": [{"text": "a" * 100_001}]}).encode(), "limit of 100,000"),
        (json.dumps({"edus": [{"text": ""}] * 100_001}).encode(), "limit of 100,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(content, message):
    Path("chat.json").write_bytes(content)
    with pytest.raises(BenchmarkError, match=rf"chat\.json.*{message}"):
        read_dialogues(Path("chat.json"))


def test_json_may_nest_up_to_the_limit():
    Path("deep.json").write_text("[" * 64 + "]" * 64)
    assert len(read_json_values(Path("deep.json"))) == 1


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_after_unpacking_too(monkeypatch, pack):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 1000)
    Path("big.json").write_bytes(pack(b" " * 1001))
    with pytest.raises(BenchmarkError, match="limit of 1 GiB"):
        reading.read_text(Path("big.json"))


KEYS = st.sampled_from(["edus", "relations", "text", "speaker", "x", "y", "type", "id", "data"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)
LINKS = st.fixed_dictionaries({"x": JSON, "y": JSON, "type": JSON}, optional={"confidence": JSON})
RECORDS = st.fixed_dictionaries({"edus": st.just(RECORD["edus"]), "relations": st.lists(LINKS)})


@pytest.mark.slow
@settings(suppress_health_check=list(HealthCheck), max_examples=150)
@given(st.binary(max_size=20) | (JSON | RECORDS).map(lambda value: json.dumps(value).encode()))
def test_any_input_gives_valid_links_or_a_message(content):
    path = Path("any.json")
    path.write_bytes(content)
    with contextlib.suppress(BenchmarkError):
        for found in read_dialogues(path):
            assert all(0 <= link.head < len(found.units) for link in found.links)
    with contextlib.suppress(BenchmarkError):
        [links] = get_task("dialogue").read_predictions(path, [dialogue(2)])
        assert {(link.head, link.dependent) for link in links} <= {(0, 1), (1, 0)}

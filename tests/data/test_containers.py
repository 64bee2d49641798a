"""Several files, folders and zips."""

import io
import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from benchmark import BenchmarkError
from benchmark.data.readers import ReadOptions, read_chats
from tests.data.test_exports import CHATS, EXPECTED, TEXTS, replies, slack
from tests.data.test_readers import said

ROOT = slack(1, "tea?")
SLACK = {
    "users.json": [{"id": "U1", "name": "ana", "profile": {"display_name": "Ana"}}],
    "canvases.json": [{"user": "U1", "text": "no message"}],
    "ops/2026-03-02.json": [ROOT],
    "ops/2026-03-03.json": [slack(5, "yes", thread_ts=ROOT["ts"])],
    "ops/2026-03-04.json": [],
    "fun/2026-03-02.json": [slack(2, "<@U1> hi", "U2")],
    "__MACOSX/ops/._2026-03-02.json": "\0\5",
}


def pack(files, name="a.zip"):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content if isinstance(content, str) else json.dumps(content))
    return name


@pytest.mark.parametrize("form", [None, "slack"])
def test_a_slack_export_as_a_zip_a_folder_or_standard_input(monkeypatch, form):
    shutil.unpack_archive(pack(SLACK), "folder")
    pack(
        {f"Crew\\{name.replace('/', chr(92))}": content for name, content in SLACK.items()},
        "windows.zip",
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("a.zip").read_bytes())))
    before = set(Path().rglob("*"))
    for given in ("a.zip", "folder", "windows.zip", "-"):
        fun, ops = read_chats(given, ReadOptions(form))
        assert (fun.id, said(fun)) == ("fun", [("U2", "@Ana hi")])
        assert (said(ops), replies(ops)) == ([("Ana", "tea?"), ("Ana", "yes")], [(0, 1)])
    assert set(Path().rglob("*")) == before


def test_a_phones_zip_has_attachments(caplog):
    caplog.set_level("INFO")
    files = {"_chat.txt": TEXTS["whatsapp-daypart.txt"], "a.jpg": "", "list.txt": "Buy: milk"}
    assert len(read_chats(pack(files))) == 1
    assert "Left out: 2 files." in caplog.text


def test_messengers_parts_are_one_chat():
    def part(second):
        message = {"sender_name": "Bo", "timestamp_ms": 1767000000000 + second, "content": second}
        return {"participants": [], "thread_path": "inbox/bo", "messages": [message]}

    chat = "activity/messages/inbox/bo/message"
    files = {f"{chat}_1.json": part(2), f"{chat}_2.json": part(1), "ads/a.json": [{"text": "x"}]}
    [found] = read_chats(pack(files))
    assert [(unit.text, unit.extra["file"][-6:]) for unit in found.units] == [
        ("1", "2.json"),
        ("2", "1.json"),
    ]


def test_a_folder_of_all_kinds(caplog):
    assert len(read_chats(CHATS)) == sum(expected["dialogues"] for expected in EXPECTED.values())
    assert "expected.json and 1 more: left out, as it holds no chat" in caplog.text


def test_each_file_is_named_in_its_dialogue():
    for name in ("b.txt", "a.txt"):
        Path(name).write_text("Ana: hi")
    found = read_chats(["b.txt", Path("a.txt"), "b.txt"])
    assert [(dialogue.id, dialogue.extra["file"]) for dialogue in found] == [
        ("b.txt", "b.txt"),
        ("a.txt", "a.txt"),
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (SLACK | {"ops/2026-03-05.json": "[{"}, r"a\.zip/ops/2026-03-05\.json, line 1"),
        ({"a.csv": "speaker,text\na,b,c\n", "b.txt": "a: b"}, r"a\.zip/a\.csv, line 2"),
        ({"a.jpg": ""}, "no file that ends in"),
        ({"a.txt": "just prose"}, "names no speaker"),
        ({"[Content_Types].xml": ""}, "is an office file"),
        ({"a.txt": "a: b\n" * 700, "b.txt": "a: b\n" * 700}, "unpacked, is over the limit"),
    ],
)
def test_mistakes(monkeypatch, files, message):
    monkeypatch.setattr("benchmark.data.reading.MAX_FILE_BYTES", 5000)
    with pytest.raises(BenchmarkError, match=message):
        read_chats(pack(files))


def test_a_zip_that_was_cut_short():
    Path("cut.zip").write_bytes(Path(pack(SLACK)).read_bytes()[:-40])
    with pytest.raises(BenchmarkError, match=r"cut\.zip is a damaged zip"):
        read_chats("cut.zip")

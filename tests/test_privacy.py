"""Nothing private is stored, shown or published, and files keep their permissions."""

import gzip
import json
import os
import shutil
import stat
import sys
import zipfile
from pathlib import Path

import pytest
from pydantic import BaseModel, SecretStr

import benchmark
from benchmark import BenchmarkError, Parser, Settings
from benchmark.data.readers import read_chats
from benchmark.report.leaderboard import FORMATS
from benchmark.report.plots import Plot
from benchmark.results.privacy import failure_kind
from benchmark.secret_settings import HIDDEN, masked
from tests.helpers import own_records, sample_folder, write_json

MARKER = "zq7marker"
PLUGINS = """
import json, os
from pathlib import Path
from benchmark import Link, Parser, Settings

class Options(Settings):
    api_key: str = os.environ.get("MY_KEY", "")
    password: str = "zq7marker-literal"
    options: dict = {}
    max_tokens: int = 5

class Works(Parser):
    uses_encoder = False
    settings = Options()

    def fit(self, train, dev, context):
        own = self.settings
        given = [own.api_key, own.password, own.options["headers"]["X-Api-Key"]]
        assert all("7mark" in one for one in given)
        context.notes["sent"] = given
        Path("~/lexicon.txt").expanduser().read_text()

    def predict(self, dialogues):
        return [[Link(0, 1, "Comment")] for _ in dialogues]

    def save(self, folder):
        (folder / "settings.json").write_text(self.settings.model_dump_json())

    @classmethod
    def load(cls, folder):
        return cls(**json.loads((folder / "settings.json").read_text()))

class Fails(Works):
    settings = Settings()

    def fit(self, train, dev, context):
        raise KeyError(train[0].units[0].text)
"""
needs_modes = pytest.mark.skipif(sys.platform == "win32", reason="no POSIX permissions")


def holding_the_marker(*folders):
    def content(path):
        return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()

    files = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    assert files
    return [str(x) for x in files if MARKER.encode() in content(x) or MARKER in str(x)]


@pytest.mark.slow
def test_no_marker_is_published(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(Plot, "svg", lambda plot: f"<svg>{plot.stamp}</svg>")
    for folder in ("private", f"home/{MARKER}"):
        Path(folder).mkdir(parents=True)
    Path(f"home/{MARKER}/lexicon.txt").write_text("tea")
    monkeypatch.setenv("HOME", str(tmp_path / "home" / MARKER))
    monkeypatch.setenv("MY_KEY", f"{MARKER}-from-the-environment")
    for split in ("train", "dev", "test"):
        dialogues = json.loads((sample_folder("sample-plans") / f"{split}.json").read_bytes())
        for unit in (unit for dialogue in dialogues for unit in dialogue["edus"]):
            unit |= {"text": f"{MARKER} {unit['text']}", "speaker": MARKER + unit["speaker"]}
        write_json(f"private/{split}.json", [dialogue | {"id": MARKER} for dialogue in dialogues])
    Path("mine.py").write_text(PLUGINS)
    options = json.dumps({"headers": {"X-Api-Key": f"{MARKER}-nested"}, "top_p": 0.5})
    parsers = ["--parser=mine.py:Works", "--parser=mine.py:Fails", f"--set=Works.options={options}"]
    ran = cli("run", *parsers, "--corpus=private", "--profile=cpu", "--seed=1")
    assert (ran.status, MARKER in ran.err, MARKER in ran.out) == (1, True, False)

    assert cli("publish", "runs").status == cli("verify", "leaderboard").status == 0
    for kind, more in ((kind, more) for kind in FORMATS for more in ([], ["--summary"])):
        printed = cli("leaderboard", "runs", f"--format={kind}", *more)
        assert (printed.status, MARKER in printed.out) == (0, False)
    assert holding_the_marker("leaderboard", "runs/cpu/models") == []
    assert all(x.endswith((".log", ".failed.json")) for x in holding_the_marker("runs"))
    assert "it raised KeyError" in Path("leaderboard/dialogue.md").read_text("utf-8")
    assert MARKER in cli("leaderboard", "runs", "--format=html", "--viewer").out

    [record] = (record for record in own_records().values() if record.status == "ok")
    assert record.settings == {
        "options": {"headers": {"X-Api-Key": HIDDEN}, "top_p": 0.5},
        "max_tokens": 5,
    }
    assert "~/lexicon.txt" in record.code.inputs
    model = benchmark.load_model(next(Path("runs/cpu/models").glob("Works*")))
    assert model.parser.settings.api_key.endswith("from-the-environment")
    assert model.parser.settings.options == {"headers": {}, "top_p": 0.5}


CHATTY = """
from enum import Enum
from typing import Literal
from benchmark import Link, Parser, Settings

class Size(Enum):
    LARGE = "x-large"

class Options(Settings):
    public_settings = ("checkpoint",)
    checkpoint: str = "org/model-7b"
    pooling: str = "mean"
    decoder: Literal["greedy", "chu-liu"] = "chu-liu"
    sizes: list[Size] = [Size.LARGE]
    url: str = "http://a/v1?apikey=zq7marker"
    arguments: list[str] = ["--api-key", "zq7marker"]
    database: str = "host=db password=zq7marker"
    hftoken: str = "hf_zq7marker"
    lexicon: dict = {"zq7marker": 1}
    prompt: str = "plain"

class Chatty(Parser):
    uses_encoder = False
    settings = Options()

    def fit(self, train, dev, context):
        said = "zq7marker said so"
        context.notes |= {"worst": said, "counts": {said: 1}, "losses": [2, 1.5], "caveat": "toy"}

    def predict(self, dialogues):
        said = [Link(0, 1, "zq7marker said so"), Link(0, 1, "zq7marker again")]
        return [[*said[: place + 1], Link(1, 2, "Comment")] for place in range(len(dialogues))]
"""


@pytest.mark.slow
def test_only_what_is_known_to_be_harmless_is_published(cli, monkeypatch):
    monkeypatch.setattr(Plot, "svg", lambda plot: f"<svg>{plot.stamp}</svg>")
    Path("chatty.py").write_text(CHATTY)
    options = ["--profile=sample", "--corpus=sample-plans", f"--set=Chatty.prompt=Be {MARKER}"]
    assert cli("run", "--parser=chatty.py:Chatty", *options).status == 0
    [own] = own_records().values()
    assert MARKER not in Path("runs/sample/LEADERBOARD.md").read_text("utf-8")
    assert cli("compare", "runs", f"Chatty:prompt=Be {MARKER}", "previous").status == 0
    for kind in FORMATS:
        assert MARKER not in cli("leaderboard", "runs", f"--format={kind}", "--breakdowns").out

    published = cli("publish", "runs")
    assert "Chatty.arguments, Chatty.database, Chatty.hftoken" in published.err
    assert 'public_settings = ("arguments",)' in published.err
    assert "0 added" in cli("publish", "runs").err
    assert (cli("verify", "leaderboard").status, holding_the_marker("leaderboard")) == (0, [])
    [record] = own_records("leaderboard").values()
    shown = {key: value for key, value in record.settings.items() if "withheld" not in value}
    assert shown == {
        key: own.settings[key] for key in ("checkpoint", "pooling", "decoder", "sizes")
    }
    assert record.training.notes == {"losses": [2, 1.5], "caveat": "toy"}
    assert record.scores == own.scores
    assert sum(record.unmapped_labels.values()) == sum(own.unmapped_labels.values()) == 19

    # A board that holds such a result already loses the same.
    shutil.copytree("runs/sample/records", "old/records")
    assert cli("publish", "--to=old").status == cli("verify", "old").status == 0
    assert holding_the_marker("old") == []


@pytest.mark.slow
def test_a_feature_model_holds_no_speakers_name_and_its_card_says_that_it_holds_words():
    Path("private").mkdir()
    chats = json.loads((sample_folder("sample-plans") / "train.json").read_bytes())
    for unit in (unit for chat in chats for unit in chat["edus"]):
        name = MARKER + unit["speaker"]
        unit |= {"speaker": name, "text": f"{name} {unit['text']} {name}"}
    write_json("private/train.json", chats)
    benchmark.train("maxent-mst", "private", "model", profile="sample")
    assert holding_the_marker("model") == []
    assert "It holds words of its training data" in Path("model/README.md").read_text("utf-8")


@pytest.mark.slow
def test_a_stored_leaderboard_loses_its_secrets(cli, submit, monkeypatch):
    monkeypatch.setattr(Plot, "svg", lambda plot: f"<svg>{plot.stamp}</svg>")
    submit("old")
    assert cli("publish", "runs").status == 0
    [(path, record)] = own_records("leaderboard").items()
    record.settings, record.code.inputs = {"api_key": MARKER}, {f"../../home/{MARKER}/a": None}
    record.command += f" --set old.api_key={MARKER}"
    record.write(path)
    assert MARKER not in cli("leaderboard", "leaderboard").out
    assert cli("publish").status == cli("verify", "leaderboard").status == 0
    assert holding_the_marker("leaderboard") == []


@pytest.mark.parametrize(
    "name",
    ["api_key", "apiKey", "x-api-key", "key", "token", "hf_token", "Authorization", "db_password"],
)
def test_secrets_are_known_by_name_at_any_depth(name):
    assert masked({"a": [{name: "abc"}]}) == {"a": [{name: HIDDEN}]}


def test_what_only_resembles_a_secret_stays():
    plain = {"max_tokens": 5, "pad_token": "PAD", "sort_key": "time", "new_token": "<new>"}
    plain |= {"tokenizer": "bpe", "keywords": "tea", "use_token": True, "url": "http://a:80/b"}
    assert masked(plain) == plain
    assert masked({"url": "https://ana:hush@host/v1"}) == {"url": HIDDEN}


def test_masked_settings_come_back_with_the_defaults_secrets():
    class Service(BaseModel):
        login: SecretStr = SecretStr("default")
        port: int = 1

    class Options(Settings):
        service: Service = Service()

    class Mine(Parser):
        settings = Options()

    stored = Mine.resolve_settings({"service": {"login": "given", "port": 2}}).without_secrets()
    assert stored == {"service": {"login": HIDDEN, "port": 2}}
    assert Mine.resolve_settings(stored).service == Service(port=2)


def test_a_failures_kind_is_none_of_its_words():
    errors = ["ValueError: tea", "TeaError: 1", "tea: 1", "The endpoint answered 500: tea"]
    kinds = list(map(failure_kind, errors))
    assert kinds[0] == "it raised ValueError"
    assert "tea" not in str(kinds).lower()
    assert list(map(failure_kind, kinds)) == kinds


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@needs_modes
@pytest.mark.slow
def test_out_keeps_its_mode_and_a_model_follows_the_umask(cli):
    before = os.umask(0o027)
    try:
        benchmark.train("maxent-mst", "sample-plans", "model", profile="sample")
    finally:
        os.umask(before)
    assert {mode(path) for path in Path("model").rglob("*") if path.is_file()} == {0o640}
    Path("chat.txt").write_text("Ana: tea?\nBo: yes\n")
    for given, status in ((0o600, 0), (0o664, 0), (0o444, 2)):
        write_json(f"{given}.json", "mine").chmod(given)
        assert cli("parse", "model", "chat.txt", "--out", f"{given}.json").status == status
        assert mode(f"{given}.json") == given
        assert ("mine" in Path(f"{given}.json").read_text()) == bool(status)


@pytest.mark.parametrize("content", ["{", "{}"])
def test_a_name_brings_no_escape_code_to_the_terminal(cli, content):
    name = "a\x1b[2J\x07\x9b.json"
    with zipfile.ZipFile("chat.zip", "w") as archive:
        archive.writestr(name, content)
    Path("folder").mkdir()
    if sys.platform != "win32":
        Path("folder", name).write_text(content)
    for given in ("chat.zip", "folder"):
        outcome = cli("parse", given)
        assert given in outcome.err
        assert not set("\x1b\x07\x9b") & set(outcome.out + outcome.err)


def test_a_highly_packed_file_is_refused_before_it_is_unpacked(monkeypatch):
    content = b" " * 2**25
    with zipfile.ZipFile("big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("chat.txt", content)
    Path("big.txt.gz").write_bytes(gzip.compress(content)[:-100])  # its end is never reached
    monkeypatch.setattr(zipfile.ZipFile, "open", None)
    for name in ("big.zip", "big.txt.gz"):
        with pytest.raises(BenchmarkError, match=f"{name}.*100 times its packed size"):
            read_chats(name)

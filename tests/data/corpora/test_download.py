"""The real download path, against an HTTP server on loopback."""

import errno
import hashlib
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock
from urllib.parse import unquote

import pytest

from benchmark import BenchmarkError
from benchmark.data.corpora import download
from benchmark.data.corpora.download import CorpusUnavailableError, cache_folder, fetch_corpus
from benchmark.data.corpora.manifest import Corpus, PinnedFile, SplitSource
from benchmark.files import explain_disk_error

CONTENT = b'[{"edus": [{"speaker": "ana", "text": "tea?"}], "relations": []}]\n'
PLACE = {"repository": "owner/repo", "commit": "abc123", "path": "with (brackets)/train.json"}
FILE = PinnedFile(**PLACE, size=len(CONTENT), sha256=hashlib.sha256(CONTENT).hexdigest())


def corpus_of(file):
    terms = {"description": "", "licence": "CC0", "citation": "the toy paper", "domain": "toy"}
    return Corpus(name="toy", splits={"train": SplitSource(file=file)}, **terms)


TOY = corpus_of(FILE)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(unquote(self.path))
        if self.server.refusals:
            status, wait = self.server.refusals.pop(0)
            self.send_response(status)
            if wait:
                self.send_header("Retry-After", wait)
            self.end_headers()
            return
        body = self.server.files.get(unquote(self.path))
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(self.server.claimed_length or len(body)))
        self.end_headers()
        self.server.before_body()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """Stands in for GitHub under /upstream, and for a mirror under /mirror."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files = {f"/upstream/{FILE.location}": CONTENT}
        server.requests, server.claimed_length, server.before_body = [], None, lambda: None
        server.refusals, server.waits = [], []
        monkeypatch.setattr("urllib3.util.retry.time", Mock(sleep=server.waits.append))
        monkeypatch.setattr(download, "UPSTREAM", f"{server.url}/upstream")
        monkeypatch.delenv("DISCOURSE_BENCH_OFFLINE")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def cached_files():
    return [p for p in cache_folder().rglob("*") if p.is_file() and p.suffix != ".lock"]


def test_downloads_once_and_shows_the_terms_once(server, caplog):
    caplog.set_level("INFO", "benchmark")
    assert fetch_corpus(TOY)[0].read_bytes() == CONTENT
    assert fetch_corpus(TOY) == [cache_folder() / FILE.location]
    assert len(server.requests) == 1
    assert caplog.text.count("licensed CC0. Please cite the toy paper") == 1


@pytest.mark.parametrize(
    ("body", "claimed_length", "reason"),
    [
        (None, None, "404"),
        (CONTENT[:20], len(CONTENT), "cut short"),
        (CONTENT[:20], None, "cut short"),
        (CONTENT.replace(b"tea", b"rum"), None, "altered"),
    ],
    ids=["missing", "connection dropped", "truncated", "altered"],
)
def test_a_bad_download_is_refused_and_leaves_nothing(server, body, claimed_length, reason):
    server.files[f"/upstream/{FILE.location}"], server.claimed_length = body, claimed_length
    with pytest.raises(CorpusUnavailableError, match=reason) as error:
        fetch_corpus(TOY)
    assert FILE.location in str(error.value)
    assert "DISCOURSE_BENCH_MIRROR" in str(error.value)
    assert cached_files() == []


def test_a_busy_server_is_asked_again_when_it_says(server):
    server.refusals = [(503, None), (429, "7"), (502, None)]
    assert fetch_corpus(TOY)[0].read_bytes() == CONTENT
    assert server.waits == [7, 4]


@pytest.mark.parametrize(
    ("refusals", "waits"),
    [([(429, None)] * 5, [2, 4, 8]), ([(429, "3600")] * 5, [60] * 4), ([(403, "1")], [])],
)
def test_asking_again_has_an_end(server, refusals, waits):
    server.refusals = list(refusals)
    with pytest.raises(CorpusUnavailableError, match=f"answered {refusals[0][0]}"):
        fetch_corpus(TOY)
    assert server.waits == waits


def test_fetching_into_a_folder_overwrites_nothing(server, tmp_path):
    mine = tmp_path / "stick" / FILE.location
    mine.parent.mkdir(parents=True)
    mine.write_text("my corrections")
    with pytest.raises(BenchmarkError, match="is in the way"):
        fetch_corpus(TOY, tmp_path / "stick")
    assert mine.read_text() == "my corrections"


def test_an_unreachable_server_is_explained(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(CorpusUnavailableError, match="no connection"):
        fetch_corpus(TOY)


def test_the_digest_is_checked_on_every_load(server):
    [path] = fetch_corpus(TOY)
    path.write_bytes(CONTENT.replace(b"tea", b"rum"))
    assert fetch_corpus(TOY)[0].read_bytes() == CONTENT
    assert len(server.requests) == 2


def test_a_git_blob_id_stands_in_for_a_sha256(server):
    server.files[f"/upstream/{FILE.location}"] = b"hello\n"
    # What `git hash-object` prints for that content.
    pinned = PinnedFile(**PLACE, git_blob="ce013625030ba8dba906f756967f9e9ca394464a")
    assert fetch_corpus(corpus_of(pinned))[0].read_bytes() == b"hello\n"
    with pytest.raises(CorpusUnavailableError, match="altered"):
        fetch_corpus(corpus_of(PinnedFile(**PLACE, git_blob="0" * 40)))


@pytest.mark.parametrize(
    ("mirrored", "asked"),
    [(CONTENT, ["mirror"]), (None, ["mirror", "upstream"]), (b"x", ["mirror", "upstream"])],
)
def test_the_mirror_is_tried_first(server, monkeypatch, mirrored, asked):
    server.files[f"/mirror/{FILE.location}"] = mirrored
    monkeypatch.setenv("DISCOURSE_BENCH_MIRROR", f"{server.url}/mirror/")
    assert fetch_corpus(TOY)[0].read_bytes() == CONTENT
    assert [path.split("/")[1] for path in server.requests] == asked


@pytest.mark.parametrize("as_url", [False, True])
def test_a_portable_mirror_works_offline(server, monkeypatch, tmp_path, as_url):
    stick = tmp_path / "usb stick"
    fetch_corpus(TOY, stick)
    monkeypatch.setenv("DISCOURSE_BENCH_CACHE", str(tmp_path / "another machine"))
    monkeypatch.setenv("DISCOURSE_BENCH_OFFLINE", "1")
    with pytest.raises(CorpusUnavailableError, match="OFFLINE"):
        fetch_corpus(TOY)
    monkeypatch.setenv("DISCOURSE_BENCH_MIRROR", stick.as_uri() if as_url else str(stick))
    assert fetch_corpus(TOY)[0].read_bytes() == CONTENT
    assert len(server.requests) == 1


def test_a_full_cache_is_named_rather_than_the_mirror(server, monkeypatch, tmp_path):
    def fail(source, target):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(source), None, str(target))

    fetch_corpus(TOY, tmp_path / "stick")
    (cache_folder() / FILE.location).unlink()
    monkeypatch.setenv("DISCOURSE_BENCH_MIRROR", str(tmp_path / "stick"))
    monkeypatch.setattr(download.shutil, "copyfile", fail)
    with pytest.raises(OSError, match="No space") as error:
        fetch_corpus(TOY)
    assert f"full at {cache_folder() / FILE.location}." in explain_disk_error(error.value)


def test_two_processes_at_once_download_once(server, tmp_path):
    script = f"""
import os, pathlib, sys
from benchmark.data.corpora import download, manifest
download.UPSTREAM = {download.UPSTREAM!r}
corpus = manifest.Corpus.model_validate_json({TOY.model_dump_json()!r})
pathlib.Path(f"started-{{os.getpid()}}").touch()
sys.stdout.buffer.write(download.fetch_corpus(corpus)[0].read_bytes())
"""

    def hold_until_both_have_started():
        deadline = time.monotonic() + 30
        while len(list(tmp_path.glob("started-*"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.02)
        time.sleep(0.5)

    server.before_body = hold_until_both_have_started
    command = [sys.executable, "-c", script]
    children = [subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ) for _ in range(2)]
    assert [child.communicate(timeout=120)[0] for child in children] == [CONTENT, CONTENT]
    assert len(server.requests) == 1
    assert cached_files() == [cache_folder() / FILE.location]

"""The model that comes with the package."""

import json
import re
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from threadpoolctl import ThreadpoolController

import benchmark
from benchmark import BenchmarkError, Link, Unit
from benchmark.models.names import BUNDLED_MODEL
from benchmark.output.drawing import THREAD_COLOURS
from parsers.threads import bundle
from tests.helpers import sample_folder

PROJECT = Path(__file__).parents[2]
CHAT = PROJECT / "examples/chat.log"
THREADS = [0, 1, 0, 0, 1, 0, 1, 0]


@pytest.fixture(scope="module")
def model():
    return benchmark.load_model()


def test_it_is_small_and_learned_only_from_corpora_that_allow_it(model):
    assert sum(path.stat().st_size for path in BUNDLED_MODEL.rglob("*")) < 8 * 10**6
    licences = {corpus.name: corpus.licence for corpus in model.description.corpora}
    assert licences == {"irc": "CC BY 4.0", "molweni": "Apache-2.0"}
    assert not model.description.experiment.code.uncommitted_changes


def test_parse_needs_no_model_and_the_readme_shows_its_real_output(cli):
    [parse] = json.loads(cli("parse", CHAT).out)
    assert [unit["thread"] for unit in parse["edus"]] == THREADS
    assert all(link["type"] and 0 < link["confidence"] < 1 for link in parse["relations"])
    shown = cli("parse", CHAT, "--format", "threads").out
    assert shown in (PROJECT / "README.md").read_text(encoding="utf-8")
    assert json.loads(cli("parse", BUNDLED_MODEL, CHAT).out) == [parse]
    assert "Name what to parse" in cli("parse", BUNDLED_MODEL).err


@pytest.mark.slow
def test_parsing_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "benchmark", "parse", CHAT]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert re.search(r"\| +numpy$", imported, re.MULTILINE)
    assert not re.search(r"\| +(torch|transformers|sklearn|scipy|matplotlib)$", imported, re.M)


@pytest.mark.parametrize(
    ("seconds", "text", "is_reply"),
    [
        (60, "anyone for lunch?", False),
        (60, "ana: since when?", True),
        (7 * 30 * 86400, "ana: since when?", False),
    ],
)
def test_an_unrelated_or_very_late_message_starts_a_thread(model, seconds, text, is_reply):
    parse = model.parse([Unit("the server is down", "ana", time=0), Unit(text, "bo", time=seconds)])
    assert parse.thread_numbers == [0, int(not is_reply)]


def test_the_examples_of_the_docs_get_their_link(model):
    parse = model.parse([("Ana", "who has the key?"), ("Bo", "I do")])
    assert parse.links == (Link(0, 1, "Question-answer_pair"),)


def test_a_stated_reply_is_kept_and_labelled_however_far_back_it_goes(model):
    rows = [{"id": n, "speaker": f"guest{n}", "text": "hello everyone"} for n in range(100)]
    rows[0]["text"] = "which port does it use?"
    parse = model.parse([*rows, {"id": 100, "speaker": "bo", "text": "8080", "reply_to": 0}])
    assert (parse.links[-1], parse.links[-1].known) == (Link(0, 100, "Question-answer_pair"), True)


def test_a_stream_answers_each_message_as_a_parse_of_the_past_does(model):
    units, stream = model.parse(CHAT).units, model.stream()
    for index, unit in enumerate(units):
        answer = stream.add(unit.speaker, unit.text, datetime(2026, 1, 1) + timedelta(0, unit.time))
        links = [x for x in model.parse(units[: index + 1]).links if x.dependent == index]
        assert (answer.index, answer.thread) == (index, THREADS[index])
        assert answer.link == next(iter(links), None)


@pytest.mark.slow
def test_a_stream_counts_on_past_its_memory(model):
    stream = model.stream()
    for number in range(230):
        stream.add(f"guest{number}", f"how do i install package{number}?", 60.0 * number)
    answer = stream.add("bo", "guest228: use apt", 13_800)
    assert (answer.index, answer.link.head) == (230, 228)
    answer = stream.add("bo", "also apt", 13_800, reply_to=0)
    assert (answer.thread, answer.link.head, answer.link.known) == (0, 0, True)


@pytest.mark.parametrize("arguments", [(None, "hi"), ("ana", "hi", "noon"), ("ana", "hi", None, 0)])
def test_a_stream_refuses_a_bad_message_and_goes_on(model, arguments):
    stream = model.stream()
    with pytest.raises(BenchmarkError, match="Message 0"):
        stream.add(*arguments)
    assert stream.add("ana", "hi").index == 0


@pytest.mark.slow
def test_show_colours_the_threads_of_a_plain_chat(cli):
    assert cli("show", CHAT, "--out", "arcs.svg").status == 0
    drawing = Path("arcs.svg").read_text(encoding="utf-8")
    assert [colour in drawing for colour in THREAD_COLOURS[:3]] == [True, True, False]


@pytest.mark.slow
@pytest.mark.corpora
def test_its_card_has_its_scores(model):
    def figures(text):
        return [
            float(figure)
            for figure in re.findall(r"(?<=\s)\d+\.\d\b", text.partition("## Scores")[2])
        ]

    stated = figures((BUNDLED_MODEL / "README.md").read_text(encoding="utf-8"))
    # Another processor rounds differently, and may turn a few close calls.
    assert figures(bundle.card(model)) == pytest.approx(stated, abs=0.7)
    assert len(stated) == 53
    assert stated[0] >= 74.5


@pytest.mark.slow
def test_it_can_be_fine_tuned_and_still_names_relations(model):
    shutil.copytree(sample_folder("sample-threads"), "chats")
    tuned = benchmark.train("untangle", "chats", "mine", task="threads", init="bundled")
    test = benchmark.load_corpus("sample-threads").test
    before, after = (
        benchmark.score(test, version.predict(test))["link_f1"] for version in (model, tuned)
    )
    assert after > before
    assert all(link.relation for link in tuned.parse(CHAT).links)
    assert [corpus.name for corpus in tuned.description.all_corpora] == ["irc", "molweni", "chats"]


def test_it_multiplies_on_one_thread_and_leaves_the_callers_setting(model, monkeypatch):
    numpys, seen = ThreadpoolController().select(internal_api="openblas"), []
    monkeypatch.setattr(model.parser, "choose", lambda *_: seen.extend(numpys.info()) or [])
    with numpys.limit(limits=2):
        before = numpys.info()
        model.parse(CHAT)
        assert numpys.info() == before
    assert not before or 1 in {library["num_threads"] for library in seen}


@pytest.mark.parametrize("hours", [0.01, 12])
def test_a_night_between_a_question_and_its_answer_ends_no_thread(model, hours):
    said = [("Ines", "Who wants to join the hike on Sunday?"), ("Karl", "Yes, I will come")]
    units = [Unit(text, name, time=n * hours * 3600) for n, (name, text) in enumerate(said)]
    assert model.parse(units).thread_numbers == [0, 0]


def test_a_line_of_the_server_stays_one_in_a_parse(model):
    notice = Unit("bo has joined", extra={"is_notice": True})
    parse = model.parse([Unit("who has the key?", "ana"), notice, Unit("I do", "bo")])
    assert parse.thread_numbers == [0, 1, 0]

"""Stated replies, from an export through `parse` to `score`."""

import json
import shutil
from pathlib import Path

import pytest

import benchmark
from benchmark import Dialogue, Link, Unit
from benchmark.data.readers import ReadOptions
from benchmark.tasks.chats.known_links import between_units, with_stated_replies
from benchmark.tasks.chats.segmenting import split_messages
from tests.data.test_exports import CHATS

SLACK = CHATS / "slack.json"


def known(head, dependent):
    return Link(head, dependent, None, known=True)


def test_a_stated_reply_replaces_the_models_parents():
    predicted = [Link(0, 1, "A"), Link(0, 2, "B", 0.2), Link(1, 2, "C", 0.9)]
    predicted += [Link(1, 3, "D", 0.9), Link(2, 3, "E", 0.2)]
    merged = with_stated_replies(predicted, [known(0, 2), known(0, 3), known(1, 4)])
    assert merged == [Link(0, 1, "A"), Link(0, 2, "B"), Link(0, 3, "D"), Link(1, 4, None)]
    assert [link.known for link in merged] == [False, True, True, True]
    assert repr(known(0, 1)) == repr(Link(0, 1, None))


def test_a_reply_between_messages_that_were_split():
    dialogue = Dialogue(None, [Unit("a b"), Unit("c"), Unit("d e")])
    [split] = split_messages([dialogue], lambda _: [range(5)])
    assert between_units([known(0, 2)], split) == [known(1, 3)]


@pytest.fixture
def model(cli):
    cli("train", "previous", "--corpus", "sample-plans", "--profile", "sample", "--out", "model")
    return "model"


def ends(outcome):
    links = json.loads(outcome.out)[0]["relations"]
    return [(link["x"], link["y"], link.get("known")) for link in links]


@pytest.mark.slow
def test_parse_keeps_stated_replies_and_score_takes_them_as_gold(cli, model):
    outcome = cli("parse", model, SLACK)
    assert ends(outcome) == [(0, 1, None), (0, 2, True)]
    assert outcome.err.startswith(f"Read {SLACK} (slack): 1 dialogue, 3 messages, 3 speakers")
    assert ends(cli("parse", model, SLACK, "--ignore-replies")) == [(0, 1, None), (1, 2, None)]
    assert "(known)]" in cli("parse", model, SLACK, "--format", "threads").out
    for name in ("out.json", "out.csv"):
        cli("parse", model, SLACK, "--out", name)
        assert ends(cli("parse", model, name)) == ends(outcome)
        scored = cli("score", SLACK, name, "--json")
        assert json.loads(scored.out)["strict"]["uas"]["hits"] == 0
        assert json.loads(scored.out)["omissions"] == {"copied_links": 1}
        assert "LAS means nothing" in scored.err
        for task in ("dialogue", "threads"):
            assert "--ignore-replies" in cli("score", SLACK, name, "--task", task).out
    Path("c").mkdir()
    shutil.copy(SLACK, "c/train.json")
    with pytest.raises(benchmark.BenchmarkError, match="no relations to learn from"):
        benchmark.load_corpus("c").train  # noqa: B018


@pytest.mark.slow
def test_several_inputs_lines_and_fields(cli, model):
    outcome = cli("parse", model, CHATS / "zoom-chat.txt", CHATS / "zipped-export.zip")
    zoom, slack = json.loads(outcome.out)
    assert ([unit["line"] for unit in zoom["edus"]], slack["id"]) == ([1, 3, 5, 9], "ops")
    by_user = cli("parse", model, CHATS / "channels.csv", "--field", "dialogue=user")
    assert len(json.loads(by_user.out)) == 4
    assert "speaker=author" in cli("parse", model, SLACK, "--field", "speaker").err
    shutil.copytree(CHATS, "chats")
    assert "is an input" in cli("parse", model, "chats", "--out", "chats/slack.json").err


@pytest.mark.slow
def test_in_python(model):
    loaded = benchmark.load_model(model)
    chat = [{"id": i, "by": {"nick": "a"}, "text": "x", "reply_to": i // 2 * 7} for i in (7, 1, 2)]
    parse = loaded.parse(chat, ReadOptions(fields={"speaker": "by.nick"}))
    assert [(link.head, link.known) for link in parse.links] == [(0, False), (0, True)]
    assert (parse.units[0].speaker, "speaker" in chat[0]) == ("a", False)
    assert not loaded.parse(SLACK, ReadOptions(ignore_replies=True)).links[1].known
    assert len(loaded.parse_all([SLACK, CHATS / "zipped-export.zip"])) == 2
    assert loaded.parse_all([[Unit("a", time=5.0)]])[0].units[0].time == 5

"""`parse --segmenter`."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark import BenchmarkError, Dialogue, Unit, load_model
from benchmark.tasks.chats.segmenting import split_messages, token_spans
from tests.helpers import write_json

CHAT = [
    {"id": "m1", "speaker": "ana", "text": "  Any wood?\nI can't build.  ", "time": "09:00"},
    {"id": "m2", "speaker": "bo", "text": ""},
    {"id": "m3", "speaker": "bo", "text": "no 🙁"},
]


def test_tokens_are_those_of_the_training_corpus():
    text = "I can't, it's 3:1... sheep/ore?! :-) :D see https://a.example/b 好吗"
    assert " ".join(text[start:end] for start, end in token_spans(text)) == (
        "I ca n't , it 's 3:1 ... sheep/ore ? ! :-) :D see https://a.example/b 好 吗"
    )


@given(st.lists(st.text("ab n't.:)\n好🙂\u200d", max_size=20), max_size=4), st.randoms())
def test_units_cover_each_message_whatever_the_segmenter_says(texts, rng):
    def segment(documents):
        return [
            [i for i in range(len(document.tokens)) if rng.random() < 0.5] for document in documents
        ]

    [split] = split_messages([Dialogue("d", [Unit(text, "ana") for text in texts])], segment)
    for index, text in enumerate(texts):
        units = [unit for unit in split.units if unit.extra["message_index"] == index]
        assert units
        assert all(u.text == text[u.extra["char_start"] : u.extra["char_end"]] for u in units)
        assert re.sub(r"\s", "", "".join(u.text for u in units)) == re.sub(r"\s", "", text)


def test_a_contraction_is_never_cut():
    [split] = split_messages([Dialogue("d", [Unit("no,don't")])], lambda _: [[0, 1, 2, 3]])
    assert [unit.text for unit in split.units] == ["no,", "don't"]


@pytest.fixture
def train(cli):
    def make(parser, corpus="sample-plans", task="dialogue"):
        options = ["--task", task, "--corpus", corpus, "--profile", "sample"]
        assert cli("train", parser, *options, "--out", parser).status == 0
        return parser

    return make


@pytest.mark.slow
def test_units_are_linked_and_keep_their_messages_id_and_offsets(cli, train):
    linker, segmenter = (
        train("previous"),
        train("punctuation", "sample-units", "segmentation-plain"),
    )
    chat = write_json("chat.json", CHAT)
    outcome = cli("parse", linker, chat, "--segmenter", segmenter)
    [parsed] = json.loads(outcome.out)
    assert [(u["id"], u["text"], u["char_start"], u["char_end"]) for u in parsed["edus"]] == [
        ("m1", "Any wood?", 2, 11),
        ("m1", "I can't build.", 12, 26),
        ("m2", "", 0, 0),
        ("m3", "no 🙁", 0, 4),
    ]
    assert parsed["edus"][1]["time"] == "09:00"
    assert [(link["x"], link["y"]) for link in parsed["relations"]] == [(0, 1), (1, 2), (2, 3)]
    assert load_model(linker, segmenter=segmenter).parse(CHAT).to_dict() == parsed
    for name in ("units.json", "units.csv"):
        assert cli("parse", linker, chat, "--segmenter", segmenter, "--out", name).status == 0
        assert (
            json.loads(cli("score", name, "units.json", "--json").out)["strict"]["las"]["hits"] == 3
        )
    for arguments, message in [
        ((linker, chat, "--segmenter", linker), "cannot split raw messages"),
        ((segmenter, chat, "--segmenter", segmenter), "name a dialogue parser's model"),
        ((segmenter, chat), "give it a .tok file"),
    ]:
        outcome = cli("parse", *arguments)
        assert (outcome.status, message in outcome.err) == (2, True)
    with pytest.raises(BenchmarkError, match="takes no segmenter"):
        load_model(segmenter, segmenter=segmenter)


@pytest.mark.slow
@pytest.mark.corpora
def test_a_segmenter_from_stac_says_that_it_saw_the_test_games(cli, train):
    segmenter = train("punctuation", "eng.sdrt.stac", "segmentation-plain")
    outcome = cli("parse", train("previous"), write_json("c.json", CHAT), "--segmenter", segmenter)
    assert "four test games" in outcome.err

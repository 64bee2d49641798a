"""What every built-in dialogue parser promises."""

import json
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import networkx as nx
import pytest
from transformers import AutoConfig, AutoModel, AutoTokenizer

from benchmark import BenchmarkError, Dialogue, Link, Unit
from benchmark.plugins.registry import registered_parsers
from benchmark.tasks import get_task
from parsers.common.neural.speakers import LETTERS, rename_speakers
from parsers.previous import Previous
from tests.helpers import dialogue

TASK = get_task("dialogue")
BUILT_IN = {
    s.name: s
    for s in registered_parsers()
    if s.is_built_in and "dialogue" in s.load().tasks and s.load().trains
}
NEURAL = {"epochs": 1, "batch_tokens": 512, "encoder_rate": 2e-3, "head_rate": 5e-3}
SETTINGS = {
    "multiple-choice": NEURAL,
    "structured": NEURAL | {"window": 4, "lstm_size": 16},
    "deep-sequential": NEURAL | {"size": 32, "dropout": 0.1},
    "self-aware": NEURAL | {"teacher_epochs": 1, "head_rate": 2e-3, "dropout": 0.1},
    "one-pass": NEURAL | {"pair_size": 32},
}


def fit(name, train, dev, context, **settings):
    parser = BUILT_IN[name].load()(**SETTINGS.get(name, {}) | settings)
    parser.fit(train, dev, context)
    return parser


def answers(parser, dialogues):
    hidden = [TASK.hide_gold(dialogue) for dialogue in dialogues]
    return TASK.format_predictions(hidden, TASK.validate(hidden, parser.predict(hidden)))


@pytest.fixture(scope="module", params=BUILT_IN)
def trained(request, sample, make_context):
    return request.param, fit(request.param, sample["train"][:8], sample["dev"][:2], make_context())


def test_the_eight_that_train_are_registered():
    assert BUILT_IN.keys() == {"previous", "maxent-mst", "ilp", *SETTINGS}


@pytest.mark.slow
def test_odd_dialogues_get_valid_acyclic_answers(trained):
    texts = ["", "word " * 5000, "[SEP] </s> [PAD]", "\ud83d half an emoji", "茶はいかが 🍵"]
    odd = [
        Dialogue("empty", []),
        dialogue(1),
        Dialogue("one empty message", [Unit("")]),
        dialogue(6, speakers=[""]),
        dialogue(40, speakers=[f"guest{number}" for number in range(40)]),
        Dialogue("texts", [Unit(text, "ana") for text in texts]),
    ]
    _, parser = trained
    found = TASK.validate(odd, parser.predict(odd))
    assert found[:2] == [[], []]
    assert parser.predict([]) == []
    for links in found:
        assert nx.is_directed_acyclic_graph(nx.DiGraph([(x.head, x.dependent) for x in links]))


@pytest.mark.slow
def test_a_long_dialogue_is_parsed_to_its_end(trained, sample):
    units = islice(cycle(unit for dialogue in sample["train"] for unit in dialogue.units), 1000)
    [links] = trained[1].predict([Dialogue("long", units)])
    attached = {link.dependent for link in links}
    assert all(attached & set(range(start, start + 20)) for start in range(0, 1000, 20))
    assert all(0 <= link.confidence <= 1 for link in links)


@pytest.mark.slow
def test_a_saved_model_gives_the_same_answers(trained, sample, tmp_path):
    _, parser = trained
    parser.save(tmp_path / "model")
    loaded = type(parser).load(tmp_path / "model")
    assert answers(loaded, sample["test"]) == answers(parser, sample["test"])
    assert (loaded.settings, loaded.parameter_count()) == (
        parser.settings,
        parser.parameter_count(),
    )
    kinds = {path.suffix for path in (tmp_path / "model").rglob("*.*")}
    assert kinds <= {".json", ".safetensors", ".txt"}


@pytest.mark.slow
def test_the_same_seed_gives_the_same_answers(trained, sample, make_context):
    name, parser = trained
    again = fit(name, sample["train"][:8], sample["dev"][:2], make_context())
    assert answers(again, sample["test"]) == answers(parser, sample["test"])
    if name in SETTINGS:
        other = fit(name, sample["train"][:8], sample["dev"][:2], make_context(seed=2))
        assert answers(other, sample["test"]) != answers(parser, sample["test"])


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILT_IN)
def test_unlabelled_links_are_learned_without_a_relation(name, sample, make_context):
    train = [
        replace(dialogue, links=[replace(link, relation=None) for link in dialogue.links])
        for dialogue in sample["train"][:4]
    ]
    settings = {"epochs": 2, "batch_tokens": 1} if name in SETTINGS else {}
    found = fit(name, train, [], make_context(), **settings).predict(sample["test"][:3])
    assert {link.relation for links in found for link in links} == {None}


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - {"previous"}))
def test_learns_a_pattern_that_the_floor_misses(name, make_context):
    def chat(chatter):
        texts = ["who is coming ?", *["nice day"] * chatter, "yes me"]
        links = [Link(i - 1, i, "Comment") for i in range(1, chatter + 1)]
        units = [Unit(text, "ab"[index % 2]) for index, text in enumerate(texts)]
        return Dialogue(None, units, [*links, Link(0, chatter + 1, "Question-answer_pair")])

    chats = [chat(chatter) for chatter in (1, 2, 3)]
    settings = {"epochs": 6, "batch_tokens": 128} if name in SETTINGS else {}
    parser = fit(name, chats * 12, [], make_context(), **settings)
    assert TASK.selection_score(chats, parser.predict(list(map(TASK.hide_gold, chats)))) == 100


def save_encoder(kind, make_context, **sizes):
    tokenizer = AutoTokenizer.from_pretrained(make_context().encoder)
    sizes |= {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), pad_token_id=0, **sizes)
    AutoModel.from_config(config).save_pretrained(kind)
    tokenizer.save_pretrained(kind)
    return make_context(locate_encoder=lambda: kind)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["albert", "deberta-v2", "distilbert", "mpnet", "xlm-roberta"])
def test_other_encoders_work(kind, sample, make_context):
    context = save_encoder(kind, make_context, intermediate_size=16, type_vocab_size=1)
    for name in ("structured", "one-pass"):
        parser = fit(name, sample["train"][:1], [], context, frozen_layers=2)
        parser.save(Path(name))
        assert answers(parser.load(Path(name)), sample["dev"][:1]) == answers(
            parser, sample["dev"][:1]
        )


def test_a_model_that_is_no_encoder_is_refused(sample, make_context):
    with pytest.raises(BenchmarkError, match="gpt2 model is not an encoder"):
        fit("one-pass", sample["train"][:1], [], save_encoder("gpt2", make_context))


def test_in_a_crowd_recent_speakers_never_share_a_stand_in():
    speakers = [name for number in range(60) for name in (f"guest{number}", "host")]
    renamed = rename_speakers(dialogue(120, speakers=speakers).units, LETTERS, None, mentions=False)
    assert len({unit.speaker for unit in renamed[1::2]}) == 1
    for start in range(100):
        assert len({unit.speaker for unit in renamed[start : start + 20]}) == 11


def test_the_floor_uses_the_commonest_relation(make_context):
    parser = Previous()
    parser.fit([dialogue(4, [(0, 1, "A"), (0, 2, "B"), (0, 3, "B")])], [], make_context())
    assert parser.predict([dialogue(3)]) == [[Link(0, 1, "B"), Link(1, 2, "B")]]


def test_a_model_that_cannot_be_read_says_why(trained, tmp_path):
    parser_class, file = type(trained[1]), tmp_path / "parser.json"
    with pytest.raises(BenchmarkError, match="missing or damaged"):
        parser_class.load(tmp_path)
    file.write_text(json.dumps({"format_version": 99}))
    with pytest.raises(BenchmarkError, match="Upgrade"):
        parser_class.load(tmp_path)
    file.write_text(json.dumps({"format_version": 1, "class": "other:Parser"}))
    with pytest.raises(BenchmarkError, match="other:Parser"):
        parser_class.load(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("name", SETTINGS)
def test_fine_tuning_starts_from_the_saved_model_and_learns_new_labels(name, sample, make_context):
    parser = fit(name, sample["train"][:8], sample["dev"][:2], make_context())
    parser.save(Path("start"))

    def tuned(train, labels=(), **settings):
        new = type(parser)(**SETTINGS[name] | settings)
        new.start_from(Path("start"))
        new.fit(train, [], make_context(labels=labels))
        return new

    def arcs(predictor):
        return [
            {(x.head, x.dependent) for x in links} for links in predictor.predict(sample["test"])
        ]

    assert arcs(tuned(sample["train"][8:10], encoder_rate=0, head_rate=0)) == arcs(parser)
    renamed = [
        replace(dialogue, links=[replace(link, relation="Reply") for link in dialogue.links])
        for dialogue in sample["train"][8:16]
    ]
    new = tuned(renamed, epochs=4)
    new.save(Path("tuned"))
    found = type(parser).load(Path("tuned")).predict(sample["test"])
    assert Counter(x.relation for links in found for x in links).most_common(1)[0][0] == "Reply"
    commonest = Counter(x.relation for links in parser.predict(sample["test"]) for x in links)
    kept = sorted({commonest.most_common(1)[0][0], *parser.relations[1::2]})
    few = [replace(x, links=[replace(x.links[0], relation=kept[0])]) for x in sample["train"][8:10]]
    narrow = tuned(few, tuple(kept), encoder_rate=0, head_rate=0)
    assert narrow.relations == kept
    before, after = (model.predict(sample["test"]) for model in (parser, narrow))
    labels = {(n, x.head, x.dependent): x.relation for n, links in enumerate(before) for x in links}
    pairs = [
        (labels.get((n, x.head, x.dependent)), x) for n, links in enumerate(after) for x in links
    ]
    # With feedback, a label also depends on the dropped ones around it.
    unchanged = [link.relation == old for old, link in pairs if old in kept]
    assert sum(unchanged) >= 0.9 * len(unchanged) > 0
    with pytest.raises(BenchmarkError, match="does not fit these settings"):
        tuned(renamed, **{"size": 16} if name == "deep-sequential" else {"encoder_layers": 1})

"""Recut copies of training dialogues."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchmark
from benchmark import BenchmarkError, Dialogue, Link, Unit
from benchmark.data.relations import RELATIONS
from benchmark.harness.config import RunConfig
from benchmark.harness.planning.plan import plan_run
from benchmark.tasks import get_task
from benchmark.tasks.dialogue.clauses import relation_between, split_clauses
from benchmark.tasks.dialogue.resegmenting import merge_turns, split_messages
from tests.helpers import own_records, sample_folder, write_plugin

PLANS = "sample-plans"
TOKENS = [
    "tea",
    "is",
    "hot",
    "but",
    "and",
    "I",
    "if",
    ",",
    "?",
    ". ",
    " - ",
    ":)",
    "茶",
    "。",
    "\n",
]


@st.composite
def dialogues(draw):
    texts = st.lists(st.sampled_from(TOKENS), min_size=1, max_size=12).map(" ".join)
    messages = st.tuples(texts.filter(str.strip), st.sampled_from(["a", "b", ""]))
    units = [
        Unit(text, speaker, f"m{place}", time=10.0 * place)
        for place, (text, speaker) in enumerate(draw(st.lists(messages, min_size=2, max_size=7)))
    ]
    places = st.integers(0, len(units) - 1)
    pairs = draw(st.sets(st.tuples(places, places).filter(lambda pair: pair[0] != pair[1])))
    links = [Link(*pair, "Comment", known=draw(st.booleans())) for pair in sorted(pairs)]
    return Dialogue("chat", units, links)


def recut(dialogue):
    return split_messages(dialogue, RELATIONS), merge_turns(dialogue)


def letters(dialogue):
    return [
        (unit.speaker, letter) for unit in dialogue.units for letter in "".join(unit.text.split())
    ]


@given(dialogues())
def test_the_text_is_all_there_in_order_and_every_link_is_valid(dialogue):
    for copy in recut(dialogue):
        assert letters(copy) == letters(dialogue)
        assert all(unit.text.strip() for unit in copy.units)
        assert copy.id == "chat"
        assert {(x.id, x.time) for x in copy.units} <= {(x.id, x.time) for x in dialogue.units}
        checked = get_task("dialogue").check_answer(copy, copy.links)
        assert len({(link.head, link.dependent) for link in checked}) == len(copy.links)


@given(dialogues())
def test_a_forward_graph_stays_forward(dialogue):
    forward = replace(dialogue, links=[x for x in dialogue.links if x.head < x.dependent])
    assert all(link.head < link.dependent for copy in recut(forward) for link in copy.links)


@given(dialogues())
def test_splitting_keeps_every_link_between_messages_and_which_were_stated(dialogue):
    def between_messages(chat):
        ends = ((chat.units[x.head].id, chat.units[x.dependent].id, x.known) for x in chat.links)
        return sorted(link for link in ends if link[0] != link[1])

    assert between_messages(split_messages(dialogue, RELATIONS)) == between_messages(dialogue)


@pytest.mark.parametrize(
    "clauses",
    [
        ["it broke,", "but I fixed it", ":)"],
        ["Ana, the disk is full"],
        ["version 3.14 is at http://example.org/a,b now"],
        ["salt and pepper", "and I want oil"],
        ["that is all, thanks"],
        ["es regnet,", "aber wir gehen"],
        ["今天下雨。", "我们不去了"],
    ],
)
def test_where_a_message_is_cut(clauses):
    message = ("" if "。" in clauses[0] else " ").join(clauses)
    assert split_clauses(message) == clauses


@pytest.mark.parametrize(
    ("earlier", "later", "relation"),
    [
        ("it broke", "But I fixed it", "Contrast"),
        ("if it rains,", "we stay in", "Conditional"),
        ("who has it?", "is it Bo?", "Q-Elab"),
        ("it broke.", "any idea?", "Continuation"),
        ("it broke", ":(", "Comment"),
        ("it broke.", "the fan stopped", "Elaboration"),
    ],
)
def test_the_relation_between_two_clauses(earlier, later, relation):
    assert relation_between(earlier, later) == relation


def test_an_answer_hangs_from_the_question_and_an_unknown_relation_is_left_out():
    units = [Unit("who has tea? I need some, but not green", "a"), Unit("I do, come over", "b")]
    copy = split_messages(Dialogue(0, units, [Link(0, 1, "reply")]), {"reply", "Contrast"})
    assert copy.links == (
        Link(0, 1, None),
        Link(1, 2, "Contrast"),
        Link(0, 3, "reply"),
        Link(3, 4, None),
    )


def test_merging_moves_links_to_the_turns():
    units = [Unit(text, speaker) for text, speaker in zip("pqrst", "aabba", strict=True)]
    links = [Link(0, 1, "x"), Link(0, 3, "far"), Link(1, 2, "near"), Link(3, 4, "y", known=True)]
    merged = merge_turns(Dialogue(0, units, links))
    assert [unit.text for unit in merged.units] == ["p q", "r s", "t"]
    assert merged.links == (Link(0, 1, "near"), Link(1, 2, "y"))
    assert merged.links[1].known


def jobs(**options):
    usual = {"parsers": ["maxent-mst"], "profile": "sample", "corpora": [PLANS]}
    return plan_run(RunConfig(**usual | options)).jobs


def test_the_seed_chooses_the_copies_and_they_are_part_of_the_reuse_key():
    [plain], (first, second) = jobs(seeds=[1, 2]), jobs(seeds=[1, 2], resegment=True)
    assert first.experiment.resegmented != second.experiment.resegmented
    assert first.model_key != plain.model_key
    assert (first.train_data, first.dev_data) == (plain.train_data, plain.dev_data)
    assert first.evaluations[0].data == plain.evaluations[0].data
    assert first.evaluations[0].command.endswith("--resegment")


def test_a_profile_can_resegment_and_a_run_can_overrule_it():
    Path("mine.toml").write_text('extends = "sample"\n[tasks.dialogue]\nresegment = true\n')
    [usual], [other] = jobs(profile="mine.toml"), jobs(profile="mine.toml", resegment=False)
    assert (usual.experiment.variant, bool(usual.experiment.resegmented)) == ({}, True)
    assert (other.experiment.variant, other.experiment.resegmented) == ({"resegment": False}, None)


@pytest.mark.parametrize(("toml", "is_split"), [("", True), ('units = "clauses"', False)])
def test_a_users_corpus_has_messages_unless_it_says_otherwise(toml, is_split):
    Path("mine").mkdir()
    Path("mine/train.json").write_bytes((sample_folder(PLANS) / "train.json").read_bytes())
    Path("mine/corpus.toml").write_text(toml)
    [job] = jobs(corpora=["mine"], dev_only=True, resegment=True)
    sizes = {x.id: len(x.units) for x in job.partition().learned("mine", "train").examples}
    copies = job.partition().recut("mine", 1).examples
    assert {len(copy.units) > sizes[copy.id] for copy in copies} == {is_split}


def test_another_task_refuses():
    with pytest.raises(BenchmarkError, match="threads has no units to recut"):
        jobs(parsers=["linear"], task="threads", corpora=(), resegment=True)


@pytest.mark.slow
def test_a_plugin_gets_the_copies_with_no_code_of_its_own(cli):
    plugin = write_plugin(fit='context.notes["sizes"] = [len(train), len(dev)]')
    options = ["--corpus", PLANS, "--profile", "sample", "--resegment"]
    outcome = cli("run", "--parser", plugin, *options, "--folds", "2")
    assert outcome.out.count("| Mine (resegment=true) ") == 1
    assert "baseline, resegment" not in outcome.out
    for record in own_records().values():
        copies = record.resegmented.size
        assert 0 < copies <= (record.data["train"].size + 1) // 2
        assert record.training.notes["sizes"] == [record.data["train"].size + copies, 6]
    assert "resegmented copies" in cli("train", plugin, *options, "--out", "model").out
    assert json.loads(Path("model/training.json").read_bytes())["experiment"]["resegmented"]
    found = benchmark.sweep(plugin, {"relation": ["a"]}, PLANS, profile="sample", resegment=True)
    assert "resegment=true" in found.name

"""Predictions find their dialogues by text, in any order."""

import json
import random
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchmark
from benchmark import BenchmarkError, Dialogue, Link, Unit
from benchmark.tasks import get_task
from benchmark.tasks.dialogue.predictions import fingerprint
from benchmark.tasks.predictions import ImportOptions

TASK = get_task("dialogue")
NAMES = (
    "Acknowledgement ACK Alternation ALT Background BACK Clarification_question CLARIFQ "
    "Comment COM Conditional COND Confirmation_question CONFQ Continuation CONTIN Contrast CONTR "
    "Correction CORR Elaboration ELAB Explanation EXPL Narration NARR Parallel PAR Q-Elab QELAB "
    "Question-answer_pair QAP Result RES Sequence SEQ"
)
SHORT = dict(re.findall(r"(\S+) (\S+)", NAMES))


def chat(name, *texts, label="Comment", speakers=("Ana", "Bo")):
    units = [Unit(text, speakers[i % 2]) for i, text in enumerate(texts)]
    return Dialogue(name, units, [Link(i - 1, i, label) for i in range(1, len(texts))])


def relations(dialogue):
    return [{"x": x.head, "y": x.dependent, "type": SHORT[x.relation]} for x in dialogue.links]


def llamipa(dialogue):
    return " ".join(f"{x['type']}({x['x']},{x['y']})" for x in relations(dialogue))


def ours(dialogue, change=str):
    edus = [{"speaker": unit.speaker, "text": change(unit.text)} for unit in dialogue.units]
    return {"id": dialogue.id, "edus": edus, "relations": relations(dialogue)}


def marked(dialogue, change=None):
    return {"id": dialogue.id, "fingerprint": fingerprint(dialogue), "output": llamipa(dialogue)}


def transcript(dialogue, change=str):
    text = "\n".join(f"{unit.speaker}: {change(unit.text)}" for unit in dialogue.units)
    return {"id": dialogue.id, "text": text, "output": llamipa(dialogue)}


def seq2seq(dialogue, change=str):
    units = [f"[edu{i}] {u.speaker}: {change(u.text)}" for i, u in enumerate(dialogue.units)]
    clauses = [f"[edu{i}] is" for i in range(len(units))]
    for link in dialogue.links:
        clauses[link.dependent] += f" {link.relation.replace('-', '_')} of [edu{link.head}]"
    clauses[0] += " root" * clauses[0].endswith("is")
    return {"id": dialogue.id, "dialogue": " ".join(units), "structure": "; ".join(clauses)}


def tokenised(text):
    return re.sub(r"n't|[^\w\s]", r" \g<0> ", text).lower()


def bare(text):
    return re.sub(r"[^\w\s]", "", text).upper()


def answers(entries, gold, **options):
    return TASK.import_with(entries, gold, ImportOptions(**options)).answers


def links(gold):
    return TASK.validate(gold, [dialogue.links for dialogue in gold])


TEA, KEY = chat("tea", "Tea?", "I don't mind."), chat("key", "key: lost", "no", label="Result")
ALONE = chat("alone", "hello")
FORMS = [ours, marked, seq2seq, transcript]
# Few texts, so that dialogues repeat, or differ only in punctuation or in where a unit ends.
TEXTS = st.lists(
    st.sampled_from(["ok", "OK!", "ok ok", ":)", "?", "isn't"]), min_size=1, max_size=3
)
CHATS = st.lists(st.tuples(TEXTS, st.sampled_from(sorted(SHORT))), min_size=1, max_size=8).map(
    lambda cases: [chat(i, *texts, label=label) for i, (texts, label) in enumerate(cases)]
)
CHANGES = st.sampled_from([str, tokenised, bare])


@pytest.mark.slow
@given(CHATS, st.sampled_from(FORMS), st.data())
def test_any_subset_in_any_order(gold, form, data):
    kept = data.draw(st.lists(st.sampled_from(gold), min_size=1, unique_by=id))
    change = data.draw(CHANGES)
    found = TASK.import_predictions(
        [form(dialogue, change) for dialogue in kept], gold, allow_missing=True
    )
    assert found.answers == [list(dialogue.links) * (dialogue in kept) for dialogue in gold]
    assert found.omissions.get("unanswered", 0) == len(gold) - len(kept)


@pytest.mark.slow
@given(CHATS, st.sampled_from([str, tokenised, bare, lambda text: "_", lambda text: text + " sí"]))
def test_a_file_in_gold_order_is_read_as_by_position_whatever_its_text_and_ids(gold, change):
    entries = [ours(dialogue, change) | {"id": dialogue.id + 1} for dialogue in gold]
    assert answers(entries, gold, allow_other_text=change("a") == "a sí") == links(gold)


def test_repeats_without_ids_go_by_speakers_and_then_by_order(caplog):
    twin = chat("tea", "Tea?", "I don't mind.", label="Result")
    other = chat("tea", "Tea?", "I don't mind.", label="Contrast", speakers=("Cy", "Di"))
    gold = [TEA, twin, KEY, other]
    assert answers(list(map(seq2seq, [other, KEY, TEA, twin])), gold) == links(gold)
    assert "taken in the order of the file" in caplog.text


def test_other_speakers_and_other_lists_of_messages():
    renamed = [replace(d, units=[Unit(u.text, "P1") for u in d.units]) for d in (KEY, TEA)]
    messages = [{"messages": ours(d)["edus"], "relations": relations(d)} for d in (KEY, TEA)]
    strings = [ours(d) | {"edus": [u.text for u in d.units]} for d in (KEY, TEA)]
    for entries in (list(map(seq2seq, renamed)), renamed, messages, strings):
        assert answers(entries, [TEA, KEY]) == links([TEA, KEY])


def test_entries_without_text_stay_in_place(caplog):
    gold = [TEA, ALONE, KEY]
    assert answers([ours(KEY), {"relations": []}, ours(TEA)], gold) == links(gold)
    assert answers([llamipa(TEA)], gold, allow_missing=True) == [*links([TEA]), [], []]
    with pytest.raises(BenchmarkError, match="would shift"):
        answers([llamipa(TEA), llamipa(KEY)], gold, allow_missing=True)


def named(dialogue, name=None):
    return {"id": dialogue.id if name is None else name, "relations": relations(dialogue)}


def test_entries_without_text_go_by_their_ids():
    gold = [TEA, ALONE, KEY]
    translated = [ours(dialogue, lambda text: f"sí {len(text)}") for dialogue in (KEY, ALONE, TEA)]
    for entries in ([named(KEY), named(TEA)], [named(KEY), named(ALONE), ours(TEA)]):
        assert answers(entries, gold) == links(gold)
    assert answers(translated, gold, allow_other_text=True) == links(gold)
    assert answers([named(KEY)], gold, allow_missing=True) == [[], [], *links([KEY])]
    assert answers([named(chat, n) for n, chat in enumerate(gold, 1)], gold) == links(gold)
    twins = [TEA, replace(KEY, id="tea")]
    assert answers(list(map(named, twins)), twins) == links(twins)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([named(KEY, "b"), named(TEA, "a"), named(ALONE, "c")], "'b' is not a gold.*--texts-from"),
        ([named(KEY), named(KEY)], "2 entries have the id 'key'"),
        ([named(KEY), named(TEA), named(TEA)], "2 gold dialogues have the id 'tea'"),
        ([named(KEY), {"relations": []}], "entry 1: it has no id"),
    ],
)
def test_ids_that_leave_a_doubt_are_refused(entries, message):
    with pytest.raises(BenchmarkError, match=message):
        answers(entries, [TEA, replace(ALONE, id="tea"), KEY], allow_missing=True)


def by_unit(record, scheme):
    """The lines of Seq2Seq-DDP's incremental systems."""
    texts = re.split(r" ?\[edu\d+\] ", record["dialogue"])[1:]
    for n, clause in enumerate(record["structure"].split("; ")):
        context = f"[edu{n - 1}] earlier | root; " * bool(n) + scheme.format(n, texts[n])
        answer = clause.partition(" is")[2].strip() or " "
        yield {"id": f"{record['id']}_{n:02}", "dialogue": context, "structure": answer}


@pytest.mark.parametrize("scheme", [None, "** [edu{}] {}", "[edu{}] [{}] is"])
def test_the_files_of_seq2seq_ddp(cli, scheme):
    def write(name, records):
        Path(name).write_text("".join(json.dumps(entry) + "\n" for entry in records))

    data = [seq2seq(chat) | {"id": f"game_{n}"} for n, chat in enumerate([KEY, TEA])]
    data = [line for entry in data for line in by_unit(entry, scheme)] if scheme else data
    write("data.json", data)
    write(
        "out.jsonl", [{"id": entry["id"], "gen_output": entry["structure"]} for entry in data[::-1]]
    )
    Path("gold.json").write_text(TASK.format_examples([TEA, ALONE, KEY]))
    refused = cli("score", "gold.json", "out.jsonl", "--allow-missing")
    assert (refused.status, "--texts-from" in refused.err) == (2, True)
    for gold in (["data.json"], ["gold.json", "--texts-from", "data.json"]):
        scored = json.loads(cli("score", gold[0], "out.jsonl", "--json", *gold[1:]).out)
        assert set(scored["scores"].values()) == {100}
    assert [(x.speaker, x.text) for x in TASK.read_gold(Path("data.json"))[0].units] == [
        ("Ana", "key: lost"),
        ("Bo", "no"),
    ]


def test_a_dialogue_without_gold_links_may_be_missing(caplog):
    scores = benchmark.score([TEA, ALONE, KEY], [seq2seq(KEY), seq2seq(TEA)])
    assert (set(scores.values()), scores.omissions) == ({100}, {"unanswered": 1})
    assert "no answer for dialogue 1 (id 'alone') \"hello\"" in caplog.text


STRANGER = chat("new", "who?", "me")


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([ours(KEY)], "1 of the dialogues.*: dialogue 0 (id 'tea') \"Tea? / I don't mind.\". Add"),
        ([ours(KEY), ours(STRANGER), ours(TEA)], "entry 1 (id 'new') \"who? / me\". Remove"),
        ([ours(KEY), ours(TEA), ours(KEY)], "entry 2 (id 'key')"),
        ([seq2seq(TEA), seq2seq(ALONE), seq2seq(STRANGER)], "entry 2 (id 'new')"),
        ([ours(KEY), {"relations": []}], "entry 1: it has no text"),
        ([{"relations": []}, ours(ALONE), ours(TEA)], "entry 0: it has no text"),
        ([ours(KEY) | {"relations": 1}, ours(TEA)], "entry 0 for dialogue 2 (id 'key')"),
        ([ours(KEY), ours(chat("t", "Tea?", "I don't", "mind."))], "it has 3 units"),
    ],
)
def test_what_does_not_fit_is_named(entries, message):
    with pytest.raises(BenchmarkError, match=".*".join(map(re.escape, message.split(".*")))):
        answers(entries, [TEA, ALONE, KEY])


@pytest.mark.slow
@pytest.mark.corpora
@pytest.mark.parametrize(("corpus", "missing"), [("stac", {"unanswered": 2}), ("molweni", {})])
def test_real_test_sets(corpus, missing):
    gold = benchmark.load_corpus(corpus).test
    shuffled = [dialogue for dialogue in gold if len(dialogue.units) > 1]
    random.Random(1).shuffle(shuffled)
    for form in FORMS:
        lines = (json.dumps(form(entry, tokenised)) for entry in shuffled)
        Path("out.jsonl").write_text("\n".join(lines))
        scores = benchmark.score(gold, "out.jsonl")
        assert (set(scores.values()), scores.omissions) == ({100}, missing)
    Path("out.txt").write_text("".join(llamipa(dialogue) + "\n" for dialogue in gold))
    assert set(benchmark.score(gold, "out.txt").values()) == {100}

import itertools
import math
import random

import pytest
import torch
from transformers import RobertaTokenizer

from benchmark import Dialogue, Link, Unit
from benchmark.tasks import get_task
from parsers.common.calibration import calibration_error
from parsers.common.neural.arcs import SequenceBatch
from parsers.common.neural.tokenization import Tokenizer
from parsers.one_pass.loss_and_decoding import parent_loss
from parsers.one_pass.pair_features import FEATURE_COUNT, ROOT_FEATURES
from parsers.one_pass.pair_network import nearby_links
from parsers.one_pass.parser import OnePass
from tests.helpers import all_trees, dialogue

LINKS = [(1, 0, "A"), (0, 2, "A"), (1, 2, "B"), (2, 3, None)]
CHATS = [dialogue(4, LINKS), dialogue(2, [(0, 1, "B")])]
SMALL = {"epochs": 1, "pair_size": 16, "head_rate": 1e-2}


def build(make_context, **settings):
    parser = OnePass(**SMALL | settings)
    parser.fit(CHATS, [], make_context())
    return parser, [example for chat in CHATS for example in parser.prepare(chat, None)]


def batched(examples):
    return SequenceBatch(examples, torch.device("cpu"))


def structures(table, units, tree):
    """Score every labelled choice of heads, or of those that form a tree."""
    nodes = range(1, units + 1)
    all_heads = all_trees(units) if tree else itertools.product(range(units + 1), repeat=units)
    labelled = itertools.product(all_heads, itertools.product(range(3), repeat=units))
    choices = (tuple(zip(heads, nodes, labels, strict=True)) for heads, labels in labelled)
    totals = {choice: sum(table[h][m][r] for h, m, r in choice) for choice in choices}
    return {choice: total for choice, total in totals.items() if total > -math.inf}


@pytest.mark.slow
@pytest.mark.parametrize("tree", [False, True])
@pytest.mark.parametrize("joint_labels", [False, True])
@torch.no_grad()
def test_loss_choice_and_confidence_equal_enumeration(make_context, tree, joint_labels):
    with torch.enable_grad():
        settings = {
            "tree": tree,
            "joint_labels": joint_labels,
            "second_parents": False,
            "epochs": 25,
        }
        parser, batch = build(make_context, backward=2, feedback=False, word_networks=0, **settings)
    expected_loss = 0
    answers = parser.predict(CHATS)
    assert any(answers)
    for example, links in zip(batch, answers, strict=True):
        table = (
            parser.network(batched([example]))[0][0].labelled[0].tolist()
        )  # alone, to test padding too
        totals = structures(table, len(example.window), tree)
        z = sum(map(math.exp, totals.values()))
        gold = {
            (t.head, t.dependent, r)
            for t in example.targets
            for r in range(3)
            if t.label in (r, None)
        }
        expected_loss -= math.log(
            sum(math.exp(t) for arcs, t in totals.items() if gold >= set(arcs)) / z
        )

        by_heads = {}
        for choice, total in totals.items():
            by_heads.setdefault(tuple(h for h, _, _ in choice), []).append(math.exp(total))
        best = max(by_heads, key=lambda heads: (max if joint_labels else sum)(by_heads[heads]))
        expected = [
            (h - 1, m - 1, "AB"[table[h][m][2] > table[h][m][1]])
            for m, h in enumerate(best, 1)
            if h
        ]
        assert [(link.head, link.dependent, link.relation) for link in links] == expected
        for link in links:
            share = sum(sum(w) for h, w in by_heads.items() if h[link.dependent] == link.head + 1)
            assert link.confidence == pytest.approx(share / z, abs=1e-4)
    assert float(parser.summed_loss(batch)) == pytest.approx(expected_loss, abs=1e-3)


@pytest.mark.parametrize("backward", [0, 2])
def test_the_matrix_tree_loss_is_a_softmax_unless_links_go_backward(make_context, backward):
    parser, examples = build(make_context, backward=backward)
    batch = batched(examples)
    scores = parser.network(batch)[0][-1].labelled
    gold = batch.gold_mask(scores)
    losses = [parent_loss(scores, gold, batch, tree, backward > 0) for tree in (False, True)]
    softmax, tree = (torch.autograd.grad(loss, scores)[0] for loss in losses)
    assert (losses[0].item() == pytest.approx(losses[1].item(), abs=1e-4)) == (backward == 0)
    assert torch.allclose(softmax, tree, atol=1e-5) == (backward == 0)


def test_feedback_equals_plain_sums(make_context):
    parser, batch = build(make_context, backward=1)
    table = parser.network(batched(batch))[0][0].labelled.detach()
    for index, example in enumerate(batch):
        nodes = len(example.window) + 1
        p = torch.zeros(nodes, nodes + 1, 3)
        for m in range(1, nodes):
            p[:, m] = table[index, :nodes, m].flatten().softmax(0).view(nodes, 3)
        for h, m in example.arcs:
            into, out_of = [p[:, h].sum(0), p[:, m - 1].sum(0)], [p[m].sum(0)]
            siblings = [p[h, m - 1], p[h, m + 1], p[h, :m].sum(0), p[h, m + 1 :].sum(0)]
            nearby = nearby_links(table, torch.tensor([[index, h, m]]))[0]
            torch.testing.assert_close(nearby, torch.cat(into + out_of + siblings))


@pytest.mark.slow
@pytest.mark.parametrize("second_parents", [False, True])
def test_a_unit_can_learn_to_take_two_parents(make_context, second_parents):
    units = [Unit(*unit) for unit in [("tea ?", "a"), ("no", "b"), ("no", "c"), ("ok", "a")]]
    links = [Link(0, 1, "Answer"), Link(0, 2, "Answer"), Link(1, 3, "Ok"), Link(2, 3, "Ok")]
    parser = OnePass(epochs=8, batch_tokens=40, head_rate=5e-3, second_parents=second_parents)
    parser.fit([Dialogue("d", units, links)] * 12, [], make_context())
    [answer] = parser.predict([Dialogue("d", units)])
    predicted = {(link.head, link.dependent, link.relation) for link in answer}
    assert predicted <= {(link.head, link.dependent, link.relation) for link in links}
    assert len(predicted) == (4 if second_parents else 3)


def test_the_reported_calibration_error_is_that_of_the_saved_model(make_context, sample, tmp_path):
    parser, dev = OnePass(**SMALL), sample["train"][8:]
    parser.fit(sample["train"][:8], dev, make_context())
    parser.save(tmp_path)
    answers = OnePass.load(tmp_path).predict(list(map(get_task("dialogue").hide_gold, dev)))
    outcomes = [
        (
            link.confidence,
            any((g.head, g.dependent) == (link.head, link.dependent) for g in d.links),
        )
        for d, links in zip(dev, answers, strict=True)
        for link in links
    ]
    errors = parser.context.notes["dev_calibration_error"]
    assert calibration_error(*zip(*outcomes, strict=True)) == pytest.approx(
        errors["scaled"], abs=0.01
    )
    assert errors["scaled"] != errors["unscaled"]


def test_windows_bound_the_work_for_any_length(make_context):
    parser, _ = build(make_context, word_dropout=0.5)
    rng = random.Random(0)
    units = [Unit("guest7 word " * rng.randrange(40), f"guest{i % 90}") for i in range(500)]
    examples = parser.prepare(Dialogue("long", units), rng)
    assert [unit for example in examples for unit in example.window.dependents] == list(range(500))
    assert max(example.tokens for example in examples) <= parser.encoder.max_tokens
    assert max(len(example.window) for example in examples) <= parser.settings.window_units


def test_words_are_hidden_in_training_only_and_never_the_speaker(make_context):
    parser, _ = build(make_context, word_dropout=0.999)
    chat, tokenizer = Dialogue("d", [Unit("a b c", "ana")]), parser.encoder.tokenizer
    drawn, plain = (
        parser.prepare(chat, rng)[0].sequences[0].ids for rng in (random.Random(0), None)
    )
    assert [token == tokenizer.mask_id for token in drawn] == [0, 0, 0, 1, 1, 1, 0]
    assert tokenizer.mask_id not in plain


def described(units, head, dependent):
    """Compute the features of one pair straight from their definitions."""

    def bits(*flags):
        return sum(flag << place for place, flag in enumerate(flags))

    def opens_turn(at):
        return at in (0, len(units)) or not speakers[at] or speakers[at] != speakers[at - 1]

    speakers, asks = [unit.speaker for unit in units], ["?" in unit.text for unit in units]
    low, high = sorted((head, dependent))
    between, addressee, speaker = speakers[low + 1 : high], speakers[head], speakers[dependent]
    said, answered = (set(units[at].text.split()) - {"?"} for at in (head, dependent))
    distance = min(high - low, 10) if head < dependent else 10 + min(high - low, 3)
    who = bits(addressee == speaker, addressee in between, speaker in between)
    who = who if addressee and speaker else 8
    turns = min(sum(map(opens_turn, range(low + 1, high + 1))), 6)
    return (
        distance,
        who,
        9 * min(distance, 5) + who,
        8 * turns + bits(opens_turn(head + 1), opens_turn(dependent), opens_turn(head)),
        min(len(set(between)), 4) + 5 * min(between.count(speaker), 3),
        bits(addressee in answered, bool(answered & set(speakers))),
        bits(speaker in said),
        min(len(said & answered), 3),
        bits(asks[head], asks[dependent], any(asks[low + 1 : high])),
    )


@pytest.mark.parametrize("backward", [0, 2, 30])
def test_the_arcs_and_their_features_equal_those_of_each_pair_alone(backward):
    rng, parser = random.Random(backward), OnePass(backward=backward)
    texts, speakers = ["ana ?", "bob red blue green tea", ""], ["ana", "bob", "cy", "di", "ed", ""]
    for size in (1, 2, 3, 26):
        units = [Unit(rng.choice(texts), rng.choice(speakers)) for _ in range(size)]
        expected = {
            (head, node): described(units, head - 1, node - 1) if head else ROOT_FEATURES
            for node in range(1, size + 1)
            for head in range(size + 1)
            if head != node and head <= node + backward
        }
        arcs, features = parser._candidates(units)
        assert list(zip(arcs, map(tuple, features.tolist()), strict=True)) == list(expected.items())
        links = [row for (head, _), row in expected.items() if head]
        assert all(len(row) == FEATURE_COUNT and max(row) < min(ROOT_FEATURES) for row in links)


@pytest.mark.slow
@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_int8_changes_the_confidences_slightly_and_the_model_not_at_all(make_context):
    parser, _ = build(make_context, epochs=25)
    exact = parser.predict(CHATS)
    parser.context.precision = "int8"
    rounded = parser.predict(CHATS)
    assert parser.context.precision_used == "int8"
    assert [link.confidence for link in rounded[0]] != [link.confidence for link in exact[0]]
    for near, link in zip(rounded[0], exact[0], strict=True):
        assert (near.head, near.relation) == (link.head, link.relation)
        assert near.confidence == pytest.approx(link.confidence, abs=0.02)
    parser.context.precision = "fp32"
    assert parser.predict(CHATS) == exact


def test_a_byte_level_tokenizer_loses_no_word_and_matches_mentions(make_context):
    """The tokenizer splits "tea" and " tea" differently, as RoBERTa's does."""
    parser, _ = build(make_context)
    words = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *"ĠBCtea:", "te", "tea", "ĠB", "ĠC"]
    merges = [("t", "e"), ("te", "a"), ("Ġ", "B"), ("Ġ", "C")]
    pretrained = RobertaTokenizer({word: index for index, word in enumerate(words)}, merges)
    parser.encoder.tokenizer = Tokenizer(pretrained)
    [example] = parser.prepare(Dialogue("d", [Unit("tea tea", "ana"), Unit("ana", "bob")]), None)
    written = " ".join(pretrained.convert_ids_to_tokens(example.sequences[0].ids))
    assert written == "<s> ĠB : Ġ tea Ġ tea </s> ĠC : ĠB </s>"


@pytest.mark.slow
def test_members_learn_apart_and_decide_together(make_context):
    parser, batch = build(make_context, word_networks=2, second_parents=False, epochs=30)
    members = [passes[-1].labelled for passes in parser.network(batched(batch))]
    assert len(members) == 3
    members[1][members[1].isfinite()].sum().backward()
    reached = {name for name, w in parser.network.named_parameters() if w.grad is not None}
    assert {name[:15] for name in reached} == {"word_networks.0"}

    chances = (sum(members) / 3)[0].logsumexp(dim=2).softmax(dim=0).tolist()
    links = parser.predict(CHATS)[0]
    assert links
    for link in links:
        assert link.confidence == pytest.approx(
            chances[link.head + 1][link.dependent + 1], abs=1e-5
        )


def test_a_batch_gives_the_scores_of_each_window_alone(make_context):
    parser, batch = build(make_context)
    for index, example in enumerate(batch):
        nodes = len(example.window) + 1
        members = parser.network(batched([example])), parser.network(batched(batch))
        for alone, together in zip(*members, strict=True):
            expected = together[-1].labelled[index, :nodes, :nodes]
            torch.testing.assert_close(alone[-1].labelled[0], expected, atol=1e-4, rtol=1e-4)


@pytest.mark.slow
def test_a_compact_model_is_smaller_and_loads_as_it_was_scored(make_context, sample, tmp_path):
    sizes = {}
    for name, settings in (("plain", {}), ("compact", {"word_pieces": 150, "int8_weights": True})):
        parser = OnePass(epochs=1, **settings)
        parser.fit(sample["train"][:4], sample["dev"][:2], make_context())
        parser.save(tmp_path / name)
        sizes[name] = (tmp_path / name / "weights.safetensors").stat().st_size
    assert sizes["compact"] < 0.3 * sizes["plain"]
    loaded = OnePass.load(tmp_path / "compact")
    torch.testing.assert_close(loaded.network.state_dict(), parser.network.state_dict())
    tokenizer = loaded.encoder.tokenizer.pretrained
    assert len(tokenizer) == 150
    assert tokenizer.tokenize("you") == ["y", "##o", "##u"]  # dropped, and still no unknown word

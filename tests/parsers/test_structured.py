import itertools

import pytest
import torch

from parsers.common.neural.arcs import ArcBatch
from parsers.common.neural.window_parser import Target
from parsers.structured import Structured
from tests.helpers import all_trees, dialogue

LINKS = [(1, 0, "A"), (0, 2, "A"), (1, 2, "B"), (2, 3, None)]


def build(make_context, **settings):
    parser = Structured(epochs=1, lstm_size=8, **settings)
    parser.fit([dialogue(4, LINKS)], [], make_context())
    return parser


def arc_scores(parser, examples):
    return parser.network(ArcBatch(examples, parser.encoder.device))


@pytest.mark.parametrize(("backward", "first"), [(0, Target(0, 1, 0)), (2, Target(2, 1, 1))])
def test_loss_and_decoding_equal_enumeration(make_context, backward, first):
    parser = build(make_context, backward=backward)
    chats = [dialogue(4, LINKS), dialogue(2, [(0, 1, "B")])]
    batch = [example for chat in chats for example in parser.prepare(chat, None)]
    assert batch[0].targets == [first, Target(0, 2, 0), Target(2, 3, 2), Target(3, 4, None)]

    expected_loss, expected_links = 0, []
    with torch.no_grad():
        for example in batch:  # each alone, so that padding is tested too
            scores, nodes = arc_scores(parser, [example])[0], range(1, len(example.window) + 1)
            table, totals = scores.tolist(), {}
            for heads in all_trees(len(nodes)):
                for labels in itertools.product(range(3), repeat=len(nodes)):
                    tree = tuple(zip(heads, nodes, labels, strict=True))
                    totals[tree] = sum(table[h][m][r] for h, m, r in tree)
            gold = [
                total
                for tree, total in totals.items()
                if all(
                    t.head == h and t.label in (None, r)
                    for t, (h, _, r) in zip(example.targets, tree, strict=True)
                )
            ]
            everything = torch.tensor(list(totals.values()))
            expected_loss += float(everything.logsumexp(0) - torch.tensor(gold).logsumexp(0))
            best = max(totals, key=totals.get)
            expected_links.append([(h - 1, m - 1, "AB"[r - 1]) for h, m, r in best if h])
        assert float(parser.summed_loss(batch)) == pytest.approx(expected_loss, abs=1e-4)
    for links, expected in zip(parser.predict(chats), expected_links, strict=True):
        assert [(link.head, link.dependent, link.relation) for link in links] == expected


def test_only_root_links_take_the_root_label(make_context):
    parser = build(make_context, window=2)
    allowed = arc_scores(parser, parser.prepare(dialogue(4), None))[0].isfinite().nonzero().tolist()
    roots = [[0, m, 0] for m in range(1, 5)]
    near = [[h, m, r] for h in range(1, 5) for m in range(h + 1, min(h + 3, 5)) for r in (1, 2)]
    assert allowed == roots + near


def test_a_long_dialogue_encodes_each_pair_once(make_context):
    parser = build(make_context, window=3, chunk_units=5)
    examples = parser.prepare(dialogue(30, [(0, 20, "A")]), None)
    pairs = [(e.window.unit(h), e.window.unit(m)) for e in examples for h, m in e.arcs]
    assert pairs == [(h, m) for m in range(30) for h in [-1, *range(max(0, m - 3), m)]]
    # Unit 20's parent is out of reach, so it must not be taught to take the root.
    assert {e.window.unit(t.dependent) for e in examples for t in e.targets} == set(range(30)) - {
        20
    }

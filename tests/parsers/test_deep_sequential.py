import pytest
import torch

from parsers.deep_sequential.parser import DeepSequential
from tests.helpers import dialogue

CHATS = [
    dialogue(6, [(0, 1, "A"), (0, 3, "B"), (2, 3, "A"), (3, 4, "B"), (5, 4, "A")], "abbcab"),
    dialogue(3, [(0, 1, "B"), (1, 2, None)]),
]


def build(make_context, **settings):
    parser = DeepSequential(epochs=1, size=8, relation_size=4, **settings)
    parser.fit(CHATS, [], make_context())
    for weight in parser.network.parameters():  # large, so that every input matters
        torch.nn.init.normal_(weight, std=0.7)
    return parser


class PlainPredictor:
    """The paper's equations for one dialogue, a pair and a speaker at a time."""

    def __init__(self, layers, example, speakers):
        self.layers, self.speakers, self.states = layers, speakers, {}
        self.units = layers.words(example.sequences)
        self.so_far = layers.sequence(torch.cat([0 * self.units[:1], self.units]))[0][1:]
        self.attach(None, 0, 0)

    def attach(self, head, unit, label):
        for speaker in set(self.speakers):
            is_own = speaker == self.speakers[unit]
            cell = self.layers.own_speaker if is_own else self.layers.other_speaker
            step = torch.cat([self.layers.relations[label], self.units[unit]])
            self.states[unit, speaker] = cell(step, self.states.get((head, speaker)))

    def score(self, i, j):
        layers, speakers = self.layers, self.speakers
        features = torch.tensor(
            [j - i, speakers[i] == speakers[j], len(set(speakers[i : j + 1])) == 1]
        )
        pair = [
            self.so_far[i],
            self.units[j],
            self.so_far[j],
            self.states[i, speakers[j]],
            features,
        ]
        weight = torch.cat([layers.head.weight, layers.dependent.weight, layers.pair.weight], dim=1)
        return layers.output((weight @ torch.cat(pair) + layers.head.bias).tanh())


def test_a_batch_equals_the_papers_equations(make_context):
    parser = build(make_context)
    network, batch = parser.network, [parser.prepare(chat, None)[0] for chat in CHATS]
    loss, expected = 0, []
    for chat, example in zip(CHATS, batch, strict=True):
        speakers = [unit.speaker for unit in chat.units]
        links = PlainPredictor(network.links, example, speakers)
        relations = PlainPredictor(network.relations, example, speakers)
        expected.append([])
        for j in range(1, len(speakers)):
            scores = torch.cat([links.score(i, j) for i in range(j)])
            head = int(scores.argmax())
            label = 1 + int(relations.score(head, j)[1:].argmax())
            expected[-1].append((head, j, " AB"[label]))
            gold = [link for link in chat.links if link.head < link.dependent == j]
            loss -= scores.log_softmax(0)[min((link.head for link in gold), default=0)]
            for link in (link for link in gold if link.relation):
                loss -= relations.score(link.head, j).log_softmax(0)[" AB".index(link.relation)]
            links.attach(head, j, label)
            relations.attach(head, j, label)

    found = [[(x.head, x.dependent, x.relation) for x in links] for links in parser.predict(CHATS)]
    assert found == expected
    batched, weights = parser.summed_loss(batch), list(network.parameters())
    torch.testing.assert_close(batched, loss)
    gradients = [torch.autograd.grad(value, weights) for value in (batched, loss)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("several_roots", [False, True])
def test_candidates_lie_within_reach_in_every_chunk(make_context, several_roots):
    parser = build(make_context, reach=2, chunk_units=3, several_roots=several_roots)
    for example in parser.prepare(dialogue(12, [(0, 9, "A")]), None):
        window = example.window
        for unit in window.dependents:
            nodes = example.allowed[:, window.node(unit)].nonzero()[:, 0].tolist()
            root = [-1] if several_roots or unit == 0 else []
            assert list(map(window.unit, nodes)) == root + list(range(max(0, unit - 2), unit))
        assert parser.summed_loss([example]).isfinite()

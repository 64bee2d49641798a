import itertools

import pytest
import torch
from torch import nn

from parsers.self_aware import network
from parsers.self_aware.graph import EDGE_SIZE, NODE_SIZE, EdgeGraph
from parsers.self_aware.parser import SelfAware
from tests.helpers import dialogue

NODES = 4
PAIRS = list(itertools.product(range(NODES), repeat=2))
CHAT = dialogue(4, [(0, 1, "A"), (0, 2, "B"), (1, 2, None), (3, 2, "A")])


@pytest.fixture
def inputs():
    torch.manual_seed(0)
    tables = torch.randint(2, (2, NODES, NODES))
    return EdgeGraph(dropout=0), torch.randn(NODES, NODE_SIZE), *tables


def on_one_window(graph, nodes, speakers, turns, *gold):
    tensors = nodes, speakers, turns, torch.ones(NODES, dtype=torch.bool), *gold
    return [edges[0] for edges in graph(*(tensor[None] for tensor in tensors))]


def plain_rounds(graph, nodes, speakers, turns, known):
    """The paper's equations, edge by edge, with the library's GRU. `known` edges never change."""
    cell = nn.GRUCell(2 * NODE_SIZE, EDGE_SIZE)
    cell.weight_ih.data = torch.cat(graph.gates_from_nodes.weight.chunk(2), dim=1)
    cell.bias_ih.data = sum(graph.gates_from_nodes.bias.chunk(2))
    cell.weight_hh, cell.bias_hh = graph.gates_from_edge.weight, graph.gates_from_edge.bias
    edges = {pair: known.get(pair, torch.zeros(EDGE_SIZE)) for pair in PAIRS}

    def seen(i, j):
        parts = graph.speaker(speakers[i, j]), graph.turn(turns[i, j])
        fixed = torch.cat([*parts, graph.distance.weight[i - j + 5]])
        return graph.edge_projection(graph.edge_norm(edges[i, j] + fixed))

    for _ in range(3):
        queries, keys, values = graph.node_projection(nodes).view(NODES, 3, 4, 64).unbind(1)
        mixed = []
        for i, head in itertools.product(range(NODES), range(4)):
            edge_keys, edge_values = torch.stack([seen(i, j) for j in range(NODES)]).chunk(2, dim=1)
            weights = ((keys[:, head] + edge_keys) @ queries[i, head] / 8).softmax(0)
            mixed.append(weights @ (values[:, head] + edge_values))
        nodes = graph.node_norm(nodes + graph.merge(torch.cat(mixed).view(NODES, -1)).relu())
        edges = {
            (i, j): cell(torch.cat([nodes[i], nodes[j]]), edges[i, j]) for i, j in PAIRS
        } | known
        yield edges


def test_the_student_equals_the_papers_equations(inputs):
    graph, *tables = inputs
    for found, expected in zip(
        on_one_window(graph, *tables), plain_rounds(*inputs, {}), strict=True
    ):
        torch.testing.assert_close({pair: found[pair] for pair in PAIRS}, expected)


@pytest.mark.parametrize("target", range(NODES))
def test_the_teacher_equals_one_graph_per_target_without_its_answer(inputs, target):
    graph, *tables = inputs
    gold = torch.randn(NODES, NODES, EDGE_SIZE)
    known = {pair: gold[pair] for pair in PAIRS if max(pair) != target}
    for found, expected in zip(
        on_one_window(graph, *tables, gold), plain_rounds(*inputs, known), strict=True
    ):
        for pair in set(PAIRS) - set(known):
            torch.testing.assert_close(found[pair], expected[pair])


def fit(context, **settings):
    parser = SelfAware(**{"epochs": 2, "teacher_epochs": 2, "batch_tokens": 1} | settings)
    parser.fit([CHAT] * 3, [], context)
    return parser


@pytest.mark.parametrize("sees_gold", [False, True])
def test_padded_windows_score_as_if_alone(make_context, monkeypatch, sees_gold):
    monkeypatch.setattr(network, "CPU_PADDING", 0.9)
    parser = fit(make_context(), distillation_weight=0, epochs=1)
    scorer = network.GraphNetwork(parser.network.reader, parser.label_count, 0, sees_gold).eval()
    batch = [
        parser.prepare(chat, None)[0] for chat in (CHAT, dialogue(7, [(0, 5, "A")]), dialogue(1))
    ]
    assert len(scorer.groups(batch)) == 1
    torch.testing.assert_close(
        scorer(batch), [scorer([example])[0] for example in batch], atol=1e-4, rtol=0
    )


def test_gold_labels_go_both_ways_and_never_backward(make_context):
    [example] = fit(make_context(), distillation_weight=0).prepare(CHAT, None)
    assert example.gold[1:, 1:].tolist() == [[0, 1, 2, 0], [1, 0, -1, 0], [2, -1, 0, 0], [0] * 4]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "layer"),
    [("distillation_weight", "imitation"), ("recognition_weight", "recognition")],
)
def test_each_auxiliary_loss_trains_its_layer(make_context, setting, layer):
    def weights(**settings):
        network = fit(make_context(), weight_decay=0, **settings).network
        return torch.nn.utils.parameters_to_vector(getattr(network, layer).parameters())

    untrained = weights(head_rate=0)
    assert weights(**{setting: 0}).equal(untrained)
    assert not weights().equal(untrained)


@pytest.mark.slow
@pytest.mark.parametrize("stage", ["training the teacher", "training"])
def test_either_stage_resumes_exactly(make_context, tmp_path, stage):
    def progress(name, done, total):
        if name == stage and done > 0.6:
            raise KeyboardInterrupt

    context = {"checkpoints": tmp_path, "checkpoint_seconds": 0}
    with pytest.raises(KeyboardInterrupt):
        fit(make_context(progress=progress, **context))
    steps = []
    resumed = fit(make_context(progress=lambda *step: steps.append(step), **context))
    assert (steps[0][0], steps[0][1] > 0.5) == (stage, True)
    whole = fit(make_context()).network.state_dict()
    torch.testing.assert_close(resumed.network.state_dict(), whole, rtol=0, atol=0)

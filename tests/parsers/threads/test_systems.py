from pathlib import Path

import pytest

import benchmark
from benchmark import Context, Dialogue, Unit
from benchmark.plugins.registry import find_parsers
from benchmark.profiles import load_profile
from benchmark.tasks import get_task

pytestmark = pytest.mark.slow
TASK, CORPUS = get_task("threads"), benchmark.load_corpus("sample-threads")


def fit(name):
    settings = load_profile("sample").for_task("threads").parsers.get(name, {})
    parser = find_parsers(name)[0].load()(**settings)
    parser.fit(CORPUS.train, CORPUS.dev, Context())
    return parser


def answers(parser, logs):
    return TASK.format_predictions(logs, TASK.validate(logs, parser.predict(logs)))


@pytest.fixture(scope="module", params=["linear", "feed-forward", "untangle"])
def trained(request):
    return request.param, fit(request.param)


def test_it_beats_the_baseline(trained):
    ours, least = (
        benchmark.score(CORPUS.test, parser.predict(CORPUS.test))
        for parser in (trained[1], fit("previous"))
    )
    assert ours["link_f1"] > least["link_f1"] + 15
    assert ours["one_to_one"] > least["one_to_one"]


def test_a_saved_model_and_a_second_training_answer_alike(trained):
    name, parser = trained
    parser.save(Path("model"))
    expected = answers(parser, CORPUS.test)
    assert answers(type(parser).load(Path("model")), CORPUS.test) == expected
    assert answers(fit(name), CORPUS.test) == expected


def test_odd_logs_get_valid_answers_and_the_servers_lines_stand_alone(trained):
    notice = Unit("ana has joined", extra={"is_notice": True})
    texts = ["", "word " * 5000, "\ud83d half an emoji", "茶はいかが 🍵", "@", ":"]
    logs = [
        Dialogue("empty", []),
        Dialogue("notices", [notice] * 3),
        Dialogue("one", [Unit("")]),
        Dialogue("texts", [Unit(text, "_", time=t) for t, text in enumerate(texts)]),
        Dialogue("mixed", [line for unit in CORPUS.test[0].units for line in (unit, notice)]),
    ]
    found = TASK.validate(logs, trained[1].predict(logs))
    assert found[:3] == [[], [], []]
    [plain] = trained[1].predict([Dialogue("plain", CORPUS.test[0].units)])
    assert [(x.head, x.dependent) for x in found[4]] == [
        (2 * x.head, 2 * x.dependent) for x in plain
    ]


def test_parsers_check_passes(cli):
    outcome = cli("parsers", "check", "untangle")
    assert outcome.status == 0, outcome.out

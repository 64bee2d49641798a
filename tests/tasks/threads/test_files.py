import json
from pathlib import Path

import pytest

import benchmark
from benchmark import BenchmarkError, Link, Parser
from benchmark.tasks import get_task
from tests.helpers import write_json

TASK = get_task("threads")
GOLD = "sample-threads:test"


@pytest.fixture
def official():
    logs = benchmark.load_corpus("sample-threads").test
    return TASK.convert(Path(), logs, [log.links for log in logs], None).splitlines()


def score(lines, **options):
    Path("links.txt").write_text("\n".join(lines))
    return benchmark.score(GOLD, "links.txt", **options)


def test_the_official_format_scores_in_any_order_and_with_paths(official, cli):
    assert official[0] == "test-1:0 0 -"
    rewritten = [
        "data/test/{}.annotation.txt:{} {} - ".format(log, *reversed(rest.split()[:2]))
        for log, rest in (line.split(":") for line in reversed(official))
    ]
    assert set(score(["# a comment", *rewritten]).values()) == {100}
    printed = json.loads(cli("score", GOLD, "links.txt", "--task", "threads", "--json").out)
    assert list(printed["scores"]) == ["link_f1", "vi", "ari", "one_to_one", "exact_f1"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("test-9:0 1 -", "line 2: the gold data has no log 'test-9'"),
        ("test-1:0 x -", "line 2: cannot read"),
        ("0 1 -", "line 2: cannot read"),
        ("test-1:0 999 -", "line 2: test-1 has no line 999"),
    ],
)
def test_a_wrong_line_is_named(official, line, message):
    with pytest.raises(BenchmarkError, match=message):
        score([official[0], line, *official[1:]])


def test_messages_without_a_line_are_named_or_count_as_starts(official):
    with pytest.raises(BenchmarkError, match="no link for 2 messages, such as test-1:1, test-1:2"):
        score(official[:1] + official[3:])
    scores = score(official[1:], allow_missing=True)
    assert (scores["link_f1"], scores.omissions) == (100, {"unanswered_messages": 1})


@pytest.mark.slow
def test_an_export_is_submitted_compared_published_and_verified(official, cli):
    cli("data", "export", "sample-threads", "--to", "data")
    assert "thread" not in Path("data/test.json").read_text()
    assert (
        benchmark.load_corpus("data", "threads").dev == benchmark.load_corpus("sample-threads").dev
    )
    score(official)
    assert cli("submit", "links.txt", "--name", "gold", "--test", "sample-threads").status == 0
    [found] = benchmark.compare("runs", "gold", "previous", group_repeats=True)
    assert found["metrics"]["one_to_one"]["a"] == 100 > found["metrics"]["one_to_one"]["b"]
    assert all(gap["a_hits"] == gap["gold"] for gap in found["largest_gaps"])
    assert cli("show", GOLD, "--predictions", "links.txt", "--out", "arcs.svg").status == 0
    assert cli("publish", "runs/sample").status == cli("verify", "leaderboard").status == 0
    assert "stretches of about 100 messages" in Path("leaderboard/threads.md").read_text()


@pytest.mark.slow
def test_stated_replies_are_gold_that_a_parser_never_sees_and_times_reach_it():
    class Peeking(Parser):
        tasks, uses_encoder = ("threads",), False

        def fit(self, train, dev, context):
            assert [log.links for log in train] == [(Link(0, 2, None),)]

        def predict(self, logs):
            assert [(log.links, log.units[2].extra) for log in logs] == [((), {})]
            assert logs[0].units[2].time - logs[0].units[0].time == 300
            return [[Link(0, 2, None)]]

    Path("mine").mkdir()
    for split in ("train", "dev", "test"):
        rows = [f"a,10:00,Ana,{split}?,", f"b,10:01,Cy,{split}!,", f"c,10:05,Bo,{split},a"]
        Path(f"mine/{split}.csv").write_text("\n".join(["id,time,speaker,text,reply_to", *rows]))
    results = benchmark.run(Peeking, task="threads", corpora="mine", profile="sample")
    assert (results.failures, results.rows[0]["scores"]["link_f1"]) == ([], 100)


def test_a_parse_of_another_chat_is_refused():
    chat = {"edus": [{"text": "a"}, {"text": "b"}], "relations": [{"x": 0, "y": 1, "type": None}]}
    gold, other = write_json("gold.json", chat), chat | {"edus": [{"text": "a"}, {"text": "c"}]}
    assert benchmark.score(gold, gold, task="threads")["link_f1"] == 100
    with pytest.raises(BenchmarkError, match="its messages are not the gold data's"):
        benchmark.score(gold, write_json("other.json", other), task="threads")

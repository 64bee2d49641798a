"""Exports as gold data: with threads alone, and with a few stated replies."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import benchmark
from benchmark import BenchmarkError, Context, Dialogue, Link, ReadOptions, Unit
from benchmark.data.threads import thread_numbers
from benchmark.tasks import get_task
from parsers.threads.baselines import OtherSpeaker, Pause
from tests.helpers import write_json

TASK, SAMPLE = get_task("threads"), benchmark.load_corpus("sample-threads")
THREAD_METRICS = ["vi", "ari", "one_to_one", "exact_f1"]
START = 1_772_000_000


def joined(logs):
    units, links = [], []
    for day, log in enumerate(logs):
        links += [Link(x.head + len(units), x.dependent + len(units), None) for x in log.links]
        begin = START + 86_400 * day - log.units[0].time
        units += [replace(x, time=begin + x.time + n / 1000) for n, x in enumerate(log.units)]
    return Dialogue(None, units, links)


LOG = joined(SAMPLE.train)
THREADS = thread_numbers(len(LOG.units), LOG.links)
STATED = {link.dependent: link.head for link in LOG.links[::5]}


def slack():
    stamps = [f"{unit.time:.6f}" for unit in LOG.units]
    return [
        {"type": "message", "user": x.speaker, "text": x.text, "ts": stamps[n]}
        | {"thread_ts": stamps[THREADS.index(THREADS[n])]}
        for n, x in enumerate(LOG.units)
    ]


def zulip():
    fields = {"display_recipient": "help", "content_type": "text/x-markdown"}
    messages = [
        {"id": n, "sender_full_name": x.speaker, "content": x.text, "timestamp": x.time}
        | {"subject": f"topic {THREADS[n]}", **fields}
        for n, x in enumerate(LOG.units)
    ]
    return {"messages": messages}


def telegram():
    messages = [
        {"id": n + 1, "type": "message", "from": x.speaker, "from_id": x.speaker, "text": x.text}
        | {"date": "2026-03-01T10:00:00", "date_unixtime": str(int(x.time))}
        | ({"reply_to_message_id": STATED[n] + 1} if n in STATED else {})
        for n, x in enumerate(LOG.units)
    ]
    return {"name": "crew", "type": "private_group", "id": 1, "messages": messages}


def rows(column, values):
    return [
        {"id": f"m{n}", "speaker": x.speaker, "text": x.text, "timestamp": x.time, column: value}
        for n, (x, value) in enumerate(zip(LOG.units, values, strict=True))
    ]


def replies(parents):
    return rows("reply_to", [f"m{parents[n]}" if n in parents else "" for n in range(len(THREADS))])


def gold(content, **options):
    return TASK.read_gold_with(write_json("chat.json", content), ReadOptions(**options))


@pytest.mark.parametrize(
    "export",
    [
        slack,
        zulip,
        lambda: rows("thread", [f"t{x}" for x in THREADS]),
        lambda: rows("thread_id", THREADS),
    ],
)
def test_threads_alone_get_the_metrics_of_threads_whichever_parent_is_chosen(export):
    [log] = gold(export())
    assert [unit.speaker for unit in log.units] == [unit.speaker for unit in LOG.units]
    assert benchmark.score([log], [LOG.links], task="threads") == dict.fromkeys(THREAD_METRICS, 100)
    shown = TASK.hide_gold(log)
    assert not shown.links
    assert not any(unit.extra for unit in shown.units)


@pytest.mark.parametrize("export", [telegram, lambda: replies(STATED)])
def test_a_message_without_a_stated_reply_is_not_scored(export):
    logs, half = gold(export()), [Link(STATED[n], n, None) for n in list(STATED)[::2]]
    assert benchmark.score(logs, [[Link(STATED[n], n, None) for n in STATED]], "threads") == {
        "link_f1": 100
    }
    others = [Link(n - 1, n, None) for n in range(1, len(THREADS)) if n not in STATED]
    found = benchmark.score(logs, [half + others], "threads")["link_f1"]
    assert found == pytest.approx(100 * len(half) / len(STATED))


def test_a_table_in_which_most_messages_have_a_parent_is_whole_and_the_user_can_say_so():
    whole = replies({link.dependent: link.head for link in LOG.links})
    for logs, count in (
        (gold(whole), 5),
        (gold(whole, labels="replies"), 1),
        (gold(telegram(), labels="links"), 5),
    ):
        assert len(benchmark.score(logs, [LOG.links], "threads")) == count
    with pytest.raises(BenchmarkError, match="Did you mean 'threads'"):
        gold(whole, labels="thread")


def test_a_chat_without_labels_is_refused(cli):
    outcome = cli("evaluate", write_json("chat.json", rows("mood", THREADS)))
    assert (outcome.status, "states no replies or threads" in outcome.err) == (2, True)


@pytest.mark.parametrize(("export", "metrics"), [(slack, THREAD_METRICS), (telegram, ["link_f1"])])
def test_evaluate_hides_the_labels_and_shows_the_baselines(cli, export, metrics):
    file = write_json("chat.json", export())
    systems = json.loads(cli("evaluate", file, "--json").out)["systems"]
    assert [name.split()[0] for name in systems] == ["model", "previous", "pause", "other-speaker"]
    [log] = TASK.read_gold(file)
    blind = benchmark.load_model().parse(replace(log, links=()))
    expected = benchmark.score([log], [blind], "threads")
    assert (list(expected), systems["model"]["scores"]) == (metrics, expected)
    assert f"{expected[metrics[-1]]:.1f}" in cli("evaluate", file).out.splitlines()[2]


@pytest.mark.slow
@pytest.mark.parametrize("export", [slack, telegram])
def test_one_channel_fine_tunes_a_model_that_starts_as_many_threads(cli, export):
    Path("mine").mkdir()
    with zipfile.ZipFile("mine/train.zip", "w") as archive:
        archive.writestr("help/2026-03-01.json", json.dumps(export()))
    tuned = benchmark.train("untangle", "mine", "model", task="threads", init="bundled")
    test = SAMPLE.test
    before, after = (model.predict(test) for model in (benchmark.load_model(), tuned))
    scores = [benchmark.score(test, parse) for parse in (before, after)]
    assert scores[1]["one_to_one"] > scores[0]["one_to_one"] - 3
    assert sum(map(len, after)) == pytest.approx(sum(map(len, before)), rel=0.1)
    assert (
        "selected on 1 of these 1 logs" in cli("evaluate", "mine/train.zip", "--model", "model").out
    )


@pytest.mark.slow
def test_a_run_on_partial_labels_is_ranked_compared_and_published(cli):
    for name, export in (("slack", slack), ("telegram", telegram)):
        Path(name).mkdir()
        text = Path(write_json(f"{name}/train.json", export())).read_text("utf-8")
        Path(name, "test.json").write_text(text.replace(" the ", " our "), "utf-8")
    corpora = ["slack", "telegram", "sample-threads"]
    results = benchmark.run(
        ["linear", "pause"], train=corpora[:2], test=corpora, task="threads", profile="sample"
    )
    assert results.failures == []
    metrics = {row["test"]: list(row["scores"]) for row in results.rows}
    assert metrics == {
        "slack": THREAD_METRICS,
        "telegram": ["link_f1"],
        "sample-threads": list(TASK.metrics),
    }
    assert "On slack, which cannot give Link F1, One-to-one ranks" in results.summary()
    assert "the bundled model labelled the training messages" in results.summary()
    linear = next(
        x
        for x in results.rows
        if (x["parser"], x["train"], x["test"]) == ("linear", "telegram", "sample-threads")
    )
    assert linear["scores"]["link_f1"] > 45
    for name in ("markdown", "html", "latex", "csv", "json"):
        assert "pause" in results.leaderboard(name)
    assert "In One-to-one, " in cli("compare", "runs/sample", "linear", "pause").out
    assert "One-to-one" in cli("compare", "runs/sample", "linear").out
    found = benchmark.sweep("linear", {"epochs": [1, 2]}, "slack", task="threads", profile="sample")
    assert "Ranked by One-to-one" in str(found)
    assert cli("publish", "runs/sample").status == cli("verify", "leaderboard").status == 0


def test_the_pause_is_chosen_on_dev():
    def log(minutes):
        units = [Unit("x", "ana", time=60 * minute) for minute in (0, minutes, 5 * minutes)]
        return Dialogue(None, units, [Link(0, 1, None)])

    parser = Pause()
    parser.fit([log(1)], [log(25)], Context(score=TASK.selection_score))
    assert (parser.minutes, parser.predict([log(25)])) == (30, [[Link(0, 1, None)]])
    assert parser.predict([Dialogue(None, [Unit("a"), Unit("b")])]) == [[Link(0, 1, None)]]


def test_the_latest_other_speaker():
    [links] = OtherSpeaker().predict([Dialogue(None, [Unit("x", name) for name in "aabbca"])])
    assert [(x.head, x.dependent) for x in links] == [(1, 2), (1, 3), (3, 4), (4, 5)]


@pytest.mark.slow
@pytest.mark.corpora
def test_the_other_platforms_have_their_sizes_and_the_annotators_their_agreement():
    gitter, channels = benchmark.load_corpus("gitter"), benchmark.load_corpus("irc-channels").test
    expected = {"train": (3645, 371, 84.3), "dev": (510, 96, 89.6), "test": (2946, 279, 89.5)}
    for split, figures in expected.items():
        logs = gitter.split(split)
        sizes, hour = TASK.statistics(logs), benchmark.score(logs, Pause().predict(logs))
        assert (sizes["lines"], sizes["threads"], round(hour["one_to_one"], 1)) == figures
    parser = Pause()
    parser.minutes = 10**9
    assert TASK.statistics(channels)["threads"] == 247
    assert round(benchmark.score(channels, parser.predict(channels))["link_f1"], 1) == 57.3
    ceiling = TASK.ceiling(benchmark.load_corpus("irc").test)
    assert ceiling["link_f1"] == pytest.approx((78.9 + 83.9 + 91.5) / 3, abs=0.05)
    assert ceiling["exact_f1"] == pytest.approx((44.9 + 64.8 + 77.6) / 3, abs=0.05)


@pytest.mark.slow
@pytest.mark.corpora
def test_fine_tuning_on_gitters_threads_is_no_worse_on_its_dev():
    tuned = benchmark.train("untangle", "gitter", "model", task="threads", init="bundled")
    dev = benchmark.load_corpus("gitter").dev
    before, after = (benchmark.score(dev, x.predict(dev)) for x in (benchmark.load_model(), tuned))
    assert after["one_to_one"] >= before["one_to_one"]


@pytest.mark.parametrize("column", ["thread_id", "topic"])
def test_a_thread_column_neither_sorts_nor_divides_the_chat(column):
    bare = [{"speaker": "ana", "text": f"m{n}", column: "ab"[n % 2], "id": n} for n in range(12)]
    bare[4]["reply_to"] = 0
    [log] = gold(bare, fields={"thread": column} if column == "topic" else {})
    assert [unit.id for unit in log.units] == list(range(12))
    assert thread_numbers(12, log.links) == [0, 1] * 6


@pytest.mark.parametrize(
    ("cells", "threads"),
    [(["", "", 1, 2, 1], [0, 1, 0, 1, 0]), ([5, 2, 5, 2, ""], [0, 1, 0, 1, 2])],
)
def test_threads_may_be_named_after_their_first_messages(cells, threads):
    [log] = gold(
        [{"id": n, "speaker": "a", "text": "x", "thread": x} for n, x in enumerate(cells, 1)]
    )
    assert thread_numbers(5, log.links) == threads


def test_chats_without_the_inputs_kind_of_labels_are_left_out_and_counted(cli):
    direct = [
        {key: message[key] for key in message if key != "thread_ts"} for message in slack()[:7]
    ]
    for channel, messages in (("help", slack()), ("direct", direct)):
        Path("export", channel).mkdir(parents=True)
        write_json(f"export/{channel}/2026-03-01.json", messages)
    assert [log.id for log in TASK.read_gold(Path("export"))] == ["help"]
    assert "left out 7 messages, in chats that state no threads" in cli("evaluate", "export").err


@pytest.mark.parametrize("export", [slack, telegram])
def test_dev_is_the_last_tenth_of_the_labels_and_can_be_answered_perfectly(export):
    [log] = gold(export())
    [train], [dev] = TASK.held_out_ends([log])
    assert len(train.links) == len(log.links) - len(log.links) // 10
    assert dev.links
    assert dev.units[dev.extra["context_lines"] :] == log.units[len(train.units) :]
    assert set(benchmark.score([dev], [dev.links], "threads").values()) == {100}

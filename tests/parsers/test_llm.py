import itertools
import json
import re
import threading
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchmark
from benchmark import BenchmarkError, Context, Dialogue, Link, Unit
from parsers.llm import LLM
from parsers.llm.answers import read_answer
from parsers.llm.prompts import Question, format_links
from tests.helpers import dialogue, own_records
from tests.parsers.chat_server import ChatServer, chain, completion

RELATIONS = ["Comment", "Question-answer_pair"]
FULL = "Context size has been exceeded."
RUN = ("run", "--parser", "llm", "--profile", "sample", "--set", "llm.model=small")


@pytest.fixture
def server(monkeypatch):
    with ChatServer() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield running
        running.shutdown()


@pytest.fixture
def ask(server, sample):
    def predict(dialogues, **settings):
        parser = LLM(**{"model": "small"} | settings)
        parser.context = Context(cache=Path("cache"))
        parser.fit(sample["train"], sample["dev"], parser.context)
        return parser.predict(dialogues), parser.context.notes

    return predict


def chains(dialogues):
    return [[Link(i - 1, i, "Comment") for i in range(1, len(d.units))] for d in dialogues]


@pytest.mark.parametrize(
    ("text", "links", "dropped"),
    [
        (
            'Sure!\n```json\n{"links": [{"head": 0, "dependent": 1, "relation": "COMMENT"}]}```',
            1,
            0,
        ),
        ('[[0, 1, "Comment"], [0, 1, "Comment"], [-1, 0, "root"]]', 1, 0),
        ('[{"dependent": "1", "relation": "Comment", "head": "0"}, {"head": 1, "dep', 1, 0),
        ('<think>[1, 2, "Comment"]</think>[0, 1, "Comment"]', 1, 0),
        ('[0, 1, "Comment"] [1, 1, "Comment"] [0, 3, "Comment"] [1, 2, "Joke"] {"x": 1} {a}', 1, 5),
        ('[0.5, 1] [0, 1.5, "Comment"] [0, 1, "Comment", 0.9] [0, 2]', 0, 3),
        ('{"links": []}', 0, 0),
        ("I cannot help with that.", None, 0),
    ],
)
def test_an_answer_keeps_its_valid_links_and_counts_the_others(text, links, dropped):
    expected = None if links is None else [Link(0, 1, "Comment")] * links
    assert read_answer(text, Question(range(3), range(3)), RELATIONS) == (expected, dropped)


@given(st.text('{}[]",:-012 headpntrlioCm', max_size=60))
def test_no_text_gives_an_invalid_link(text):
    question = Question(range(3), range(2, 3))
    found, _ = read_answer(text + format_links([Link(0, 2, "Comment")]), question, RELATIONS)
    assert Link(0, 2, "Comment") in found
    assert all(map(question.allows, found))


@given(
    st.lists(st.sampled_from("aaab"), min_size=1, max_size=40),
    st.sampled_from(["whole", "incremental"]),
    st.integers(2, 12),
)
def test_each_unit_is_asked_about_once_and_with_the_one_before(speakers, mode, window):
    parser = LLM(mode=mode, window=window, max_units=window)
    questions = list(
        parser._questions(Dialogue(None, [Unit("x", speaker) for speaker in speakers]))
    )
    assert [i for question in questions for i in question.new if i] == list(range(1, len(speakers)))
    assert all(len(question.shown) <= window for question in questions)
    assert all(max(question.new.start - 1, 0) in question.shown for question in questions)


def test_incremental_prompts_hold_the_models_own_links_and_a_call_is_a_turn(ask, server):
    chat = dialogue(6, speakers="aabccb")
    assert ask([chat], mode="incremental", window=3)[0] == chains([chat])
    prompts = [request["messages"][-1]["content"] for request in server.requests]
    shown = [re.findall(r"^(\d) <", prompt, re.MULTILINE) for prompt in prompts]
    assert list(map("".join, shown)) == ["01", "012", "234", "345"]
    assert format_links([Link(3, 4, "Comment")]) in prompts[-1]


@pytest.mark.parametrize("mode", ["whole", "incremental"])
def test_examples_come_from_train_with_their_gold_links(ask, server, sample, mode):
    ask([dialogue(2)], examples=2, mode=mode)
    _, *solved, _ = server.requests[0]["messages"]
    assert [message["role"] for message in solved] == ["user", "assistant"] * 2
    for question, answer in zip(solved[::2], solved[1::2], strict=True):
        text = re.search(r"^0 <.*?> (.*)", question["content"], re.MULTILINE)[1]
        [source] = [dialogue for dialogue in sample["train"] if dialogue.units[0].text == text]
        links = {Link(**link) for link in json.loads(answer["content"])["links"]}
        assert links
        assert links <= set(source.links)


def test_no_request_is_sent_twice_unless_the_model_or_an_option_differs(ask, server):
    chats = [dialogue(3), dialogue(3), dialogue(4), dialogue(1)]
    answers, notes = ask(chats)
    assert answers == chains(chats)
    assert (len(server.requests), notes["calls"], notes["tokens"]) == (2, 2, 220)
    again, notes = ask(chats, concurrency=1)
    assert again == answers
    assert (len(server.requests), notes["calls"], notes["cached_calls"]) == (2, 2, 2)
    ask(chats, model="large")
    ask(chats, options={"temperature": None, "top_p": 0.5})
    assert len(server.requests) == 6
    assert server.requests[-1].keys() == {"model", "messages", "max_tokens", "top_p"}


REFUSAL = {"choices": [{"message": {"content": "[]", "refusal": "no"}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (completion("", "abort"), "ended with 'abort'"),
        (completion('[[0, 1, "Comment"]', "abort"), "ended with 'abort'"),
        (completion(None, "content_filter"), "refused"),
        ((200, REFUSAL), "refused"),
        (completion(" "), "empty"),
        (completion(None, "length"), "max_tokens"),
        ((200, {"error": {"code": 502, "message": "provider down"}}), "provider down"),
    ],
)
def test_a_reply_without_an_answer_is_retried_and_never_cached(ask, server, response, message):
    server.reply = lambda request: response
    with pytest.raises(BenchmarkError, match=f"in 2 tries.*{message}"):
        ask([dialogue(3)], retries=1)
    server.reply = lambda request: response if len(server.requests) == 3 else chain(request)
    assert ask([dialogue(3)])[0] == chains([dialogue(3)])
    assert len(server.requests) == 4


def test_content_may_be_a_list_of_parts(ask, server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": '[0, 2, "Comment"]'}]}
    server.reply = lambda request: completion([thought, {"type": "text", "text": chain(request)}])
    assert ask([dialogue(3)])[0] == chains([dialogue(3)])


def test_it_fails_if_every_answer_is_cut_off(ask, server):
    server.reply = lambda request: completion("Let me think", "length")
    with pytest.raises(BenchmarkError, match="cut off every answer"):
        ask([dialogue(3), dialogue(4)])


def test_a_prompt_that_fits_is_answered_though_the_limit_does_not(ask, server):
    refusal = 400, {"error": {"message": "This model's maximum context length is 9 tokens."}}
    server.reply = lambda request: refusal if "max_tokens" in request else chain(request)
    assert ask([dialogue(3)])[0] == chains([dialogue(3)])
    server.reply = lambda request: refusal
    with pytest.raises(BenchmarkError, match="lower max_units"):
        ask([dialogue(4)])


@pytest.mark.parametrize(("context", "is_cut"), [(256, True), (1536, True), (8192, False)])
def test_a_prompt_that_the_server_cut_is_counted_and_not_cached(ask, server, context, is_cut):
    def reply(request):
        size = sum(len(message["content"]) for message in request["messages"]) * 2 // 7
        body = completion(chain(request))[1] | {"system_fingerprint": "fp_ollama"}
        return 200, body | {"usage": {"prompt_tokens": min(size, context)}}

    server.reply, chat = reply, Dialogue("d", [Unit("a few more words " * 2, "Ana")] * 130)
    assert ask([chat])[1]["cut_prompts"] == is_cut
    assert ask([chat])[1]["cached_calls"] == (not is_cut)


@pytest.mark.slow
def test_another_endpoint_is_asked_anew(cli, server, monkeypatch):
    assert cli(*RUN, "--corpus", "sample-plans").status == 0
    with ChatServer() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        assert cli(*RUN, "--corpus", "sample-plans").status == 0
        other.shutdown()
    assert len(other.requests) == len(server.requests) == 10


def test_calls_run_side_by_side(ask, server):
    together = threading.Barrier(3, timeout=60)
    server.reply = lambda request: [together.wait(), chain(request)][1]
    chats = [dialogue(size) for size in (2, 3, 4)]
    assert ask(chats, retries=0)[0] == chains(chats)


def test_fewer_calls_are_sent_at_once_to_a_server_whose_slots_share_one_context(ask, server):
    chats, lock, under_way = [dialogue(size) for size in range(2, 14)], threading.Lock(), []

    def reply(request):
        with lock:
            under_way.append(request)
        time.sleep(0.05)
        with lock:
            is_full = len(under_way) > 1
            under_way.remove(request)
        return (500, {"error": {"message": FULL}}) if is_full else chain(request)

    server.reply = reply
    assert ask(chats, retries=0)[0] == chains(chats)
    server.reply = lambda request: (500, {"error": {"message": FULL}})
    server.requests.clear()
    with pytest.raises(BenchmarkError, match="give the model more context"):
        ask([dialogue(20)], concurrency=1)
    assert len(server.requests) == 1


def test_the_check_for_a_cut_prompt_asks_for_one_token_and_is_counted(ask, server):
    def reply(request):
        usage = {"prompt_tokens": 3000 + len(server.requests), "completion_tokens": 1}
        body = completion(chain(request))[1] | {"system_fingerprint": "fp_ollama"}
        return 200, body | {"usage": usage}

    server.reply, chat = reply, Dialogue("d", [Unit("a few more words " * 2, "Ana")] * 130)
    notes = ask([chat], options={"max_tokens": None})[1]
    assert [request.get("max_tokens") for request in server.requests] == [None, 1]
    assert (notes["tokens"], notes["cut_prompts"]) == (3002 + 3003, 0)


def test_a_busy_server_is_asked_again(ask, server):
    statuses = [429, 500, 503]
    server.reply = lambda request: (statuses.pop(), {}) if statuses else chain(request)
    assert ask([dialogue(3)])[0] == chains([dialogue(3)])
    assert len(server.requests) == 4


def test_after_a_failure_only_the_missing_calls_are_made(ask, server):
    chats, calls = [dialogue(size) for size in range(2, 8)], itertools.count()
    server.reply = lambda request: chain(request) if next(calls) < 2 else (429, {})
    with pytest.raises(BenchmarkError, match=r"429.*Lower the setting concurrency"):
        ask(chats, concurrency=1, retries=1)
    assert len(server.requests) == 4
    server.reply = chain
    assert ask(chats)[0] == chains(chats)
    assert len(server.requests) == 8


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (
            (401, {"error": {"message": "bad key sk-123"}}),
            r"bad key \(hidden\). Set OPENAI_API_KEY",
        ),
        ((404, {"error": {"message": "no such model"}}), "no such model. Check the setting model"),
        ((400, {"error": {"message": "no top_p"}}), "answered 400: no top_p"),
        ((200, "<html>"), "no chat completion"),
        ((200, {"choices": []}), "no chat completion"),
    ],
)
def test_a_fault_says_what_to_do(ask, server, monkeypatch, response, message):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-123")
    server.reply = lambda request: response
    with pytest.raises(BenchmarkError, match=message):
        ask([dialogue(2)])
    assert server.keys == {"Bearer sk-123"}


def test_without_an_endpoint_it_is_skipped_and_calls_nobody(cli, ask, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setattr("openai.OpenAI", None)
    with pytest.raises(BenchmarkError, match="There is no endpoint"):
        ask([dialogue(2)])
    outcome = cli(*RUN)
    assert outcome.status == 2
    assert "OPENAI_BASE_URL" in outcome.err


@pytest.mark.slow
def test_all_says_why_it_is_left_out(cli):
    outcome = cli("run", "--all", "--profile", "sample", "--dry-run")
    assert "llm" not in outcome.out
    assert re.search(r"llm .*OPENAI_BASE_URL", outcome.err)


@pytest.mark.slow
def test_a_run_asks_about_each_test_dialogue_once(cli, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-123")
    monkeypatch.delenv("OPENAI_BASE_URL")
    options = ["--seed", "1", "--seed", "2", "--set", f"llm.base_url={server.url}"]
    options += ["--set", "llm.concurrency=1"]
    plan = cli(*RUN, *options, "--dry-run").out
    assert re.findall(r"predict +(\d+) +[\d,]+ +0", plan) == ["10", "10"]
    assert (server.requests, Path("runs").exists()) == ([], False)

    replies = [
        "No.",
        '[0, 99, "Comment"]',
        completion('[[0, 1, "Comment"], [', "length"),
    ]
    server.reply = lambda request: replies.pop() if replies else chain(request)
    outcome = cli(*RUN, *options, "--jobs", "1")
    assert outcome.status == 0, outcome.err
    assert len(server.requests) == 20
    assert re.search(r"llm \(model=small\) .* 20 \| +2k \|", outcome.out)
    first, second = own_records().values()
    assert (first.train, second.train) == (first.test, second.test)
    assert (first.variant, first.is_variant, first.dev_scores) == ({"model": "small"}, False, {})
    row = next(row for row in benchmark.load_results("runs").rows if row["caveats"])
    assert (row["calls"], row["tokens"], len(row["caveats"])) == (10, 1100, 3)
    stored = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"sk-123" not in stored
    assert server.url.encode() not in stored

    plan = cli(*RUN, *options, "--dry-run", "--out", "elsewhere").out
    assert re.findall(r"predict +(\d+) +[\d,]+ +(\d+)", plan) == [("0", "10"), ("0", "10")]


@pytest.mark.slow
def test_a_plugin_gets_the_same_parts_from_the_toolkit(server):
    from parsers import toolkit

    class Asker(toolkit.PromptedParser):
        def answer(self, example, model):
            reply = model.ask([{"role": "user", "content": example.units[0].text}])
            return [Link(0, 1, reply)]

    server.reply = lambda request: "Question-answer_pair"
    options = {"corpora": "sample-plans", "profile": "sample", "settings": {Asker: {"model": "m"}}}
    for _ in range(2):
        row = next(x for x in benchmark.run(Asker, **options).rows if x["parser"] == "Asker")
        assert (row["calls"], len(server.requests)) == (10, 10)


@pytest.mark.slow
def test_it_keeps_the_contract_and_its_model_parses(cli, server):
    assert cli("parsers", "check", "llm", "--set", "llm.model=small").status == 0
    model = benchmark.train("llm", "sample-plans", "model", settings={"model": "m", "examples": 1})
    assert model.parse(["tea?", "yes"]).links == (Link(0, 1, "Comment"),)
    assert len(server.requests[-1]["messages"]) == 4

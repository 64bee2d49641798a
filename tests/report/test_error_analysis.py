import csv
import io
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import benchmark
from benchmark import Link
from benchmark.results.loading import packaged_records
from benchmark.tasks import get_task, is_sample, registered_corpora, registered_tasks
from tests.helpers import dialogue, own_records

TASK = get_task("dialogue")
LINKS = st.lists(
    st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from(["A", "B", None])).filter(
        lambda link: link[0] != link[1]
    ),
    unique=True,
)


@given(LINKS, LINKS)
def test_the_rows_of_links_add_up_to_the_strict_counts(gold, predicted):
    chat, answer = dialogue(4, gold), [Link(*link) for link in predicted]
    outcomes = Counter(row["outcome"] for row in TASK.answer_rows([chat], [answer]))
    counts = TASK.count(chat, answer)["strict_las"]
    assert outcomes["right"] == counts.hits
    assert outcomes.total() - outcomes["spurious"] == counts.gold
    assert outcomes.total() - outcomes["missed"] == counts.predicted


def test_a_row_has_both_relations_and_both_texts():
    chat = dialogue(3, [(0, 1, "Comment"), (0, 2, "Result")], speakers="aab")
    rows = TASK.answer_rows([chat], [[Link(0, 1, "Result", 0.5), Link(1, 2, "Result")]])
    keys = ("outcome", "gold_relation", "predicted_relation", "head_text", "same_speaker")
    assert [[row[key] for key in keys] for row in rows] == [
        ["relabelled", "Comment", "Result", "text 0", True],
        ["missed", "Result", None, "text 0", False],
        ["spurious", None, "Result", "text 1", False],
    ]


@pytest.mark.slow
def test_the_library_and_the_command_list_one_parsers_links(cli, three_rows, sample):
    rows = benchmark.load_results("runs").links("close")
    assert {row["parser"] for row in rows} == {"close (submitted)"}
    assert len(rows) == sum(len(dialogue.links) for dialogue in sample["test"])
    assert [row["dialogue"] for row in rows if row["outcome"] == "missed"] == [3, 3]
    printed = csv.DictReader(
        io.StringIO(cli("leaderboard", "runs", "--links", "--parser=close").out)
    )
    assert [row["dependent_text"] for row in printed] == [row["dependent_text"] for row in rows]


def test_turn_starts_and_continuations_are_counted_apart():
    chat = dialogue(5, [(0, 1, "A"), (0, 2, "A"), (2, 3, "A"), (2, 4, "A")], speakers="aabbb")
    answer = [Link(i - 1, i, "B") for i in range(1, 5)]
    found = TASK.analyse([chat], [answer]).breakdowns["turn"]
    assert found == {"turn start": (0, 1, 1), "same speaker": (2, 3, 3)}


@pytest.mark.slow
def test_a_record_without_a_breakdown_verifies_and_gains_it_when_published(cli, submit):
    submit("old")
    [(path, record)] = own_records().items()
    turns = record.analysis.breakdowns.pop("turn")
    record.write(path)
    assert cli("verify", "runs/sample").status == cli("publish", "runs/sample").status == 0
    [published] = own_records("leaderboard").values()
    assert published.analysis.breakdowns["turn"] == turns
    record.analysis.breakdowns["turn"] = {"turn start": (1, 1, 1)}
    record.write(path)
    assert cli("verify", "runs/sample").status == 1


@pytest.mark.slow
def test_bibtex_has_what_the_tables_used_and_nothing_else(cli, submit):
    filters = ["--profile", "cpu", "--train", "stac", "--test", "stac", "--parser", "ilp"]
    text = cli("leaderboard", "--with-published", *filters, "--format", "bibtex").out
    assert re.findall(r"^@\w+\{([a-z]+)", text, re.MULTILINE) == ["asher", "chi", "perret"]
    submit("theirs", lambda *_: False, "--paper", "Doe @home 2030")
    text = cli("leaderboard", "runs", "--format", "bibtex").out
    assert "% theirs: Doe  at home 2030. Add its entry yourself." in text


@pytest.mark.slow
def test_every_corpus_and_published_system_has_an_entry():
    known = {key for task in registered_tasks().values() for key in task.references.bibliography}
    cited = {
        corpus.citation for name, corpus in registered_corpora().items() if not is_sample(name)
    }
    cited |= {
        record.card.paper
        for record in packaged_records()
        if not record.card.paper.startswith("ours")
    }
    assert cited - known == {""}
    for path in Path(benchmark.__file__).parent.rglob("references.bib"):
        assert path.read_text("utf-8").count("{") == path.read_text("utf-8").count("}")

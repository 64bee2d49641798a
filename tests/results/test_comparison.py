"""`compare`, ties on the leaderboard, and the published rows that the package carries."""

import json
from pathlib import Path

import pytest

from tests.helpers import write_plugin
from tests.report.test_leaderboard import store
from tests.report.test_summary import cell

pytestmark = pytest.mark.slow


def rows(cli, *arguments):
    return json.loads(cli("leaderboard", *arguments, "--format=json").out)


def test_rows_that_cannot_be_told_from_the_best_are_marked(cli, three_rows):
    found = rows(cli, "runs")
    assert [(row["parser"], row["tied_with_best"]) for row in found] == [
        ("perfect", False),
        ("close", True),
        ("poor", False),
        ("previous", False),
    ]
    assert found[0]["intervals"]["rooted_las"] is None  # it would have no width
    for row in found[1:3]:
        assert all(low <= row["scores"][m] <= high for m, (low, high) in row["intervals"].items())
        assert row["intervals"].keys() == row["scores"].keys()
    page = cli("leaderboard", "runs").out
    assert "| close (submitted) ≈ " in page
    assert "poor (submitted) ≈" not in page


def test_compare_agrees_with_the_table_and_finds_the_dialogue(cli, three_rows):
    results = json.loads(cli("compare", "runs", "perfect", "--json").out)
    for row, result in zip(rows(cli, "runs")[1:], results, strict=True):
        las = result["metrics"]["rooted_las"]
        assert (las["p_holm"], las["b"]) == (row["p_against_best"], row["scores"]["rooted_las"])
        assert 0 < las["difference"] <= las["interval"][1]
    close = cli("compare", "runs", "perfect", "close").out
    assert "cannot be told apart" in close
    assert close.splitlines()[-1].split()[0] == "3"
    verdict = "perfect is better than this trained model of poor"
    assert verdict in cli("compare", "runs", "poor", "perfect").out
    assert "differ most" not in cli("compare", "runs", "poor", "poor").out


def test_variants_and_namesakes_can_be_named(cli, submit):
    submit("Mine")
    run = ["run", "--parser", write_plugin(), "--profile", "sample", "--corpus", "sample-plans"]
    cli(*run)
    cli(*run, "--set", "Mine.relation=Result")
    unclear = cli("compare", "runs", "Mine", "Mine:relation=Result")
    assert unclear.status == 2
    for name in unclear.err.rstrip(".\n").partition("one of: ")[2].split("; "):
        assert cli("compare", "runs", name, "Mine (relation=Result)").status == 0


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["perfekt", "poor"], "Did you mean 'perfect'?"),
        (["perfect", "one-pass"], "have the profiles folds and cpu"),
        (["perfect", "published:poor"], "Unknown row 'poor'"),
        (["perfect", "poor", "--test", "stac"], "among those chosen"),
    ],
)
def test_what_cannot_be_compared(cli, three_rows, arguments, hint):
    outcome = cli("compare", "runs", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert hint in outcome.err


def test_published_rows_need_no_corpus(cli, three_rows):
    merged = rows(cli, "runs", "--with-published")
    assert {"perfect", "one-pass", "structured"} <= {row["parser"] for row in merged}
    assert all(row["intervals"] for row in merged)
    outcome = cli("compare", "runs", "one-pass", "previous", "--train", "stac", "--test", "stac")
    assert "one-pass is better than previous" in outcome.out


def test_a_local_row_in_another_table_does_not_hide_the_published_one(cli):
    cli("run", "--parser", "previous", "--profile", "sample", "--corpus", "sample-plans")
    assert "stac → stac (cpu profile)" in cli("compare", "runs", "ilp", "previous").out


def test_records_without_an_analysis_get_their_intervals(cli, three_rows):
    before = cli("leaderboard", "runs").out
    for path in Path("runs").rglob("*.record.json"):
        record = json.loads(path.read_bytes())
        del record["analysis"]
        path.write_text(json.dumps(record))
    assert cli("leaderboard", "runs").out == before
    assert cli("verify", "runs").status == cli("publish", "runs").status == 0
    assert all("by_example" in p.read_text() for p in Path("leaderboard").rglob("*.record.json"))


@pytest.mark.slow
def test_one_row_against_all_others(cli, three_rows):
    found = json.loads(cli("compare", "runs", "perfect (submitted) ≈", "--json").out)
    assert [comparison["b"]["name"].split()[0] for comparison in found] == [
        "close",
        "poor",
        "previous",
    ]
    tests = [comparison["metrics"]["rooted_las"] for comparison in found]
    least = min(tests, key=lambda test: test["p_value"])
    assert least["p_holm"] == pytest.approx(3 * least["p_value"])
    text = cli("compare", "runs", "perfect").out
    assert (text.count("p (Holm)"), text.count("better"), text.count("not told apart")) == (1, 2, 1)


def test_a_name_that_only_variants_have(cli):
    store("runs", cell("a", 50), cell("b", 60, variant={"epochs": 1}))
    assert "b ‡" in cli("compare", "runs", "a", "b").out
    store("runs", *(cell("c", 70, variant={"encoder": name}) for name in "xy"))
    assert "Name one of: c:encoder=x; c:encoder=y." in cli("compare", "runs", "a", "c").err
    assert cli("compare", "runs", "a", "c (encoder=y)").status == 0

"""The summary table, what it says of the paper, and the options that choose what is shown."""

import json
from pathlib import Path

import numpy as np
import pytest

from benchmark.report.findings import findings
from benchmark.report.markdown.page import render_opening, render_page
from benchmark.report.overview import summaries
from benchmark.results.rows import ranked_groups
from benchmark.scoring import significance
from tests.report.test_leaderboard import METRICS, record, store, table_rows

PAPER = {"name": "paper", "encoder": "an encoder", "caps": {}}
DASH = "\N{EN DASH}"
SIZE = 40


def cell(parser, score, train="stac", test="stac", groups=None, **fields):
    """Ten links an example, of which the first examples get all right."""
    hits = np.clip(score * SIZE // 10 - 10 * np.arange(SIZE), 0, 10).tolist()
    tallies = {"hits": hits, "gold": [10] * SIZE, "predicted": [10] * SIZE}
    data = {name: {"size": SIZE, "digest": train} for name in ("train", "dev", "scored")}
    place = {"train": train, "test": test, "in_domain": train == test, "signature": test}
    analysis = {"by_example": dict.fromkeys(METRICS, tallies), "groups": groups}
    return record(parser, score, data=data, analysis=analysis, **place | fields)


def summary_rows(*records):
    return table_rows(render_opening(ranked_groups(records)))


def test_a_line_for_each_system_and_a_column_for_each_setting():
    records = [
        cell("mine", 40, "molweni", "stac", settings={"epochs": 1}),
        cell("mine", 70, "molweni", "molweni", settings={"epochs": 1}),
        cell("mine", 50, settings={"epochs": 4}),
        cell("mine", 90, variant={"window": 2}),
        cell("other", 60),
        cell("other", 30, "stac", "molweni"),
    ]
    assert [line[:5] for line in summary_rows(*records)] == [
        ["Parser", "STAC", "Molweni", "STAC → Molweni", "Molweni → STAC"],
        ["other", "**60.0 / 60.0**", DASH, "30.0 / 30.0", DASH],
        ["mine", "50.0 / 50.0", "70.0 / 70.0", DASH, "40.0 / 40.0"],
    ]
    assert table_rows(render_page(records))[:3] == summary_rows(*records)


def test_only_the_paper_profile_has_published_lines():
    assert len(summary_rows(cell("structured", 50))) == 2
    page = render_opening(ranked_groups([cell("structured", 50, profile=PAPER)]))
    assert table_rows(page)[2][:2] == ["published ¹", "74.4 / 59.6"]
    assert "¹ Not like for like" in page


def test_a_shortened_run_fills_its_cell_until_a_full_one_exists():
    def variant(score, **changes):
        baseline = {"epochs": 4, "window": 9}
        return cell("mine", score, variant=changes, settings=changes, baseline=baseline)

    others = [variant(10, epochs=1), variant(70, epochs=8), variant(80, epochs=3, window=1)]
    page = render_opening(ranked_groups([variant(20, epochs=2), *others]))
    assert [line[:2] for line in table_rows(page)[1:]] == [["mine", "20.0 / 20.0 ‡"]]
    assert "‡ A shortened run: mine on STAC, epochs=2." in page
    assert summary_rows(variant(20, epochs=2), cell("mine", 10))[1][:2] == ["mine", "10.0 / 10.0"]


def test_a_variant_is_never_ranked_among_systems():
    records = [cell("a", 90, variant={"window": 2}), cell("a", 50), cell("b", 50)]
    [rows] = ranked_groups(records)
    assert [(row.name, row.p_against_best) for row in rows] == [
        ("a", None),
        ("b", 1),
        ("a (window=2)", None),
    ]
    lines = table_rows(render_page(records))
    below = lines[[line[0] for line in lines].index("Variant") + 1]
    assert (below[0], below[1][:4]) == ("a (window=2)", "90.0")


def test_seeds_that_change_nothing_show_no_deviation():
    def page(*digests):
        files = [{"file": "f", "sha256": one, "format_version": 1} for one in digests]
        return render_page([cell("a", 50, seed=n, predictions=f) for n, f in enumerate(files)])

    assert "± 0.0" not in page("same", "same")
    assert "± 0.0" in page("one", "another")


def test_near_repeats_are_resampled_together():
    groups = [index // 10 for index in range(SIZE)]
    [[best, other]] = ranked_groups([cell("a", 75, groups=groups), cell("b", 50, groups=groups)])
    [[plain, plain_other]] = ranked_groups([cell("a", 75), cell("b", 50)])
    by_group = np.array([[[100, 200]] * 3 + [[0, 200]]], dtype=float)
    assert best.intervals["rooted_las"] == significance.interval(by_group)
    assert best.intervals["rooted_las"][0] < plain.intervals["rooted_las"][0]
    assert (other.is_tied_with_best, plain_other.is_tied_with_best) == (True, False)


def test_the_findings_follow_from_the_scores():
    def said(**scores):
        records = [cell(name.replace("_", "-"), one, profile=PAPER) for name, one in scores.items()]
        return " ".join(findings(*summaries(ranked_groups(records))))

    agreeing = said(structured=60, ilp=20)
    assert "holds on STAC" in agreeing
    assert "interval in 1 of 2 cells. Ours is lower for ilp on STAC (-33.1)." in agreeing
    assert "confirms 1, cannot tell 0 apart, and reverses none" in agreeing
    assert "fails on STAC" in said(structured=20, ilp=60)
    assert "reverses 1: ilp beats structured on STAC" in said(structured=20, ilp=60)
    assert "not tested yet" in said(ilp=50, maxent_mst=50)
    assert said(mine=50) == ""


@pytest.fixture
def results():
    training = {
        "wall_seconds": 9,
        "cpu_seconds": 9,
        "peak_memory_mb": 1,
        "hardware": {},
        "versions": {},
    }
    names = {"a_b": 60, "c": 50, "previous": 20}
    store("runs", *(cell(name, score, training=training) for name, score in names.items()))
    store("runs", cell("c", 30, "stac", "msdc"), cell("c", 55, profile=PAPER))


def test_filters_repeat_and_keep_the_floor(cli, results):
    def shown(*options):
        rows = json.loads(cli("leaderboard", "runs", "--format=json", *options).out)
        return sorted((row["profile"], row["parser"], row["test"]) for row in rows)

    assert shown("--parser=a_b") == [("cpu", "a_b", "stac"), ("cpu", "previous", "stac")]
    assert shown("--test=msdc", "--task=dialogue") == [("cpu", "c", "msdc")]
    assert shown("--profile=paper", "--profile=cpu", "--train=stac") == shown()
    for options in (["--parser=d"], ["--task=disrpt"], ["--profile=paper", "--test=msdc"]):
        assert cli("leaderboard", "runs", *options).status == 2


def test_the_summary_is_one_table_in_latex_and_csv(cli, results):
    latex = cli("leaderboard", "runs", "--summary", "--format=latex", "--profile=cpu").out
    assert (latex.count(r"\begin{tabular}"), latex.count(r"\label{tab:dialogue-cpu}")) == (1, 1)
    assert r"a\_b & \textbf{60.0 / 60.0} & -- & -- & 9 s \\" in latex
    both = cli("leaderboard", "runs", "--summary", "--format=csv")
    assert both.out.splitlines()[:2] == [
        "Parser,STAC,Parameters,Training",
        f"c,55.0 / 55.0,{DASH},{DASH}",
    ]
    assert "--profile and --task choose: Dialogue parsing, cpu profile" in both.err
    assert cli("leaderboard", "runs", "--summary", "--format=html").out.count("<table>") == 2
    assert len(json.loads(cli("leaderboard", "runs", "--summary", "--format=json").out)) == 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")]
)
def test_the_plot_has_the_format_of_its_name(cli, results, kind, start):
    assert cli("leaderboard", "runs", "--plot", f"cost.{kind}").status == 0
    assert Path(f"cost.{kind}").read_bytes().startswith(start)
    assert cli("leaderboard", "runs", "--plot", "cost.gif").status == 2
    assert "nothing to plot" in cli("leaderboard", "runs", "--plot=a.pdf", "--test=msdc").err

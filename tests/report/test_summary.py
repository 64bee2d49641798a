"""The summary table, what it says of the paper, and the options that choose what is shown."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from benchmark.report.headlines import headlines
from benchmark.report.markdown.page import render_overviews, render_page
from benchmark.report.overview import overviews
from benchmark.report.reproduction import findings
from benchmark.report.summary import summaries
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import Shots
from benchmark.scoring import significance
from benchmark.tasks import get_task
from benchmark.tasks.splits import DataSummary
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


def render_opening(groups):
    return render_overviews(overviews(groups))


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
        ["other", "60.0 / **60.0**", DASH, "30.0 / 30.0", DASH],
        ["mine", "50.0 / 50.0 ≈", "70.0 / 70.0", DASH, "40.0 / 40.0"],
    ]
    assert table_rows(render_page(records))[:3] == summary_rows(*records)


def test_only_the_paper_profile_has_published_lines():
    assert len(summary_rows(cell("structured", 50))) == 2
    page = render_opening(ranked_groups([cell("structured", 50, profile=PAPER)]))
    lines = [line[:2] for line in table_rows(page)]
    assert lines[2] == ["published ¹", "74.4 / 59.6"]
    assert ["multiple-choice, published ²", "73.1 / 57.1"] in lines
    assert lines[-1] == ["best published", "79.5 / 63.4 ?"]
    assert all(text in page for text in ("¹ Rooted", "² One-parent", "? Its scorer is not known"))


@pytest.mark.parametrize("kind", ["markdown", "html", "latex", "csv", "json"])
def test_every_format_has_the_published_systems_that_have_not_run(cli, kind):
    store("runs", cell("mine", 50, profile=PAPER))
    text = cli("leaderboard", "runs", "--summary", f"--format={kind}").out
    assert all(las in text for las in ("59.6", "57.3", "54.4", "57.1", "53.1", "52.1", "63.4"))


def variant(score, dev, test="stac", dev_size=SIZE, **changes):
    made = cell("mine", score, test=test, variant=changes, settings=changes, baseline={"epochs": 4})
    made.dev_scores = {"rooted_las": dev}
    if dev_size != SIZE:
        made.shots = Shots(count=changes["shots"], train=made.data["train"], dev=made.data["dev"])
        sizes = {"train": changes["shots"], "dev": dev_size}
        made.data |= {name: DataSummary(size=size, digest="few") for name, size in sizes.items()}
    return made


def test_the_reduced_run_that_is_best_on_dev_fills_both_cells_until_a_full_one_exists():
    chosen = [
        variant(x, 50, test, epochs=1, frozen_layers=6)
        for x, test in ((70, "stac"), (20, "molweni"))
    ]
    worse = [variant(80, 40, test, epochs=3) for test in ("stac", "molweni")]
    page = render_opening(
        ranked_groups([*chosen, *worse, cell("b", 60), cell("b", 30, test="molweni")])
    )
    assert table_rows(page)[1][:3] == ["mine", "70.0 / **70.0** ‡", "20.0 / 20.0 ≈‡"]
    assert "or other settings: mine on STAC, epochs=1, frozen" in page
    assert summary_rows(chosen[0], cell("mine", 10))[1][:2] == ["mine", "10.0 / 10.0"]


@pytest.mark.parametrize("option", [{"encoder": "big"}, {"no_speakers": True}, {"init": "a@1"}])
def test_another_experiment_is_no_reduced_run(option):
    assert (
        summary_rows(variant(90, 90, **option), variant(20, 20, epochs=1))[1][1] == "20.0 / 20.0 ‡"
    )


def test_neither_a_tie_nor_a_tiny_dev_split_lets_test_scores_choose():
    for a, b, shown in ((10, 20, "20.0"), (20, 10, "10.0")):
        assert shown in summary_rows(variant(a, 50, epochs=1), variant(b, 50, epochs=2))[1][1]
    few, more = variant(30, 90, dev_size=2, shots=10), variant(40, 45, dev_size=6, shots=30)
    page = render_opening(ranked_groups([few, more]))
    assert table_rows(page)[1][1] == "40.0 / 40.0 ‡"
    assert "mine on STAC, shots=30." in page


def test_a_table_without_a_hole_leads_and_a_third_corpus_stands_apart():
    def titles(*records):
        return re.findall("^## (.*)", render_opening(ranked_groups(records)), re.MULTILINE)

    parsers = get_task("dialogue").references.systems
    paper, cpu = ([cell(name, 50, **more) for name in parsers] for more in ({"profile": PAPER}, {}))
    names = [f"Dialogue parsing, {name} profile" for name in ("paper", "cpu")]
    assert titles(*paper, *cpu) == names
    assert titles(*paper[1:], *cpu) == names[::-1]
    apart = "Dialogue parsing with MSDC, cpu profile"
    assert titles(*cpu, cell("ilp", 30, "stac", "msdc")) == [names[1], apart]


def test_a_note_on_unseen_labels_names_its_rows():
    few = cell("mine", 50, variant={"window": 1}, unseen_labels={"Result": 1})
    assert "For mine ‡, labels that training never saw" in render_page([few, cell("b", 5)])
    assert ". Labels that training never saw" in render_page([few])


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


def test_a_stand_in_has_one_name_and_one_rank(cli):
    store("runs", variant(80, 50, epochs=1), variant(90, 40, epochs=2), cell("b", 50))
    lines = [line[:2] for line in table_rows(cli("leaderboard", "runs").out)]
    assert lines[1] == ["mine", "80.0 / **80.0** ‡"]
    names = [name for name, _ in lines if not name.startswith("best")]
    assert names[3:8] == ["Parser", "mine ‡", "b", "Variant", "mine (epochs=2)"]
    for name in ("mine", "mine ‡", "mine:epochs=1"):
        [result] = json.loads(cli("compare", "runs", name, "b", "--json").out)
        assert result["metrics"]["rooted_las"]["a"] == 80
    assert "this trained model of mine ‡ is better" in cli("compare", "runs", "mine", "b").out
    assert "mine ‡, cpu profile</h1>" in cli("leaderboard", "runs", "--format=html").out


def test_a_score_below_the_baseline_is_never_bold_and_a_tie_is_marked():
    best, baseline = cell("best", 51), cell("previous", 20, card={"floor": True})
    baseline.scores["rooted_uas"] = 70
    assert [line[1] for line in summary_rows(best, cell("close", 50), baseline)[1:]] == [
        "51.0 / **51.0**",
        "50.0 / 50.0 ≈",
        "70.0 / 20.0",
    ]


def test_the_headlines_follow_from_the_scores():
    def timed(seconds):
        costs = {"wall_seconds": 1, "cpu_seconds": seconds, "peak_memory_mb": 1}
        return {"training": costs | {"hardware": {}, "versions": {}}, "deterministic": True}

    records = [
        *(cell("a", 70, **timed(600)), cell("b", 50, **timed(5))),
        *(cell("a", 30, "molweni", **timed(1)), cell("b", 31, "molweni", **timed(1))),
    ]
    assert headlines(*summaries(ranked_groups(records))) == [
        "a has the best LAS on STAC (by 20.0); b on Molweni → STAC (by 1.0, within noise).",
        "Trained on another corpus, the parsers lose 19 to 40 points of LAS.",
        "On STAC, a takes 10 min to train; b takes 5 s, and is 20.0 behind.",
    ]
    [said] = headlines(*summaries(ranked_groups([cell("a", 70), cell("b", 50)])))
    assert said.startswith("As trained here, with one seed, a has")


def test_rows_with_other_numbers_of_seeds_say_so():
    lines = summary_rows(cell("a", 70), cell("a", 72, seed=2), cell("b", 50))
    assert [line[-1] for line in lines] == ["Seeds", "2", "1"]


def test_seeds_that_change_nothing_show_no_deviation():
    def page(*digests):
        files = [{"file": "f", "sha256": digest, "format_version": 1} for digest in digests]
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
        fields = {"profile": PAPER, "deterministic": True}
        records = [
            cell(name.replace("_", "-"), figures, **fields) for name, figures in scores.items()
        ]
        return " ".join(findings(*summaries(ranked_groups(records))))

    agreeing = said(structured=60, ilp=20)
    assert "holds on STAC" in agreeing
    assert "interval in 1 of 2 cells. Ours is lower for ilp on STAC (-33.1)." in agreeing
    assert "confirms 1, cannot tell 0 apart, and reverses none" in agreeing
    assert "In 1 of the cells, the published scorer is not known" in agreeing
    assert "stays open on STAC (ahead)" in said(structured=51, ilp=50)
    assert "stays open on STAC (behind)" in said(structured=50, ilp=51)
    assert "fails on STAC" in said(structured=20, ilp=60)
    assert "reverses 1: ilp beats structured on STAC" in said(structured=20, ilp=60)
    assert "not tested yet" in said(ilp=50, maxent_mst=50)
    assert said(mine=50) == ""


def test_a_reduced_run_confirms_but_never_refutes():
    def said(score):
        fields = {"profile": PAPER, "deterministic": True}
        reduced = cell("structured", score, variant={"epochs": 1}, **fields)
        return " ".join(findings(*summaries(ranked_groups([reduced, cell("ilp", 50, **fields)]))))

    assert "holds on STAC" in said(90)
    assert "stays open on STAC" in said(10)
    assert "reverses none. In 1 more, a reduced run is behind" in said(10)
    assert "cannot refute" in said(10)
    assert "confirms 1," in said(90)


def test_a_win_over_a_reduced_run_confirms_nothing():
    records = [
        cell("structured", 90, profile=PAPER),
        cell("ilp", 10, profile=PAPER, variant={"epochs": 1}),
    ]
    said = " ".join(findings(*summaries(ranked_groups(records))))
    assert "confirms 0, cannot tell 0 apart, and reverses none. In 1 more, a reduced" in said
    assert "stays open on STAC (ahead)" in said


def test_one_seed_settles_nothing_about_the_paper():
    records = [cell("structured", 90, profile=PAPER), cell("ilp", 10, profile=PAPER)]
    assert "stays open on STAC (ahead)" in findings(*summaries(ranked_groups(records)))[0]


def test_a_published_figure_is_compared_under_its_own_scorer():
    ours = cell("multiple-choice", 20, profile=PAPER)
    counts = cell("multiple-choice", 57).analysis.by_example["rooted_las"]
    ours.analysis.other_scorers = dict.fromkeys(get_task("dialogue").other_metrics, counts)
    page = render_opening(ranked_groups([ours]))
    assert table_rows(page)[1][1] == "20.0 / 20.0"
    assert "Scored that way, our multiple-choice has 57.0 / 57.0 on STAC." in page
    assert "interval in 1 of 1 cells. For multiple-choice, both sides are one-parent" in page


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
    latex = cli("leaderboard", "runs", "--summary", "--format=latex", "--test=stac").out
    assert (latex.count(r"\begin{tabular}"), latex.count(r"\label{tab:dialogue-cpu}")) == (1, 1)
    assert r"a\_b & 60.0 / \textbf{60.0} & -- & 9 s \\" in latex
    both = cli("leaderboard", "runs", "--summary", "--format=csv")
    assert both.out.splitlines()[:2] == [
        "Parser,STAC,Parameters,Training",
        f"a_b,60.0 / 60.0,{DASH},9 s",
    ]
    assert "choose another: Dialogue parsing, paper profile" in both.err
    assert cli("leaderboard", "runs", "--summary", "--format=html").out.count("<table ") == 3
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

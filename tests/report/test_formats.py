"""The leaderboard as CSV, LaTeX and Markdown, and what its HTML holds."""

import csv
import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from benchmark.report.plots import Plot
from benchmark.report.table import Table
from benchmark.results.loading import packaged_folder

NASTY = r"=1+1, </script><img src=x> 50% _{$&#~^\}[|] ```"


@pytest.mark.slow
def test_csv_has_the_numbers_and_no_formula(cli, three_rows, submit):
    submit(NASTY, lambda dialogue, link: link > 0)
    lines = list(csv.DictReader(io.StringIO(cli("leaderboard", "runs", "--format=csv").out)))
    rows = json.loads(cli("leaderboard", "runs", "--format=json").out)
    assert [line["parser"] for line in lines] == [
        "perfect",
        "close",
        "poor",
        f"'{NASTY}",
        "previous",
    ]
    assert (lines[0]["strict_las_low"], rows[0]["intervals"]["strict_las"]) == ("", None)
    for line, row in zip(lines[1:], rows[1:], strict=True):
        numbers = [float(line[f"strict_las{end}"]) for end in ("", "_low", "_high")]
        expected = [row["scores"]["strict_las"], *row["intervals"]["strict_las"]]
        assert numbers == pytest.approx(expected, abs=1e-4)
        assert line["command"] == row["command"]


def test_latex_escapes_names(cli, submit):
    submit("a_b & 5%")
    text = cli("leaderboard", "runs", "--format=latex").out
    assert r"a\_b \& 5\% (submitted) & " in text
    assert text.isascii()


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_latex_compiles_and_fits_the_page(cli, three_rows, submit):
    submit(NASTY)
    tables = cli("leaderboard", "runs", "--with-published", "--format=latex").out
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(f"{start}\n{tables}\\end{{document}}", encoding="utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], capture_output=True)
    assert done.returncode == 0, done.stdout
    assert b"Overfull" not in done.stdout


@pytest.mark.slow
def test_markdown_has_breakdowns_on_request(cli, three_rows):
    assert "by relation" not in cli("leaderboard", "runs").out
    page = cli("leaderboard", "runs", "--breakdowns").out
    assert "##### F1 by relation" in page
    assert "![" not in page


@pytest.mark.slow
def test_without_the_viewer_the_page_has_no_corpus_text(cli, three_rows, sample, monkeypatch):
    monkeypatch.setattr(Plot, "svg", lambda plot: "<svg/>")
    text = max((u.text for u in sample["test"][0].units if "'" not in u.text), key=len)
    assert text in cli("leaderboard", "runs", "--format=html").out
    assert text not in cli("leaderboard", "runs", "--format=html", "--no-viewer").out


#: The type, the width of the text and the two columns of ACL's style.
ACL = r"""\documentclass[11pt,a4paper,twocolumn]{article}\usepackage[margin=2.5cm]{geometry}
\usepackage{mathptmx,booktabs,natbib}\setlength{\columnsep}{0.6cm}"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
@pytest.mark.parametrize(
    ("options", "environment"),
    [
        (["--summary"], "table*"),
        (["--literature"], "table*"),
        (["--columns=Molweni,stac"], "table"),
    ],
)
def test_the_summary_goes_into_an_acl_paper_as_it_is(cli, options, environment):
    if subprocess.run(["kpsewhich", "ptmr7t.tfm"], capture_output=True).returncode:
        pytest.skip("no Times font")
    command = ["leaderboard", packaged_folder() / "records/paper", *options]
    table = cli(*command, "--format=latex").out
    assert re.findall(r"\\begin\{(.*?)\}", table) == [environment, "tabular"]
    assert r"\citep{chi-rudnicky-2022-structured}" in table
    assert ("scorer: first-root" in table) == (options == ["--literature"])
    assert ("Parser & Molweni & STAC \\\\" in table) == (environment == "table")
    Path("cited.bib").write_text(cli(*command, "--format=bibtex").out, encoding="utf-8")
    body = rf"x{table}\bibliographystyle{{apalike}}\bibliography{{cited}}"
    Path("paper.tex").write_text(rf"{ACL}\begin{{document}}{body}\end{{document}}", "utf-8")
    for program in ("pdflatex", "bibtex", "pdflatex", "pdflatex"):
        done = subprocess.run([program, "paper"], capture_output=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, done.stdout
    assert not re.search(b"Overfull|undefined", done.stdout)


@pytest.mark.parametrize("options", [[], ["--summary"], ["--literature"], ["--columns=stac"]])
def test_bibtex_has_what_the_latex_cites(cli, options):
    command = ["leaderboard", packaged_folder() / "records/paper", "--train=stac", *options]
    cited = re.findall(r"\\citep\{(.*?)\}", cli(*command, "--format=latex").out)
    entries = re.findall(r"^@\w+\{(.*),", cli(*command, "--format=bibtex").out, re.MULTILINE)
    assert len(entries) > 5
    assert set(",".join(cited).split(",")) == set(entries)


@pytest.mark.parametrize(
    "options",
    [
        "--breakdowns --format=latex",
        "--breakdowns --summary",
        "--viewer",
        "--links --format=json",
        "--literature --format=json",
    ],
)
def test_an_option_that_the_format_would_ignore_is_refused(cli, options):
    outcome = cli("leaderboard", packaged_folder() / "records/ready", *options.split())
    assert (outcome.status, outcome.out) == (2, "")


def test_four_scores_in_a_cell_take_two_lines_and_so_one_tabular(cli):
    table = cli(
        "leaderboard", packaged_folder() / "records/cpu/threads", "--summary", "--format=latex"
    ).out
    assert table.count(r"\toprule") == 1
    assert r"35.0 / 66.1\\27.6 / 0.0" in table


def test_an_unknown_column_lists_the_known(cli, three_rows):
    assert "Choose from: " in cli("leaderboard", "runs", "--columns=stac").err
    lines = cli("leaderboard", "runs", "--columns=parameters,Sample-Plans", "--format=csv").out
    assert lines.splitlines()[0] == "Parser,Parameters,sample-plans"


def test_a_terminal_moves_a_long_heading_below_its_table():
    heading = ", ".join(f"setting_{number}=1" for number in range(7))
    table = Table(["Train", heading, "short"], [["2", "50.0", "40.0"]])
    first, *_, last = table.terminal(with_caption=False).splitlines()
    assert first.replace("|", " ").split() == ["Train", "(1)", "short"]
    assert last == f"(1) {heading}"
    assert heading in table.csv()

"""CSV, LaTeX, and the HTML page in a real browser."""

import csv
import io
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from benchmark.report.plots import Plot

NASTY = r"=1+1, </script><img src=x> 50% _{$&#~^\}[|] ```"
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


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
    for line, row in zip(lines, rows, strict=True):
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


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="no Chromium")
def test_the_page_in_a_browser(cli, three_rows, submit, sample):
    from playwright.sync_api import sync_playwright

    submit(NASTY, lambda dialogue, link: link > 0)
    file = Path("page.html").resolve()
    file.write_text(cli("leaderboard", "runs", "--format=html").out, encoding="utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        faults, requests = [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())

        assert "sample-plans" in page.locator("table").first.inner_text()  # the summary
        table = page.locator("table").nth(1)

        def names():
            return [
                name.split(" (")[0] for name in table.locator("td:first-child").all_inner_texts()
            ]

        ranked = ["perfect", "close", "poor", NASTY, "previous"]
        assert names() == [*ranked, "best forward-only tree"]
        table.get_by_role("button", name="Strict LAS").dblclick()
        assert names() == [*ranked[::-1], "best forward-only tree"]
        table.get_by_role("button", name="Parser").click()
        assert names()[:4] == [NASTY, "close", "perfect", "poor"]

        page.get_by_text("Breakdowns and plots").click()
        widths = page.locator("img").evaluate_all("all => all.map(one => one.naturalWidth)")
        assert len(widths) == 9
        assert all(widths)

        def arcs(selector):
            return page.locator(f"#viewer svg g{selector}").count()

        first = sample["test"][0]
        assert arcs(".gold.right") == arcs(".predicted") == len(first.links)
        assert first.units[0].text in page.locator(".dialogue").inner_text()
        page.select_option("[name=row]", label="close (submitted), seed 1")
        page.select_option("[name=order]", "errors")
        assert page.input_value("[name=dialogue]") == "3"
        assert (arcs(".gold.wrong"), arcs(".predicted.wrong")) == (2, 0)
        page.get_by_role("button", name="Next").click()
        assert arcs(".wrong") == 0

        page.select_option("[name=other]", label="perfect (submitted), seed 1")
        page.select_option("[name=order]", "differences")
        links = sample["test"][3].links
        assert page.input_value("[name=dialogue]") == "3"
        assert (arcs(".other.right"), arcs(".predicted.right")) == (len(links), len(links) - 2)
        assert page.locator(".label.expected").count() == len(links)
        relation = links[0].relation
        page.select_option("[name=relation]", label=relation)
        assert arcs(".other") == sum(link.relation == relation for link in links) < len(links)
        page.select_option("[name=relation]", label="Contrast")
        having = [d for d in sample["test"] if any(x.relation == "Contrast" for x in d.links)]
        assert 0 < page.locator("[name=dialogue] option").count() == len(having) < 10
        assert faults == []
        assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]

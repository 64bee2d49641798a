"""What a reader does with the HTML page, in a real browser."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import benchmark
from benchmark.report.plots import Plot, dots
from benchmark.results.loading import packaged_folder
from tests.helpers import write_json
from tests.report.test_formats import NASTY

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="no Chromium")]


@contextmanager
def opened(html):
    """No script may fail, and nothing may be fetched."""
    file, faults = Path("page.html").resolve(), []
    file.write_text(html, encoding="utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_context().new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on(
            "request", lambda x: x.url.startswith(("data:", file.as_uri())) or faults.append(x.url)
        )
        page.goto(file.as_uri())
        yield page
    assert faults == []


def names(table):
    return [name.split(" (")[0] for name in table.locator("td:first-child").all_text_contents()]


def heading(page):
    return page.get_by_role("heading", level=1)


@pytest.mark.corpora
def test_a_reader_of_the_committed_board(monkeypatch):
    monkeypatch.setattr(Plot, "svg", lambda plot: '<svg xmlns="http://www.w3.org/2000/svg"/>')
    board = benchmark.load_results(packaged_folder())
    with opened(board.leaderboard("html")) as page:
        summary = page.locator(".summary", has_text="Dialogue parsing, paper profile")
        table, first = summary.locator("table"), page.locator(".summary").first
        expect(first.locator(".lead")).to_contain_text("best published figure there is 63.4")
        assert first.locator(".lead").inner_text().startswith("one-pass has the best LAS")
        assert first.locator("table").bounding_box()["y"] < 300

        def column(number):
            cells = table.locator(
                f"tbody > tr:first-child:not(:has(td:first-child em)) > :nth-child({number})"
            )
            return [text for text in cells.all_text_contents() if "/" in text]

        table.get_by_role("button", name="Sort by Molweni → STAC").click()
        for part, metric in ((1, "LAS"), (0, "UAS")):
            summary.locator("select").select_option(metric)
            scores = [float(text.split(" / ")[part][:4]) for text in column(5)]
            assert len(scores) > 3
            assert scores == sorted(scores, reverse=True)
        order = names(table)
        assert order[order.index("multiple-choice") + 1] == "published ²"
        assert order[-1] == "best published"
        table.get_by_role("button", name="Sort by Parameters").click()
        assert (
            names(table).index("one-pass")
            < names(table).index("ilp")
            < names(table).index("previous")
        )

        table.get_by_role("link", name="one-pass").focus()
        page.keyboard.press("Enter")
        expect(heading(page)).to_have_text("one-pass, paper profile")
        expect(heading(page)).to_be_focused()
        view = page.locator("[data-view]:visible")
        for text in (
            "run --parser one-pass",
            "F1 by relation",
            "F1 by link distance",
            "encoder_rate",
        ):
            expect(view).to_contain_text(text)
        page.get_by_role("link", name="See the parses").first.click()
        page.select_option("[name=b]", "ilp")
        expect(page.locator(".unit.heading")).to_have_text("Goldone-passilp")
        page.get_by_role("button", name="Next").click()
        page.wait_for_url("**/*dialogue=*")
        assert page.locator(".unit.differs").count() > 0

        other = page.context.new_page()
        other.goto(page.url)
        expect(page.locator(".dialogue")).to_have_text(other.locator(".dialogue").text_content())
        other.set_viewport_size({"width": 360, "height": 700})
        for address in (page.url, page.url.partition("#")[0] + "#summary"):
            other.goto(address)
            assert other.evaluate("document.documentElement.scrollWidth") <= 360

        for _ in range(3):
            page.go_back()
        expect(heading(page)).to_have_text("one-pass, paper profile")
        page.go_back()
        table.get_by_role("link", name="STAC", exact=True).click()
        expect(heading(page)).to_have_text("stac → stac (paper profile)")


def test_tables_plots_and_the_viewer_keep_users_text(cli, three_rows, submit, sample):
    submit(NASTY, lambda dialogue, link: link > 0)
    with opened(cli("leaderboard", "runs", "--format=html").out) as page:
        page.get_by_role("link", name="sample-plans").click()
        table = page.locator("table:visible").first
        expect(table).to_contain_text("Strict LAS")
        ranked = ["perfect", "close", "poor", NASTY, "previous"]
        assert names(table) == [*ranked, "best forward-only tree"]
        table.get_by_role("button", name="Strict LAS").dblclick()
        assert names(table) == [*ranked[::-1], "best forward-only tree"]
        page.get_by_text("Breakdowns and plots").click()
        page.wait_for_function("() => [...document.images].every(one => one.naturalWidth)")
        assert page.locator("img:visible").count() == 8

        page.get_by_role("link", name="See the parses").click()
        page.select_option("[name=a]", "close (submitted)")
        page.select_option("[name=order]", "errors")
        expect(page.locator("[name=dialogue]")).to_have_value("3")
        links = sample["test"][3].links
        expect(page.locator("#viewer g.wrong")).to_have_count(2)
        assert page.locator("#viewer g.right").count() == 2 * len(links) - 4
        page.select_option("[name=b]", f"{NASTY} (submitted)")
        expect(page.locator(".unit.heading")).to_contain_text(NASTY)
        page.select_option("[name=relation]", "Contrast")
        having = [d for d in sample["test"] if any(x.relation == "Contrast" for x in d.links)]
        expect(page.locator("[name=dialogue] option")).to_have_count(len(having))


def test_show_uses_the_same_viewer(cli):
    edus = [{"speaker": "a", "text": f"{NASTY} {n}"} for n in range(400)]
    links = [{"x": n - 1, "y": n, "type": NASTY, "confidence": 0.5} for n in range(2, 400)]
    file = write_json("long.json", {"edus": edus, "relations": links})
    with opened(cli("show", file, "--format=html").out) as page:
        expect(page.locator(".unit").nth(3)).to_contain_text(f"2a: {NASTY} 2thread 11: ")
        assert page.locator("#viewer g").count() == 298
        page.select_option("[name=from]", "300")
        expect(page.locator("#viewer g")).to_have_count(99)
    with opened(
        cli("show", file, "--format=html", "--units=5:8", "--predictions", file).out
    ) as page:
        assert page.locator(".number").all_text_contents() == ["5", "6", "7"]
        assert page.locator(".label.right").count() == 6


def test_a_compact_plot_looks_as_it_was_drawn():
    text = 'a style="b" <g id="c"> 0.12345 </style>'
    data = {"buckets": [text, "d"], "series": {"e": [10, 80]}, "axis": "f", "measure": "g"}
    plot = Plot("name", "Title", dots, data)
    look = """shapes => shapes.map(one => {
        const style = getComputedStyle(one), box = one.getBoundingClientRect();
        const paint = [style.fill, style.stroke, style.font, style.textAnchor, one.textContent];
        return [paint, [box.x, box.y, box.width, box.height, parseFloat(style.strokeWidth)]];
    })"""
    drawn, compact = plot.picture("svg").decode(), plot.svg()
    with opened("") as page:
        looks = []
        for svg in (drawn, compact):
            page.set_content(svg)
            looks.append(page.locator("path, text, use").evaluate_all(look))
    assert len(compact) < 0.7 * len(drawn)
    assert text in [paint[-1] for paint, _ in looks[1]]
    for (paint, sizes), (new_paint, new_sizes) in zip(*looks, strict=True):
        assert new_paint == paint
        assert new_sizes == pytest.approx(sizes, abs=0.5)


def test_long_names_of_many_variants_stay_inside_a_plot():
    settings = ", ".join(f"setting_{number}=true" for number in range(14))
    series = {f"mine ({settings}, seed={seed})": [10, 80] for seed in range(4)}
    data = {"buckets": ["Clarification_question", "d"], "series": series}
    with opened("") as page:
        page.set_content(Plot("name", "Title", dots, data | {"axis": "f", "measure": "g"}).svg())
        whole = page.locator("svg").bounding_box()
        for box in (text.bounding_box() for text in page.locator("text").all()):
            for start, size in (("x", "width"), ("y", "height")):
                assert 0 <= box[start] - whole[start] <= whole[size] - box[size]

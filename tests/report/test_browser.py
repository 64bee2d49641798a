"""What a reader does with the HTML page, in a real browser."""

import re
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
SHARE = "cell => cell.style.getPropertyValue('--share')"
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
def test_a_reader_of_the_committed_board():
    board = benchmark.load_results(packaged_folder())
    corpora = ["stac", "irc", "eng.sdrt.stac"]
    board = board.filter(train=corpora, test=[*corpora, "molweni"])
    with opened(board.leaderboard("html")) as page:
        expect(page.locator("h2").first).to_have_text("Dialogue parsing, 5 folds")
        assert page.locator("table").first.bounding_box()["y"] < 300
        page.select_option(".pair:visible [name=a]", "previous (baseline)")
        page.select_option(".pair:visible [name=b]", "ilp")
        expect(page.locator("output:visible")).to_contain_text(
            re.compile(r"STAC: ilp is better than previous \(baseline\), by 30.\d points")
        )
        for name in ("Threads, cpu profile", "DISRPT, cpu profile"):
            link = page.get_by_role("link", name=name)
            link.scroll_into_view_if_needed()
            position = page.evaluate("scrollY")
            link.click()
            # A list waits for the view to change. A single text fails while several are shown.
            expect(page.locator("h2:visible")).to_have_text([name])
            page.go_back()
            expect(link).to_be_visible()
            assert page.evaluate("scrollY") == position > 0

        page.get_by_role("link", name="The reproduction").click()
        expect(page.locator("h2:visible")).to_have_text(["Dialogue parsing, paper profile"])
        table = page.locator("table:visible").first
        table.get_by_role("button", name="Sort by STAC → Molweni").click()
        for part, metric in ((1, "LAS"), (0, "UAS")):
            page.select_option("[name=metric]:visible", metric)
            page.reload()
            cells = table.locator("tbody > tr:first-child:not(:has(em)) > :nth-child(3)")
            scores = [float(text.split(" / ")[part][:4]) for text in cells.all_text_contents()]
            assert len(scores) > 3
            assert scores == sorted(scores, reverse=True)
        order = names(table)
        assert order[order.index("multiple-choice") + 1] == "published ²"
        assert order[-1] == "best published"

        table.get_by_role("link", name="structured").focus()
        page.keyboard.press("Enter")
        expect(heading(page)).to_have_text("structured ‡, paper profile")
        expect(heading(page)).to_be_focused()
        for text in ("run --parser structured", "F1 by relation", "encoder_rate"):
            expect(page.locator("[data-view]:visible")).to_contain_text(text)
        page.get_by_role("link", name="See the parses").first.click()
        page.select_option("#viewer [name=b]", "ilp")
        expect(page.locator(".unit.heading")).to_have_text("Goldstructured ‡ilp")
        expect(page.locator("#viewer output")).to_contain_text("structured ‡ (seed 1): ")
        assert page.locator("[name=dialogue]").evaluate("menu => menu.selectedIndex") == 0
        page.get_by_role("button", name="Next").click()
        page.wait_for_url("**/*dialogue=*")
        assert page.locator(".unit.differs").count() > 0

        other = page.context.new_page()
        other.goto(page.url)
        expect(page.locator(".dialogue")).to_have_text(other.locator(".dialogue").text_content())
        other.set_viewport_size({"width": 360, "height": 700})
        expect(other.locator("#viewer g").first).to_be_visible()
        for address in (page.url, page.url.partition("#")[0] + "#summary"):
            other.goto(address)
            assert other.evaluate("document.documentElement.scrollWidth") <= 360

        page.select_option("[name=setting]", label="stac → stac (cpu profile)")
        expect(page.locator(".unit.heading")).to_have_text("Goldstructuredilp")
        page.select_option("[name=setting]", label="irc → irc (cpu profile)")
        expect(page.get_by_role("alert")).to_contain_text("no “structured” to choose under Parser")

        page.get_by_role("link", name="All tables and methods").click()
        page.get_by_label("Contents").get_by_role("link").last.click()
        expect(page.locator("h2:visible").last).to_be_in_viewport()
        page.goto(page.url.partition("#")[0] + "#system/nobody")
        expect(page.get_by_role("alert")).to_contain_text("no view named “system/nobody”")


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
        page.get_by_text("Breakdowns", exact=True).click()
        bars = page.locator(".bars:visible", has_text="Gold links").first
        assert bars.locator("tbody td").nth(2).evaluate(SHARE) == "100%"
        page.select_option(".pair:visible [name=a]", "close (submitted)")
        page.select_option(".pair:visible [name=b]", "perfect (submitted)")
        expect(page.locator("output:visible")).to_contain_text("The gap is within noise: perfect")

        page.get_by_role("link", name="See the parses").click()
        page.select_option("#viewer [name=a]", "close (submitted)")
        page.select_option("[name=order]", "errors")
        expect(page.locator("[name=dialogue]")).to_have_value("3")
        links = sample["test"][3].links
        expect(page.locator("#viewer g.missed")).to_have_count(2)
        assert page.locator("#viewer g.right").count() == 2 * len(links) - 4
        page.select_option("#viewer [name=b]", f"{NASTY} (submitted)")
        expect(page.locator(".unit.heading")).to_contain_text(NASTY)
        page.select_option("[name=relation]", "Contrast")
        having = [d for d in sample["test"] if any(x.relation == "Contrast" for x in d.links)]
        expect(page.locator("[name=dialogue] option")).to_have_count(len(having))
        expect(page.locator("#viewer output")).to_contain_text(f"{len(having)} of 10 dialogues")
        expect(page.locator(".match")).to_be_in_viewport()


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


def chat(links, size=4, **more):
    edus = [
        {"speaker": "a", "text": f"line {n}" + " Tea (hot)" * (n % 500 == 2)} for n in range(size)
    ]
    return {"edus": edus, "relations": [{"x": x, "y": y, "type": t} for x, y, t in links], **more}


def test_the_viewer_counts_each_error_once(cli):
    gold = [(0, 1, "Comment"), (1, 2, "Comment"), (2, 3, "Result")]
    relabelled = [(x, y, "Contrast") for x, y, _ in gold]
    moved = [(0, 1, "Comment"), (0, 2, "Comment"), (0, 3, "Result")]
    file = write_json("gold.json", [chat(gold), chat(gold, 5)])
    answers = write_json("answers.json", [chat(relabelled), chat(moved, 5)])
    with opened(cli("show", file, "--predictions", answers, "--format=html").out) as page:
        labels = page.locator("[name=dialogue] option").all_text_contents()
        assert labels[0].endswith("(2 missed, 2 extra, 0 with another relation)")
        assert labels[1].endswith("(0 missed, 0 extra, 3 with another relation)")
        page.select_option("[name=relation]", "Result")
        expect(page.locator("output")).to_contain_text("Result only: 0 right, 1 missed, 1 extra")


def test_a_reader_follows_a_thread_and_finds_a_word(cli):
    links = [(n - 2, n, None) for n in range(402, 1200)]
    file = write_json("log.json", chat(links, 1200, context_lines=400))
    with opened(cli("show", file, "--format=html").out) as page:
        numbers = page.locator(".number")
        expect(numbers.first).to_have_text("400")
        assert page.locator("[name=thread] option").count() == 3
        page.get_by_role("button", name="Next").click()
        expect(numbers.first).to_have_text("700")
        page.get_by_role("link", name="thread 1").first.click()
        expect(numbers.first).to_have_text("401")
        page.get_by_role("button", name="Next").click()
        page.reload()
        assert numbers.all_text_contents() == list(map(str, range(1001, 1200, 2)))

        page.locator(".unit").last.focus()
        for _ in range(40):
            page.keyboard.press("Shift+Tab")
        top = page.locator(".unit.heading").bounding_box()
        assert page.locator(":focus").bounding_box()["y"] >= top["y"] + top["height"]

        page.fill("[name=find]", "tea (")
        page.keyboard.press("Enter")
        expect(page.locator("output")).to_have_text("1 of 1 dialogue with “tea (” (3 times).")
        expect(page.locator("mark")).to_have_text("Tea (")
        expect(page.locator("mark")).to_be_in_viewport()
        page.fill("[name=find]", "coffee")
        page.keyboard.press("Enter")
        expect(page.locator("output")).to_contain_text("0 of 1 dialogue")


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

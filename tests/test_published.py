"""The committed leaderboard and the docs say what the records and the code say."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

import benchmark
from benchmark.report.site.pages import leftover_files, outdated_files, published_site
from benchmark.report.summary import summaries
from benchmark.report.summary_table import systems_table
from benchmark.results.ranking import ranked_groups
from benchmark.results.rescoring import with_all_conventions
from benchmark.results.store import find_records, has_intact_predictions
from benchmark.tasks import get_task
from tests.helpers import own_records
from tests.report.test_leaderboard import table_rows

PROJECT = Path(__file__).parents[1]
RECORDS = find_records(PROJECT / "leaderboard")


@pytest.mark.slow
def test_the_pages_and_plots_are_what_the_records_give():
    site = published_site(list(RECORDS.values()), PROJECT / "leaderboard")
    assert outdated_files(PROJECT / "leaderboard", site) == []
    assert leftover_files(PROJECT / "leaderboard", site) == []
    assert all(record.analysis for record in RECORDS.values())


def test_every_record_names_a_commit_and_has_its_predictions():
    assert len(RECORDS) >= 20
    for path, record in RECORDS.items():
        assert record.code.commit or record.origin == "submitted"
        assert not record.code.uncommitted_changes
        assert has_intact_predictions(record, path)


@pytest.mark.slow
@pytest.mark.corpora
def test_the_published_baselines_are_what_a_run_adds(cli):
    """Every run adds its task's baseline, and `publish` refuses one that differs."""
    published = [
        record for record in RECORDS.values() if record.parser == get_task(record.task).baseline
    ]
    assert published
    # One command makes all the folds, and so divides each corpus only once.
    whole = "python -m benchmark run --parser previous --profile folds"
    for command in {whole if record.profile.folds else record.command for record in published}:
        assert cli(*shlex.split(command)[3:], "--jobs", "1").status == 0
    fresh = {record.command: record.predictions for record in find_records(Path("runs")).values()}
    assert [
        record.command for record in published if fresh[record.command] != record.predictions
    ] == []


@pytest.mark.slow
def test_the_readme_repeats_the_leaderboard():
    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    dialogue = [record for record in RECORDS.values() if record.task == "dialogue"]
    leading = summaries(ranked_groups(dialogue))[0]
    widened = (
        with_all_conventions(record) for record in dialogue if record.profile.name == "paper"
    )
    [paper] = summaries(ranked_groups(widened))

    def cell(row, convention="rooted"):
        return " / ".join(
            f"{row.scores[f'{convention}_{metric}']:.1f}" for metric in ("uas", "las")
        )

    assert leading.first.profile.name == "folds"
    front = table_rows(systems_table(leading).with_columns(leading.headers).markdown())
    assert table_rows(readme.partition("Papers [count")[0]) == front
    row, conventions = paper.systems["multiple-choice"][0], "strict rooted first_root one_parent"
    assert " | ".join(cell(row, convention) for convention in conventions.split()) in readme
    assert "{uas} / {las}".format(**paper.paper_figures("multiple-choice")[0].scores) in readme


def test_the_readmes_python_works(capsys):
    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], {})
    assert "who has the key?" in capsys.readouterr().out


def test_every_link_in_the_docs_leads_somewhere():
    def anchors(path):
        titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page in (*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")):
        links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
        for name, anchor in links:
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            assert not anchor or anchor in anchors(target), (page, name, anchor)


def test_the_version_is_the_same_everywhere(cli):
    version = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert cli("--version").out == f"discourse-bench {version}\n"
    assert f"version: {version}\n" in (PROJECT / "CITATION.cff").read_text("utf-8")
    assert f"## {version}\n" in (PROJECT / "CHANGELOG.md").read_text("utf-8")


def test_the_front_page_is_short_and_the_folder_small():
    folder = PROJECT / "leaderboard"
    prose = re.sub(
        r"^(\||<!--).*|\]\(.*?\)", "", (folder / "README.md").read_text("utf-8"), flags=re.M
    )
    assert len(re.findall(r"\S*\w\S*", prose)) <= 450
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 25 * 10**6
    # Windows allows 260 characters, with the folder that it is installed in.
    assert max(len(str(path.relative_to(PROJECT))) for path in folder.rglob("*")) <= 150


@pytest.mark.slow
@pytest.mark.corpora
def test_the_plugin_guide_works_word_for_word(cli):
    guide = (PROJECT / "docs/plugins.md").read_text(encoding="utf-8")
    follow(guide[: guide.index("\n## The interface")], cli)


def follow(steps, cli):
    """Runs a guide's commands, and checks the output that it shows."""
    outputs = ""
    for line in re.findall(r"^discourse-bench (.*)$", steps, re.MULTILINE):
        command, _, file = line.partition(" > ")
        outcome = cli(*shlex.split(command, comments=True))
        assert outcome.status == 0, outcome.err
        outputs += outcome.out
        if file:
            Path(file).write_text(outcome.out)
    claims = [
        line
        for block in re.findall(r"```text\n(.*?)```", steps, re.DOTALL)
        for line in block.splitlines()
    ]
    assert len(claims) > 3
    for claim in claims:
        assert "".join(claim.split()) in "".join(outputs.split())


@pytest.mark.slow
def test_the_walk_through_works_word_for_word(cli, capsys):
    guide = (PROJECT / "docs/experiments.md").read_text(encoding="utf-8").partition("\n## ")[0]
    follow(guide, cli)
    assert Path("cost.pdf").read_bytes().startswith(b"%PDF")
    assert re.search(
        r"maxent-mst .*\{\*\}.*best of 3 settings", Path("results.tex").read_text(), re.S
    )
    assert "window=1 & -" in Path("ablations.tex").read_text()
    assert "@inproceedings{afantenos" in Path("references.bib").read_text()
    assert sum(record.split == "test" for record in own_records().values()) == 1
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], {})
    assert Path("results.tex").read_text() in capsys.readouterr().out


@pytest.mark.slow
def test_the_walk_through_of_a_new_corpus_works_word_for_word(cli):
    shutil.copytree(PROJECT / "examples/annotation", "examples/annotation")
    guide = (PROJECT / "docs/new-corpus.md").read_text(encoding="utf-8").partition("\n## ")[0]
    follow(guide, cli)
    assert "second.csv" in Path("both.html").read_text("utf-8")
    assert len(Path("differences.csv").read_text("utf-8").splitlines()) == 1 + 9
    assert "Gold links" in Path("distance.tex").read_text("utf-8")
    parses = benchmark.load_model("my-parser").parse_all("examples/annotation/first.csv")
    labels = {link.relation for parse in parses for link in parse.links}
    assert {"Expand"} < labels <= {"Accept", "Answer", "Expand", "Object", "Question", "Remark"}

"""The committed leaderboard and the docs say what the records and the code say."""

import json
import re
import shlex
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from statistics import fmean

import pytest

from benchmark.report.site.pages import leftover_files, outdated_files, published_site
from benchmark.results.rows import ranked_groups
from benchmark.results.store import find_records, has_intact_predictions
from benchmark.tasks import JOIN, get_task
from tests.helpers import own_records

PROJECT = Path(__file__).parents[1]
RECORDS = find_records(PROJECT / "leaderboard")


@pytest.mark.slow
def test_the_pages_and_plots_are_what_the_records_give():
    site = published_site(list(RECORDS.values()))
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
    published = [one for one in RECORDS.values() if one.parser == get_task(one.task).baseline]
    assert published
    for record in published:
        assert cli(*shlex.split(record.command)[3:], "--jobs", "1").status == 0
    fresh = {one.command: one.predictions for one in find_records(Path("runs")).values()}
    assert [one.command for one in published if fresh[one.command] != one.predictions] == []


@pytest.mark.slow
def test_the_readme_repeats_the_leaderboard(cli):
    lines = (PROJECT / "README.md").read_text(encoding="utf-8").splitlines()
    table = [[cell.strip(" `*") for cell in line.split("|")[1:-1]] for line in lines]
    stated, published, settings, parser = {}, {}, [], None
    for name, *values in filter(None, table):
        if name.endswith("profile"):
            profile = name.partition("`")[0]
            settings = [
                (one.split(" → ")[0], one.split(" → ")[-1]) for one in map(str.lower, values)
            ]
        parser = parser if name == "published" else name
        for setting, scores in zip(settings, values, strict=False):
            if re.fullmatch(r"[\d.]+ / [\d.]+( ‡)?", scores):
                (published if name == "published" else stated)[profile, parser, *setting] = scores
    rows = json.loads(cli("leaderboard", PROJECT / "leaderboard", "--format", "json").out)
    full, shortened = {}, {}
    for row in (one for one in rows if one["task"] == "dialogue"):
        cell = row["profile"], row["parser"], row["train"], row["test"]
        scores = "{rooted_uas:.1f} / {rooted_las:.1f}".format(**row["scores"])
        if not row["variant"]:
            full[cell] = scores
        elif list(row["variant"]) == ["epochs"]:
            shortened[cell] = f"{scores} ‡"
    assert stated == shortened | full
    assert published
    assert published == {
        key: "{uas} / {las}".format(**get_task("dialogue").references.paper_scores(*key[1:]))
        for key in published
    }


def test_the_readme_repeats_the_scores_on_threads():
    text = (PROJECT / "README.md").read_text(encoding="utf-8")
    table = text[text.index("| Threads |") :].partition("\n\n")[0]
    stated = {name: cells.split(" | ") for name, cells in re.findall(r"`(.*)` \| (.*) \|", table)}
    own = (one for one in RECORDS.values() if one.test == "irc")
    assert stated == {
        row.first.parser: [f"{row.scores[metric]:.1f}" for metric in row.task.summary_metrics]
        for rows in ranked_groups(own)
        for row in rows
    }


def test_the_front_page_is_short_and_the_folder_small():
    folder = PROJECT / "leaderboard"
    assert len((folder / "README.md").read_text(encoding="utf-8").splitlines()) <= 150
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 15 * 10**6
    # Windows allows 260 characters, with the folder that it is installed in.
    assert max(len(str(path.relative_to(PROJECT))) for path in folder.rglob("*")) <= 150


def test_the_readme_repeats_the_means_over_the_ten_open_corpora():
    text = (PROJECT / "README.md").read_text(encoding="utf-8")
    tasks = ("segmentation-treebanked", "segmentation-plain", "relations")
    stated = {}
    for line in text[text.index("| System |") :].partition("\n\n")[0].splitlines():
        names, *cells = line.split("|")[1:-1]
        filled = [pair for pair in zip(tasks, cells, strict=True) if re.search(r"\d", pair[1])]
        for name, (task, cell) in zip(cycle(re.findall("`(.*?)`", names)), filled):
            stated[name, task, "all ten" in names] = cell.strip()
    scores = defaultdict(list)
    for record in RECORDS.values():
        if record.task in tasks and record.in_domain:
            scores[record.parser, record.task, JOIN in record.train] += record.scores.values()
    assert stated == {key: f"{fmean(one):.1f}" for key, one in scores.items() if len(one) == 10}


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
        r"maxent-mst & .*\{\*\}.*best of 3 settings", Path("results.tex").read_text(), re.S
    )
    assert "window=1 & -" in Path("ablations.tex").read_text()
    assert "@inproceedings{afantenos" in Path("references.bib").read_text()
    assert sum(one.split == "test" for one in own_records().values()) == 1
    exec(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], {})
    assert Path("results.tex").read_text() in capsys.readouterr().out

"""The committed leaderboard and the docs say what the records and the code say."""

import json
import re
from pathlib import Path

import pytest

from benchmark.harness.store import find_records, has_intact_predictions
from benchmark.report.page import render_page
from benchmark.report.publishing import INTRODUCTION

PROJECT = Path(__file__).parents[1]
RECORDS = find_records(PROJECT / "leaderboard")


def test_the_page_is_what_the_records_give():
    page = (PROJECT / "leaderboard/README.md").read_text(encoding="utf-8")
    assert page == render_page(list(RECORDS.values()), INTRODUCTION)


def test_every_record_names_a_commit_and_has_its_predictions():
    assert len(RECORDS) >= 20
    for path, record in RECORDS.items():
        assert record.code.commit
        assert not record.code.uncommitted_changes
        assert has_intact_predictions(record, path)


@pytest.mark.corpora
def test_every_score_follows_from_its_predictions(cli):
    for path, record in RECORDS.items():
        predictions = path.with_name(record.predictions.file)
        scored = json.loads(cli("score", f"{record.test}:test", predictions, "--json").out)
        assert scored == {**record.counts, "signature": record.signature}
        for metric, score in record.scores.items():
            convention, measure = metric.split("_")
            assert score == scored[convention][measure]["f1"]


def test_the_readme_repeats_the_leaderboard(cli):
    lines = (PROJECT / "README.md").read_text(encoding="utf-8").splitlines()
    table = [[cell.strip(" `*") for cell in line.split("|")[1:-1]] for line in lines]
    [cells] = [row[1:] for row in table if row[:1] == ["Parser"]]
    stated = {
        (row[0], cell.lower()): scores
        for row in table
        for cell, scores in zip(cells, row[1:], strict=False)
        if re.fullmatch(r"[\d.]+ / [\d.]+", scores)
    }
    rows = json.loads(cli("leaderboard", PROJECT / "leaderboard", "--format", "json").out)
    assert stated == {
        (row["parser"], f"{row['train']} → {row['test']}"): (
            "{rooted_uas:.1f} / {rooted_las:.1f}".format(**row["scores"])
        )
        for row in rows
        if row["profile"] == "cpu" and not row["variant"]
    }


def test_the_documented_plugin_runs(cli):
    guide = (PROJECT / "docs/extending.md").read_text(encoding="utf-8")
    Path("first.py").write_text(re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1])
    command = re.search(r"^discourse-bench (run .*)$", guide, re.MULTILINE)[1]
    outcome = cli(*command.split())
    assert outcome.status == 0
    assert "First (relation=Result)" in outcome.out

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from benchmark.files import digest_text_file, write_atomically
from benchmark.report.markdown.page import render_page
from benchmark.results.ranking import ranked_groups
from benchmark.results.record import PredictionsFile, Record
from benchmark.results.rescoring import GoldCache, MismatchError
from benchmark.results.store import Store, has_intact_predictions
from benchmark.tasks import get_task

METRICS = get_task("dialogue").metrics
PROFILE = {"name": "cpu", "encoder": "an encoder", "caps": {"train": 1000}}
DATA = {name: {"size": 10, "digest": name} for name in ("train", "dev", "scored")}


def record(parser, score, **fields):
    return Record.model_validate(
        {
            **{"task": "dialogue", "profile": PROFILE, "parser": parser, "seed": 1},
            **{"train": "stac", "test": "stac", "split": "test", "in_domain": True, "data": DATA},
            "code": {"digest": "code"},
            "keys": dict.fromkeys(("model", "predictions", "scores"), str(score)),
            "signature": "stac:test|data:1",
            "scores": dict.fromkeys(METRICS, score),
            "ceiling": dict.fromkeys(METRICS, 96.0),
            "command": f"run {parser}",
            **fields,
        }
    )


def store(folder, *records):
    for record in records:
        slot = Store(Path(folder)).result_files(record, record.test, record.split)
        write_atomically(slot.predictions, f"[]\n{record.scores}")
        digest = digest_text_file(slot.predictions)
        record.predictions = PredictionsFile(
            file=slot.predictions.name, sha256=digest, format_version=1
        )
        record.write(slot.record)
    return slot


@pytest.fixture
def unscored(monkeypatch):
    """These records are made up, so publishing can only check that their files are intact."""

    def rescored(self, record, path):
        if not has_intact_predictions(record, path):
            raise MismatchError("its predictions were edited")
        return record

    monkeypatch.setattr(GoldCache, "rescored", rescored)


def table_rows(page):
    """The cells of every table as a Markdown renderer sees them."""
    rows, in_cell = [], False
    for token in MarkdownIt("commonmark").enable("table").parse(page):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and in_cell:
            parts = ("**" if c.type.startswith("strong") else c.content for c in token.children)
            rows[-1].append("".join(parts))
            assert not any(child.type in ("html_inline", "link_open") for child in token.children)
        in_cell = token.type in ("td_open", "th_open")
    return rows


def ranked_rows(records):
    """Those below the summary."""
    return table_rows(render_page(records).partition(" in detail, ")[2])


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_ranking_bold_spread_floor_and_ceiling():
    records = [
        record("previous", 60, card={"floor": True}),
        record("weak", 50),
        *(record("strong", score, seed=seed) for seed, score in enumerate([70, 72, 74])),
    ]
    assert [[row[0], row[1], row[5]] for row in ranked_rows(records)[1:5]] == [
        ["strong", "**72.0** ± 2.0", "3"],
        ["previous (baseline)", "60.0", "1"],
        ["weak", "† 50.0", "1"],
        ["best forward-only tree", "96.0", ""],
    ]
    assert render_page(records) == render_page(records[::-1])


@pytest.mark.parametrize(
    "difference",
    [
        {"signature": "stac:test|data:2"},
        {"profile": PROFILE | {"name": "paper"}},
        {"profile": PROFILE | {"caps": {}}},
        {"data": DATA | {"train": {"size": 10, "digest": "other"}}},
        {"train": "molweni+stac"},
    ],
    ids=str,
)
def test_unlike_results_are_never_ranked_together(difference):
    assert len(ranked_groups([record("a", 50), record("b", 60)])) == 1
    assert len(ranked_groups([record("a", 50), record("b", 60, **difference)])) == 2


@pytest.mark.parametrize(
    "difference", [{"variant": {"epochs": 9}}, {"settings": {"x": 1}}, {"code": {"digest": "new"}}]
)
def test_variants_are_never_averaged(difference):
    records = [record("a", 50), record("a", 60, seed=2, **difference)]
    one, other = [row for row in ranked_rows(records) if row[0].partition(" ")[0] == "a"]
    assert {one[1].strip("*"), other[1].strip("*")} == {"60.0", "50.0"}
    assert one[0] != other[0]


def test_a_users_text_stays_text():
    name = r"a|b <script> *c* _d_ [e](f) `g` \ &amp;"
    rows = table_rows(render_page([record(name, 50, card={"paper": name})]))
    assert rows[1][:2] == [name, "50.0 / 50.0"]
    assert rows[3][:2] == [name, "**50.0**"]
    assert [name, name] in [row[:2] for row in rows]


def test_published_rows_stand_apart():
    measured, published = render_page([record("previous", 60.51)]).split("## Published results")
    assert "74.4" not in measured
    assert "their set-up differs" in published
    [row] = [row for row in table_rows(published) if row[0].startswith("Structured")]
    assert row[2:] == ["rooted", "83.5 / 59.9", "74.4 / 59.6", "50.6 / 31.6", "64.5 / 38.0"]
    assert (
        "60.5 on stac, measured here. Published cross-domain scores above that baseline: none"
        in published
    )
    assert "above that baseline: 2." in render_page([record("previous", 60.0)])


def test_json_covers_every_record_below_the_folders_once(cli):
    store("runs/a", record("a", 50), record("a", 60, seed=2))
    store("runs/b", record("a", 40, variant={"epochs": 9}))
    rows = json.loads(cli("leaderboard", "runs", "runs/a", "--format", "json").out)
    assert [(row["variant"], row["seeds"], row["scores"]["strict_las"]) for row in rows] == [
        ({}, [1, 2], 55),
        ({"epochs": 9}, [1], 40),
    ]
    assert {"task", "profile", "parser", "train", "test", "origin", "train_seconds"} <= set(rows[0])


@pytest.mark.parametrize(
    ("content", "hint"),
    [("{", "not valid JSON"), ("{}", "not a valid record"), ('{"format_version": 99}', "Upgrade")],
)
def test_an_unreadable_record_is_named(cli, content, hint):
    slot = store("runs", record("a", 50))
    slot.record.write_text(content)
    outcome = cli("leaderboard", "runs")
    assert outcome.status == 2
    assert slot.record.name in outcome.err
    assert hint in outcome.err


def test_publishing_adds_and_loses_nothing(cli, unscored):
    store("first", record("a", 50), record("tuning", 99, split="dev"))
    store("second", record("b", 60))
    assert cli("publish", "first").status == cli("publish", "second").status == 0
    published = files("leaderboard")
    page = Path("leaderboard/README.md").read_text(encoding="utf-8")
    assert [row[0] for row in table_rows(page)[1:]] == ["b", "a"]
    assert "tuning" not in page
    assert len(published) == 7
    assert cli("publish", "first").status == 0
    assert files("leaderboard") == published

    store("third", record("a", 55), record("c", 70))
    refusal = cli("publish", "third")
    assert (refusal.status, files("leaderboard")) == (2, published)
    assert "--replace" in refusal.err
    assert cli("publish", "third", "--replace").status == 0
    assert "55.0" in Path("leaderboard/README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("is_published", [True, False])
def test_the_same_answers_from_other_code_are_no_conflict(cli, unscored, is_published):
    """Every run adds the baseline, whose keys change with the code."""
    keys = dict.fromkeys(("model", "predictions", "scores"), "later")
    store("runs/first", record("previous", 20))
    again = record("previous", 20, code={"digest": "later"}, keys=keys)
    store("runs/second", again, record("mine", 60))
    if is_published:
        assert cli("publish", "runs/first").status == 0
    assert cli("publish", "runs/second" if is_published else "runs").status == 0
    kept = [json.loads(path.read_bytes()) for path in Path("leaderboard").rglob("*.record.json")]
    codes = {record["parser"]: record["code"]["digest"] for record in kept}
    assert codes == {"previous": "code", "mine": "code"}


def test_publishing_refuses_edited_predictions_and_foreign_pages(cli):
    slot = store("runs", record("a", 50))
    Path("README.md").write_text("my project")
    assert cli("publish", "runs", "--to", ".").status == 2
    assert Path("README.md").read_text() == "my project"
    slot.predictions.write_text("[]")
    assert "were edited" in cli("publish", "runs").err
    assert not Path("leaderboard").exists()


def test_the_sample_is_never_published_beside_real_results(cli, unscored):
    store("runs/sample", record("toy", 50, profile=PROFILE | {"name": "sample"}))
    store("runs/cpu", record("toy", 50, test="sample-plans"))
    store("runs/cpu", record("real", 50))
    assert cli("publish", "runs/sample", "--to", "trial").status == 0
    assert "left out" in cli("publish", "runs").err
    assert cli("publish", "runs/sample").status == 2
    assert "toy" not in Path("leaderboard/README.md").read_text(encoding="utf-8")


def test_an_ablation_is_compared_seed_by_seed_with_its_own_parser():
    records = [
        *(record("net", score, seed=seed) for seed, score in enumerate([70, 72, 80])),
        *(record("net", s, seed=seed, variant={"lstms": False}) for seed, s in enumerate([69, 69])),
        record("net", 60, seed=2, variant={"no_speakers": True}, code={"digest": "edited"}),
        record("net", 90, seed=9, variant={"unmatched": 1}),
        record("other", 50, variant={"alone": 1}),
    ]
    assert [row for row in table_rows(render_page(records)) if row[0] == "stac → stac"] == [
        ["stac → stac", "net", "lstms=false", *["-2.0 ± 1.4"] * 4, "2"],
        ["stac → stac", "net", "no_speakers=true ¶", *["-20.0"] * 4, "1"],
    ]
    assert "Ablations" not in render_page(records[:3])


def test_rows_trained_on_two_corpora_stand_apart():
    both = record("net", 70, train="molweni+stac")
    page = render_page([both, record("net", 60), record("net", 50, test="x", in_domain=False)])
    headings = [line[4:] for line in page.splitlines() if line.startswith("### ")]
    assert headings == ["In domain", "Cross-domain", "Trained on several corpora"]


@pytest.mark.parametrize(("device", "shown"), [("cpu", "50 s"), ("cuda:0", "60 s (GPU)")])
def test_training_time_on_a_gpu_is_marked(device, shown):
    hardware = {"device": device, "processor": "some", "cores": 2}
    costs = {"wall_seconds": 60, "cpu_seconds": 50, "peak_memory_mb": 1, "versions": {}}
    page = render_page([record("net", 70, training={"hardware": hardware, **costs})])
    assert table_rows(page)[1][-1] == table_rows(page)[3][-1] == shown

"""`publish` with real records, and `verify`."""

import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

from benchmark.data.corpora.download import CorpusUnavailableError
from benchmark.files import read_unpacked
from benchmark.report.plots import Plot
from benchmark.report.site import pages as site
from tests.helpers import sample_folder, write_plugin

RECORDS = Path("leaderboard/records/sample/dialogue")
RECORD = RECORDS / "poor-submitted/sample-plans--sample-plans-test--seed1.record.json"
PREDICTIONS = RECORD.with_name(RECORD.name.replace("record", "predictions"))
BREAKDOWNS = Path("leaderboard/breakdowns/dialogue--sample--sample-plans--sample-plans")


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


@pytest.fixture
def quick_plots(monkeypatch):
    monkeypatch.setattr(Plot, "svg", lambda plot: f"<svg>{plot.stamp}</svg>")


@pytest.fixture
def published(cli, three_rows, quick_plots):
    assert cli("publish", "runs").status == cli("verify", "leaderboard").status == 0


@pytest.mark.slow
def test_publishing_again_gives_the_same_bytes_and_no_corpus_text(cli, three_rows, sample):
    cli("publish", "runs")
    cli("publish", "runs", "--to", "again")
    assert files("leaderboard") == files("again")
    everything = b"".join(
        read_unpacked("leaderboard" / name) for name in files("leaderboard")
    ).decode()
    assert not any(u.text in everything for d in sample["test"] for u in d.units if " " in u.text)
    for page in Path("leaderboard").rglob("*.md"):
        targets = re.findall(r"\]\((.*?)\)", page.read_text(encoding="utf-8"))
        assert targets
        assert all((page.parent / target).exists() for target in targets)
    assert len(list(BREAKDOWNS.glob("*.svg"))) == 8


def edit(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    path.write_text(json.dumps(content))


def replace(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


TAMPERING = {
    "score": lambda: edit(RECORD, lambda r: r["scores"].update(strict_uas=99.0)),
    "no score": lambda: edit(RECORD, lambda r: r["scores"].pop("rooted_las")),
    "count": lambda: edit(RECORD, lambda r: r["counts"]["rooted"]["las"].update(hits=1)),
    "tally": lambda: edit(
        RECORD, lambda r: r["analysis"]["by_example"]["rooted_las"]["hits"].sort()
    ),
    "signature": lambda: edit(RECORD, lambda r: r.update(signature="other")),
    "cap": lambda: edit(RECORD, lambda r: r["profile"].update(caps={"test": 3})),
    "origin": lambda: edit(RECORD, lambda r: r.update(origin="run")),
    "domain": lambda: edit(RECORD, lambda r: r.update(in_domain=False)),
    "task": lambda: edit(RECORD, lambda r: r.update(task="other")),
    "damaged record": lambda: RECORD.write_text("{"),
    "predictions": lambda: replace(PREDICTIONS, '"x":0', '"x":4'),
    "no predictions": PREDICTIONS.unlink,
    "no record": RECORD.unlink,
    "no row": lambda: shutil.rmtree(RECORD.parent),
    "no records": lambda: shutil.rmtree(RECORDS),
    "table": lambda: replace(Path("leaderboard/README.md"), "100.0", "100.1"),
    "no page": Path("leaderboard/README.md").unlink,
    "breakdown": lambda: replace(BREAKDOWNS / "README.md", "100.0", "99.0"),
    "no plot": (BREAKDOWNS / "distance.svg").unlink,
    "other plot": lambda: shutil.copy(BREAKDOWNS / "distance.svg", BREAKDOWNS / "relation.svg"),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", TAMPERING)
def test_verify_finds_it(cli, published, kind):
    TAMPERING[kind]()
    outcome = cli("verify", "leaderboard")
    assert outcome.status == 1
    assert outcome.out.startswith("leaderboard")


@pytest.mark.slow
def test_an_edited_score_stays_wrong_with_a_page_to_match(cli, published):
    TAMPERING["score"]()
    assert "its own counts give" in cli("publish").err
    assert "(!)" in Path("leaderboard/README.md").read_text(encoding="utf-8")
    assert "it says strict_uas 99.0, but its predictions give" in cli("verify", "leaderboard").out
    refusal = cli("publish", "leaderboard", "--to", "copy")
    assert (refusal.status, Path("copy").exists()) == (2, False)


@pytest.mark.slow
def test_published_predictions_are_packed_and_checked(cli, published):
    [packed] = RECORDS.glob("previous/*.predictions.json*")
    plain = Path("runs/sample", packed.relative_to("leaderboard")).with_suffix("")
    assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()
    packed.write_bytes(packed.read_bytes()[:-20])
    assert "predictions are missing or were edited" in cli("verify", "leaderboard").out
    assert cli("publish", "runs").status == cli("verify", "leaderboard").status == 0


@pytest.mark.slow
def test_a_folder_of_the_first_release_is_rescored_and_then_renewed(cli, published):
    [packed] = RECORDS.glob("previous/*.gz")
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()
    Path("leaderboard/dialogue.md").unlink()
    Path("leaderboard/README.md").write_text("`discourse-bench publish` writes this page")
    older = cli("verify", "leaderboard")
    assert older.status == 0
    assert "were not checked. `publish --to leaderboard` renews them" in older.out
    assert cli("publish").status == 0
    assert ("not checked" in cli("verify", "leaderboard").out, packed.exists()) == (False, True)
    Path("leaderboard/README.md").write_text("`discourse-bench publish` writes this page")
    TAMPERING["score"]()
    assert cli("verify", "leaderboard").status == 1


@pytest.mark.slow
def test_a_checkout_with_windows_line_endings_verifies(cli, published):
    for name, content in files("leaderboard").items():
        if name.suffix != ".gz":
            Path("leaderboard", name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert cli("verify", "leaderboard").status == 0


def test_without_the_gold_data_nothing_is_verified(cli):
    outcome = cli("verify", Path(__file__).parents[3] / "leaderboard")
    assert (outcome.status, outcome.out) == (2, "")
    assert "data fetch" in outcome.err


@pytest.mark.slow
def test_without_the_gold_data_nothing_is_published(cli, three_rows, monkeypatch):
    def unavailable(self, record):
        raise CorpusUnavailableError("no network")

    monkeypatch.setattr("benchmark.results.rescoring.GoldCache.partition", unavailable)
    refusal = cli("publish", "runs")
    assert (refusal.status, "nothing was published" in refusal.err) == (2, True)
    assert not Path("leaderboard").exists()


@pytest.mark.slow
def test_a_stored_row_that_was_not_rescored_is_marked_until_it_is(cli, published):
    edit(RECORD, lambda record: record.update(unchecked=True))
    assert "not rescored when it was published" in cli("leaderboard", "leaderboard").out
    assert cli("publish").status == cli("verify", "leaderboard").status == 0
    assert "(!)" not in Path("leaderboard/README.md").read_text("utf-8")


@pytest.mark.slow
def test_seeds_of_different_code_are_refused_before_anything_is_written(cli, quick_plots):
    run = ["run", "--parser", write_plugin(), "--profile=sample", "--corpus=sample-plans"]
    assert cli(*run, "--seed=1").status == cli("publish", "runs").status == 0
    write_plugin(fit="pass")
    assert "add --seed 1" in cli(*run, "--seed=2").err
    before = sorted(Path("leaderboard").rglob("*"))
    refusal = cli("publish", "runs")
    assert (refusal.status, "--replace" in refusal.err) == (2, True)
    assert sorted(Path("leaderboard").rglob("*")) == before
    assert cli(*run, "--seed=1").status == cli("publish", "runs", "--replace").status == 0
    assert "Mine @" not in Path("leaderboard/README.md").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("survivors", range(3))
def test_a_killed_withdrawal_can_be_repeated(cli, published, monkeypatch, survivors):
    removals, remove = iter(range(survivors + 1)), site.remove_with_empty_folders

    def die_soon(path, top):
        if next(removals, None) is None:
            raise SystemExit(137)
        remove(path, top)

    with monkeypatch.context() as fatal:
        fatal.setattr(site, "remove_with_empty_folders", die_soon)
        assert cli("publish", "--withdraw", "poor").status == 137
    assert cli("publish", "--withdraw", "poor").status == cli("verify", "leaderboard").status == 0
    assert not any(b"poor" in content for content in files("leaderboard").values())


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["README.md", "dialogue.md", f"breakdowns/{BREAKDOWNS.name}/README.md"]
)
def test_publishing_overwrites_no_file_of_the_users(cli, three_rows, quick_plots, name):
    Path("board", name).parent.mkdir(parents=True)
    Path("board", name).write_text("# Leaderboard\nmy own")
    assert cli("publish", "runs", "--to", "board").status == 2
    assert files("board") == {Path(name): b"# Leaderboard\nmy own"}


@pytest.mark.slow
def test_a_users_copy_of_a_row_is_not_the_row(cli, published):
    shutil.copytree(RECORD.parent, "leaderboard/backup")
    before = files("leaderboard/backup")
    assert cli("publish", "--withdraw", "poor").status == 0
    assert (files("leaderboard/backup"), RECORD.exists()) == (before, False)


@pytest.mark.slow
def test_a_users_copy_of_a_plot_stays(cli, published):
    shutil.copy(BREAKDOWNS / "distance.svg", BREAKDOWNS / "for-my-talk.svg")
    assert cli("publish").status == 0
    assert (BREAKDOWNS / "for-my-talk.svg").exists()


@pytest.mark.slow
def test_a_row_goes_only_when_withdrawn(cli, published):
    before = files("leaderboard")
    assert "Did you mean 'poor'?" in cli("publish", "--withdraw", "pooor").err
    assert cli("publish", "--withdraw", "poor", "--test", "sample-repairs").status == 2
    assert files("leaderboard") == before
    assert cli("publish", "--withdraw", "poor").status == cli("verify", "leaderboard").status == 0
    assert not any(b"poor" in content for content in files("leaderboard").values())
    (BREAKDOWNS / "notes.md").write_text("mine")
    assert (
        cli("publish", "--withdraw", "close", "--withdraw", "perfect", "--withdraw=previous").status
        == 0
    )
    assert {path.name for path in files("leaderboard")} == {"README.md", "notes.md"}


@pytest.mark.slow
def test_withdrawing_from_the_folder_that_is_named_as_dir(cli, published):
    assert cli("publish", "leaderboard", "--withdraw", "poor").status == 0
    assert (cli("verify", "leaderboard").status, RECORD.exists()) == (0, False)


@pytest.mark.slow
def test_replace_also_mends_what_is_not_a_score(cli, published, submit):
    submit("perfect", lambda dialogue, link: False, "--paper", "Corrected 2026")
    TAMPERING["count"]()
    assert cli("publish", "runs", "--replace").status == cli("verify", "leaderboard").status == 0
    assert "Corrected 2026" in Path("leaderboard/dialogue.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_runs_page_beside_it_does_not_excuse_an_edited_readme(cli, published):
    shutil.copy("runs/sample/LEADERBOARD.md", "leaderboard")
    shutil.rmtree("leaderboard/breakdowns")
    TAMPERING["table"]()
    assert "README.md does not agree" in cli("verify", "leaderboard").out


@pytest.mark.slow
def test_a_users_readme_beside_a_records_folder_stays(cli, three_rows):
    Path("project/records").mkdir(parents=True)
    Path("project/README.md").write_text("mine")
    assert cli("publish", "runs", "--to", "project").status == 2
    assert Path("project/README.md").read_text() == "mine"


@pytest.mark.slow
def test_two_results_for_one_place_are_refused(cli, submit, quick_plots):
    submit("mine")
    submit("mine", lambda dialogue, link: link == 0, "--out", "runs/other")
    assert "different results for one row" in cli("publish", "runs").err
    assert not Path("leaderboard").exists()


def run_on_copies(cli, count):
    names = [f"a-corpus-with-a-rather-long-name-{number}" for number in range(count)]
    for name in names:
        shutil.copytree(sample_folder("sample-plans"), name)
    corpora = ["--train", "+".join(names), "--test", "sample-plans"]
    outcome = cli("run", "--parser", "previous", "--profile", "sample", "--out", "runs", *corpora)
    assert outcome.status == 0, outcome.err


@pytest.mark.slow
def test_a_model_of_many_corpora_has_short_file_names(cli, quick_plots):
    run_on_copies(cli, 8)
    assert cli("publish", "runs").status == cli("verify", "leaderboard").status == 0
    names = [path.as_posix() for folder in ("runs", "leaderboard") for path in files(folder)]
    assert any("8-corpora-" in name for name in names)
    assert max(map(len, names)) < 120


@pytest.mark.slow
def test_records_under_long_names_are_still_published_verified_and_withdrawn(cli, quick_plots):
    run_on_copies(cli, 3)
    [record] = Path("runs").rglob("*.record.json")
    short, full = record.name.partition("--")[0], json.loads(record.read_bytes())["train"]
    replace(record, short, full)
    for path in list(record.parent.iterdir()):
        path.rename(path.with_name(path.name.replace(short, full)))
    assert cli("verify", "runs").status == 0
    assert cli("publish", "runs").status == cli("verify", "leaderboard").status == 0
    assert len(list(RECORDS.rglob("*name-0+*"))) == 2
    assert cli("publish", "--withdraw", "previous").status == 0
    assert not RECORDS.exists()


def test_two_plots_of_one_name_get_two_files():
    files = {}
    place = site._placing(files, "summary", "")
    first, second = (Plot("curve--a--test", "Curve", print, {"shots": n}) for n in (1, 2))
    assert place(first) == place(first) != place(second)
    assert list(files.values()) == [first, second]

"""Means over corpora, the matrix, and the official results."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import bootstrap

from benchmark.cli.main import main
from benchmark.profiles import load_profile
from benchmark.report.markdown.page import render_page
from benchmark.report.markdown.reference_scores import reference_means
from benchmark.results.means import mean_tables
from benchmark.results.ranking import ranked_groups
from benchmark.results.store import find_records
from benchmark.scoring.metric import f1
from benchmark.scoring.significance import mean_interval
from benchmark.tasks import get_task

TEN = load_profile("cpu").for_task("segmentation-plain").corpora


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    with pytest.raises(SystemExit):
        main(["run", "--task=relations", "--parser=commonest", "--profile=sample", f"--out={out}"])
    return out


@pytest.fixture
def result(folder):
    [record] = find_records(folder).values()

    def make(parser, test, accuracy, train=None):
        cell = {"train": train or test, "test": test, "in_domain": train is None}
        fields = {"parser": parser, "scores": {"accuracy": accuracy}, "analysis": None}
        return record.model_copy(update=cell | fields)

    return make


@pytest.mark.slow
def test_means_are_ranked_only_over_the_same_corpora(result):
    wide = [
        result("wide", corpus, score) for corpus, score in zip("abc", (10, 20, 90), strict=True)
    ]
    records = [*wide, result("narrow", "a", 30), result("narrow", "b", 40), result("one", "c", 99)]
    tables = mean_tables(ranked_groups(records))
    assert [[(m.rows[0].first.parser, m.score) for m in table] for table in tables] == [
        [("wide", 40)],
        [("narrow", 35), ("wide", 15)],
    ]
    page = render_page(records)
    assert "#### c → c" in page
    assert "<summary>a → a" in page


@pytest.mark.slow
def test_a_mean_leaves_out_the_sample_and_edited_corpora_and_keeps_the_official_set(result):
    records = [result("x", name, 1) for name in (*TEN[:2], "mine", "edited", "sample-units")]
    records.append(result("x", "edited", 2).model_copy(update={"signature": "another"}))
    tables = mean_tables(ranked_groups(records))
    found = [[row.first.test for row in table[0].rows] for table in tables]
    assert found == [[*TEN[:2], "mine"], TEN[:2]]
    assert "(relations, sample profile)" in render_page(records)


@pytest.mark.parametrize("split", ["test", "dev"])
def test_a_model_of_several_corpora_has_a_mean_of_its_own_and_counts_its_time_once(result, split):
    joint = [result("x", "a", 70, "a+b"), result("x", "b", 90, "a+b")]
    records = [result("x", "a", 50), result("x", "b", 60), *joint]
    page = render_page([record.model_copy(update={"split": split}) for record in records])
    alone, together = page.split("Each row is one model, trained on a, b.")
    assert "| x (baseline) | **55.0** | **50.0** | **60.0** |" in alone
    assert "| x (baseline) | **80.0** | **70.0** | **90.0** |" in together
    [[mean]] = mean_tables(ranked_groups(joint))
    assert mean.training_seconds == joint[0].training.cpu_seconds


def test_the_matrix_has_training_corpora_as_lines(result):
    records = [result("x", "a", 50), result("x", "b", 60), result("x", "b", 7, train="a")]
    lines = [re.sub(" +", "", line) for line in render_page(records).splitlines()]
    assert {"|a|*50.0*|7.0|", "|b||*60.0*|"} <= set(lines)


def test_the_official_mean_is_over_the_same_corpora(result):
    for task, mean in [
        ("segmentation-treebanked", 91.2),
        ("segmentation-plain", 89.3),
        ("relations", 56.8),
    ]:
        assert re.search(rf"DisCoDisCo *\| *{mean} ", reference_means(get_task(task), TEN))
    assert reference_means(get_task("relations"), [*TEN, "ita.pdtb.luna"]) == ""
    page = render_page([result("x", "deu.rst.pcc", 1), result("x", "eus.rst.ert", 2)])
    assert reference_means(get_task("relations"), ["deu.rst.pcc", "eus.rst.ert"]) in page


def test_a_footnote_stands_only_under_the_tables_that_show_its_system():
    table = reference_means(get_task("relations"), TEN)
    assert re.search(r"DiscRel ¹ *\| *51.7 .*\n¹ Not reproduced", table, re.DOTALL)
    other = reference_means(get_task("segmentation-plain"), TEN)
    assert re.search(r"TMVM ¹ .*\n¹ Not like for like", other, re.DOTALL)
    assert "Not reproduced" not in other
    assert "Not like for like" not in table


def test_the_interval_of_a_mean_agrees_with_scipy():
    rng = np.random.default_rng(0)
    corpora = [np.stack([rng.integers(5, 20, n), np.full(n, 40)], 1)[None] * 1.0 for n in (12, 40)]

    def mean(*picks):
        return np.mean(
            [f1(counts[0, pick].sum(0)) for counts, pick in zip(corpora, picks, strict=True)]
        )

    samples = [np.arange(corpus.shape[1]) for corpus in corpora]
    expected = bootstrap(samples, mean, n_resamples=2000, method="percentile", random_state=0)
    assert mean_interval(corpora) == pytest.approx(tuple(expected.confidence_interval), abs=0.7)


def test_publish_writes_a_page_of_its_own_and_verify_guards_it(cli, folder):
    page = Path("site/disrpt.md")
    page.parent.mkdir()
    page.write_text("My notes")
    assert (cli("publish", folder, "--to", "site").status, page.read_text()) == (2, "My notes")
    page.unlink()
    assert cli("publish", folder, "--to", "site").status == 0
    assert "(disrpt.md)" in Path("site/README.md").read_text()
    assert cli("verify", "site").status == 0
    page.write_text(page.read_text().replace("40.0", "90.0"))
    assert cli("verify", "site").status == 1
    assert cli("publish", "--to", "site", "--withdraw", "commonest").status == 0
    assert not page.exists()

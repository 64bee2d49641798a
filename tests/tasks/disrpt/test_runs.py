"""The DISRPT tasks under the harness, as a user runs them."""

import json
import re
import shlex
from pathlib import Path

import pytest

from benchmark.profiles import load_profile
from benchmark.results.store import find_records
from benchmark.tasks import task_names
from tests.helpers import sample_folder
from tests.tasks.disrpt.files import mask, own_corpus, write

SAMPLE = ("--profile", "sample", "--out", "out")
FLOORS = [f"--parser={name}" for name in ("sentence-starts", "punctuation", "lexicon", "commonest")]
SPY = """
from benchmark import Parser

class Spy(Parser):
    tasks = ("segmentation-plain", "relations")
    uses_encoder = False

    def fit(self, train, dev, context):
        assert "SECRET" not in repr([train, dev])

    def predict(self, documents):
        for one in documents:
            assert not one.starts and not one.connectives
            if self.context.task == "relations":
                assert all(pair.direction and pair.label is None for pair in one.pairs)
            else:
                assert not one.sentences and not any(t.upos or t.lemma for t in one.tokens)
        return [["cause"] * len(one.pairs) or [0] for one in documents]
"""


def planned(cli, *arguments):
    outcome = cli("run", "--dry-run", *arguments)
    assert outcome.status == 0, outcome.err
    return [
        re.split(r"\s{2,}", line.strip()) for line in outcome.out.splitlines()[2:-2]
    ], outcome.err


def rows(cli, folder="out"):
    return json.loads(cli("leaderboard", folder, "--format", "json").out)


@pytest.mark.slow
def test_all_five_tasks_run_are_reused_and_repeat_by_their_commands(cli):
    outcome = cli("run", "--task", "disrpt", *FLOORS, *SAMPLE)
    assert outcome.status == 0, outcome.err
    found = {row["task"]: row for row in rows(cli)}
    assert {task: list(row["scores"]) for task, row in found.items()} == {
        task: ["accuracy" if task == "relations" else "f1"] for task in task_names("disrpt")
    }
    assert found["relations"]["scores"]["accuracy"] == 40
    again = cli(*shlex.split(found["relations"]["command"])[3:], "--out", "out")
    assert "0 to run, 1 reused" in again.err
    assert cli("verify", "out").status == 0
    for form in ("csv", "latex", "html"):
        assert "commonest" in cli("leaderboard", "out", "--format", form).out


@pytest.mark.slow
def test_without_a_network_the_sample_runs_and_tmvm_says_what_it_needs(cli):
    jobs, notices = planned(cli, "--task", "disrpt", "--all")
    assert {job[2] for job in jobs} == {"sample-units", "sample-connectives"}
    assert "tmvm does not support segmentation-plain" in notices
    refusal = cli("run", "--task", "segmentation-plain", "--parser", "tmvm", *SAMPLE)
    assert (refusal.status, "tmvm.spacy_pipeline" in refusal.err) == (2, True)


@pytest.mark.slow
def test_a_plugin_sees_no_answer_and_no_syntax_in_a_plain_task(cli):
    for path in own_corpus("mine").glob("*.rels"):
        path.write_text(re.sub(r"([<>]2\t)\w+", r"\1SECRET", path.read_text()))
    plugin = f"{write('spy.py', SPY)}:Spy"
    outcome = cli("run", "--task", "disrpt", "--parser", plugin, "--corpus", "mine", *SAMPLE)
    assert outcome.status == 0, outcome.err
    assert {row["task"] for row in rows(cli)} == {"segmentation-plain", "relations"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suffixes", "tasks"),
    [
        (["tok"], ["segmentation-plain"]),
        (["conllu"], ["segmentation-treebanked", "segmentation-plain"]),
        (["rels"], ["relations"]),
    ],
)
def test_a_folder_runs_the_tasks_that_its_files_allow_even_without_dev(cli, suffixes, tasks):
    write(own_corpus("mine", suffixes=suffixes, skip=["dev"]) / "notes_on_test.txt", "To do")
    jobs, notices = planned(cli, "--task", "disrpt", *FLOORS, "--corpus", "mine", *SAMPLE)
    assert [job[0] for job in jobs] == tasks
    assert "1 of its training documents are held out" in notices
    assert json.loads(cli("data", "stats", "mine", "--json").out)["train"]["documents"] == 7


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --parser previous --corpus deu.rst.pcc", "only for: segmentation-"),
        ("run --task relations --parser commonest --corpus stac", "only for: dialogue"),
        ("run --task disrpt --parser lexicon --corpus sample-units", "No task of disrpt fits"),
        ("run --task disrpt --parser previous", "previous does not do the task disrpt"),
        ("run --task relation --all", "Did you mean 'relations'?"),
        ("run --task relations --parser commonest --corpus eng.rst.gum", "process_underscores"),
        ("run --task relations --all --corpus eng.rst.rstdt", "nothing to run on"),
        ("train lexicon --task disrpt --corpus x --out m", "Here --task takes one of"),
        ("score sample-plans:test x.tok", "x.tok is a DISRPT file"),
        ("data stats por.pdtb.crpc", "`--task connectives-plain` needs only the .tok files"),
        ("data audit sample-units --task dialogue", "has no gold data for the task dialogue"),
    ],
)
def test_mistakes_are_explained(cli, arguments, message):
    outcome = cli(*arguments.split())
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


def test_a_masked_folder_is_refused_and_all_skips_it(cli):
    mask(next(own_corpus("hidden").glob("*test.tok")))
    options = ["--task", "segmentation-plain", "--corpus", "hidden", "--corpus", "sample-units"]
    refusal = cli("run", "--parser", "punctuation", *options, *SAMPLE)
    assert (refusal.status, Path("out").exists()) == (2, False)
    assert re.search(r"hidden \(test\) is masked.* 3 of 3 documents.*restored folder", refusal.err)
    jobs, notices = planned(cli, "--all", *options, *SAMPLE)
    assert "hidden" not in str(jobs)
    assert "Skipped, as their text is masked: hidden." in notices


@pytest.mark.slow
def test_a_profile_shares_sections_and_says_who_crosses_corpora(cli):
    own_corpus("mine")
    profile = write(
        "own.toml",
        """seeds = [1, 2]
[tasks.disrpt]
corpora = ["sample-units", "mine"]
encoder = "tiny"
seeds = [5]
cross_domain = ["tmvm"]
parsers.tmvm = { trees = 3, context_tokens = 1 }
[tasks.segmentation-treebanked.parsers.tmvm]
trees = 4""",
    )
    task = "segmentation-treebanked"
    settings = load_profile(str(profile)).for_task(task).parsers["tmvm"]
    assert settings == {"trees": 4, "context_tokens": 1}
    options = ["--task", task, "--all", "--profile", profile]
    jobs, notices = planned(cli, *options)
    assert {(job[1], job[3]) for job in jobs if "," in job[4]} == {("tmvm", "5")}
    assert "masked: eng.rst.gum, eng.rst.rstdt." in notices
    jobs, _ = planned(cli, *options, "--corpus", "mine", "--corpus", "sample-units")
    assert all("," in job[4] for job in jobs)


@pytest.mark.slow
@pytest.mark.parametrize(("task", "suffix"), [("segmentation-plain", "tok"), ("relations", "rels")])
def test_export_hides_the_test_answers_and_submit_ranks_them(cli, task, suffix):
    assert cli("data", "export", "sample-units", "--task", task, "--to", "given").status == 0
    for path in Path("given").glob("test.*"):
        assert not re.search("BeginSeg|elaboration", path.read_text())
    floor = "commonest" if task == "relations" else "punctuation"
    options = ["--task", task, "--profile", "sample"]
    assert cli("train", floor, *options, "--corpus", "given", "--out", "model").status == 0
    assert cli("parse", "model", f"given/test.{suffix}", "--out", f"ours.{suffix}").status == 0
    options += ["--out", "out", "--corpus", "sample-units"]
    assert cli("submit", f"ours.{suffix}", "--name", "mine", *options[2:]).status == 0
    assert cli("run", "--parser", floor, *options).status == 0
    first, second = (record.scores for record in find_records(Path("out")).values())
    assert first == second


@pytest.mark.slow
def test_treebanked_and_plain_are_not_mistaken_for_each_other(cli):
    own_corpus("trees", suffixes=["conllu"])
    assert cli("data", "export", "trees", "--task=segmentation-plain", "--to", "plain").status == 0
    assert (
        Path("plain/train.tok").read_text()
        == (sample_folder("sample-units") / "train.tok").read_text()
    )
    assert "BeginSeg" not in Path("plain/test.tok").read_text()
    options = ["--task=segmentation-treebanked", "--parser=sentence-starts", *SAMPLE]
    assert cli("run", *options).status == 0
    [ours], [model] = Path("out").rglob("*.predictions.json"), Path("out/models").iterdir()
    for arguments, message in [
        (["score", "sample-units:test", ours, "--task=segmentation-plain"], "was predicted for"),
        (["convert", "sample-units:test", ours, "--out=x.tok"], "is a .conllu file"),
        (["parse", model, "plain/test.tok"], "give it a .conllu file"),
    ]:
        outcome = cli(*arguments)
        assert (outcome.status, message in outcome.err) == (2, True), outcome.err
    Path("plain/train.tok").rename("trees/train.conllu")
    assert "train.conllu has no syntax" in cli("run", *options, "--corpus=trees", "--dry-run").err


@pytest.mark.slow
def test_check_tries_a_plugin_on_its_own_task(cli):
    outcome = cli("parsers", "check", "lexicon")
    assert (outcome.status, "ok      a long document" in outcome.out) == (0, True)
    cut = SPY.replace("or [0]", "or list(range(len(one.tokens)))[:512]")
    outcome = cli("parsers", "check", f"{write('spy.py', cut)}:Spy")
    assert (outcome.status, "none after token 511" in outcome.out) == (1, True)


@pytest.mark.slow
@pytest.mark.corpora
def test_the_quick_profile_has_three_open_corpora(cli):
    jobs, notices = planned(cli, "--task", "disrpt", "--all", "--encoder", "tiny")
    assert len({job[2] for job in jobs}) == 3
    assert "eng.pdtb.pdtb, eng.rst.gum, eng.rst.rstdt, tur.pdtb.tdb, zho.pdtb.cdtb" in notices

"""`score` and `convert` on the official formats."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from benchmark import Argument, BenchmarkError, Document, Pair, Token
from benchmark.data.reading import Source
from benchmark.tasks import get_task, task_names
from benchmark.tasks.catalogue import get_corpus
from benchmark.tasks.disrpt.formats.token_files import read_documents
from tests.tasks.disrpt.files import HEADER, line, mask, rels, row, tok, write


@pytest.fixture
def score(cli):
    def run(gold, predicted, suffix="tok", *options):
        files = write(f"gold.{suffix}", gold), write(f"ours.{suffix}", predicted)
        outcome = cli("score", *files, "--json", *options)
        return json.loads(outcome.out) if outcome.status == 0 else outcome

    return run


@given(st.lists(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1), min_size=1))
def test_segmentation_agrees_with_scikit_learn(texts):
    def marked(text, side):
        return [index for index, pair in enumerate(text) if pair[side]]

    gold = [Document("d", [Token("w")] * len(text), starts=marked(text, 0)) for text in texts]
    counts = get_task("segmentation-plain").score(gold, [marked(t, 1) for t in texts]).counts
    sides = zip(*(pair for text in texts for pair in text), strict=True)
    expected = precision_recall_fscore_support(*sides, average="binary", zero_division=0)
    found = [counts[key] / 100 for key in ("precision", "recall", "f1")]
    assert found == pytest.approx(expected[:3])


@given(st.lists(st.tuples(st.sampled_from("abA"), st.sampled_from("abAc")), min_size=1))
def test_accuracy_agrees_with_scikit_learn_and_its_breakdowns_add_up(labels):
    gold, given = zip(*labels, strict=True)
    documents = [
        Document("d", pairs=[Pair(Argument("x"), Argument("y"), "", answer) for answer in gold])
    ]
    task = get_task("relations")
    scores, analysis = task.score(documents, [given]), task.analyse(documents, [given])
    assert scores.metrics["accuracy"] == pytest.approx(100 * accuracy_score(gold, given))
    for buckets in analysis.breakdowns.values():
        assert np.sum(list(buckets.values()), 0)[:2].tolist() == [scores.counts["hits"], len(gold)]


@given(st.text("OBI", min_size=1, max_size=12))
def test_connectives_are_what_a_regular_expression_finds(tags):
    text = " ".join({"O": "w", "B": "(w", "I": "+w"}[tag] for tag in tags)
    [document] = read_documents(Source("x.tok", tok(d=text)))
    assert list(document.connectives) == [match.span() for match in re.finditer("BI*", tags)]


def test_connectives_need_exact_spans_and_the_last_token_counts(score):
    result = score(tok(d="(as +if it rained (though"), tok(d="(as if (it rained (though"))
    assert [result[key] for key in ("hits", "gold", "predicted", "recall")] == [1, 2, 3, 50]


def test_the_header_is_no_right_answer_and_case_counts(score):
    result = score(rels(row(), row()), rels(row(), row(label="Cause")), "rels")
    assert (result["accuracy"], result["gold"]) == (50, 2)


def test_bare_labels_are_matched_by_row(score):
    gold = rels(row("a", label="x"), row("b", label="y"), row("a", label="z"))
    assert score(gold, "x\ny\nz\n", "rels")["accuracy"] == 100


def test_an_added_last_column_is_the_prediction(score):
    assert score(rels(row()), f"{HEADER}\tmine\n{row()}\tjoint", "rels")["accuracy"] == 0


def test_bare_labels_show_the_task_of_a_corpus(cli):
    outcome = cli("score", "sample-units:test", write("labels.txt", "cause\n" * 10), "--json")
    assert json.loads(outcome.out)["accuracy"] == 20


def test_documents_are_joined_by_name_or_else_by_position(score):
    gold = tok(a="^x y", b="^z ^w v")
    assert score(gold, tok(b="^z ^w v", a="^x y"))["f1"] == 100
    assert score(gold, tok(all="^x y ^z ^w v"))["f1"] == 100


def test_predicting_nothing_scores_zero(score):
    assert score(tok(d="^x y"), tok(d="x y"))["f1"] == 0


@pytest.mark.parametrize(
    ("gold", "predicted", "suffix", "message"),
    [
        (tok(d="^x y z"), tok(d="^x z"), "tok", "2 tokens, and the gold data 3. Line 3 has 'z'"),
        (tok(d="^x y z"), tok(d="^a b z"), "tok", "another text than the gold data"),
        (tok(d="x y"), tok(d="^x y"), "tok", "gold.tok marks no units"),
        (rels(row(), row()), rels(row()), "rels", "1 rows, and the gold data 2"),
        (rels(row()), rels(row(second="3")), "rels", "line 2: gold's row 1 is another pair"),
        (rels(row()), rels(row(label="")), "rels", "line 2: expected 12 columns with the label"),
        (rels(row()), row(label=""), "rels", "line 1: expected 12 or 15 columns"),
        (rels(row()), HEADER.removesuffix("\tlabel"), "rels", "the last column is orig_label"),
        (rels(row(label="_")), rels(row()), "rels", "row 1 under the header: the gold label"),
        (tok(d="^x"), '{"format_version": 2}', "tok", "newer than this release"),
        (tok(d="^x"), '[{"starts": [0], "fingerprint": "f"}]', "tok", "for another text"),
        (tok(d="^x"), '[{"starts": [1]}]', "tok", "document 0 (id 'd'): 1 is not a whole number"),
    ],
)
def test_a_mismatch_is_an_error(score, gold, predicted, suffix, message):
    outcome = score(gold, predicted, suffix)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_masked_gold_is_scored_only_on_purpose(cli):
    text = tok(d="^It rained ^so we left")
    mask(write("gold.tok", text))
    outcome = cli("score", "gold.tok", write("ours.tok", text))
    assert outcome.status == 2
    assert re.search("masked.*script.*licensed source.*--allow-masked", outcome.err)
    allowed = cli("score", "gold.tok", "ours.tok", "--allow-masked", "--json")
    assert json.loads(allowed.out)["f1"] == 100


@pytest.mark.parametrize(
    ("task", "answer", "message"),
    [
        ("segmentation-plain", [1, 0, 0], "token 0 is named twice"),
        ("segmentation-plain", [True], "True is not a whole number"),
        ("segmentation-plain", None, "None is no list"),
        ("connectives-plain", [1], "1 is no pair"),
        ("connectives-plain", [(1, 1)], "holds no token"),
        ("connectives-plain", [(0, 2), (1, 3)], "overlap"),
        ("relations", ["a", "b"], "2 labels for 1 pairs"),
        ("relations", [3], "3 is no label"),
    ],
)
def test_a_bad_answer_is_explained(task, answer, message):
    document = Document("d", [Token("w")] * 3, pairs=[Pair(Argument("x"), Argument("y"))])
    with pytest.raises(BenchmarkError, match=rf"document 0 \(id 'd'\): .*{message}"):
        get_task(task).validate([document], [answer])


@pytest.mark.parametrize("name", task_names("disrpt"))
def test_our_predictions_hold_no_text_and_convert_to_the_official_format(cli, name):
    task, corpus = get_task(name), "sample-connectives" if "conn" in name else "sample-units"
    examples = task.load(get_corpus(corpus), "test")
    answers = [
        task.gold_answer(document)[::-1] if document.pairs else task.gold_answer(document)[1:]
        for document in examples
    ]
    ours = write("ours.json", task.format_predictions(examples, answers))
    assert not re.search("museum|Runners", ours.read_text())
    official = Path(f"official.{task.layers[0]}")
    assert cli("convert", f"{corpus}:test", ours, "--out", official).status == 0
    gold = task.gold_file(get_corpus(corpus), "test")
    assert official.read_text().count("\n") == gold.read_text().count("\n")
    for pair in [
        (f"{corpus}:test", ours),
        (f"{corpus}:test", official),
        (gold, official),
        (gold, ours),
    ]:
        result = json.loads(cli("score", *pair, "--json").out)
        assert 0 < result[task.main_metric] == task.selection_score(examples, answers) < 100


def test_converted_files_keep_their_years_labels_and_other_lines(cli):
    lines = [line("1-2", "del"), line(1, "de", "Seg=B-seg|Gloss=of"), line(2, "el", "Seg=O")]
    outcome = cli("convert", write("g.tok", "\n".join(lines)), write("p.json", '[{"starts": [1]}]'))
    assert [line.split("\t")[-1] for line in outcome.out.split("\n")[:3]] == [
        *("_", "Seg=O|Gloss=of", "Seg=B-seg")
    ]


@pytest.mark.corpora
def test_the_official_scorers_values_on_stac(cli):
    corpus = get_corpus("eng.sdrt.stac")
    gold = get_task("segmentation-treebanked").gold_file(corpus, "test")
    unmarked = gold.read_text("utf-8").replace("BeginSeg=Yes", "_")
    ours = write("ours.conllu", re.sub(r"(?m)^(1\t.*)_$", r"\1BeginSeg=Yes", unmarked))
    assert round(json.loads(cli("score", gold, ours, "--json").out)["f1"], 4) == 92.6272
    gold = get_task("relations").gold_file(corpus, "test")
    header, _, rows = gold.read_text("utf-8").partition("\n")
    ours = write("ours.rels", header + "\n" + re.sub(r"(?m)\t[^\t\n]*$", "\tComment", rows))
    assert round(json.loads(cli("score", gold, ours, "--json").out)["accuracy"], 4) == 16.0265

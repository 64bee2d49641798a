"""The systems' parts, against brute force or a library."""

import itertools

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from sklearn.ensemble import RandomForestClassifier
from sklearn.multiclass import OneVsRestClassifier

from benchmark import Argument, Document, Pair, Sentence, Token
from parsers.common.documents import tags
from parsers.common.documents.crf import CRF
from parsers.common.documents.forest import Forest, OneVersusRest
from parsers.common.documents.layers import BiLSTM, CharacterCNN
from parsers.common.documents.subwords import word_windows
from parsers.common.documents.syntax_features import Trees, token_features
from parsers.disrpt.discodisco.pair_features import pair_features


def is_well_formed(path):
    return (tags.OUTSIDE, tags.INSIDE) not in itertools.pairwise(path)


@pytest.mark.parametrize("seed", range(5))
def test_the_crf_agrees_with_enumeration(seed):
    torch.manual_seed(seed)
    crf, lengths = CRF(), [4, 1, 5]
    torch.nn.init.normal_(crf.weights)
    scores, gold, expected = 2 * torch.randn(sum(lengths), 3), [], 0
    for sequence_scores in scores.split(lengths):
        paths = list(
            filter(is_well_formed, itertools.product(range(3), repeat=len(sequence_scores)))
        )
        totals = torch.stack(
            [
                sequence_scores[range(len(sequence_scores)), path].sum()
                + crf.weights[path[:-1], path[1:]].sum()
                for path in map(list, paths)
            ]
        )
        chosen = int(torch.randint(len(paths), ()))
        gold.append(paths[chosen])
        expected -= totals.log_softmax(0)[chosen].item()
        assert tuple(crf.best_tags(sequence_scores)) == paths[totals.argmax()]
    assert crf.summed_loss(scores, gold).item() == pytest.approx(expected, rel=1e-4)


def test_the_bilstm_equals_torchs_on_each_sequence_alone():
    torch.manual_seed(0)
    ours, theirs = BiLSTM(5, 4, 2, 0.0), torch.nn.LSTM(5, 4, 2, bidirectional=True)
    theirs.load_state_dict(
        {
            name.replace("l0", f"l{layer}{suffix}"): weight
            for side, suffix in ((ours.forwards, ""), (ours.backwards, "_reverse"))
            for layer, lstm in enumerate(side)
            for name, weight in lstm.state_dict().items()
        }
    )
    lengths = [3, 1, 7, 2]
    vectors = torch.randn(sum(lengths), 5)
    expected = torch.cat([theirs(part)[0] for part in vectors.split(lengths)])
    torch.testing.assert_close(ours(vectors, lengths), expected)


def test_a_words_spelling_does_not_depend_on_its_batch():
    cnn = CharacterCNN(5, 8)
    torch.testing.assert_close(cnn([[0, 3]])[0], cnn([[0, 3], [1] * 9, []])[0])


@pytest.mark.parametrize("as_matrix", [np.asarray, csr_matrix])
def test_a_stored_forest_predicts_as_scikit_learn_does(as_matrix):
    rng = np.random.default_rng(0)
    rows = as_matrix(rng.normal(size=(1500, 6)) * (rng.random((1500, 6)) < 0.6))
    classes = rng.choice([0, 1, 3], 300)
    fitted = RandomForestClassifier(7, min_samples_leaf=2, random_state=0).fit(rows[:300], classes)
    forest = Forest.from_arrays("f", Forest.of(fitted, 4).arrays("f"))
    shares = forest.probabilities(rows)
    np.testing.assert_allclose(shares[:, [0, 1, 3]], fitted.predict_proba(rows), atol=1e-6)
    assert not shares[:, 2].any()


def test_stored_forests_of_one_versus_rest_predict_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    rows, classes = rng.normal(size=(200, 3)), rng.integers(12, size=200)
    learner = RandomForestClassifier(5, min_samples_leaf=9, random_state=0)
    fitted = OneVsRestClassifier(learner).fit(rows, classes)
    stage = OneVersusRest([Forest.of(tree, 2) for tree in fitted.estimators_])
    arrays = stage.arrays("fine") | stage.forests[0].arrays("coarse")
    shares = OneVersusRest.from_arrays("fine", arrays).probabilities(rows)
    expected = fitted.predict_proba(rows)
    np.testing.assert_allclose(shares / shares.sum(axis=1, keepdims=True), expected, atol=1e-6)


@given(st.lists(st.integers(1, 8), max_size=80), st.integers(16, 64), st.floats(0.3, 1), st.data())
def test_windows_decide_on_every_word_once_and_fit_the_encoder(sizes, limit, share, data):
    margin = data.draw(st.integers(0, limit // 4))
    words = range(data.draw(st.integers(0, len(sizes))), len(sizes))
    windows = word_windows(sizes, words, limit, margin, share)
    assert [word for window in windows for word in window.core] == list(words)
    for window in windows:
        assert set(window.core) <= set(window.seen) <= set(words)
        assert sum(sizes[word] for word in window.seen) <= limit
        if margin >= 8 and window.core.start > words.start:
            assert window.seen.start < window.core.start


@given(st.lists(st.sampled_from(range(3)), max_size=12))
def test_tags_and_connectives_convert_both_ways(path):
    spans = tags.as_answer("connectives-plain", path)
    again = tags.gold_tags(Document("d", [Token("w")] * len(path), connectives=spans))
    assert list(map(bool, again)) == list(map(bool, path))
    assert again == path or not is_well_formed([tags.OUTSIDE, *path])


@given(st.lists(st.none() | st.integers(0, 7), min_size=8, max_size=8))
def test_subtrees_agree_with_networkx_even_where_heads_form_a_cycle(heads):
    trees = Trees([Token("w", head=head) for head in heads])
    given_arcs = nx.DiGraph((head, i) for i, head in enumerate(heads) if head is not None)
    graph = nx.DiGraph((head, i) for i, head in enumerate(trees.heads) if head is not None)
    graph.add_nodes_from(range(8))
    assert nx.is_branching(graph)
    assert len(given_arcs.edges - graph.edges) == len(list(nx.simple_cycles(given_arcs)))
    for node in graph:
        subtree = {node, *nx.descendants(graph, node)}
        assert (trees.first[node], trees.last[node]) == (min(subtree), max(subtree))


def test_a_new_clause_is_described_by_its_verb_group():
    rows = [
        ("Stay", "VERB", "Mood=Imp", None, "root"),
        (",", "PUNCT", "", 0, "punct"),
        ("if", "SCONJ", "", 5, "mark"),
        ("you", "PRON", "", 5, "nsubj"),
        ("must", "AUX", "VerbForm=Fin", 5, "aux"),
        ("work", "VERB", "VerbForm=Inf", 0, "advcl:cond"),
    ]
    tokens = [Token(form, "", upos, "", *syntax) for form, upos, *syntax in rows]
    features = token_features(Document("d", tokens, [Sentence(0, 6)]))
    assert [i for i, row in enumerate(features) if "change=new" in row] == [2]
    wanted = {"change=new advcl", "clause modal", "clause subject", "last clause Mood=Imp"}
    assert wanted <= set(features[2])


@pytest.mark.parametrize(
    ("heads", "changes"),
    [
        ([(3, "nsubj"), (2, "acl"), (3, "obj"), (None, "root")], [None, "new", "resumed", None]),
        ([(1, "advcl"), (None, "root")], [None, "delayed"]),
        ([(None, "advcl"), (None, "root")], [None, None]),
    ],
)
def test_a_clause_is_new_delayed_or_resumed_where_there_is_a_tree(heads, changes):
    tokens = [Token("w", head=head, deprel=deprel) for head, deprel in heads]
    rows = token_features(Document("d", tokens, [Sentence(0, len(tokens))]))
    kinds = ("new", "delayed", "resumed")
    assert [next((k for k in kinds if f"change={k}" in row), None) for row in rows] == changes


def test_a_pair_knows_its_distance_speakers_and_children():
    units = [Argument("w", (index,)) for index in range(3)]
    pairs = [Pair(units[0], units[1], "1<2"), Pair(units[0], units[2], "1<2")]
    sentences = [Sentence(0, 1, "ana"), Sentence(1, 2, "ana"), Sentence(2, 3, "bo")]
    near, far = pair_features(Document("d", [Token("w")] * 3, sentences, pairs=pairs))
    assert {"distance=1", "same speaker=True", "first children=2"} <= set(near)
    assert {"distance=2", "same speaker=False", "second children=0"} <= set(far)

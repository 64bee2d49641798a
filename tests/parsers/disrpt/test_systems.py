"""What every DISRPT system promises, and what is particular to each."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import torch

from benchmark import Argument, BenchmarkError, Context, Document, Pair, Sentence, Token
from benchmark.plugins.registry import registered_parsers
from benchmark.profiles import load_profile
from benchmark.runtime.pretrained import encoder_folder
from benchmark.tasks import get_task, task_names
from benchmark.tasks.catalogue import get_corpus
from parsers.common.neural import unpadded
from parsers.common.neural.encoder_files import store_encoder
from parsers.disrpt.discrel import coarse_class

SYSTEMS = {source.name: source.load() for source in registered_parsers() if source.is_built_in}
CASES = [
    (name, task)
    for name, system in SYSTEMS.items()
    for task in task_names("disrpt")
    if task in system.tasks and not system.obstacle(task, system.settings)
]


@cache
def split(task, name):
    corpus = load_profile("sample").for_task(task).corpora[0]
    return get_task(task).load(get_corpus(corpus), name)


def fit(name, task, train=None, context=None, **settings):
    system = SYSTEMS[name](**load_profile("sample").for_task(task).parsers.get(name, {}) | settings)
    context = Context(
        task=task,
        score=get_task(task).selection_score,
        locate_encoder=lambda: encoder_folder("tiny", ""),
        **context or {},
    )
    system.fit(train or split(task, "train"), train or split(task, "train"), context)
    return system


trained = cache(fit)


def answers(system, task, documents):
    hidden = list(map(get_task(task).hide_gold, documents))
    return get_task(task).validate(hidden, system.predict(hidden))


def plain(text):
    return Document("d", list(map(Token, text.split())))


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_discrel_computes_in_the_precision_that_is_asked_for(precision):
    system = fit("discrel", "relations", context={"precision": precision})
    assert system.context.precision_used == precision


def test_each_task_has_its_systems():
    taggers = {"segformers", "discut", "discodisco"}
    assert {
        task: {name for name, case_task in CASES if case_task == task} for _, task in CASES
    } == {
        "segmentation-treebanked": {"sentence-starts", "tmvm", *taggers},
        "segmentation-plain": {"punctuation", *taggers},
        "connectives-treebanked": {"lexicon", "tmvm", *taggers},
        "connectives-plain": {"lexicon", *taggers},
        "relations": {"commonest", "by-direction", "discodisco", "discrel"},
    }


@pytest.mark.slow
@pytest.mark.parametrize(("name", "task"), CASES)
def test_it_learns_its_training_data_and_loads_as_it_was_saved(name, task):
    system, train = trained(name, task), split(task, "train")
    found = answers(system, task, train)
    assert get_task(task).selection_score(train, found) > (30 if system.card.floor else 75)
    assert system.holds_words == (name in ("lexicon", "tmvm", "discodisco"))
    system.save(Path("model"))
    assert answers(SYSTEMS[name].load(Path("model")), task, train) == found
    assert {path.suffix for path in Path("model").rglob("*.*")} <= {".json", ".safetensors", ".txt"}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "task"), CASES)
def test_odd_documents_get_valid_answers(name, task):
    forms = ["x" * 5000, "[SEP]", "\ufeff", "two words", "\ud83d", "茶"]
    tokens = [Token(form, head=(index + 1) % len(forms)) for index, form in enumerate(forms)]
    sentences = [] if task.endswith("plain") else [Sentence(0, len(forms))]
    pairs = [Pair(Argument(""), Argument(" ".join(forms * 200), (0, 5)))] * (task == "relations")
    odd = [
        Document("empty"),
        Document("odd", tokens, sentences, pairs=pairs),
        Document("", pairs=pairs),
    ]
    assert answers(trained(name, task), task, odd)[0] == []


@pytest.mark.parametrize("name", ["segformers", "discut", "discodisco"])
def test_a_long_document_is_tagged_to_its_end(name):
    task = "segmentation-plain"
    tokens = [token for document in split(task, "train") for token in document.tokens] * 15
    [starts] = answers(trained(name, task), task, [Document("long", tokens)])
    thirds = [sum(start * 3 // len(tokens) == third for start in starts) for third in range(3)]
    assert min(thirds) > 0.8 * max(thirds) > 50


def test_the_punctuation_floor_waits_for_closing_marks():
    document = plain("Go ( now ! ) Why ? ! 3.5 好 。 再见 .")
    assert SYSTEMS["punctuation"]().predict([document]) == [[0, 5, 8, 11]]


def test_the_lexicon_takes_the_longest_phrase_that_was_mostly_a_connective():
    train = replace(plain("As if as and and and"), connectives=[(0, 2), (2, 3), (3, 4)])
    system = fit("lexicon", "connectives-plain", [train])
    assert system.predict([plain("and as if so as")]) == [[(1, 3), (4, 5)]]


def test_tmvm_knows_no_word():
    task = "segmentation-treebanked"
    test = split(task, "test")
    blank = [replace(d, tokens=[replace(t, form="?", lemma="?") for t in d.tokens]) for d in test]
    assert answers(trained("tmvm", task), task, blank) == answers(trained("tmvm", task), task, test)


@pytest.mark.slow
def test_tmvm_takes_plain_input_with_a_supplied_parser():
    spacy = pytest.importorskip("spacy")
    from spacy.tokens import Doc
    from spacy.training import Example

    spacy.util.fix_random_seed(0)
    language = spacy.blank("xx")
    language.add_pipe("parser", config={"min_action_freq": 1})
    examples = [
        Example.from_dict(
            Doc(language.vocab, words=document.words),
            {
                "heads": [i if t.head is None else t.head for i, t in enumerate(document.tokens)],
                "deps": [t.deprel for t in document.tokens],
            },
        )
        for document in split("segmentation-treebanked", "train")
    ]
    optimizer = language.initialize(lambda: examples)
    for _ in range(30):
        language.update(examples, sgd=optimizer)
    language.to_disk("pipeline")
    task, train = "segmentation-plain", split("segmentation-plain", "train")
    system = fit("tmvm", task, spacy_pipeline=str(Path("pipeline").resolve()))
    assert get_task(task).selection_score(train, answers(system, task, train)) > 80
    with pytest.raises(BenchmarkError, match="spaCy cannot load absent"):
        fit("tmvm", task, spacy_pipeline="absent")


def test_discut_leaves_the_encoder_alone_and_can_specialise_after_pooling():
    task = "segmentation-plain"
    pooled = [
        replace(example, corpus="ab"[i % 2]) for i, example in enumerate(split(task, "train"))
    ]
    system = fit("discut", task, pooled, {"checkpoints": Path("work")}, epochs=1, target="b")
    notes = system.context.notes
    assert (len(notes["pooled"]["dev_score_by_epoch"]), len(notes["dev_score_by_epoch"])) == (1, 3)
    assert not any(weight.requires_grad for weight in system.network.encoder.parameters())
    with pytest.raises(BenchmarkError, match="one of --train's: a, b"):
        fit("discut", task, pooled, target="c")


def test_discrel_does_not_learn_from_dev():
    train = split("relations", "train")
    system = SYSTEMS["discrel"](trees=50, leaf_size=1)
    system.fit(train, [], Context(locate_encoder=lambda: encoder_folder("tiny", "")))
    test = split("relations", "test")
    assert system.predict(test) == trained("discrel", "relations").predict(test)


@pytest.mark.parametrize(
    ("expected", "labels"),
    [
        ("contingency", "nonvolitional-cause motibation Explanation Contingency.Goal unless"),
        ("comparison", "antithesis anthitesis Correction Comparison.Concession"),
        ("temporal", "sequence Narration temploc Temporal.Synchrony"),
        ("presentation", "attribution backgroun Question_answer_pair topichange solution-hood"),
        ("expansion", "e-elab Continuation list manner-means Expansion.Conjunction unheard-of"),
    ],
)
def test_a_coarse_class_has_the_labels_of_every_framework(expected, labels):
    assert set(map(coarse_class, labels.split())) == {expected}


def directed(*pairs):
    return Document("d", pairs=[Pair(Argument(a), Argument(b), *rest) for a, b, *rest in pairs])


@pytest.mark.parametrize("labels", [("cause", "list", "joint"), ("a", "b", "c")])
def test_discrel_as_described_decides_by_direction_and_distance_alone(labels):
    """The second labels are all of one coarse class."""
    kinds = [("red", "red", "1>2"), ("red", "red", "1<2"), ("red", "a long way off", "1<2")]
    train = directed(*[(*kind, label) for kind, label in zip(kinds, labels, strict=True)] * 9)
    settings = load_profile("cpu").for_task("relations").parsers["discrel"]
    system = fit("discrel", "relations", [train], **settings | {"trees": 30, "leaf_size": 1})
    assert len(system.coarse.forests) == len(set(map(coarse_class, labels)))
    system.save(Path("model"))
    unseen = directed(
        ("tea", "tea", "1>2"), ("tea", "tea", "1<2"), ("a long way off", "red", "1<2")
    )
    assert SYSTEMS["discrel"].load(Path("model")).predict([unseen]) == [list(labels)]


def test_the_linear_member_learns_a_connective_and_is_saved():
    train = directed(
        *[("so it goes", "because x", "1<2", "cause"), ("so", "but x", "1<2", "contrast")] * 2
    )
    system = fit("discodisco", "relations", [train], linear_weight=1, encoder_rate=0)
    system.save(Path("model"))
    unseen = directed(("one", "But then", "1<2"), ("two", "Because of it", "1<2"))
    assert SYSTEMS["discodisco"].load(Path("model")).predict([unseen]) == [["contrast", "cause"]]


@pytest.mark.parametrize("task", ["segmentation-treebanked", "connectives-treebanked"])
def test_the_sentence_prior_raises_only_the_starts_of_sentences_and_changes_no_training(task):
    [document, *_], scores = split(task, "test"), []
    for prior in (0, 5):
        system = fit("discodisco", task, epochs=1, by_sentence=True, sentence_prior=prior)
        inputs = system.prepare(document, None)
        assert len(inputs) == len(document.sentences) > 1
        scores.append(system.network.scores(inputs))
    expected = torch.zeros_like(scores[0])
    expected[[sentence.start for sentence in document.sentences], 1] = 5.0 * task.startswith(
        "segmentation"
    )
    torch.testing.assert_close(scores[1] - scores[0], expected)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["segmentation-treebanked", "segmentation-plain", "relations"])
def test_discodisco_with_the_cpu_profiles_design_learns_and_loads(task):
    cpu_settings = load_profile("cpu").for_task(task).parsers["discodisco"]
    schedule = {"epochs", "min_steps", "encoder_rate", "head_rate", "batch_tokens"}
    system = fit(
        "discodisco", task, **{key: cpu_settings[key] for key in cpu_settings.keys() - schedule}
    )
    found = answers(system, task, train := split(task, "train"))
    assert get_task(task).selection_score(train, found) > 75
    system.save(Path("model"))
    assert answers(SYSTEMS["discodisco"].load(Path("model")), task, train) == found


def test_a_frozen_encoder_reads_each_sentence_once_in_a_whole_training(monkeypatch):
    task, rows, run_layer = "segmentation-treebanked", [], unpadded.run_layer

    def counted(layer, states, *others):
        rows.append(len(states))
        return run_layer(layer, states, *others)

    monkeypatch.setattr(unpadded, "run_layer", counted)
    frozen = {"encoder_layers": 1, "frozen_layers": 1, "encoder_dropout": 0}
    system = fit("discodisco", task, epochs=3, by_sentence=True, shift_windows=False, **frozen)
    inputs = {example.sequence for d in split(task, "train") for example in system.prepare(d, None)}
    assert sum(rows) == 2 * sum(sequence.tokens for sequence in inputs)  # as train, and as dev


def test_a_small_corpus_gets_more_epochs_up_to_a_limit():
    settings = {"epochs": 1, "batch_tokens": 10_000, "min_steps": 9, "encoder_layers": 1}
    for limit, expected in ((30, 9), (3, 3)):
        system = fit("segformers", "segmentation-plain", max_epochs=limit, **settings)
        assert len(system.context.notes["dev_score_by_epoch"]) == expected
    assert len(system.network.encoder.transformer.encoder.layer) == 1


@pytest.mark.slow
def test_an_interrupted_training_resumes_to_the_same_weights():
    def stop(stage, done, total):
        if done > 0.6:
            raise KeyboardInterrupt

    task, settings = "connectives-plain", {"epochs": 2, "window": 24}
    shared = {"checkpoints": Path("work"), "checkpoint_seconds": 0}
    with pytest.raises(KeyboardInterrupt):
        fit("discodisco", task, None, shared | {"progress": stop}, **settings)
    resumed = fit("discodisco", task, None, shared, **settings)
    assert "resumed_from" in resumed.context.notes
    whole = fit("discodisco", task, **settings)
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict())


def test_only_the_caches_own_large_files_are_linked_into_a_model():
    for folder in ("blobs", "snapshot", "own"):
        Path(folder).mkdir()
    for path in (Path("blobs/1"), Path("own/model.safetensors")):
        path.write_bytes(bytes(2**21))
    Path("snapshot/model.safetensors").symlink_to("../blobs/1")
    for source, links in (("snapshot", 2), ("own", 1)):
        store_encoder(source, Path("model"))
        assert os.lstat("model/model.safetensors").st_nlink == links


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize(
    ("name", "task"), [case for case in CASES if SYSTEMS[case[0]].uses_encoder]
)
def test_it_trains_on_a_gpu(name, task):
    system, train = fit(name, task, None, {"device": "cuda"}), split(task, "train")
    assert get_task(task).selection_score(train, answers(system, task, train)) > 70


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("segformers", "segmentation-plain"),
        ("discut", "connectives-plain"),
        ("discodisco", "segmentation-treebanked"),
        ("discodisco", "relations"),
    ],
)
def test_fine_tuning_starts_from_the_saved_model(name, task):
    earlier, test = trained(name, task), split(task, "test")
    earlier.save(Path("start"))
    still = {"epochs": 1, "encoder_rate": 0, "head_rate": 0}
    system = SYSTEMS[name](**earlier.settings.model_dump() | still)
    system.start_from(Path("start"))
    system.fit(split(task, "train")[:2], [], earlier.context)
    assert answers(system, task, test) == answers(earlier, task, test)


def test_by_direction_looks_the_label_up():
    def document(*pairs):
        return directed(*(("a", "b", *pair) for pair in pairs))

    train = document(
        ("1>2", "cause"), ("1<2", "list"), ("1<2", "list"), ("1<2", "cause"), ("1<2", "list")
    )
    system = fit("by-direction", "relations", [train])
    assert system.predict([document(("1>2",), ("1<2",), ("",))]) == [["cause", "list", "list"]]

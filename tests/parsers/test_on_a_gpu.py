"""What would fail or stall on a GPU, found without one."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoConfig, AutoModel

from benchmark import Context
from benchmark.plugins.registry import find_parsers
from benchmark.profiles import load_profile
from benchmark.runtime.process import Supervision, call_in_process
from benchmark.tasks import get_task
from benchmark.tasks.catalogue import get_corpus
from parsers.common.neural import precision
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.tokenization import Tokens
from parsers.common.neural.word_parser import Vocabulary, WordGRU
from parsers.common.transfer import send
from tests.pretend_gpu import DEVICE, pretend_gpu

FROZEN = {"frozen_layers": 1}
CASES = [
    ("multiple-choice", "dialogue", FROZEN | {"same_speaker": True}),
    ("structured", "dialogue", {"lstm_size": 8, "window": 2, "backward": 1, "single_root": True}),
    ("structured", "dialogue", FROZEN | {"lstm_size": 8, "window": 2, "encoder_dropout": 0}),
    ("one-pass", "dialogue", FROZEN),
    ("one-pass", "dialogue", {"tree": True, "word_networks": 1}),
    ("self-aware", "dialogue", FROZEN | {"teacher_epochs": 1}),
    ("deep-sequential", "dialogue", {"size": 8, "word_size": 8}),
    ("discut", "segmentation-plain", {"lstm_layers": 1}),
    ("segformers", "segmentation-plain", FROZEN),
    ("discodisco", "connectives-treebanked", {"character_filters": 4, "by_sentence": True}),
    ("discodisco", "relations", {"linear_weight": 0.5}),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "task_name", "settings"), CASES)
def test_it_trains_without_waiting_and_predicts_as_on_the_cpu(
    make_context, name, task_name, settings
):
    task = get_task(task_name)
    corpus = get_corpus(load_profile("sample").for_task(task_name).corpora[0])
    train = sorted(task.load(corpus, "train"), key=lambda example: len(repr(example)))[:2]
    shown, by_step = list(map(task.hide_gold, train)), []
    parser = find_parsers(name)[0].load()(epochs=1, min_steps=0, batch_tokens=20, **settings)

    def progress(stage, done, total):
        by_step.extend([gpu.waits.copy()] * (stage == "training"))

    with pretend_gpu() as gpu:
        context = make_context(device=DEVICE, task=task_name, precision="fp32", progress=progress)
        parser.fit(train, [], context)
        there = task.validate(shown, parser.predict(shown))
        parser.context.device = "cpu"
        parser.network.to("cpu")
    assert len(by_step) > 1
    assert by_step[-1] - by_step[0] == {"_check_finite": 1}
    here = task.validate(shown, parser.predict(shown))
    assert not any(map(task.difference, there, here))


def test_the_stand_in_sees_each_kind_of_fault():
    with pretend_gpu() as gpu:
        there = send([1.0, 2.0], torch.device(DEVICE))
        assert not gpu.waits
        assert there[there > 1].tolist() == [2]
        torch.ones(2).to(DEVICE)
        assert gpu.waits.total() == 3
        with pytest.raises(AssertionError, match="two devices"):
            there + torch.ones(2)
        with pytest.raises(AssertionError, match="MPS"):
            torch.nn.functional.scaled_dot_product_attention(*[there[None]] * 3, dropout_p=0.1)


def test_any_architecture_has_dropout_in_its_frozen_layers(make_context):
    config = AutoConfig.for_model("electra", hidden_size=8, num_hidden_layers=2, vocab_size=9)
    tokenizer = Encoder.pretrained(make_context().encoder).tokenizer.pretrained
    encoder = Encoder(AutoModel.from_config(config), tokenizer).train()
    encoder.freeze(True, 1)
    with pretend_gpu():
        assert encoder.to(DEVICE).packed_states([Tokens([3, 4, 5])]).cpu().isfinite().all()


def test_no_kernel_is_fetched(make_context, monkeypatch):
    monkeypatch.setenv("USE_HUB_KERNELS", "1")
    assert not Encoder.pretrained(make_context().encoder).transformer.use_kernels


def plugin_uses_kernels(folder, channel):
    return AutoModel.from_pretrained(folder).use_kernels


@pytest.mark.slow
def test_nor_does_a_plugin_fetch_one(make_context, monkeypatch, tmp_path):
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    folder = make_context().encoder
    outcome = call_in_process(plugin_uses_kernels, folder, tmp_path / "log", Supervision())
    assert (outcome.result, outcome.error) == (False, None)


def test_a_gru_runs_under_autocast_only_on_the_cpu():
    words = WordGRU(Vocabulary(["a"], torch.zeros(1, 2)), 2, 0)
    words.wants_bfloat16 = True
    kinds = ("cpu", "cuda", "mps")
    assert [words.uses_bfloat16(torch.device(kind)) for kind in kinds] == [True, False, False]


@pytest.mark.parametrize(("kind", "copy"), [("cuda", (True, True)), ("mps", (False, False))])
def test_an_upload_to_cuda_is_pinned_and_does_not_block(monkeypatch, kind, copy):
    def uploading(is_pinned):
        return lambda *_, non_blocking: (is_pinned, non_blocking)

    monkeypatch.setattr(torch.Tensor, "to", uploading(False))
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda _: SimpleNamespace(to=uploading(True)))
    assert send([1], torch.device(kind)) == copy


@pytest.mark.parametrize(("index", "used"), [(0, "fp32"), (1, "bf16")])
def test_precision_is_that_of_the_jobs_own_gpu(monkeypatch, index, used):
    current = [0]

    @contextmanager
    def choosing(device):
        current.append(device.index)
        yield
        current.pop()

    monkeypatch.setattr(torch.cuda, "device", choosing)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: current[-1] == 1)
    context = Context(device=f"cuda:{index}", precision="auto")
    with precision.computing_in(precision.MixedPrecision(), context):
        assert (current[-1], context.precision_used) == (index, used)

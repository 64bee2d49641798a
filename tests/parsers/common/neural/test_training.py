import itertools
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from benchmark import BenchmarkError
from benchmark.tasks import get_task
from parsers.common.neural import encoder, memory, precision, threads
from parsers.common.neural.layers import Dropout
from parsers.common.neural.training import TrainingSettings, rate_factor, training_batches
from parsers.deep_sequential.parser import DeepSequential
from parsers.multiple_choice import MultipleChoice
from parsers.one_pass.parser import OnePass
from parsers.self_aware.parser import SelfAware
from parsers.structured import Structured

SMALL = {"epochs": 2, "batch_tokens": 300, "encoder_rate": 1e-3}
WITH_ENCODER = [MultipleChoice, Structured, SelfAware, OnePass]
PARSERS = [*WITH_ENCODER, DeepSequential]
OWN_SETTINGS = {SelfAware: {"teacher_epochs": 1}, DeepSequential: {"size": 16}}
GPUS = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}


@pytest.fixture
def train(sample, make_context):
    def fit(parser_class=MultipleChoice, context=None, **settings):
        parser = parser_class(**SMALL | OWN_SETTINGS.get(parser_class, {}) | settings)
        parser.fit(sample["train"][:5], sample["dev"][:2], make_context(**context or {}))
        return parser

    return fit


def weights(parser):
    return parser.network.state_dict()


def interrupt_at(step):
    calls = itertools.count(1)

    def progress(stage, done, total):
        if stage == "training" and next(calls) == step:
            raise KeyboardInterrupt

    return progress


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parser_class", "step"),
    [(MultipleChoice, 2), (Structured, 25), (OnePass, 5), (DeepSequential, 3)],
)
def test_a_resumed_run_equals_an_uninterrupted_one(train, tmp_path, parser_class, step):
    context = {"checkpoints": tmp_path, "checkpoint_seconds": 0}
    with pytest.raises(KeyboardInterrupt):
        train(parser_class, context | {"progress": interrupt_at(step)}, epochs=6)
    resumed, whole = train(parser_class, context, epochs=6), train(parser_class, epochs=6)
    assert resumed.context.notes.pop("resumed_from") != {"epoch": 0, "step": 0}
    assert resumed.context.notes == whole.context.notes
    torch.testing.assert_close(weights(resumed), weights(whole), rtol=0, atol=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parser_class", "settings"),
    [
        (Structured, {"standardise": True, "mean_pooling": True}),
        (
            SelfAware,
            {
                "frozen_layers": 1,
                "encoder_dropout": 0,
                "distillation_weight": 0,
                "batch_windows": 2,
            },
        ),
    ],
)
def test_a_stop_in_mid_step_saves_the_last_whole_one(
    sample, make_context, train, tmp_path, parser_class, settings
):
    context, calls = make_context(checkpoints=tmp_path), itertools.count(1)

    class Stopped(parser_class):
        def summed_loss(self, batch):
            loss = super().summed_loss(batch)
            if next(calls) == 3:
                assert not list(tmp_path.glob("*.safetensors"))
                context.on_stop[-1]()
                raise SystemExit
            return loss

    with pytest.raises(SystemExit):
        Stopped(**SMALL | settings).fit(sample["train"][:5], sample["dev"][:2], context)
    resumed = train(parser_class, {"checkpoints": tmp_path}, **settings)
    assert resumed.context.notes["resumed_from"]
    whole = train(parser_class, **settings)
    torch.testing.assert_close(weights(resumed), weights(whole), rtol=0, atol=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parser_class", "overrides"),
    [(SelfAware, {}), (Structured, {"speaker_letters": True, "fixed_letters": True})],
)
def test_remembered_layers_give_the_same_training(train, parser_class, overrides, monkeypatch):
    settings = {"frozen_layers": 1, "encoder_dropout": 0, "epochs": 1} | overrides
    embedded, embed = [], encoder.Encoder._embed
    monkeypatch.setattr(encoder.Encoder, "_embed", lambda *a: embedded.append(1) or embed(*a))
    remembered = train(parser_class, **settings)
    calls = len(embedded)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=1000))
    plain = train(parser_class, **settings)
    assert calls < len(embedded) - calls
    torch.testing.assert_close(weights(remembered), weights(plain), atol=2e-3, rtol=0)


def test_the_frozen_layers_and_the_scoring_on_dev_show_their_progress(train, monkeypatch):
    monkeypatch.setattr(encoder, "CPU_BUCKETS", (0.06, 100))
    shares = {}

    def progress(stage, done, total):
        shares.setdefault(stage, []).append(done / total)

    train(Structured, {"progress": progress}, frozen_layers=1, encoder_dropout=0, epochs=1)
    passes = [f"running the frozen layers on {split}" for split in ("dev", "train")]
    assert list(shares) == [*passes, "training", "scoring the epoch on dev"]
    assert shares["scoring the epoch on dev"][-1] == 1
    for stage in passes:
        assert shares[stage] == sorted(set(shares[stage]))
        assert shares[stage][0] < 0.5
        assert shares[stage][-1] == 1


@pytest.mark.parametrize(
    ("group", "files", "spare"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/step/memory.current": 1}, 3000),
        ("0::/job/step", {"job/memory.max": 700, "job/memory.current": 100}, 200),
        (
            "4:memory:/job",
            {"memory/job/memory.limit_in_bytes": 90, "memory/job/memory.usage_in_bytes": 0},
            30,
        ),
    ],
)
def test_spare_memory_keeps_to_a_control_groups_limit(monkeypatch, tmp_path, group, files, spare):
    for name, content in {"own": f"3:cpu:/\n{group}", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=9000))
    assert memory.spare_bytes(torch.device("cpu")) == spare


def test_multiple_choice_puts_a_space_before_a_unit_unless_its_model_had_none(train, sample):
    def first_unit(parser):
        texts, split = [], parser.encoder.tokenizer.split
        parser.encoder.tokenizer.split = lambda new, limit: texts.extend(new) or split(new, limit)
        parser.predict(sample["test"][:1])
        return texts[1]

    train(epochs=1).save(Path("model"))
    assert first_unit(MultipleChoice.load("model")).startswith(" Anna: ")
    [stored] = Path(__file__).parents[3].glob("released/stored/run/models/multiple-choice--*")
    assert first_unit(MultipleChoice.load(stored / "parser")).startswith("Anna: ")


def test_weight_decay_can_spare_biases_and_layer_norms(train):
    # decay_biases regroups the weights, which changes how the gradient's norm is rounded.
    fixed = {"epochs": 1, "batch_tokens": 10**6, "encoder_dropout": 0, "decay_biases": False}
    plain = weights(train(weight_decay=0, **fixed))
    decayed = weights(train(weight_decay=10, **fixed))
    assert {plain[name].dim() for name in plain if not plain[name].equal(decayed[name])} == {2}


@pytest.mark.parametrize(
    ("spin", "loads", "used"), [(True, [100, 0, 0], 2), (True, [100] * 3, 1), (False, [100] * 3, 3)]
)
def test_spinning_threads_keep_to_idle_cores(monkeypatch, request, spin, loads, used):
    monkeypatch.setattr("parsers.common.openmp.THREADS_SPIN", spin)
    monkeypatch.setattr("psutil.cpu_percent", lambda *_, **__: loads)
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    threads._idle_cores.cache_clear()
    torch.set_num_threads(3)
    with threads.on_idle_cores():
        assert torch.get_num_threads() == used
    assert torch.get_num_threads() == 3


def test_a_batch_can_be_a_number_of_windows():
    assert training_batches("abcde", TrainingSettings(batch_windows=2)) == [
        *map(list, ["ab", "cd", "e"])
    ]


def test_dropout_drops_its_share_and_follows_the_seed():
    def draw(seed):
        torch.manual_seed(seed)
        return Dropout(0.25)(torch.ones(1001, 99))

    assert draw(1).unique().tolist() == pytest.approx([0, 4 / 3])
    assert (draw(1) == 0).float().mean() == pytest.approx(0.25, abs=0.005)
    assert (draw(1).equal(draw(1)), draw(1).equal(draw(2))) == (True, False)
    assert Dropout(0.25).eval()(torch.ones(9)).tolist() == [1] * 9


@pytest.mark.slow
@pytest.mark.parametrize("parser_class", PARSERS)
@pytest.mark.parametrize(
    ("asked", "has_it", "used"),
    [("auto", True, "bf16"), ("auto", False, "fp32"), ("fp32", True, "fp32"), (None, True, "fp32")],
)
def test_precision_follows_the_request_and_the_hardware(
    train, sample, monkeypatch, parser_class, asked, has_it, used
):
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: has_it)
    parser, seen = train(parser_class, {"precision": asked}, epochs=1, batch_windows=5), set()
    assert parser.context.precision_used == used
    for reader in parser.network.modules():
        for part in reader.modules() if isinstance(reader, precision.MixedPrecision) else ():
            if isinstance(part, torch.nn.Linear | torch.nn.GRU):
                part.register_forward_hook(lambda *_: seen.add(torch.is_autocast_enabled("cpu")))
    parser.predict(sample["test"][:1])
    assert seen == {used == "bf16"}


def test_a_damaged_checkpoint_says_what_to_do(train, tmp_path):
    (tmp_path / "training.safetensors").write_bytes(b"cut short")
    with pytest.raises(BenchmarkError, match="Delete it to train from the start"):
        train(context={"checkpoints": tmp_path})


def test_the_best_epoch_on_dev_is_kept(sample, make_context):
    parser, seen = MultipleChoice(**SMALL | {"epochs": 3}), []

    def score(gold, answers):
        seen.append({name: weight.clone() for name, weight in weights(parser).items()})
        return [1.0, 3.0, 2.0][len(seen) - 1]

    parser.fit(sample["train"][:5], sample["dev"][:2], make_context(score=score))
    assert parser.context.notes["chosen_epoch"] == 2
    torch.testing.assert_close(weights(parser), seen[1], rtol=0, atol=0)
    assert not torch.equal(seen[1]["gru.weight_ih_l0"], seen[2]["gru.weight_ih_l0"])


@pytest.mark.slow
@pytest.mark.parametrize("parser_class", PARSERS)
def test_accumulation_gives_the_same_gradient(train, parser_class, monkeypatch):
    gradients = []
    no_teacher = {"distillation_weight": 0} if parser_class is SelfAware else {}

    def keep(optimizer, max_norm):
        gradients.append([w.grad for group in optimizer.param_groups for w in group["params"]])
        return True

    monkeypatch.setattr("parsers.common.neural.training._update", keep)
    for pass_tokens in (1, 10**6):
        fixed = {"epochs": 1, "dropout": 0, "encoder_dropout": 0, "batch_tokens": 10**6}
        train(parser_class, pass_tokens=pass_tokens, **fixed | no_teacher)
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


def test_frozen_layers_stay_as_they_were(train, make_context):
    before = encoder.Encoder.pretrained(make_context().encoder).state_dict()
    after = train(frozen_layers=1).encoder.state_dict()
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    assert changed
    assert all(".layer.1." in name for name in changed)


def test_the_rate_warms_up_then_decays():
    factors = [rate_factor(done, 0, TrainingSettings(warmup=0.1)) for done in (0.05, 0.1, 0.55, 1)]
    assert factors == pytest.approx([0.5, 1, 0.5, 0])


def test_divergence_is_reported(train):
    with pytest.raises(BenchmarkError, match="Lower encoder_rate"):
        train(encoder_rate=1e30)


def encoder_types_and_loss(parser, sample):
    seen = []
    linear = next(m for m in parser.encoder.modules() if isinstance(m, torch.nn.Linear))
    with linear.register_forward_hook(lambda _, __, output: seen.append(output.dtype)):
        loss = parser.summed_loss(parser.prepare(sample["train"][0], None))
    return set(seen), loss


def check_mixed_precision(parser, sample):
    """The encoder computes in bf16, and the tree arithmetic does not."""
    seen, loss = encoder_types_and_loss(parser, sample)
    assert seen == {torch.bfloat16}
    assert loss.dtype == (torch.float64 if isinstance(parser, Structured) else torch.float32)
    assert loss.isfinite()


@pytest.mark.slow
@pytest.mark.parametrize("parser_class", WITH_ENCODER)
def test_the_autocast_path_on_the_cpu(train, sample, parser_class, monkeypatch):
    monkeypatch.setattr(encoder, "supports_bfloat16", lambda device: True)
    check_mixed_precision(train(parser_class, epochs=1), sample)


def test_a_stored_model_may_hold_a_retired_setting(train, sample, tmp_path):
    parser = train(OnePass, epochs=1)
    parser.save(tmp_path)
    stored = (tmp_path / "parser.json").read_text()
    stored = stored.replace('"settings": {', '"settings": {"bfloat16": true, ')
    (tmp_path / "parser.json").write_text(stored)
    assert "bfloat16" in stored
    assert OnePass.load(tmp_path).predict(sample["test"]) == parser.predict(sample["test"])


@pytest.mark.gpu
@pytest.mark.parametrize("parser_class", PARSERS)
@pytest.mark.parametrize("device", GPUS)
def test_a_gpu_trains_resumes_and_saves_for_the_cpu(train, sample, tmp_path, device, parser_class):
    if not GPUS[device]:
        pytest.skip(f"no {device} device")
    context = {"device": device, "checkpoints": tmp_path, "checkpoint_seconds": 0}
    with pytest.raises(KeyboardInterrupt):
        train(parser_class, context | {"progress": interrupt_at(2)})
    parser = train(parser_class, context)
    assert next(parser.network.parameters()).device.type == device
    if parser_class in WITH_ENCODER and encoder.supports_bfloat16(torch.device(device)):
        check_mixed_precision(parser, sample)
    parser.save(tmp_path / "model")
    task = get_task("dialogue")
    scores = [
        task.selection_score(sample["test"], model.predict(sample["test"]))
        for model in (parser, parser_class.load(tmp_path / "model"))
    ]
    assert scores[0] == pytest.approx(scores[1], abs=10)

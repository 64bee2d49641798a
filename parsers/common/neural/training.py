"""The training loop of every neural system. It is the same for every task."""

import math
import random
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from pydantic import Field
from torch import Tensor, nn

from benchmark import BenchmarkError, Context, Settings
from parsers.common.neural.batching import E, by_tokens
from parsers.common.neural.checkpoint import Checkpoints, TrainingState, trainable_weights
from parsers.common.neural.encoder import Encoder
from parsers.common.neural.layers import quicken_dropout
from parsers.common.neural.precision import computing_in

#: On a GPU, divergence is checked once in this many steps, because a check makes the CPU wait.
GPU_CHECK_STEPS = 100


class TrainingSettings(Settings):
    """The settings that all neural systems share."""

    epochs: int = Field(4, ge=1)
    min_steps: int = Field(0, ge=0, description="add epochs until there are this many steps")
    max_epochs: int = Field(30, ge=1, description="the most epochs that min_steps may lead to")
    encoder_rate: float = Field(2e-5, ge=0, description="learning rate of the encoder")
    head_rate: float = Field(1e-3, ge=0, description="learning rate of the new layers")
    weight_decay: float = Field(0.01, ge=0)
    decay_biases: bool = Field(True, description="false: no weight decay on biases and layer norms")
    warmup: float = Field(
        0.1, ge=0, lt=1, description="share of training with a rising learning rate"
    )
    epoch_decay: float | None = Field(
        None, gt=0, le=1, description="multiplies the learning rates; null: linear decay"
    )
    max_gradient_norm: float = Field(1.0, ge=0, description="0 for no clipping")
    batch_tokens: int = Field(4096, ge=1, description="tokens per optimiser step")
    batch_windows: int | None = Field(
        None, ge=1, description="windows (short dialogues) per step, in place of batch_tokens"
    )
    pass_tokens: int = Field(4096, ge=1, description="tokens in memory; larger steps accumulate")
    encoder_dropout: float | None = Field(None, ge=0, lt=1, description="null: as pretrained")
    freeze_word_embeddings: bool = False
    frozen_layers: int = Field(0, ge=0, description="lowest encoder layers that are not trained")
    encoder_layers: int | None = Field(None, ge=1, description="lowest layers to use; null: all")


S = TypeVar("S", bound=TrainingSettings)


def trainable_encoder(source: str, settings: TrainingSettings) -> Encoder:
    """Load the pretrained encoder, and configure it for training."""
    return configured(Encoder.pretrained(source), settings)


def configured(encoder: Encoder, settings: TrainingSettings) -> Encoder:
    """Apply the settings' layer count, frozen weights and dropout to the encoder."""
    if settings.encoder_layers is not None:
        encoder.keep_layers(settings.encoder_layers)
    encoder.freeze(settings.freeze_word_embeddings, settings.frozen_layers)
    if settings.encoder_dropout is not None:
        encoder.set_dropout(settings.encoder_dropout)
    return encoder


def train_network(
    network: nn.Module,
    draw_examples: Callable[[random.Random], list[E]],
    summed_loss: Callable[[Sequence[E]], Tensor],
    score_dev: Callable[[], float] | None,
    settings: TrainingSettings,
    context: Context,
) -> None:
    """Train, resuming from `context.checkpoints`, and leave the best epoch's weights in place.

    Each epoch's order and each step's dropout derive from the seed and the position alone, so
    a resumed run equals an uninterrupted one. Without `score_dev`, the last epoch is kept.
    """
    quicken_dropout(network)
    optimizer = _build_optimizer(network, settings)
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    checkpoints = Checkpoints(network, optimizer, context)
    state = checkpoints.state
    if state.epoch or state.step:
        context.notes["resumed_from"] = {"epoch": state.epoch, "step": state.step}
    check_steps = 1 if context.device == "cpu" else GPU_CHECK_STEPS

    def train_epoch() -> None:
        rng = random.Random(f"{context.seed}/{state.epoch}")
        examples = [example for example in draw_examples(rng) if example.decisions]
        rng.shuffle(examples)
        batches = training_batches(examples, settings)
        step_seeds = [rng.getrandbits(63) for _ in batches]
        # All steps share one divisor, so a decision weighs the same in a small batch as in any.
        divisor = sum(example.decisions for example in examples) / max(len(batches), 1)
        network.train()
        while state.step < len(batches):
            done = (state.epoch + (state.step + 0.5) / len(batches)) / settings.epochs
            for group, peak in zip(optimizer.param_groups, peak_rates, strict=True):
                group["lr"] = peak * rate_factor(done, state.epoch, settings)
            _seed(step_seeds[state.step], context.device)
            for part in by_tokens(batches[state.step], settings.pass_tokens):
                (summed_loss(part) / divisor).backward()
            with checkpoints.advancing():
                state.is_finite &= _update(optimizer, settings.max_gradient_norm)
                state.step += 1
            if state.step % check_steps == 0 or state.step == len(batches):
                _check_finite(state)
            context.progress("training", done, 1.0)
            if checkpoints.is_due:
                checkpoints.save()

    with computing_in(network, context), checkpoints.saving_on_stop():
        while state.epoch < settings.epochs:
            train_epoch()
            score = None if score_dev is None else score_dev()
            with checkpoints.advancing():
                _end_epoch(state, network, score)
                if state.epoch == settings.epochs:
                    # The last checkpoint needs only the chosen weights, a quarter of the size.
                    network.load_state_dict(state.best_weights, strict=False)
                    state.best_weights = {}
                    optimizer.state.clear()
        checkpoints.save()

    if state.dev_scores:
        # A stored checkpoint may hold the best weights apart from the last.
        network.load_state_dict(state.best_weights, strict=False)
        context.notes["dev_score_by_epoch"] = [round(score, 2) for score in state.dev_scores]
        context.notes["chosen_epoch"] = state.dev_scores.index(max(state.dev_scores)) + 1
    network.eval()


def with_enough_epochs(settings: S, examples: Sequence[E]) -> S:
    """Return the settings with enough epochs to reach `min_steps`, up to `max_epochs`."""
    steps = max(1, len(training_batches(examples, settings)))
    wanted = min(math.ceil(settings.min_steps / steps), settings.max_epochs)
    return settings.model_copy(update={"epochs": max(settings.epochs, wanted)})


def training_batches(examples: Sequence[E], settings: TrainingSettings) -> list[list[E]]:
    """Group the examples, in order, into one batch for each optimiser step."""
    if (size := settings.batch_windows) is None:
        return list(by_tokens(examples, settings.batch_tokens))
    return [list(examples[start : start + size]) for start in range(0, len(examples), size)]


def rate_factor(done: float, epoch: int, settings: TrainingSettings) -> float:
    """Return the learning rate's factor: a linear warm-up, then a linear or a per-epoch decay."""
    if done < settings.warmup:
        return done / settings.warmup
    if settings.epoch_decay is None:
        return (1 - done) / (1 - settings.warmup)
    return settings.epoch_decay**epoch


def _seed(seed: int, device: str) -> None:
    if device == "cpu":  # `manual_seed` also queues a call, with a stack trace, for absent GPUs
        torch.default_generator.manual_seed(seed)
    else:
        torch.manual_seed(seed)


def _end_epoch(state: TrainingState, network: nn.Module, score: float | None) -> None:
    if score is not None:
        if not state.dev_scores or score > max(state.dev_scores):
            state.best_weights = trainable_weights(network)
        state.dev_scores.append(score)
    state.epoch, state.step = state.epoch + 1, 0


def _build_optimizer(network: nn.Module, settings: TrainingSettings) -> torch.optim.Optimizer:
    encoders = [module for module in network.modules() if isinstance(module, Encoder)]
    pretrained = {id(weight) for encoder in encoders for weight in encoder.parameters()}
    weights = [weight for weight in network.parameters() if weight.requires_grad]

    def kind(weight: Tensor) -> tuple[bool, bool]:
        return settings.decay_biases or weight.dim() > 1, id(weight) in pretrained

    # A checkpoint numbers the weights in this order.
    groups = [
        {
            "params": [weight for weight in weights if kind(weight) == (decays, is_pretrained)],
            "lr": settings.encoder_rate if is_pretrained else settings.head_rate,
            "weight_decay": settings.weight_decay if decays else 0.0,
        }
        for decays in (True, False)
        for is_pretrained in (True, False)
    ]
    return torch.optim.AdamW(groups, fused=True)


def _update(optimizer: torch.optim.Optimizer, max_norm: float) -> Tensor:
    """Take the step, and return whether its gradient was finite."""
    weights = [w for group in optimizer.param_groups for w in group["params"] if w.grad is not None]
    norm: Tensor = nn.utils.get_total_norm([weight.grad for weight in weights])
    if max_norm:
        nn.utils.clip_grads_with_norm_(weights, max_norm, norm)
    optimizer.step()
    optimizer.zero_grad()
    return norm.isfinite()


def _check_finite(state: TrainingState) -> None:
    if not state.is_finite:
        raise BenchmarkError(
            "Training diverged: the gradient is not finite. Lower encoder_rate or head_rate."
        )

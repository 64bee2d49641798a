"""The training loop of every neural system. It knows examples and losses, not tasks."""

import random
import time
from collections.abc import Callable, Sequence

import torch
from pydantic import Field
from torch import Tensor, nn

from benchmark import BenchmarkError, Context, Settings
from parsers.neural.batching import E, by_tokens
from parsers.neural.checkpoint import restore_checkpoint, save_checkpoint, trainable_weights
from parsers.neural.encoder import Encoder


class TrainingSettings(Settings):
    """What all neural systems can set."""

    epochs: int = Field(4, ge=1)
    encoder_rate: float = Field(2e-5, ge=0)
    head_rate: float = Field(1e-3, ge=0, description="learning rate of the new layers")
    weight_decay: float = Field(0.01, ge=0)
    warmup: float = Field(0.1, ge=0, lt=1, description="share of training; linear decay follows")
    max_gradient_norm: float = Field(1.0, gt=0)
    batch_tokens: int = Field(4096, ge=1, description="tokens per optimiser step")
    pass_tokens: int = Field(4096, ge=1, description="tokens in memory; larger steps accumulate")
    encoder_dropout: float | None = Field(None, ge=0, lt=1, description="null keeps its own")
    freeze_word_embeddings: bool = False
    frozen_layers: int = Field(0, ge=0, description="lowest encoder layers that are not trained")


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
    optimizer = _build_optimizer(network, settings)
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    state = restore_checkpoint(context.checkpoints, network, optimizer)
    if state.epoch or state.step:
        context.notes["resumed_from"] = {"epoch": state.epoch, "step": state.step}
    saved_at = time.monotonic()

    def checkpoint() -> None:
        nonlocal saved_at
        if context.checkpoints is not None:
            save_checkpoint(context.checkpoints, state, network, optimizer)
        saved_at = time.monotonic()

    while state.epoch < settings.epochs:
        rng = random.Random(f"{context.seed}/{state.epoch}")
        examples = [example for example in draw_examples(rng) if example.decisions]
        rng.shuffle(examples)
        batches = list(by_tokens(examples, settings.batch_tokens))
        step_seeds = [rng.getrandbits(63) for _ in batches]
        # One divisor for the epoch: a decision weighs the same in a small batch as in a full one.
        divisor = sum(example.decisions for example in examples) / max(len(batches), 1)
        network.train()
        while state.step < len(batches):
            done = (state.epoch + (state.step + 0.5) / len(batches)) / settings.epochs
            for group, peak in zip(optimizer.param_groups, peak_rates, strict=True):
                group["lr"] = peak * rate_factor(done, settings.warmup)
            torch.manual_seed(step_seeds[state.step])
            for part in by_tokens(batches[state.step], settings.pass_tokens):
                (summed_loss(part) / divisor).backward()
            _update(network, optimizer, settings.max_gradient_norm)
            state.step += 1
            context.progress("training", done, 1.0)
            if time.monotonic() - saved_at >= context.checkpoint_seconds:
                checkpoint()
        if score_dev is not None:
            score = score_dev()
            if not state.dev_scores or score > max(state.dev_scores):
                state.best_weights = trainable_weights(network)
            state.dev_scores.append(score)
        state.epoch, state.step = state.epoch + 1, 0
        checkpoint()

    if state.dev_scores:
        network.load_state_dict(state.best_weights, strict=False)
        context.notes["dev_score_by_epoch"] = [round(score, 2) for score in state.dev_scores]
        context.notes["chosen_epoch"] = state.dev_scores.index(max(state.dev_scores)) + 1
    network.eval()


def rate_factor(done: float, warmup: float) -> float:
    """Linear warm-up, then linear decay to 0, by the share of training that is done."""
    return done / warmup if done < warmup else (1 - done) / (1 - warmup)


def _build_optimizer(network: nn.Module, settings: TrainingSettings) -> torch.optim.Optimizer:
    encoders = [module for module in network.modules() if isinstance(module, Encoder)]
    pretrained = {id(weight) for encoder in encoders for weight in encoder.parameters()}
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    groups = [
        {"params": [w for w in weights if id(w) in pretrained], "lr": settings.encoder_rate},
        {"params": [w for w in weights if id(w) not in pretrained], "lr": settings.head_rate},
    ]
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)


def _update(network: nn.Module, optimizer: torch.optim.Optimizer, max_norm: float) -> None:
    if not nn.utils.clip_grad_norm_(network.parameters(), max_norm).isfinite():
        raise BenchmarkError(
            "Training diverged: the gradient is not finite. Lower encoder_rate or head_rate."
        )
    optimizer.step()
    optimizer.zero_grad()

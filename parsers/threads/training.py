"""Trains one network of `network.py`. Only this module imports torch."""

import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor

from benchmark import BenchmarkError
from parsers.threads import network
from parsers.threads.features import Chat
from parsers.threads.labelled import Labelled
from parsers.threads.messages import Array
from parsers.threads.network import IMPOSSIBLE, Library, Shape
from parsers.threads.passes import Candidates
from parsers.threads.settings import RankerSettings
from parsers.threads.words import PADDING, UNKNOWN

_TORCH = Library(
    activate=torch.relu,
    join=lambda parts: torch.cat(parts, dim=1),
    largest=lambda values: values.amax(dim=1),
    take=lambda table, rows: torch.nn.functional.embedding(rows, table),
)
#: Batches are made of runs of this many neighbours, whose shared candidates are read only once.
_RUN_ROWS = 8
#: A small corpus gets smaller batches, so that an epoch has at least this many steps.
_LEAST_STEPS = 20
#: Fine-tuning uses this share of the learning rate.
_FINE_TUNING_SHARE = 0.1


@dataclass(frozen=True)
class Rows:
    """An epoch's examples. `parents` indexes `messages` and `words`."""

    pairs: Array
    parents: Array
    is_possible: Array
    is_parent: Array
    is_in_thread: Array
    messages: Array
    words: Array


def gather(chats: Iterable[tuple[Labelled, Chat, Iterable[Candidates]]]) -> Rows:
    """The candidates of many chats in one set of arrays."""
    blocks, messages, words, offset = [], [], [], 0
    for gold, chat, candidates in chats:
        for block in candidates:
            parents, pairs = block.rows[:, None] - block.columns, block.features.astype(np.float16)
            answers = gold.gold(block.rows, block.columns)
            blocks.append((pairs, parents.clip(0) + offset, parents >= 0, *answers))
        messages.append(chat.message_features)
        words.append(chat.words)
        offset += len(chat)
    return Rows(*map(np.concatenate, [*zip(*blocks, strict=True), messages, words]))


def train(
    shape: Shape,
    vocabulary: int,
    epochs: Sequence[Callable[[], Rows]],
    settings: RankerSettings,
    seed: int,
    progress: Callable[[float], None],
    earlier: Mapping[str, Array] | None,
) -> dict[str, Array]:
    """Train, and return the last weights. The learning rate falls to 0, so no epoch is chosen."""
    torch.manual_seed(seed)
    rng, rows = random.Random(seed), epochs[0]()
    sizes = network.sizes(shape, rows.pairs.shape[2], rows.messages.shape[1], vocabulary)
    if earlier and sizes != {name: weight.shape for name, weight in earlier.items()}:
        raise BenchmarkError("The model of --init does not fit these settings. Keep its sizes.")
    weights = {
        name: (torch.tensor(earlier[name]) if earlier else _initial(name, size)).requires_grad_()
        for name, size in sizes.items()
    }
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=settings.weight_decay, fused=True)
    peak = settings.rate * (_FINE_TUNING_SHARE if earlier else 1)
    for epoch, draw in enumerate(epochs):
        rows = draw() if epoch else rows
        batches = list(_batches(len(rows.pairs), settings.batch_messages, rng))
        for step, batch in enumerate(batches):
            done = (epoch + (step + 0.5) / len(batches)) / len(epochs)
            optimizer.param_groups[0]["lr"] = peak * min(done * 20, 1 - done)
            optimizer.zero_grad()
            _loss(weights, rows, batch, settings).backward()
            optimizer.step()
            progress(done)
    # Round the weights as saving does, so that a loaded model gives the same answers.
    return {name: weight.detach().half().float().numpy() for name, weight in weights.items()}


def _initial(name: str, size: tuple[int, ...]) -> Tensor:
    if name.endswith("bias"):
        return torch.zeros(size)
    return torch.randn(size) * (0.05 if name == "words" else 1 / math.sqrt(size[0]))


def _batches(size: int, rows: int, rng: random.Random) -> Iterator[Array]:
    runs = list(range(0, size, _RUN_ROWS))
    rng.shuffle(runs)
    order = (np.array(runs)[:, None] + np.arange(_RUN_ROWS)).ravel()
    order = order[order < size]
    yield from np.array_split(order, max(math.ceil(size / rows), min(len(runs), _LEAST_STEPS)))


def _loss(weights: dict[str, Tensor], rows: Rows, batch: Array, settings: RankerSettings) -> Tensor:
    shown, parents = np.unique(rows.parents[batch], return_inverse=True)
    pairs, _, is_possible, is_parent, is_in_thread = (
        torch.from_numpy(getattr(rows, field.name)[batch]) for field in fields(Rows)[:5]
    )
    words = torch.from_numpy(rows.words[shown]).long()
    words[(torch.rand(words.shape) < settings.word_dropout) & (words != PADDING)] = UNKNOWN
    kept = 1 - settings.dropout
    using = replace(_TORCH, drop=lambda values: values * (torch.rand(values.shape) < kept) / kept)
    messages = network.read_messages(weights, torch.from_numpy(rows.messages[shown]), words, using)
    places = torch.from_numpy(parents.reshape(is_parent.shape))
    scores = network.score(weights, pairs.float(), messages, places, using)
    scores = scores.masked_fill(~is_possible, IMPOSSIBLE).log_softmax(dim=1)

    def loss(is_right: Tensor) -> Tensor:
        """The negative log of the right candidates' summed chance; 0 for a row with none."""
        right = scores.masked_fill(~is_right, IMPOSSIBLE).logsumexp(dim=1)
        return -(right * is_right.any(dim=1)).mean()

    return loss(is_parent) + settings.thread_loss * loss(is_in_thread)

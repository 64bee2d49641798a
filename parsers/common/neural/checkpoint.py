"""The state of a training run, in one safetensors file that is replaced atomically."""

import json
import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from benchmark import BenchmarkError, Context

FORMAT_VERSION = 1
FILE_NAME = "training.safetensors"


@dataclass
class TrainingState:
    """Holds the next step to take, the dev scores and the best epoch's weights."""

    epoch: int = 0
    step: int = 0
    dev_scores: list[float] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    #: True while every gradient was finite. It stays on the device, as reading it waits for a GPU.
    is_finite: Tensor | bool = True


def trainable_weights(network: nn.Module) -> dict[str, Tensor]:
    """Copy to the CPU everything in the network that training can change."""
    frozen = {name for name, weight in network.named_parameters() if not weight.requires_grad}
    return {
        name: weight.to("cpu", copy=True).contiguous()
        for name, weight in network.state_dict().items()
        if name not in frozen
    }


class Checkpoints:
    """Restores a training run, and saves it at intervals, when it is stopped, and at its end."""

    def __init__(
        self, network: nn.Module, optimizer: torch.optim.Optimizer, context: Context
    ) -> None:
        self._network, self._optimizer, self._context = network, optimizer, context
        self.state = restore_checkpoint(context.checkpoints, network, optimizer)
        self._mutex = threading.RLock()
        self._saved_at, self._has_news = time.monotonic(), False
        names = network.state_dict().keys()
        self._buffer_names = [name for name, _ in network.named_buffers() if name in names]
        self._buffers: dict[str, Tensor] = {}

    @contextmanager
    def saving_on_stop(self) -> Iterator[None]:
        """Save the last complete step if training is stopped inside this block, without waiting."""
        self._context.on_stop.append(self.save)
        try:
            yield
        except KeyboardInterrupt:
            self.save()
            raise
        finally:
            self._context.on_stop.remove(self.save)

    @contextmanager
    def advancing(self) -> Iterator[None]:
        """Change the weights and `state` inside this block, so that no half-done step is saved."""
        with self._mutex:
            self._has_news = False
            yield
            # The next forward pass changes running statistics before its step is complete.
            self._buffers = {n: self._network.get_buffer(n).clone() for n in self._buffer_names}
            self._has_news = True

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self._context.checkpoint_seconds

    def save(self) -> None:
        """Write the last complete step, unless it is on disk or has diverged."""
        with self._mutex:
            folder = self._context.checkpoints
            if folder is not None and self._has_news and self.state.is_finite:
                save_checkpoint(folder, self.state, self._network, self._optimizer, self._buffers)
            self._saved_at, self._has_news = time.monotonic(), False


def save_checkpoint(
    folder: Path,
    state: TrainingState,
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    buffers: dict[str, Tensor],
) -> None:
    """Write a checkpoint. An interruption leaves either the earlier checkpoint or this one."""
    weights = trainable_weights(network) | {name: b.cpu() for name, b in buffers.items()}
    groups = {"weights": weights, "best": state.best_weights}
    for index, moments in optimizer.state_dict()["state"].items():
        groups[str(index)] = {name: moment.cpu() for name, moment in moments.items()}
    tensors = {f"{group}/{name}": t for group, named in groups.items() for name, t in named.items()}
    position = {"epoch": state.epoch, "step": state.step, "dev_scores": state.dev_scores}
    metadata = {"format_version": str(FORMAT_VERSION), "position": json.dumps(position)}
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{FILE_NAME}.partial"
    try:
        partial.touch()
        mode = partial.stat().st_mode  # safetensors ignores the umask
        safetensors.torch.save_file(tensors, partial, metadata)
        partial.chmod(mode)
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(folder / FILE_NAME)
    finally:
        partial.unlink(missing_ok=True)


def restore_checkpoint(
    folder: Path | None, network: nn.Module, optimizer: torch.optim.Optimizer
) -> TrainingState:
    """Load the folder's checkpoint into network and optimizer, or start from the beginning."""
    if folder is None or not (folder / FILE_NAME).exists():
        return TrainingState()
    groups: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        with safetensors.safe_open(folder / FILE_NAME, framework="pt") as file:
            if (version := file.metadata()["format_version"]) != str(FORMAT_VERSION):
                raise ValueError(f"it has format {version}")
            position = json.loads(file.metadata()["position"])
            for key in file.keys():  # noqa: SIM118 (not a dict)
                group, name = key.split("/", 1)
                groups[group][name] = file.get_tensor(key).clone()
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise BenchmarkError(
            f"The checkpoint {folder / FILE_NAME} cannot be read ({error}). "
            "Delete it to train from the start."
        ) from error
    network.load_state_dict(groups.pop("weights"), strict=False)
    best_weights = groups.pop("best", {})
    moments = {int(index): named for index, named in groups.items()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    return TrainingState(**position, best_weights=best_weights)

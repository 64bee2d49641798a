"""What the harness hands to a parser besides the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from benchmark.errors import BenchmarkError

#: A progress callback takes a stage's name, how much of it is done, and its total.
Progress = Callable[[str, float, float], None]


def _no_progress(stage: str, done: float, total: float) -> None:
    """Do nothing. Outside a run, there is no progress bar."""


def _no_encoder() -> NoReturn:
    raise BenchmarkError(
        "This context has no encoder. In a run, remove `uses_encoder = False` from the parser; "
        "elsewhere, pass Context(locate_encoder=lambda: NAME_OR_FOLDER)."
    )


def _no_scorer(gold: Sequence[Any], predictions: Sequence[Any]) -> NoReturn:
    raise BenchmarkError(
        "This context cannot score dev. Pass "
        "Context(score=benchmark.tasks.get_task('dialogue').selection_score), or fit without dev."
    )


@dataclass
class Context:
    """What a parser is told about its job. `predict` can read it as `parser.context`.

    Example:
        To call `fit` yourself, outside a run:

        >>> score = benchmark.tasks.get_task("dialogue").selection_score
        >>> parser.fit(corpus.train, corpus.dev, Context(seed=1, score=score))
    """

    seed: int = 1
    #: The device, as torch names it: "cpu", "cuda", "cuda:1" or "mps".
    device: str = "cpu"
    #: The labels seen in training, sorted.
    labels: tuple[str, ...] = ()
    #: `progress(stage, done, total)` moves the progress bar.
    progress: Progress = _no_progress
    #: A folder that survives an interrupted `fit` and is handed to the next attempt.
    checkpoints: Path | None = None
    checkpoint_seconds: float = 300.0
    #: `score(dev, predictions)` is the one number to select by; higher is better.
    score: Callable[[Sequence[Any], Sequence[Any]], float] = _no_scorer
    #: JSON values put here go into the result record.
    notes: dict[str, Any] = field(default_factory=dict)
    locate_encoder: Callable[[], str] = _no_encoder
    #: The task of this job, which is one of the parser's `tasks`.
    task: str = "dialogue"
    #: "auto", "fp32" or "bf16". With None, an encoder uses bf16 on a GPU and fp32 on a CPU.
    #: A loaded model may also be asked for "int8".
    precision: str | None = None
    #: A parser that follows `precision` sets this to "fp32" or "bf16", for the result record.
    precision_used: str | None = None
    #: When a run is stopped, another thread calls each of these, and the process then ends.
    on_stop: list[Callable[[], None]] = field(default_factory=list)
    #: A folder that outlives runs, and that all parsers share. Its files do not affect reuse.
    cache: Path | None = None

    @cached_property
    def encoder(self) -> str:
        """The profile's encoder, for `from_pretrained`. It is downloaded on first use."""
        return self.locate_encoder()

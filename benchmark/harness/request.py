"""What the user asked `run` for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmark.harness.profile import DEFAULT_PROFILE
from benchmark.tasks import DEFAULT_TASK


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """The options of `run`. Whatever is left empty comes from the profile."""

    all_parsers: bool = False
    parsers: Sequence[str] = ()
    corpora: Sequence[str] = ()
    train: Sequence[str] = ()
    test: Sequence[str] = ()
    task: str = DEFAULT_TASK
    profile: str = DEFAULT_PROFILE
    is_capped: bool = True
    seeds: Sequence[int] = ()
    #: As "PARSER.KEY=VALUE".
    overrides: Sequence[str] = ()
    encoder: str | None = None
    no_speakers: bool = False
    dev_only: bool = False
    #: Whether to refuse a parser that has no `save` and `load`.
    needs_saving: bool = False
    out: Path | None = None
    #: Seconds for each job, and for a plugin's import.
    timeout: float | None = None
    #: Whether to plan the task's floor for the tables that would lack it.
    adds_floor: bool = False
    #: Whether the sample may run if the default profile's corpora cannot be had.
    may_fall_back: bool = True
    precision: str = "auto"
    #: Seconds after which the whole run saves and stops.
    deadline: float | None = None

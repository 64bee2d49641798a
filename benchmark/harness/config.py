"""What a run is asked to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmark.parser import Parser
from benchmark.profiles import DEFAULT_PROFILE
from benchmark.runtime.devices import AUTO
from benchmark.tasks import DEFAULT_TASK

#: A registered name, "path/to/file.py:Class", or a class.
ParserReference = str | type[Parser]


@dataclass(frozen=True, kw_only=True)
class RunConfig:
    """The arguments of `benchmark.run`. Whatever is left empty comes from the profile."""

    all_parsers: bool = False
    parsers: Sequence[ParserReference] = ()
    corpora: Sequence[str] = ()
    train: Sequence[str] = ()
    test: Sequence[str] = ()
    task: str = DEFAULT_TASK
    profile: str = DEFAULT_PROFILE
    is_capped: bool = True
    seeds: Sequence[int] = ()
    #: Changes to the profile's settings, by parser and then by key.
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    encoder: str | None = None
    no_speakers: bool = False
    dev_only: bool = False
    #: Whether to refuse a parser that has no `save` and `load`.
    needs_saving: bool = False
    out: Path | None = None
    #: Seconds for each job, and for a plugin's import.
    timeout: float | None = None
    #: Whether the sample may run if the default profile's corpora are unavailable.
    may_fall_back: bool = False
    precision: str = AUTO
    #: Seconds after which the whole run saves and stops.
    deadline: float | None = None
    #: The folder of the model to fine-tune.
    init: Path | None = None
    #: Each is a number of training examples, and makes jobs of its own.
    shots: Sequence[int] = ()
    #: Cross-validate with so many folds. `seeds` then chooses among them.
    folds: int | None = None
    #: Whether training also gets resegmented copies of its examples. None leaves it to the profile.
    resegment: bool | None = None
    #: A map from the user's labels to ours, as a JSON file or its content.
    label_map: str | Path | Mapping[str, str] | None = None

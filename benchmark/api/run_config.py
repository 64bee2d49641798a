"""From the arguments of `run`, `train` and `sweep`, in Python or in a shell, to a RunConfig."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

from benchmark.api.arguments import as_list, as_model, as_name, as_path
from benchmark.harness.config import RunConfig

#: What turns a user's value into the one that a RunConfig holds. Other fields take it as it is.
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(["parsers", "corpora", "train", "test", "seeds", "shots"], as_list),
    "profile": as_name,
    "encoder": lambda name: as_name(name) or None,
    "out": as_path,
    "init": as_model,
}


def run_config(arguments: Mapping[str, Any], **others: Any) -> RunConfig:
    """Build a config from the arguments that are named like its fields. None keeps a default.

    A command passes its `locals()`, and as `others` whatever it names or spells differently.
    """
    given = {**arguments, **others}
    values = {
        field.name: _CONVERSIONS.get(field.name, lambda value: value)(given[field.name])
        for field in fields(RunConfig)
        if given.get(field.name) is not None
    }
    return RunConfig(**values)

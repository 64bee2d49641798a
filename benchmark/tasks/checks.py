"""How a task tells `parsers check` what its parsers must promise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol


class Trial(Protocol):
    """A parser that was trained on a few sample examples."""

    train: list[Any]
    test: list[Any]

    def answers(self, examples: list[Any]) -> list[Any]:
        """The parser's validated answers."""


@dataclass(frozen=True)
class Check:
    """One promise. `attempt(trial)` raises an exception if the parser breaks it."""

    attempt: Callable[[Any], object]
    #: Why it matters, or the usual cure.
    advice: str
    #: It is tried only if this check passed.
    needs: str | None = None
    #: Whether it must not share a process with the first training.
    is_in_new_process: bool = False

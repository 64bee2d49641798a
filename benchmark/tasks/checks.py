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
    """A check tests one promise: `attempt(trial)` raises an exception if the parser breaks it."""

    attempt: Callable[[Any], object]
    #: The advice says why the promise matters, or how to fix the parser.
    advice: str
    #: The name of another check that must pass before this one is tried.
    needs: str | None = None
    #: Whether the check must run in a different process from the first training.
    is_in_new_process: bool = False

"""One way to say that a name is unknown or a value invalid."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError

from benchmark.errors import BenchmarkError


def unknown_name(kind: str, name: str, choices: Iterable[str], advice: str = "") -> BenchmarkError:
    """An error with the bad name, the likeliest meant one and all valid ones."""
    valid = sorted(choices)
    guess = "".join(f" Did you mean {match!r}?" for match in get_close_matches(name, valid, n=1))
    listing = f"Choose from: {', '.join(valid)}." if valid else "There are none."
    return BenchmarkError(f"Unknown {kind} {name!r}.{guess} {listing} {advice}".strip())


def describe_invalid(error: ValidationError) -> str:
    """The first few faults on one line, each with its key."""
    faults = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()[:3]]
    return "; ".join(f"{key}: {message}" if key else message for key, message in faults)

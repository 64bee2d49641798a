"""One way to say that a name is unknown or a value invalid."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from pydantic import ValidationError

from benchmark.errors import BenchmarkError


def unknown_name(kind: str, name: str, choices: Iterable[str], advice: str = "") -> BenchmarkError:
    """Return an error that gives the unknown name, the closest valid name and all the choices."""
    valid = sorted(choices)
    guess = suggestion(name, valid)
    listing = f"Choose from: {', '.join(valid)}." if valid else "There are none."
    return BenchmarkError(f"Unknown {kind} {name!r}.{guess} {listing} {advice}".strip())


def suggestion(name: str, choices: Iterable[str]) -> str:
    """Return " Did you mean ...?" with the closest choice, or "" if no choice is close."""
    by_lower_case = {choice.lower(): str(choice) for choice in sorted(choices)}
    matches = get_close_matches(name.lower(), by_lower_case, n=1)
    return "".join(f" Did you mean {by_lower_case[match]!r}?" for match in matches)


def describe_invalid(error: ValidationError) -> str:
    """Describe the first three validation errors on one line, each with its key."""
    faults = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()[:3]]
    return "; ".join(f"{key}: {message}" if key else message for key, message in faults)


def listed(items: Sequence[str]) -> str:
    """Join items as a sentence does: "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))

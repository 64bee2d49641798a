"""Notices a user's own `parsers`, which `python -m` finds before the package of that name."""

import importlib.util
import logging
from pathlib import Path

from benchmark.errors import BenchmarkError

PARSERS_PACKAGE = "parsers"
_OURS = Path(__file__).resolve().parents[2] / PARSERS_PACKAGE

log = logging.getLogger(__name__)


def shadowing_path() -> Path | None:
    """The file or folder that `import parsers` would find in place of ours."""
    spec = importlib.util.find_spec(PARSERS_PACKAGE)
    places = [*(spec.submodule_search_locations or [str(spec.origin)])] if spec else []
    found = Path(places[0]).resolve() if places else _OURS
    return None if found == _OURS.resolve() else found


def check_not_shadowed(is_needed: bool) -> None:
    """An error if the built-in parsers are needed and hidden; otherwise at most a notice."""
    if path := shadowing_path():
        message = (
            f"{path} shadows discourse-bench's own package `{PARSERS_PACKAGE}`, which holds the "
            "built-in parsers. Use the console script `discourse-bench` in place of `python -m "
            f"benchmark`, with {path.parent} off PYTHONPATH, or rename {path.name}."
        )
        if is_needed:
            raise BenchmarkError(message)
        log.warning("%s", message)

"""The public interface of discourse-bench: all that a parser needs to import.

These modules count as every parser's code when a model is reused, so the scorer and the
harness stay out of them, and `load_model` is imported only when it is used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from benchmark.context import Context
from benchmark.data.documents import Argument, Document, Pair, Sentence, Token
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError
from benchmark.parser import Card, Parser, Settings

if TYPE_CHECKING:
    from benchmark.models.model import load_model

__all__ = [
    "Argument",
    "BenchmarkError",
    "Card",
    "Context",
    "Dialogue",
    "Document",
    "Link",
    "Pair",
    "Parser",
    "Sentence",
    "Settings",
    "Token",
    "Unit",
    "load_model",
]


def __getattr__(name: str) -> Any:
    if name == "load_model":
        return importlib.import_module("benchmark.models.model").load_model
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

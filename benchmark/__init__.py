"""discourse-bench: train, score and compare discourse parsers. docs/api.md is the manual.

What this file imports counts as every parser's code when a model is reused. So the library's
functions, which bring in the harness and the scorers, are imported only when they are used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from benchmark.context import Context
from benchmark.data.documents import Argument, Document, Pair, Sentence, Token
from benchmark.data.types import Dialogue, Link, Unit
from benchmark.errors import BenchmarkError
from benchmark.parser import Card, Parser, Settings

if TYPE_CHECKING:
    from benchmark.api.agree import agree
    from benchmark.api.compare import compare
    from benchmark.api.data import load_corpus
    from benchmark.api.results import load_results
    from benchmark.api.run import run
    from benchmark.api.score import score
    from benchmark.api.sweep import sweep
    from benchmark.api.train import train
    from benchmark.data.readers import ReadOptions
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
    "ReadOptions",
    "Sentence",
    "Settings",
    "Token",
    "Unit",
    "agree",
    "compare",
    "load_corpus",
    "load_model",
    "load_results",
    "run",
    "score",
    "sweep",
    "train",
]
_MODULES = {"load_corpus": "api.data", "load_model": "models.model", "load_results": "api.results"}
_MODULES["ReadOptions"] = "data.readers"


def __getattr__(name: str) -> Any:
    if name == "tasks":
        return importlib.import_module(f"{__name__}.tasks")
    if name in __all__:
        module = _MODULES.get(name, f"api.{name}")
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
